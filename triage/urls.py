from django.urls import include, path

from triage.web import health, outages

handler400, handler404, handler500 = outages.bad_request, outages.not_found, outages.server_error

urlpatterns = [
    path("healthz", health.healthz, name="healthz"),
    path("readyz", health.readyz, name="readyz"),
    path("api/v1/", include("triage.api.urls")),
    path("", include("triage.web.urls")),
]
