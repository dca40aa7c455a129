"""Every endpoint under /api/v1/. Each area lists its own addresses."""

from django.urls import include, path

urlpatterns = [
    path("", include("triage.api.datasets")),
    path("", include("triage.api.people")),
    path("", include("triage.api.audit")),
    path("", include("triage.api.erasures")),
    path("", include("triage.api.queues")),
    path("", include("triage.api.verdicts")),
    path("", include("triage.api.following")),
    path("", include("triage.api.docs")),
    path("", include("triage.api.uploads")),
    path("", include("triage.api.alerts")),
    path("", include("triage.api.cases")),
    path("", include("triage.api.entities")),
    path("", include("triage.api.row_search")),
    path("", include("triage.api.rules")),
    path("", include("triage.api.named_lists")),
    path("", include("triage.api.derived_columns")),
    path("", include("triage.api.studies")),
    path("", include("triage.api.outcomes")),
    path("", include("triage.api.reports")),
    path("", include("triage.api.ledger")),
    path("", include("triage.api.calibrations")),
    path("", include("triage.api.sources")),
    path("", include("triage.api.webhooks")),
    path("", include("triage.api.notifications")),
    path("", include("triage.api.block_list")),
]
