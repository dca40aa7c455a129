"""Every endpoint under /api/v1/. Each area lists its own addresses."""

from django.urls import URLPattern, URLResolver

urlpatterns: list[URLPattern | URLResolver] = [
]
