"""A batch among the rows that it is judged against."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass, field, replace
from functools import cached_property
from threading import Lock
from typing import Any, Self, TypeVar

import numpy as np
import pandas as pd

from detection.arrays import Codes, Keys, Mask, Scores, codes_of, grouped_order, values_at
from detection.bands import top_band_starts
from detection.clock import HOUR, Clock, whole_seconds
from detection.currencies import comparable_amounts
from detection.signals.equal_values import with_equal_values_as_one
from detection.signals.settings import SignalSettings
from detection.signals.surprise import surprise
from detection.stacking import stack
from detection.tables.roles import Roles

SAMPLE_ROWS, SAMPLE_CELLS = 8_192, 2_000_000
"""Of the reference, to set the scales. More would steady them a little, and slow every small upload."""
GAUGE_ROWS, LEAST_NARROWED = 2_048, 32_768
"""A batch of up to so many rows, after at least so many others, has its scales set by only so many sampled ones."""
T = TypeVar("T")


@dataclass(frozen=True, eq=False)
class Batch:
    """What a family is given.

    Work out one number for every `known` row, or for the fewer at `scored_positions` where that is costly. Then
    `own` makes a feature of those numbers, and `view` makes a view of them if higher means odder.
    """

    roles: Roles
    settings: SignalSettings
    known: pd.DataFrame
    """Earlier rows, then the batch. Amounts in several currencies are brought to one scale."""
    as_written: pd.DataFrame
    """The same rows, with each amount in its own currency."""
    size: int
    """Rows in the batch."""
    is_usual: Mask
    """The reference: the known-normal rows, or else all but the confirmed ones."""
    sample: Keys
    """Positions of some usual rows, in random order."""
    _done: dict[tuple, Any] = field(default_factory=dict, init=False)
    _lock: Lock = field(default_factory=Lock, init=False)

    @classmethod
    def of(
        cls,
        rows: pd.DataFrame,
        history: pd.DataFrame,
        roles: Roles,
        settings: SignalSettings,
        normal: pd.DataFrame | None,
        confirmed: Keys,
    ) -> Self:
        known = stack([history, rows])
        if normal is not None and len(normal):
            known = stack([normal[~normal.index.isin(known.index)], known])
            is_usual = known.index.isin(normal.index)
        else:
            is_usual = ~known.index.isin(confirmed)
        known = with_equal_values_as_one(known, roles)
        is_usual |= not is_usual.any()
        usual = np.flatnonzero(is_usual)
        most = min(SAMPLE_ROWS, SAMPLE_CELLS // max(len(known.columns), 1))
        sample = np.random.default_rng(settings.seed).choice(usual, min(len(usual), most), replace=False)
        if roles.time and (roles.entities or roles.categories):
            sample = sample[~_repeat_an_event(known.iloc[sample], roles)]
        scaled = (
            known.assign(**{roles.amount: comparable_amounts(known, roles)})
            if roles.amount and roles.currency
            else known
        )
        return cls(_telling(roles, known), settings, scaled, known, len(rows), is_usual, sample)

    @property
    def earlier(self) -> int:
        return len(self.known) - self.size

    @cached_property
    def clock(self) -> Clock | None:
        """Of the known rows, if any has a time."""
        return Clock.of(self.known[self.roles.time]) if self.roles.time else None

    @cached_property
    def by_time(self) -> Keys:
        """Positions of the known rows, earliest first."""
        return np.argsort(self.clock.seconds, kind="stable") if self.clock else np.arange(len(self.known))

    @cached_property
    def reference(self) -> pd.DataFrame:
        return self.known.iloc[self.sample]

    @cached_property
    def sample_among_scored(self) -> Keys:
        return np.searchsorted(self.scored_positions, self.sample)

    @cached_property
    def scored_positions(self) -> Keys:
        """The sampled rows that came earlier, then the batch."""
        return np.r_[np.sort(self.sample[self.sample < self.earlier]), self.earlier : len(self.known)]

    def own(self, values: np.ndarray) -> Scores:
        """The batch's part of values for the known or the scored rows. It may share their memory."""
        return values[-self.size :].astype(np.float32, copy=len(values) > self.size)

    def view(self, scores: Scores) -> Scores:
        """The batch's surprise, from scores for the known or the scored rows."""
        sample = self.sample if len(scores) == len(self.known) else self.sample_among_scored
        return surprise(scores[-self.size :], scores[sample])

    def view_by(self, codes: Codes, scores: Scores) -> Scores:
        """The same from the known rows' codes and a score for each code, which is less work where many share one."""
        return values_at(surprise(scores, scores[codes[self.sample]]), codes[-self.size :])

    def own_by(self, codes: Codes, values: np.ndarray) -> Scores:
        """As `own`, from a value for each code."""
        return values_at(values, codes[-self.size :])

    def codes(self, column: str) -> Codes:
        """Each known row's value as a number from 1, and 0 for a blank."""
        return codes_of(self.known[column])

    def once(self, work: Callable[..., T], *arguments: Hashable) -> T:
        """For costly work that several families need. They run side by side, so the second waits for the first."""
        with self._lock:
            if (work, arguments) not in self._done:
                self._done[work, arguments] = work(self, *arguments)
            return self._done[work, arguments]

    def narrowed(self, entity: str | None = None) -> "Batch":
        """For work that needs only the scored rows, and all rows of their entities. A push then costs little."""
        is_small = self.size <= GAUGE_ROWS and self.earlier >= LEAST_NARROWED
        return self.once(_narrow, entity) if is_small else self

    def timed_codes(self, column: str) -> Codes:
        """The column's codes, and 0 for a row without a time."""
        codes = self.codes(column)
        codes *= self.clock.is_timed if self.clock else True
        return codes

    def in_order(self, codes: Codes, among: Mask) -> Keys:
        """The positions of those known rows, by code and then by time."""
        rows = self.by_time if among.all() else self.by_time.take(np.flatnonzero(among.take(self.by_time)))
        return rows.take(grouped_order(codes.take(rows)))

    def explained_by_amount(self, column: str) -> Mask:
        """For each code, whether that label simply comes with large amounts, as a director's approval does."""
        is_explained = np.zeros(int(self.known[column].array.codes.max()) + 2, bool)
        if self.roles.amount:
            # Two rows are enough: if they are incidents, their amounts still stand out.
            amounts = self.reference[self.roles.amount].to_numpy()
            starts = top_band_starts(codes_of(self.reference[column]), amounts, fewest_rows=2)
            is_explained[: len(starts)] = ~np.isnan(starts)
        return is_explained

    def count_usual(self, codes: Codes) -> Codes:
        """How many usual rows have each code."""
        return np.bincount(codes if self.is_usual.all() else codes[self.is_usual], minlength=codes.max() + 1)


