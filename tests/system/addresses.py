"""Every address that the application has, found from its URL patterns, so that a new view is never left out."""

from dataclasses import dataclass
from itertools import product

from allauth.usersessions.models import UserSession
from django.urls import URLResolver, get_resolver, reverse

from triage.domain.desk.review.exports import EXPORTS
from triage.domain.figures.threshold.versions import ACTIONS
from triage.models import ApiToken, Attachment, Connection, Draft, User
from triage.models.studies import StudyKind
from triage.web.accounts.people import REMEDIES
from triage.web.cases.actions import STEPS


@dataclass(frozen=True)
class Address:
    name: str
    path: str
    records: frozenset[str]
    """The arguments that name a record."""

    @property
    def is_api(self):
        return self.path.startswith("/api/")


def records_of(dataset):
    """What to put for each argument that names a record. A new kind of argument needs a line here."""
    lead = User.objects.get(username="lead")
    return {
        "alert_id": _first(dataset.alerts.decided()),
        "attachment_id": _first(Attachment.objects),
        "case_id": _first(dataset.cases),
        "connection_id": _first(Connection.objects),
        "dataset_id": dataset.pk,
        "derived_id": _first(dataset.derived_columns),
        "draft_id": _first(dataset.drafts),
        "erasure_id": _first(dataset.erasures),
        "import_id": _first(dataset.outcome_imports),
        "invitation_id": _first(dataset.invitations),
        "job_id": _first(dataset.jobs),
        "list_id": _first(dataset.lists),
        "notice_id": _first(dataset.drift_notices),
        "row_key": dataset.alerts.decided().earliest("pk").key,
        "rule_id": _first(dataset.rules),
        "session_id": UserSession.objects.get_or_create(user=lead, session_key="elsewhere", ip="::1")[0].pk,
        "source_id": _first(dataset.sources),
        "study_id": _first(dataset.studies),
        "subscription_id": _first(lead.subscriptions),
        "token_id": _first(ApiToken.objects),
        "upload_id": _first(dataset.uploads),
        "user_id": User.objects.get(username="analyst").pk,
        "username": "analyst",
        "version": dataset.calibrations.earliest("pk").version,
        "webhook_id": _first(dataset.webhooks),
    }


def _first(records):
    return records.order_by("pk").values_list("pk", flat=True).first()


def addresses(dataset, **other_records):
    """Leaves out those that name a kind of record which the dataset lacks."""
    usual = records_of(dataset) | other_records
    by_name = {"first-preview": {"draft_id": _first(Draft.objects.filter(dataset=None))}}
    words = {
        "action": ["cancel", "retry", "remove", *ACTIONS],
        "check": ["duplicate"],
        "key": ["wrong"],
        "provider_id": ["sso"],
        "remedy": REMEDIES,
        "kind": StudyKind.values,
        "secret": ["wrong"],
        "step": STEPS,
        "suffix": ["csv", "xlsx"],
        "table": EXPORTS,
        "uidb36": ["1"],
    }
    for name, arguments in _patterns(get_resolver().url_patterns):
        assert name, "Give every URL pattern a name"
        records = usual | by_name.get(name, {})
        if any(records.get(each, "") is None for each in arguments):
            continue
        for values in product(*([records[each]] if each in records else words[each] for each in arguments)):
            path = reverse(name, kwargs=dict(zip(arguments, values, strict=True)))
            yield Address(name, path, frozenset(arguments & records.keys()))


def _patterns(patterns, outer=()):
    for pattern in patterns:
        arguments = (*outer, *pattern.pattern.regex.groupindex)
        if isinstance(pattern, URLResolver):
            yield from _patterns(pattern.url_patterns, arguments)
        else:
            yield pattern.name, arguments
