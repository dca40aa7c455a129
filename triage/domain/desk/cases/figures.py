"""How many cases there were, what came of them, and how long they took. A merged case counts in the one it joined."""

from collections import Counter
from dataclasses import dataclass
from datetime import date
from statistics import median

from detection.money import Money
from triage.domain.core.permissions import datasets_of
from triage.domain.core.visits import current_visit
from triage.domain.desk.cases.stakes import total_in
from triage.domain.desk.review.search import local_period
from triage.models import CaseStatus, Dataset


@dataclass(frozen=True)
class Outcomes:
    incident: int = 0
    harmless: int = 0
    inconclusive: int = 0


@dataclass(frozen=True)
class CaseFigures:
    opened: int
    closed: int
    open_now: int
    overdue_now: int
    median_hours_to_close: float | None
    """From its opening to its last closing. This and the rest are about the cases that closed in the period."""
    outcomes: Outcomes
    amount_at_stake: Money
    amount_recovered: Money


def case_figures(dataset: Dataset, since: date | None = None, until: date | None = None) -> CaseFigures:
    cases, period = dataset.cases.exclude(status=CaseStatus.MERGED), local_period(dataset, since, until)
    fields = ("created_at", "closed_at", "outcome", "closing_stakes", "amount_recovered", "currency")
    closed = list(cases.filter(closed_at__range=period).values(*fields))
    hours = [(case["closed_at"] - case["created_at"]).total_seconds() / 3600 for case in closed]
    reader = current_visit().user
    shown = datasets_of(reader).in_bulk() if reader and closed else [dataset.pk]
    stakes = [total_in(case["closing_stakes"] or {}, shown) for case in closed]
    return CaseFigures(
        opened=cases.filter(created_at__range=period).count(),
        closed=len(closed),
        open_now=cases.active().count(),
        overdue_now=cases.active().filter(due__lt=dataset.today).count(),
        median_hours_to_close=median(hours) if hours else None,
        outcomes=Outcomes(**Counter(case["outcome"] for case in closed)),
        amount_at_stake=sum(filter(None, stakes), Money()),
        amount_recovered=Money.of((case["currency"], case["amount_recovered"]) for case in closed),
    )
