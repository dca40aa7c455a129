from django.urls import include, path

from triage.web import health

urlpatterns = [
    path("healthz", health.healthz, name="healthz"),
    path("readyz", health.readyz, name="readyz"),
    path("api/v1/", include("triage.api.urls")),
    path("", include("triage.web.urls")),
]
