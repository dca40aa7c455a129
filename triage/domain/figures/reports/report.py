"""Every live figure of one dataset and period. Each is worked out when it is first asked for."""

from collections import defaultdict
from dataclasses import dataclass
from datetime import date, timedelta
from functools import cached_property

import pandas as pd
from django.db.models import Q, QuerySet

from detection.errors import InputError
from detection.evaluation.basis import Basis, Counting
from detection.evaluation.calibration import MIN_DECIDED
from detection.evaluation.misses import Misses
from detection.evaluation.planner import Economics, Overflow, Plan
from detection.evaluation.precision import Tally, at_every_k, pooled
from detection.evaluation.summary import summarise
from detection.evaluation.threshold import Line, Ranking
from triage.domain.desk.cases.figures import CaseFigures, case_figures
from triage.domain.figures.reports.counts import Totals, served_between, tallies_by, totals_by
from triage.domain.figures.reports.period_rows import PeriodRows
from triage.domain.figures.threshold.calibrations import policy_of, usual_capacity
from triage.domain.figures.threshold.evidence import ranking_of
from triage.domain.intake.outcomes.known import outcomes_by_key
from triage.domain.ranking.queues.pool_profiles import arriving_above, recent_profiles
from triage.models import NO_DECISION, Alert, Calibration, Dataset

DEFAULT_DAYS = 30
MAX_K = 1_000_000


@dataclass(frozen=True)
class Day:
    date: date
    all_alerts: Totals
    first_k: Tally
    capacity: int


