"""Every page. Each area lists its own addresses."""

from django.urls import include, path

urlpatterns = [
    path("", include("triage.web.datasets.home")),
    path("", include("triage.web.datasets.members")),
    path("", include("triage.web.datasets.settings")),
    path("", include("triage.web.accounts.urls")),
    path("", include("triage.web.jobs")),
    path("", include("triage.web.desk.urls")),
    path("", include("triage.web.cases.urls")),
    path("", include("triage.web.entities.urls")),
    path("", include("triage.web.desk.rules")),
    path("", include("triage.web.desk.named_lists")),
    path("", include("triage.web.desk.derived_columns")),
    path("", include("triage.web.uploads.drafts")),
    path("", include("triage.web.uploads.uploads")),
    path("", include("triage.web.uploads.columns")),
    path("", include("triage.web.reports")),
    path("", include("triage.web.ledger")),
    path("", include("triage.web.studies.urls")),
    path("", include("triage.web.sources.connections")),
    path("", include("triage.web.sources.sources")),
    path("", include("triage.web.outgoing.notifications")),
    path("", include("triage.web.outgoing.webhooks")),
]
