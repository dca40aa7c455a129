"""Counting served alerts in the database, so that a report never loads them one by one."""

from collections import defaultdict
from dataclasses import dataclass, field
from datetime import date
from typing import Any

from django.db.models import Count, Min, Q, QuerySet, Sum

from detection.evaluation.precision import Tally
from triage.models import NO_DECISION, Alert, Dataset, Decision

TALLY_FIELDS: dict[str, str] = {
    Decision.CONFIRM: "confirmed",
    Decision.REJECT: "rejected",
    Decision.UNSURE: "unsure",
    NO_DECISION: "unreviewed",
}


@dataclass(frozen=True)
class Totals:
    tally: Tally = field(default_factory=Tally)
    amount_confirmed: float = 0
    seconds: float = 0
    timed: int = 0
    """Reviews whose length is known. A bulk verdict's is not."""

    def __add__(self, other: "Totals") -> "Totals":
        return Totals(
            self.tally + other.tally,
            self.amount_confirmed + other.amount_confirmed,
            self.seconds + other.seconds,
            self.timed + other.timed,
        )

    @property
    def seconds_a_review(self) -> float | None:
        return self.seconds / self.timed if self.timed else None


@dataclass(frozen=True)
class Arrivals:
    """One queue's decided alerts from one upload. Their lowest key tells since when they had been in the pool."""

    queue_id: int
    lowest_key: int
    tally: Tally


def served_between(dataset: Dataset, since: date, until: date) -> QuerySet[Alert]:
    return Alert.objects.measured().filter(queue__in=dataset.queues.filter(date__range=(since, until)))


def tally_of(alerts: QuerySet[Alert]) -> Tally:
    return Tally(**alerts.aggregate(**_tally_counts()))


def tallies_by(alerts: QuerySet[Alert], name: str) -> dict[Any, Tally]:
    return {row.pop(name): Tally(**row) for row in alerts.values(name).annotate(**_tally_counts())}


def totals_by(alerts: QuerySet[Alert], *names: str) -> dict[tuple, Totals]:
    totals: dict[tuple, Totals] = defaultdict(Totals)
    sums = Count("pk"), Sum("amount", default=0), Sum("review_seconds", default=0), Count("review_seconds")
    for *group, decision, count, amount, seconds, timed in alerts.values_list(*names, "decision").annotate(*sums):
        tally = Tally(**{TALLY_FIELDS[decision]: count})
        totals[tuple(group)] += Totals(tally, amount if decision == Decision.CONFIRM else 0, seconds, timed)
    return dict(totals)


def arrivals_of(alerts: QuerySet[Alert]) -> list[Arrivals]:
    rows = alerts.values("queue", "upload").annotate(lowest_key=Min("key"), **_tally_counts())
    return [Arrivals(row["queue"], row["lowest_key"], Tally(row["confirmed"], row["rejected"])) for row in rows]


def _tally_counts() -> dict[str, Count]:
    return {name: Count("pk", filter=Q(decision=decision)) for decision, name in TALLY_FIELDS.items()}
