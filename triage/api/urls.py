"""Every endpoint under /api/v1/. Each area lists its own addresses."""

from django.urls import include, path

urlpatterns = [
    path("", include("triage.api.docs")),
    path("", include("triage.api.uploads")),
]
