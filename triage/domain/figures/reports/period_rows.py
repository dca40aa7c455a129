"""A period's rows, sorted into those that a verdict covers, those whose outcome is known, and the rest."""

from dataclasses import dataclass
from datetime import date
from functools import cached_property

import numpy as np
import pandas as pd
from django.db.models import Sum

from detection.arrays import Keys, Scores, among
from detection.evaluation.misses import Audits, Census, Misses, draw_unseen, estimate_misses
from detection.evaluation.planner import Leftovers, Reviews
from triage.domain.intake.outcomes.known import decided_keys
from triage.domain.ranking.queues.pool_profiles import PoolSize, newest_key_before, pool_sizes, ranked_places
from triage.domain.store.storage.rows import scan_rows
from triage.models import NO_DECISION, AlertSlot, Dataset, Decision

ALERT_FIELDS = ["key", "covers", "queue__date", "slot", "decision", "place", "rank", "audit_probability"]


@dataclass(frozen=True)
class Disagreement:
    """Decided alerts whose outcome is known too."""

    confirmed: int
    confirmed_but_normal: int
    rejected: int
    rejected_but_incident: int

    @property
    def share(self) -> float | None:
        alerts = self.confirmed + self.rejected
        return (self.confirmed_but_normal + self.rejected_but_incident) / alerts if alerts else None