class Report:
    def __init__(
        self, dataset: Dataset, *, since: date | None = None, until: date | None = None, k: int | None = None
    ) -> None:
        """Without dates, the last 30 days. Without `k`, whole queues."""
        self.dataset, self._k = dataset, k
        self.until = until or dataset.today
        self.since = since or max(self.until, date.min + timedelta(DEFAULT_DAYS)) - timedelta(DEFAULT_DAYS - 1)
        if self.since > self.until:
            raise InputError(f"The period starts on {self.since}, after its end on {self.until}. Swap the dates.")

    @cached_property
    def capacity(self) -> int:
        return usual_capacity(self.dataset, self.until)

    @cached_property
    def calibration(self) -> Calibration | None:
        return self.dataset.calibrations.in_force()

    @cached_property
    def k(self) -> int:
        return self._k or max(self.capacity, self.deepest, 1)

    @property
    def deepest(self) -> int:
        """The deepest place that any date served, audits aside."""
        return max(self._by_place, default=0)

    @cached_property
    def at_every_k(self) -> dict[int, Tally]:
        return at_every_k(self._by_place)

    @cached_property
    def at_k(self) -> Tally:
        return pooled(day.first_k for day in self.days)

    @property
    def first_k_alerts(self) -> QuerySet[Alert]:
        return self._served.filter(self._in_first_k)

    @cached_property
    def days(self) -> list[Day]:
        """The dates on which anything was served."""
        all_alerts: dict[int, Totals] = defaultdict(Totals)
        first_k: dict[int, Tally] = defaultdict(Tally)
        parts = totals_by(self._served.annotate(first=self._in_first_k), "queue", "first")
        for (queue, is_in_first_k), totals in parts.items():
            all_alerts[queue] += totals
            if is_in_first_k:
                first_k[queue] += totals.tally
        queues = self.dataset.queues.order_by("date").values_list("pk", "date", "capacity")
        return [Day(day, all_alerts[pk], first_k[pk], capacity) for pk, day, capacity in queues if pk in all_alerts]

    @cached_property
    def capacities(self) -> list[int]:
        """Of each date on which something was reviewed, oldest first."""
        return [day.capacity for day in self.days if day.all_alerts.tally.reviewed]

    @cached_property
    def totals(self) -> Totals:
        """Audits included."""
        return sum((day.all_alerts for day in self.days), Totals())

    @cached_property
    def cases(self) -> CaseFigures:
        return case_figures(self.dataset, self.since, self.until)

    @cached_property
    def outcomes(self) -> pd.Series:
        return outcomes_by_key(self.dataset)

    @cached_property
    def rows(self) -> PeriodRows:
        return PeriodRows(self.dataset, self.since, self.until, self.outcomes)

    @property
    def misses(self) -> Misses:
        return self.rows.misses

    @cached_property
    def ranking(self) -> Ranking | None:
        """Today's, whatever the period."""
        return ranking_of(self.dataset, self.outcomes, usual_capacity(self.dataset))

    @cached_property
    def line(self) -> Line | None:
        """The line in force, judged by all that is known now."""
        return self.ranking.line_at(self._threshold) if self.ranking else None

    @cached_property
    def waiting(self) -> int:
        """Rows of the latest pool that have no verdict."""
        latest = recent_profiles(self.dataset, self.dataset.today, 1)
        decided = self.dataset.alerts.measured().filter(queue__date__in=latest).exclude(decision=NO_DECISION)
        return max(round(sum(pool.size for pool in latest.values())) - decided.count(), 0)

    @cached_property
    def economics(self) -> Economics:
        """Unless the lead has put a value on a find, it is worth the average amount that was confirmed."""
        policy, totals = policy_of(self.dataset), self.totals
        average = totals.amount_confirmed / totals.tally.confirmed if totals.amount_confirmed > 0 else None
        return Economics(policy.review_cost, policy.find_value or average)

    @cached_property
    def plan(self) -> Plan | None:
        """None with too few verdicts."""
        if self.totals.tally.reviewed < MIN_DECIDED or self.capacity < 1:
            return None
        rows, misses = self.rows, self.misses
        # Outcomes count the rows of an episode or group, and the plan counts its alerts.
        is_comparable = misses.is_measured and (not self._in_ranges or self.outcomes.empty)
        incidents = misses.census.incidents + rows.unseen if is_comparable else None
        return Plan(rows.reviews, rows.leftovers, capacity=self.capacity, economics=self.economics, incidents=incidents)

    @cached_property
    def overflow(self) -> Overflow | None:
        """In the period's last pool. None while capacity sets the line."""
        current, pools = self.calibration, recent_profiles(self.dataset, self.until, 1)
        if current is None or current.threshold is None or not pools:
            return None
        above = round(float(pools[max(pools)].above(current.threshold)))
        arriving = arriving_above(self.dataset, self.until, current.threshold)
        return Overflow(above, arriving, self.capacity, refills=current.sinks_with_reviews)

    @cached_property
    def basis(self) -> Basis:
        line = "capacity sets the threshold" if self._threshold is None else f"threshold {self._threshold:.4g}"
        return Basis(
            base_rate=self.misses.base_rate.value if self.misses.base_rate else None,
            operating_point=f"{self.capacity:,} reviews a day; {line}",
            counts=Counting.RANGES if self._in_ranges else Counting.POINTS,
        )

    @cached_property
    def sentence(self) -> str:
        days = (self.until - self.since).days + 1
        if self.until != self.dataset.today:
            when = f"From {self.since} to {self.until}"
        else:
            when = "Today" if days == 1 else f"In the last {days:,} days"
        return summarise(when, self.totals.tally, self.misses)

    @property
    def _in_ranges(self) -> bool:
        return bool(self.dataset.roles.series or self.dataset.ranking.group_by)

    @property
    def _served(self) -> QuerySet[Alert]:
        return served_between(self.dataset, self.since, self.until)

    @property
    def _in_first_k(self) -> Q:
        return Q(place__isnull=False) & (Q(place__lte=self._k) if self._k else Q())

    @property
    def _threshold(self) -> float | None:
        return self.calibration.threshold if self.calibration else None

    @cached_property
    def _by_place(self) -> dict[int, Tally]:
        return tallies_by(self._served.filter(place__isnull=False), "place")
