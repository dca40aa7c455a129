"""Counting alerts, with their own amounts and review times, in the database."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from django.db.models import Aggregate, Count, Q, QuerySet, Sum

from detection.evaluation.precision import Tally
from detection.money import Money
from triage.models import NO_DECISION, Alert, Decision

SUMMABLE = (-1e290, 1e290)
"""Beyond these, an amount stands for infinity, and a sum of a few would overflow."""

TALLY_FIELDS: dict[str, str] = {
    Decision.CONFIRM: "confirmed",
    Decision.REJECT: "rejected",
    Decision.UNSURE: "unsure",
    NO_DECISION: "unreviewed",
}


@dataclass(frozen=True)
class Totals:
    tally: Tally = field(default_factory=Tally)
    amount_confirmed: Money = field(default_factory=Money)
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
    def amount_a_review(self) -> Money | None:
        return self.amount_confirmed / self.tally.reviewed if self.tally.reviewed else None

    @property
    def seconds_a_review(self) -> float | None:
        return self.seconds / self.timed if self.timed else None


def totals_of(alerts: QuerySet[Alert]) -> Totals:
    return totals_by(alerts).get((), Totals())


def totals_by(alerts: QuerySet[Alert], *names: str) -> dict[tuple, Totals]:
    totals = defaultdict[tuple, Totals](Totals)
    for row in alerts.order_by().values("currency", *names).annotate(**_sums()):
        totals[tuple(row[name] for name in names)] += _totals(row)
    return dict(totals)


def _sums() -> dict[str, Aggregate]:
    counts: dict[str, Aggregate] = {name: Count("pk", filter=Q(decision=each)) for each, name in TALLY_FIELDS.items()}
    return counts | {
        "amount_confirmed": Sum("amount", filter=Q(decision=Decision.CONFIRM, amount__range=SUMMABLE), default=0),
        "seconds": Sum("review_seconds", default=0),
        "timed": Count("review_seconds"),
    }


def _totals(row: Mapping[str, Any]) -> Totals:
    tally = Tally(**{name: row[name] for name in TALLY_FIELDS.values()})
    return Totals(tally, Money.of([(row["currency"], row["amount_confirmed"])]), row["seconds"], row["timed"])