@dataclass(frozen=True)
class PeriodRows:
    """An episode or group counts as one row, or as many as outcomes are known for."""

    dataset: Dataset
    since: date
    until: date
    outcomes: pd.Series
    """Of all dates, by key."""

    @cached_property
    def misses(self) -> Misses:
        return estimate_misses(self._census, self._audits, self.unseen)

    @cached_property
    def unseen(self) -> Scores:
        return draw_unseen(self._audits, self._census.unknown)

    @cached_property
    def known_misses_ever(self) -> int:
        return int(self._undecided_outcomes.sum())

    @cached_property
    def known_misses(self) -> pd.DataFrame:
        """By key, each with its best `place` and that ranking's `date` if it had one. The best placed come first."""
        keys = self._unreviewed.index[self._unreviewed.to_numpy()]
        places = ranked_places(self.dataset, self.since, self.until, keys.to_numpy())
        best = places.sort_values(["place", "date"]).drop_duplicates("key").set_index("key")
        return best.reindex(keys.sort_values()).sort_values("place", kind="stable")

    @cached_property
    def disagreement(self) -> Disagreement:
        judged = self._decided[self._decided["is_incident"] | self._decided["is_normal"]]
        confirmed, rejected = judged[judged["confirmed"]], judged[~judged["confirmed"]]
        return Disagreement(
            len(confirmed), int(confirmed["is_normal"].sum()), len(rejected), int(rejected["is_incident"].sum())
        )

    @cached_property
    def reviews(self) -> Reviews:
        """Those that used a slot."""
        served = self._alerts[self._alerts["rank"].notna()]
        pool_days, days = np.unique(served["day"], return_inverse=True)
        return Reviews(
            days=days,
            arrivals=np.minimum(np.searchsorted(pool_days, served["arrival"]), days),
            places=served["place"].fillna(served["rank"]).to_numpy(np.int64),
            found=(served["confirmed"] & ~served["is_normal"]).to_numpy(),
            unsure=(served["decision"] == Decision.UNSURE).to_numpy(),
        )

    @cached_property
    def leftovers(self) -> Leftovers:
        """A row that came with its label was never in a pool, so no capacity would have found it."""
        known = self._unreviewed
        if self.dataset.roles.label:
            ranked = ranked_places(self.dataset, self.since, self.until, known.index.to_numpy())["key"]
            known = known[known.index.isin([*ranked, *self.dataset.outcomes.values_list("key", flat=True)])]
        rows = max(self._census.unknown + len(known) - int(self.reviews.unsure.sum()), 0)
        places = self.known_misses["place"].dropna().to_numpy(np.int64)
        return Leftovers(rows, self.unseen + known.sum(), places)

    @cached_property
    def _pools(self) -> list[PoolSize]:
        return pool_sizes(self.dataset, self.since, self.until)

    @cached_property
    def _alerts(self) -> pd.DataFrame:
        """The first reviews that have a verdict, flagged rows included, with what outcomes say of their rows."""
        queues = self.dataset.queues.filter(date__range=(self.since, self.until))
        records = self.dataset.alerts.first_reviews().filter(queue__in=queues).exclude(decision=NO_DECISION)
        alerts = pd.DataFrame(list(records.order_by("pk").values_list(*ALERT_FIELDS)), columns=ALERT_FIELDS)
        alerts = alerts.astype({"key": np.int64, "place": float, "rank": float, "audit_probability": float})
        rows = pd.concat([alerts["key"], alerts["covers"].dropna().explode().dropna()]).astype(np.int64)
        by_alert = pd.Series(self.outcomes.astype(float).reindex(rows).to_numpy(), rows.index).groupby(level=0)
        dates = np.array([pool.date for pool in self._pools], "datetime64[D]")
        return alerts.assign(
            day=np.searchsorted(dates, alerts["queue__date"].to_numpy("datetime64[D]")),
            arrival=np.searchsorted([pool.newest_key for pool in self._pools], alerts["key"]),
            confirmed=alerts["decision"] == Decision.CONFIRM,
            known_rows=by_alert.count(),
            incident_rows=by_alert.sum(),
            is_incident=by_alert.sum() > 0,
            is_normal=(by_alert.count() == by_alert.size()) & (by_alert.sum() == 0),
        )

    @cached_property
    def _decided(self) -> pd.DataFrame:
        return self._alerts[self._alerts["decision"] != Decision.UNSURE]

    @cached_property
    def _decided_keys(self) -> Keys:
        return decided_keys(self.dataset)

    @cached_property
    def _undecided_outcomes(self) -> pd.Series:
        if self.outcomes.empty:
            return self.outcomes
        return self.outcomes[~among(self.outcomes.index.to_numpy(), self._decided_keys)]

    @cached_property
    def _unreviewed(self) -> pd.Series:
        """The outcomes of the period's rows that never got a confirm or reject."""
        keys = self._undecided_outcomes.index
        first, last = self._key_range
        return self._undecided_outcomes[(keys >= first) & (keys <= last)]

    @cached_property
    def _key_range(self) -> tuple[int, float]:
        """The rows that were waiting when the period began, and those that arrived in it."""
        before = newest_key_before(self.dataset, self.since)
        first = 0 if before is None else min([before + 1, *(pool.oldest_key for pool in self._pools[:1])])
        if self.until >= self.dataset.today:
            return first, np.inf
        return first, self._pools[-1].newest_key if self._pools else -1

    @cached_property
    def _census(self) -> Census:
        decided, unreviewed, unknown = self._decided, self._unreviewed, self._count_unknown()
        finds = decided[decided["confirmed"] & ~decided["is_normal"]]
        return Census(
            rows=int(decided["known_rows"].clip(lower=1).sum()) + len(unreviewed) + unknown,
            found=int(finds["incident_rows"].clip(lower=1).sum()),
            wrongly_rejected=int(decided.loc[~decided["confirmed"], "incident_rows"].sum()),
            known_misses=int(unreviewed.sum()),
            unknown=unknown,
        )

    def _count_unknown(self) -> int:
        pools = self._pools
        pooled = sum(pool.size + pool.flagged for pool in pools[:1]) + sum(pool.arrivals for pool in pools[1:])
        unreviewed = max(max([pooled, *(pool.size for pool in pools)]) - len(self._decided), 0)
        if self.outcomes.empty or not unreviewed:
            # The pools of past days still count the rows of an upload that has since been removed.
            stored = self.dataset.uploads.live().aggregate(rows=Sum("new_rows", default=0))["rows"]
            return min(unreviewed, max(stored - len(self._decided), 0))
        first, last = self._key_range
        settled = np.append(self._decided_keys, self.outcomes.index.to_numpy())
        in_period = (part.keys[(part.keys >= first) & (part.keys <= last)] for part in scan_rows(self.dataset, []))
        return min(unreviewed, sum(int(np.sum(~among(keys, settled))) for keys in in_period))

    @cached_property
    def _audits(self) -> Audits:
        """Rows that have an outcome are counted, so only the other rows' audits speak for what is unknown."""
        decided, days = self._decided, len(self._pools)
        is_audit = decided["slot"] == AlertSlot.AUDIT
        is_usable = ~(decided["is_incident"] | decided["is_normal"]) & (decided["day"] < days)
        audits, later = decided[is_audit & is_usable], decided[is_usable]
        # A day's audits are in the pool that they are drawn from, and its other alerts are not.
        left = later["day"] + is_audit[is_usable]

        def in_each_pool(counts: pd.Series) -> Scores:
            arrived = np.bincount(np.minimum(later["arrival"], left), counts, days + 1)
            return np.cumsum(arrived - np.bincount(left, counts, days + 1))[audits["day"]]

        chosen = np.bincount(decided["day"][decided["place"].notna()], minlength=days + 1)[:days]
        drawn_from = np.maximum(np.array([pool.size for pool in self._pools]) - chosen, 1)
        return Audits(
            confirmed=audits["confirmed"].to_numpy(bool),
            probabilities=audits["audit_probability"].to_numpy(),
            pool_rows=drawn_from[audits["day"]],
            later_finds=in_each_pool(later["confirmed"].astype(float)),
            later_reviews=in_each_pool(pd.Series(1.0, later.index)),
        )
