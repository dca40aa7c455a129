"""Keeping a report for the next page, for as long as nothing that it reads has changed."""

from collections import Counter
from datetime import date
from functools import lru_cache

from django.db.models import Count, Max

from triage.domain.figures.reports.earlier_days import EarlierDays
from triage.domain.figures.reports.report import Report
from triage.models import Alert, Dataset, Verdict

KEPT_REPORTS = 8
"""More spare more people a recount, and each holds some tens of bytes for every row of its period."""


def report_of(dataset: Dataset, since: date | None = None, until: date | None = None, k: int | None = None) -> Report:
    today, until = dataset.queues.filter(date=dataset.today), until or dataset.today
    verdicts = _verdicts_given_today(dataset)
    earlier_state = (
        (dataset.created_at, dataset.today, dataset.rows_version, str(dataset.roles)),
        dataset.changes.aggregate(Max("pk"))["pk__max"],
        today.values_list("pk").first(),
        verdicts.total() - verdicts[dataset.today],
    )
    todays_state = (
        verdicts[dataset.today],
        dataset.calibrations.values_list("pk", "state", "pinned").first(),
        today.values_list("ranking_applied", "pool__size", "pool__left").first(),
        tuple(Alert.objects.filter(queue__in=today).aggregate(Count("pk"), Max("rank")).values()),
    )
    return _kept_report(dataset, since, until, k, _kept_days(dataset, since, until, k, earlier_state), todays_state)


def _verdicts_given_today(dataset: Dataset) -> Counter[date]:
    """By the date of the alert's queue. Going by ids, and not by the dataset, reads no older verdict."""
    older = Verdict.objects.filter(created_at__lt=dataset.start_of(dataset.today)).values_list("pk", flat=True).last()
    counts = Verdict.objects.filter(pk__gt=older or 0).values_list("alert__dataset", "alert__queue__date")
    return Counter({day: count for owner, day, count in counts.annotate(Count("pk")) if owner == dataset.pk})


@lru_cache(KEPT_REPORTS)
def _kept_days(dataset: Dataset, since: date | None, until: date, k: int | None, state: tuple) -> EarlierDays:
    return EarlierDays(dataset)


@lru_cache(KEPT_REPORTS)
def _kept_report(
    dataset: Dataset, since: date | None, until: date, k: int | None, earlier: EarlierDays, state: tuple
) -> Report:
    return Report(dataset, since=since, until=until, k=k, earlier=earlier)