def _narrow(batch: Batch, entity: str | None) -> Batch:
    sample, is_kept = batch.sample[:GAUGE_ROWS], np.zeros(len(batch.known), bool)
    is_kept[sample] = is_kept[batch.earlier :] = True
    if clock := batch.clock:
        # The first and the last time stay, so that rates are worked out over the same span.
        is_kept[[np.argmax(clock.is_timed & (clock.seconds == 0)), np.argmax(clock.seconds)]] = True
    if entity:
        codes = batch.codes(entity)
        is_kept |= np.isin(codes, codes[is_kept & (codes > 0)], kind="table")
    kept = np.flatnonzero(is_kept)
    known = batch.known.iloc[kept]
    as_written = known if batch.as_written is batch.known else batch.as_written.iloc[kept]
    return replace(
        batch, known=known, as_written=as_written, is_usual=batch.is_usual[kept], sample=np.searchsorted(kept, sample)
    )


def _telling(roles: Roles, known: pd.DataFrame) -> Roles:
    """Neither the order of a file's columns nor a category that never varies may change a result."""
    labels = filter(None, (*roles.categories, roles.currency))
    categories = (name for name in sorted(labels) if np.ptp(known[name].array.codes))
    return replace(
        roles,
        entities=tuple(sorted(roles.entities)),
        measures=tuple(sorted(roles.measures)),
        categories=tuple(categories),
    )


def _repeat_an_event(rows: pd.DataFrame, roles: Roles) -> Mask:
    """Copies within one hour count once in the sample, or a storm would be its own standard of what is usual."""
    events = rows[list(roles.ranked_columns)]
    events[roles.time] = whole_seconds(rows[roles.time]) // HOUR
    return events.duplicated().to_numpy()
