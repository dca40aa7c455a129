"""Every live figure of one dataset and period. Each is worked out when it is first asked for."""

from collections import defaultdict
from dataclasses import dataclass
from datetime import date
from functools import cached_property

import numpy as np
import pandas as pd
from django.db.models import Func, IntegerField, OuterRef, Q, QuerySet, Subquery

from detection.arrays import Keys, among
from detection.errors import InputError
from detection.evaluation.baselines import Alternative, at_random, is_like_chance, of_picks
from detection.evaluation.basis import Basis, Counting
from detection.evaluation.calibration import MIN_DECIDED
from detection.evaluation.misses import Misses
from detection.evaluation.planner import Economics, Overflow, Plan, count_plan
from detection.evaluation.precision import Tally, at_every_k, pooled
from detection.evaluation.threshold import Line, Ranking
from triage.domain.desk.cases.figures import CaseFigures, case_figures
from triage.domain.figures.reports.counts import Totals, totals_by
from triage.domain.figures.reports.earlier_days import EarlierDays
from triage.domain.figures.reports.period_rows import PeriodRows
from triage.domain.figures.threshold.calibrations import Reliability, policy_of, reliability_of, usual_capacity
from triage.domain.figures.threshold.evidence import ranking_of
from triage.domain.intake.outcomes.known import decided_keys, outcomes_by_key
from triage.domain.ranking.queues.incidents import count_incidents
from triage.domain.ranking.queues.matching import matching_among
from triage.domain.ranking.queues.pool_profiles import arriving_above, count_waiting, recent_profiles
from triage.domain.ranking.queues.rules import check_rule
from triage.models import Alert, AlertSlot, Calibration, Dataset, Queue, Rule
from triage.models.alerts import AlertQuerySet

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
        self,
        dataset: Dataset,
        *,
        since: date | None = None,
        until: date | None = None,
        k: int | None = None,
        earlier: EarlierDays | None = None,
    ) -> None:
        """Without dates, the last 30 days. Without `k`, whole queues."""
        self.dataset, self._k = dataset, k
        self._earlier = earlier or EarlierDays(dataset)
        self.until = until or dataset.today
        self.since = since or _days_before(self.until, DEFAULT_DAYS - 1)
        if self.since > self.until:
            raise InputError(f"The period starts on {self.since}, after its end on {self.until}. Swap the dates.")
        self.is_current = self.since <= dataset.today <= self.until

    @cached_property
    def capacity(self) -> int:
        return usual_capacity(self.dataset, self.until)

    @cached_property
    def calibration(self) -> Calibration | None:
        """The one in force at the period's end."""
        end = self.dataset.end_of(min(self.until, self.dataset.today))
        return self.dataset.calibrations.filter(applied_at__lte=end).in_force()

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

    @cached_property
    def at_k_before(self) -> Tally:
        """Of as many days before the period."""
        since, until = _days_before(self.since, (self.until - self.since).days + 1), _days_before(self.since, 1)
        before = Report(self.dataset, since=since, until=until, k=self._k, earlier=self._earlier)
        return self.totals_by(before.first_k_alerts)[()].tally

    @property
    def first_k_alerts(self) -> AlertQuerySet:
        return self._queued.filter(self._in_first_k)

    def totals_by(self, alerts: AlertQuerySet, *names: str) -> defaultdict[tuple, Totals]:
        earlier, today = self._earlier.and_today(totals_by, alerts, *names)
        totals = defaultdict(Totals, earlier)
        for group, part in today.items():
            totals[group] += part
        return totals

    @cached_property
    def days(self) -> list[Day]:
        """The dates whose queues held anything."""
        all_alerts, first_k = self.totals_by(self._queued, "queue"), self.totals_by(self.first_k_alerts, "queue")
        queues = self._queues.filter(pk__in=[pk for (pk,) in all_alerts]).values_list("pk", "date", "capacity")
        return [Day(day, all_alerts[pk,], first_k[pk,].tally, slots) for pk, day, slots in queues]

    @cached_property
    def worked_days(self) -> list[Day]:
        return [day for day in self.days if day.all_alerts.tally.reviewed]

    @cached_property
    def totals(self) -> Totals:
        """Audits included."""
        return sum((day.all_alerts for day in self.days), Totals())

    @cached_property
    def work(self) -> Totals:
        """Whatever used a slot, second reviews included."""
        return self.totals_by(self._alerts.served())[()]

    @cached_property
    def incidents(self) -> int:
        """The confirmed alerts of `totals`, with those of one actor counted as one."""
        return count_incidents(self.dataset, self._queued)

    @property
    def cases(self) -> CaseFigures:
        return case_figures(self.dataset, self.since, self.until)

    @cached_property
    def outcomes(self) -> pd.Series:
        return self._earlier.keep("outcomes", lambda: outcomes_by_key(self.dataset))

    @cached_property
    def rows(self) -> PeriodRows:
        return PeriodRows(self.dataset, self.since, self.until, self.outcomes, self._earlier)

    @property
    def misses(self) -> Misses:
        return self.rows.misses

    @cached_property
    def known_misses(self) -> int:
        """Of all dates: rows known to be incidents that got no confirm or reject."""
        incidents = self.outcomes.index[self.outcomes]
        return int(np.sum(~among(incidents, decided_keys(self.dataset)))) if len(incidents) else 0

    @cached_property
    def hidden_by_rules(self) -> dict[Rule, list[int]]:
        """The rows that each rule kept out, on each day that it applied."""
        daily: dict[int, list[int]] = defaultdict(list)
        for hidden in self._queues.values_list("hidden", flat=True):
            for rule_id, rows in hidden.items():
                daily[int(rule_id)].append(rows)
        return {rule: daily[rule.pk] for rule in self.dataset.rules.filter(pk__in=daily).order_by("pk")}

    @cached_property
    def hidden_misses(self) -> dict[Rule, Keys]:
        """The known misses that meet a rule which hid rows in the period."""
        rules = [rule for rule in self.hidden_by_rules if _still_fits(rule)]
        if not (rules and self.misses.known):
            return {}
        missed = np.sort(self.rows.known_misses.index)
        hits = {rule: matching_among(self.dataset, rule.conditions, missed, missed) for rule in rules}
        return {rule: keys for rule, keys in hits.items() if len(keys)}

    @cached_property
    def baselines(self) -> list[Alternative]:
        """What as many reviews would have found in other ways. Without any review there are none."""
        rows, roles, reviews = self.rows, self.dataset.roles, self.totals.tally.reviewed
        if not reviews:
            return []
        *earlier, last = self.worked_days
        days = [(day.date, day.all_alerts.tally.reviewed) for day in earlier]
        # The last day's picks are made for its whole queue, so that a further verdict only takes one more of them.
        days.append((last.date, last.all_alerts.tally.served))
        columns = {"By largest amount": str(roles.amount)} if roles.has_stakes else {}
        columns |= {f"By “{column}” alone": column for column in roles.scores}
        baselines = [at_random(rows.servable, reviews)]
        for name, column in columns.items():
            picked, stopped = rows.judge(rows.highest_by(column, tuple(days))[:reviews])
            baselines.append(of_picks(name, picked, rows.servable.found, stopped))
        return baselines

    @property
    def is_like_chance(self) -> bool:
        return is_like_chance(self.at_k, self.rows.servable)

    @cached_property
    def ranking(self) -> Ranking | None:
        """Today's, whatever the period."""
        return ranking_of(self.dataset, self.outcomes, usual_capacity(self.dataset))

    @cached_property
    def line(self) -> Line | None:
        """The line in force, judged by all that is known now."""
        return self.ranking.line_at(self._threshold) if self.ranking else None

    @cached_property
    def reliability(self) -> Reliability:
        return reliability_of(self.dataset, self.outcomes)

    @cached_property
    def waiting(self) -> int:
        return count_waiting(self.dataset)

    @cached_property
    def economics(self) -> Economics:
        """Unless the lead has put a value on a find, it is worth the average amount of those that were found."""
        policy, alerts = policy_of(self.dataset), self.rows.disagreement
        amount = (self.rows.stopped.single or 0) if self.dataset.roles.has_stakes else 0
        average = amount / (alerts.confirmed - alerts.confirmed_but_normal) if amount > 0 else None
        return Economics(policy.review_cost, policy.find_value or average)

    @cached_property
    def plan(self) -> Plan | None:
        """None with too few verdicts."""
        if self.totals.tally.reviewed < MIN_DECIDED or self.capacity < 1:
            return None
        return count_plan(
            self._by_place,
            days=len(self.worked_days),
            capacity=self.capacity,
            longest=max(min(day.capacity, day.all_alerts.tally.reviewed) for day in self.worked_days),
            audit_share=self.dataset.audit_share,
            economics=self.economics,
        )

    @cached_property
    def overflow(self) -> Overflow | None:
        """In the period's last pool. None while capacity sets the line."""
        line, pools = self.calibration, recent_profiles(self.dataset, self.until, 1)
        if line is None or line.threshold is None or not pools:
            return None
        above = round(float(pools[max(pools)].above(line.threshold)))
        arriving = arriving_above(self.dataset, self.until, line.threshold)
        return Overflow(above, arriving, self.capacity, refills=line.sinks_with_reviews)

    @cached_property
    def basis(self) -> Basis:
        line = "capacity sets the threshold" if self._threshold is None else f"threshold {self._threshold:.4g}"
        # While rows wait, the base rate is no count, and the pages that need no other figure of the rows are spared it.
        base_rate = None if self.is_current and self.waiting else self.misses.base_rate
        are_grouped = self.dataset.roles.series or self.dataset.ranking.grouped_entity
        return Basis(
            base_rate=base_rate.value if base_rate else None,
            operating_point=f"{self.capacity:,} reviews a day; {line}",
            counts=Counting.RANGES if are_grouped else Counting.POINTS,
        )

    @property
    def _queues(self) -> QuerySet[Queue]:
        return self.dataset.queues.filter(date__range=(self.since, self.until)).order_by("date")

    @property
    def _alerts(self) -> AlertQuerySet:
        return Alert.objects.filter(queue__in=self._queues)

    @property
    def _queued(self) -> AlertQuerySet:
        """What the ranking put in the queues, whether or not anyone got to it."""
        return self._alerts.in_slots().first_reviews()

    @property
    def _in_first_k(self) -> Q:
        if self._k is None:
            return ~Q(slot=AlertSlot.AUDIT)
        # An alert that nobody has opened has no place yet. It would get its position, less the audits before it.
        audits = Alert.objects.filter(queue=OuterRef("queue"), slot=AlertSlot.AUDIT, position__lt=OuterRef("position"))
        audits_before = Subquery(audits.annotate(count=Func("pk", function="COUNT")).values("count"), IntegerField())
        is_due = Q(rank=None, position__lte=audits_before + self._k) & ~Q(slot=AlertSlot.AUDIT)
        return Q(place__lte=self._k) | is_due

    @property
    def _threshold(self) -> float | None:
        return self.calibration.threshold if self.calibration else None

    @cached_property
    def _by_place(self) -> dict[int, Tally]:
        by_place = self.totals_by(self._queued.filter(place__isnull=False), "place")
        return {place: totals.tally for (place,), totals in by_place.items()}


def _still_fits(rule: Rule) -> bool:
    try:
        check_rule(rule)
    except InputError:
        return False
    return True


def _days_before(day: date, days: int) -> date:
    return date.fromordinal(max(day.toordinal() - days, 1))
