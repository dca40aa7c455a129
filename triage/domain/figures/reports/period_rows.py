"""A period's rows, with all that is known of each by now. Every count of incidents starts from here."""

from dataclasses import dataclass
from datetime import date, timedelta
from functools import cached_property
from itertools import chain

import numpy as np
import pandas as pd
from django.db.models import Case, OuterRef, QuerySet, Subquery, Value, When

from detection.arrays import Keys, among
from detection.evaluation.baselines import highest_each_day
from detection.evaluation.misses import Misses
from detection.money import Money
from detection.reasons import EpisodeKind
from triage.domain.desk.review.amounts import money_columns, total_of
from triage.domain.figures.reports.counts import SUMMABLE
from triage.domain.figures.reports.earlier_days import EarlierDays
from triage.domain.ranking.queues.pool_profiles import PoolSize, pool_sizes, ranked_places
from triage.domain.store.storage.filters import between
from triage.domain.store.storage.rows import StoredRows, read_keys, read_rows
from triage.domain.store.storage.segments import KEY, KEYS_AN_UPLOAD, ORIGIN
from triage.models import Alert, AlertSlot, Dataset, Decision
from triage.models.alerts import AlertQuerySet
from triage.models.queues import GatheredRows


@dataclass(frozen=True)
class Disagreement:
    """The period's decided alerts, and those of them that an outcome contradicts."""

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
    """Those that were waiting when the period began, and those that arrived or were reviewed in it."""

    dataset: Dataset
    since: date
    until: date
    outcomes: pd.Series
    """Of all dates, by key."""
    earlier: EarlierDays

    @cached_property
    def known(self) -> pd.DataFrame:
        """Those with a verdict or an outcome, by rising key, as `Misses.among` reads them."""
        # Of several verdicts on a row, the first confirmation counts.
        verdicts = self._verdicts.sort_values(["confirmed", "in_period"], ascending=False).drop_duplicates("key")
        keys = np.union1d(verdicts["key"], self.outcomes.index)
        # A reviewed row counts even if it was history, or has been deleted since.
        keys = keys[among(keys, self._waiting.keys) | among(keys, self._verdicts["key"][self._verdicts["in_period"]])]

        def where(condition: pd.Series) -> np.ndarray:
            return among(keys, verdicts["key"][condition])

        columns = {
            "incident": among(keys, self.outcomes.index[self.outcomes]) | where(verdicts["is_find"]),
            "reviewed": where(verdicts["in_period"]),
            "confirmed": where(verdicts["confirmed"]),
            "audit": where(verdicts["is_audit"]) & ~among(keys, self.outcomes.index),
        }
        return pd.DataFrame(columns, keys)

    @cached_property
    def misses(self) -> Misses:
        return self._misses_among(self.known, self._waiting.keys)

    @cached_property
    def servable(self) -> Misses:
        """Without the rows that came with their label, which no queue could have held."""
        is_labelled = among(self.known.index, self._labelled) & ~self.known["reviewed"]
        return Misses.among(self.known[~is_labelled], self.misses.unknown, self.misses.followed)

    @cached_property
    def stopped(self) -> Money:
        """The amount of each row of the period's confirmed alerts, unless an outcome calls that row normal."""
        verdicts = self._verdicts
        rows = verdicts[verdicts["in_period"] & verdicts["confirmed"] & verdicts["has_money"]]
        rows = rows[(rows["outcome"] != 0) & rows["amount"].between(*SUMMABLE)].drop_duplicates("key")
        return Money.total(rows["amount"].to_numpy(), rows["currency"].to_numpy())

    @property
    def found_outside_queue(self) -> int:
        """Those of the finds that a person flagged, or confirmed as an alert's related rows."""
        flagged = self._verdicts[self._verdicts["in_period"] & self._verdicts["is_flagged"]]
        return flagged["key"][flagged["confirmed"] & (flagged["outcome"] != 0)].nunique()

    def highest_by(self, column: str, days: tuple[tuple[date, int], ...]) -> Keys:
        """What this column alone would have queued. Each day comes with its number of slots."""

        def pick() -> Keys:
            is_servable = ~among(self._waiting.keys, self._labelled)
            keys, values = self._waiting.keys[is_servable], self._waiting.values[column].to_numpy()[is_servable]
            arrived = np.searchsorted(keys, self._next_keys([day for day, _ in days]))
            return keys[highest_each_day(values.astype(float), arrived.tolist(), [slots for _, slots in days])]

        return self.earlier.keep(("highest", column, days, self._key_range), pick)

    def judge(self, keys: Keys) -> tuple[Misses, Money | None]:
        """What is known of these rows and, if that is all, the amount of the incidents among them."""
        known = self.known[among(self.known.index, keys)]
        misses = self._misses_among(known, keys)
        if misses.unknown or not self.dataset.roles.has_stakes:
            return misses, None
        incidents = read_keys(self.dataset, known.index[known["incident"]], money_columns(self.dataset))
        return misses, total_of(incidents.values, self.dataset)

    @cached_property
    def known_misses(self) -> pd.DataFrame:
        """By key, each with its best `place` and that ranking's `date` if it had one. The best placed come first."""
        missed = self.known[self.known["incident"] & ~self.known["reviewed"]]
        places = ranked_places(self.dataset, self.since, self.until, missed.index.to_numpy())
        best = places.sort_values(["place", "date"]).drop_duplicates("key").set_index("key")
        return best.reindex(missed.index).assign(found_later=missed["confirmed"]).sort_values("place", kind="stable")

    @cached_property
    def disagreement(self) -> Disagreement:
        verdicts = self._verdicts[self._verdicts["in_period"]]
        confirmed, rejected = verdicts[verdicts["confirmed"]], verdicts[~verdicts["confirmed"]]
        confirmations, standing = confirmed["alert"].nunique(), confirmed["alert"][confirmed["outcome"] != 0].nunique()
        wrongly_rejected = rejected["alert"][rejected["outcome"] == 1].nunique()
        return Disagreement(confirmations, confirmations - standing, rejected["alert"].nunique(), wrongly_rejected)

    @cached_property
    def pools(self) -> list[PoolSize]:
        return pool_sizes(self.dataset, self.since, self.until)

    def _misses_among(self, known: pd.DataFrame, keys: Keys) -> Misses:
        unknown = keys[~among(keys, known.index)]
        return Misses.among(known, len(unknown), int(among(unknown, self._gathered).sum()))

    @cached_property
    def _gathered(self) -> list[int]:
        gathered = GatheredRows.objects.filter(dataset=self.dataset).first() if self.dataset.ranking.follow else None
        return gathered.keys if gathered else []

    def _next_keys(self, days: list[date]) -> list[int]:
        """For each day of the period, the first key of the rows that came after it."""
        ends = Case(*(When(date=day, then=Value(self.dataset.end_of(day))) for day in days))
        later = self._upload_ids.filter(created_at__gt=OuterRef("end"))
        queues = self.dataset.queues.filter(date__in=days).annotate(end=ends).order_by("date")
        firsts = queues.values_list(Subquery(later[:1]), flat=True)
        return [self._key_range[1] if pk is None else pk * KEYS_AN_UPLOAD for pk in firsts]

    @property
    def _upload_ids(self) -> QuerySet:
        """In the order of the index on their times, so that the one next to a moment is found at once."""
        return self.dataset.uploads.live().order_by("created_at", "pk").values_list("pk", flat=True)

    @cached_property
    def _key_range(self) -> tuple[int, int]:
        """From the first key, up to but not including the second. Keys rise with arrival."""
        before = self._upload_ids.filter(created_at__lt=self.dataset.start_of(self.since)).last() or 0
        last = self._upload_ids.filter(created_at__lte=self.dataset.end_of(self.until)).last() or 0
        first = min([(before + 1) * KEYS_AN_UPLOAD, *(pool.oldest_key for pool in self.pools)])
        return first, (last + 1) * KEYS_AN_UPLOAD

    @property
    def _waiting(self) -> StoredRows:
        """Those that were open at some time in the period, with the columns that a team could rank them by."""

        def read() -> StoredRows:
            roles = self.dataset.roles
            columns = [name for name in (roles.amount, *roles.scores) if name]
            stored = read_rows(self.dataset, columns, between(KEY, *self._key_range))
            is_open = ~among(stored.keys, self._closed_before())
            return StoredRows(stored.keys[is_open], stored.values.filter(is_open) if columns else stored.values)

        return self.earlier.keep(("waiting", self._key_range), read)

    @property
    def _labelled(self) -> Keys:
        """The waiting rows that came with their label."""

        def read() -> Keys:
            imported = np.array(self.dataset.outcomes.values_list("key", flat=True), np.int64)
            labelled = self.outcomes.index[~among(self.outcomes.index, np.append(imported, self._verdicts["key"]))]
            stored = read_keys(self.dataset, labelled[among(labelled, self._waiting.keys)], [ORIGIN])
            return stored.keys[stored.values[ORIGIN].to_numpy() == stored.keys]

        has_label = self.dataset.roles.label
        return self.earlier.keep(("labelled", self._key_range), read) if has_label else np.empty(0, np.int64)

    def _closed_before(self) -> Keys:
        """Rows that had a verdict or an imported outcome when the period began."""
        uploads = self.dataset.uploads.live().filter(pk__gte=self._key_range[0] // KEYS_AN_UPLOAD)
        arrival = uploads.values_list("created_at", flat=True).first() or self.dataset.start_of(self.since)
        # No verdict is older than its row. A day more allows for the time zone.
        queues = self.dataset.queues.filter(date__lt=self.since, date__gte=arrival.date() - timedelta(days=1))
        alerts = Alert.objects.filter(queue__in=queues).first_reviews().decided()
        covers = alerts.filter(covers__isnull=False).values_list("covers", flat=True)
        imported = self.dataset.outcomes.filter(imported_at__lt=self.dataset.start_of(self.since))
        imported_keys = imported.filter(key__range=self._key_range).values_list("key", flat=True)
        keys = chain(alerts.values_list("key", flat=True), chain.from_iterable(filter(None, covers)), imported_keys)
        return np.fromiter(keys, np.int64)

    @cached_property
    def _verdicts(self) -> pd.DataFrame:
        """A line for each row of each alert that has been decided in the period or since."""
        in_period = self.dataset.queues.filter(date__range=(self.since, self.until)).values_list("pk", flat=True)
        decided = Alert.objects.filter(queue__in=self.dataset.queues.filter(date__gte=self.since)).first_reviews()
        rows = pd.concat(self.earlier.and_today(_rows_of, decided.decided(), self.dataset), ignore_index=True)
        outcome, confirmed = rows["key"].map(self.outcomes.astype(float)), rows["confirmed"]
        # A confirmed episode or group is one incident, until outcomes say which of its rows are.
        is_open = outcome.isna() & ~rows["alert"].isin(rows["alert"][outcome == 1])
        return rows.assign(
            in_period=rows["queue"].isin(list(in_period)),
            outcome=outcome,
            is_find=confirmed & is_open & ~rows["alert"].where(is_open).duplicated(),
        )


def _rows_of(decided: AlertQuerySet, dataset: Dataset) -> pd.DataFrame:
    """A line for each row of each alert, the leading rows first."""
    types = {"pk": np.int64, "queue": np.int64, "key": np.int64, "amount": float, "currency": object}
    fields = [*types, "decision", "slot", "kind"]
    alerts = pd.DataFrame(list(decided.values_list(*fields)), columns=fields).astype(types)
    alerts["alert"] = alerts.pop("pk")
    alerts["confirmed"] = alerts.pop("decision") == Decision.CONFIRM
    alerts["is_flagged"] = alerts["slot"] == AlertSlot.FLAGGED
    alerts["is_audit"] = alerts.pop("slot") == AlertSlot.AUDIT
    alerts["has_money"] = alerts.pop("kind") != EpisodeKind.GAP  # The rows of an outage only mark its place.
    if not (covers := dict(decided.filter(covers__isnull=False).values_list("pk", "covers"))):
        return alerts
    keys = pd.Series(covers).explode().dropna().astype(np.int64).rename("key")
    shared = alerts.drop(columns=["key", "amount", "currency"]).assign(is_audit=False)
    covered = shared.join(keys, on="alert", how="inner")
    if dataset.roles.has_stakes and (columns := money_columns(dataset)):
        stored = read_keys(dataset, np.unique(covered["key"][covered["confirmed"]]), columns)
        money = stored.values.rename_columns(["amount", "currency"][: len(columns)]).to_pandas().set_axis(stored.keys)
        covered = covered.join(money, on="key")
    return pd.concat([alerts, covered], ignore_index=True)
