"""Keeping a report for the next page, for as long as nothing that it reads has changed."""

from datetime import date
from functools import lru_cache

from django.db.models import Count, Max

from triage.domain.figures.reports.report import Report
from triage.models import Alert, Dataset, Verdict

KEPT_REPORTS = 8
"""More spare more people a recount, and each holds some tens of bytes for every row of its period."""


def report_of(dataset: Dataset, since: date | None = None, until: date | None = None, k: int | None = None) -> Report:
    today = dataset.queues.filter(date=dataset.today)
    state = (
        (dataset.created_at, dataset.today, dataset.rows_version, str(dataset.roles)),
        Verdict.objects.aggregate(Max("pk"))["pk__max"],
        dataset.changes.aggregate(Max("pk"))["pk__max"],
        dataset.calibrations.values_list("pk", "state", "pinned").first(),
        today.values_list("ranking_applied", "pool__size", "pool__left").first(),
        tuple(Alert.objects.filter(queue__in=today).aggregate(Count("pk"), Max("rank")).values()),
    )
    return _kept_report(dataset, since, until or dataset.today, k, state)


@lru_cache(KEPT_REPORTS)
def _kept_report(dataset: Dataset, since: date | None, until: date, k: int | None, state: tuple) -> Report:
    return Report(dataset, since=since, until=until, k=k)
