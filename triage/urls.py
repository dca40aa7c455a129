from django.urls import include, path

from triage.web import health, metrics, outages

handler400, handler404, handler500 = outages.bad_request, outages.not_found, outages.server_error

urlpatterns = [
    path("healthz", health.healthz, name="healthz"),
    path("readyz", health.readyz, name="readyz"),
    path("metrics", metrics.metrics, name="metrics"),
    path("api/v1/", include("triage.api.urls")),
    path("", include("triage.web.urls")),
]
