"""A period's rows, with all that is known of each by now. Every count of incidents starts from here."""

from dataclasses import dataclass
from datetime import date, timedelta
from functools import cached_property
from itertools import chain

import numpy as np
import pandas as pd

from detection.arrays import Keys, Scores, among
from detection.evaluation.misses import Misses
from triage.domain.ranking.queues.pool_profiles import PoolSize, pool_sizes, ranked_places
from triage.domain.store.storage.filters import between
from triage.domain.store.storage.rows import StoredRows, read_keys, read_rows
from triage.domain.store.storage.segments import KEY, KEYS_AN_UPLOAD, ORIGIN
from triage.models import Alert, AlertSlot, Dataset, Decision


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

    @cached_property
    def table(self) -> pd.DataFrame:
        """By rising key, as `Misses.among` reads it."""
        verdicts, keys = self._verdicts, self._keys
        # Of several verdicts on a row, the first confirmation counts.
        verdicts = verdicts.sort_values(["confirmed", "in_period"], ascending=False).drop_duplicates("key")
        has_outcome = among(keys, self.outcomes.index)

        def where(condition: pd.Series) -> np.ndarray:
            return among(keys, verdicts["key"][condition])

        columns = {
            "known": has_outcome | among(keys, verdicts["key"]),
            "incident": among(keys, self.outcomes.index[self.outcomes]) | where(verdicts["is_find"]),
            "reviewed": where(verdicts["in_period"]),
            "confirmed": where(verdicts["confirmed"]),
            "audit": where(verdicts["is_audit"]) & ~has_outcome,
        }
        return pd.DataFrame(columns, keys)

    @cached_property
    def misses(self) -> Misses:
        return Misses.among(self.table)

    @cached_property
    def servable(self) -> pd.DataFrame:
        """Without the rows that came with their label, which no queue could have held."""
        if not self.dataset.roles.label:
            return self.table
        imported = np.array(self.dataset.outcomes.values_list("key", flat=True), np.int64)
        labelled = self.outcomes.index[~among(self.outcomes.index, np.append(imported, self._verdicts["key"]))]
        stored = read_keys(self.dataset, labelled[among(labelled, self._keys)], [ORIGIN])
        never_updated = stored.keys[stored.values[ORIGIN].to_numpy() == stored.keys]
        return self.table[~among(self._keys, never_updated)]

    @cached_property
    def known_misses(self) -> pd.DataFrame:
        """By key, each with its best `place` and that ranking's `date` if it had one. The best placed come first."""
        missed = self.table[self.table["incident"] & ~self.table["reviewed"]]
        places = ranked_places(self.dataset, self.since, self.until, missed.index.to_numpy())
        best = places.sort_values(["place", "date"]).drop_duplicates("key").set_index("key")
        return best.reindex(missed.index).assign(found_later=missed["confirmed"]).sort_values("place", kind="stable")

    @cached_property
    def overturned(self) -> list[int]:
        """The ids of the period's confirmed alerts whose rows all turned out to be normal."""
        if self.outcomes.all():
            return []
        verdicts = self._verdicts[self._verdicts["in_period"] & self._verdicts["confirmed"]]
        is_normal = (verdicts["outcome"] == 0).groupby(verdicts["alert"]).all()
        return is_normal.index[is_normal].tolist()

    @cached_property
    def disagreement(self) -> Disagreement:
        verdicts = self._verdicts[self._verdicts["in_period"]]
        confirmed, rejected = verdicts[verdicts["confirmed"]], verdicts[~verdicts["confirmed"]]
        wrongly_rejected = rejected["alert"][rejected["outcome"] == 1].nunique()
        return Disagreement(
            confirmed["alert"].nunique(), len(self.overturned), rejected["alert"].nunique(), wrongly_rejected
        )

    @cached_property
    def pools(self) -> list[PoolSize]:
        return pool_sizes(self.dataset, self.since, self.until)

    def values_of(self, column: str) -> Scores:
        """One for each of the servable rows."""
        stored, keys = self._stored, self.servable.index.to_numpy()
        values = np.full(len(keys), np.nan)
        values[among(keys, stored.keys)] = stored.values[column].to_pandas().to_numpy(float)[among(stored.keys, keys)]
        return values

    @cached_property
    def _key_range(self) -> tuple[int, int]:
        """From the first key, up to but not including the second. Keys rise with arrival."""
        uploads = self.dataset.uploads.live().values_list("pk", flat=True)
        before = uploads.filter(created_at__lt=self.dataset.start_of(self.since)).last() or 0
        last = uploads.filter(created_at__lte=self.dataset.end_of(self.until)).last() or 0
        first = min([(before + 1) * KEYS_AN_UPLOAD, *(pool.oldest_key for pool in self.pools)])
        return first, (last + 1) * KEYS_AN_UPLOAD

    @cached_property
    def _stored(self) -> StoredRows:
        roles = self.dataset.roles
        columns = [name for name in (roles.amount, *roles.scores) if name]
        return read_rows(self.dataset, columns, between(KEY, *self._key_range))

    @cached_property
    def _keys(self) -> Keys:
        # A reviewed row counts even if it was history, or has been deleted since.
        reviewed, keys = np.unique(self._verdicts["key"][self._verdicts["in_period"]]), self._stored.keys
        keys = keys[~among(keys, np.append(self._settled_before(), reviewed))]
        return np.insert(keys, np.searchsorted(keys, reviewed), reviewed)

    def _settled_before(self) -> Keys:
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
        queues = dict(self.dataset.queues.filter(date__gte=self.since).values_list("pk", "date"))
        in_period = [pk for pk, day in queues.items() if day <= self.until]
        decided = Alert.objects.filter(queue__in=queues).first_reviews().decided()
        records = decided.values_list("pk", "queue", "decision", "slot", "key")
        alerts = pd.DataFrame(list(records), columns=["alert", "queue", "decision", "slot", "key"])
        alerts["is_audit"] = alerts["slot"] == AlertSlot.AUDIT
        covers = pd.Series(dict(records.filter(covers__isnull=False).values_list("pk", "covers")), dtype=object)
        covered = alerts.drop(columns="key").join(covers.explode().dropna().rename("key"), on="alert", how="inner")
        rows = pd.concat([alerts, covered.assign(is_audit=False)], ignore_index=True).astype({"key": np.int64})
        outcome, confirmed = rows["key"].map(self.outcomes.astype(float)), rows["decision"] == Decision.CONFIRM
        # A confirmed episode or group is one incident, until outcomes say which of its rows are.
        is_open = outcome.isna() & ~rows["alert"].isin(rows["alert"][outcome == 1])
        return rows.assign(
            in_period=rows["queue"].isin(in_period),
            outcome=outcome,
            confirmed=confirmed,
            is_find=confirmed & is_open & ~rows["alert"].where(is_open).duplicated(),
        )
