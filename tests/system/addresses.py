"""Every address that the application has, found from its URL patterns, so that a new view is never left out."""

from dataclasses import dataclass
from itertools import product

from django.urls import URLResolver, get_resolver, reverse

from triage.domain.review.exports import EXPORTS
from triage.domain.threshold.recalibration import ACTIONS
from triage.models import ApiToken, User
from triage.models.studies import StudyKind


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
    return {
        "alert_id": dataset.alerts.decided().earliest("pk").pk,
        "dataset_id": dataset.pk,
        "draft_id": dataset.drafts.get().pk,
        "import_id": dataset.outcome_imports.get().pk,
        "invitation_id": dataset.invitations.get().pk,
        "job_id": dataset.jobs.earliest("pk").pk,
        "list_id": dataset.lists.get().pk,
        "rule_id": dataset.rules.get().pk,
        "study_id": dataset.studies.get().pk,
        "token_id": ApiToken.objects.earliest("pk").pk,
        "upload_id": dataset.uploads.earliest("pk").pk,
        "user_id": User.objects.get(username="analyst").pk,
        "username": "analyst",
        "version": dataset.calibrations.earliest("pk").version,
    }


def addresses(dataset, **other_records):
    records = records_of(dataset) | other_records
    words = {
        "action": ["cancel", "retry", "remove", *ACTIONS],
        "kind": StudyKind.values,
        "secret": ["wrong"],
        "suffix": ["csv", "xlsx"],
        "table": EXPORTS,
        "token": ["wrong"],
        "uidb64": ["MQ"],
    }
    for name, arguments in _patterns(get_resolver().url_patterns):
        assert name, "Give every URL pattern a name"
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
