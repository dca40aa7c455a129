"""Rows of one actor or one template that follow each other closely."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd

from detection import tuning
from detection.arrays import Codes, Keys, Mask, Scores, grouped_order
from detection.clock import Clock
from detection.signals.batch import Batch
from detection.signals.signal import SignalKind
from detection.signals.text.templates import as_detail
from detection.wording import duration


@dataclass(frozen=True)
class Runs:
    rows: Keys
    """Positions among the known rows, run after run and each in order of time."""
    starts: Keys
    """Where each run starts among `rows`."""
    seconds: Codes
    """Of each of `rows`."""

    @classmethod
    def of(cls, batch: Batch, clock: Clock, codes: Codes, among: Mask, pause: int | None = None) -> Self:
        rows = batch.in_order(codes, among & clock.is_timed)
        seconds = clock.seconds[rows]
        is_after_pause = np.diff(seconds, prepend=0) > (pause or tuning.runs.pause_seconds)
        is_start = (np.diff(codes[rows], prepend=-1) != 0) | is_after_pause
        return cls(rows, np.flatnonzero(is_start), seconds)

    def only(self, is_kept: Mask) -> Self:
        sizes, has_row = self.sizes[is_kept], np.repeat(is_kept, self.sizes)
        return replace(self, rows=self.rows[has_row], starts=np.cumsum(sizes) - sizes, seconds=self.seconds[has_row])

    def with_ties_last(self, times: pd.Series, comes_last: Mask) -> Self:
        """Among a run's rows of one time, which have no order of their own, those in the mask come last."""
        is_later = np.diff(times.array.asi8[self.rows], prepend=0) != 0
        is_later[self.starts] = True
        return replace(self, rows=self.rows[grouped_order(2 * np.cumsum(is_later) + comes_last[self.rows])])

    @property
    def sizes(self) -> Codes:
        return np.diff(self.starts, append=len(self.rows))

    @property
    def ends(self) -> Keys:
        return self.starts + self.sizes - 1

    @property
    def durations(self) -> Codes:
        return self.seconds[self.ends] - self.seconds[self.starts]

    def total(self, values: np.ndarray) -> np.ndarray:
        """Each run's sum of values that the known rows have."""
        return np.bincount(self.run_of_each, values[self.rows], len(self.starts))

    def variety(self, codes: Codes) -> tuple[Codes, Codes]:
        """How many different codes each run has, and how many of its rows have the commonest."""
        pairs, counts = np.unique(self.run_of_each * (codes.max() + 1) + codes[self.rows], return_counts=True)
        runs, commonest = pairs // (codes.max() + 1), np.zeros(len(self.starts), np.int64)
        np.maximum.at(commonest, runs, counts)
        return np.bincount(runs, minlength=len(self.starts)), commonest

    @property
    def run_of_each(self) -> Codes:
        return np.repeat(np.arange(len(self.starts)), self.sizes)

    def spread(self, values: np.ndarray, known_rows: int) -> Scores:
        """One value for each run, given to its rows. Other rows get 0, which takes no memory if there is no run."""
        if not len(self.rows):
            return np.broadcast_to(np.float32(0), known_rows)
        spread = np.zeros(known_rows, np.float32)
        spread[self.rows] = np.repeat(values, self.sizes)
        return spread

    def ids(self, batch: Batch, kind: SignalKind) -> Scores:
        """By its first row, so that a run which goes on in the next upload keeps its id."""
        return alert_ids(batch, self.rows[self.starts], kind)


def alert_ids(batch: Batch, rows: Keys, kind: SignalKind) -> Scores:
    """From the rows' cells and from what was found there. A row's position differs from batch to batch."""
    if not len(rows):
        return np.empty(0, np.float32)
    cells = batch.known[[batch.roles.time, *batch.roles.entities, *sorted(batch.roles.texts)]].iloc[rows]
    spelled = [f"{kind.name} {row}" for row in cells.to_numpy(object).tolist()]
    return as_detail(pd.util.hash_array(np.array(spelled, object)))


def surprise_of_runs(sizes: Codes) -> Scores:
    """Long ones stand out, and less so where many are as long, as on a server that the whole world probes."""
    as_long = len(sizes) - np.searchsorted(np.sort(sizes), sizes)
    return (tuning.runs.least_surprise + 1.5 * np.log(sizes) - 0.5 * np.log(as_long)).clip(0)


def within(seconds: float) -> str:
    return f"in {duration(seconds)}" if seconds else "at the same moment"
