"""Rows of series gathered into episodes, also across the batches in which they arrived."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from detection import tuning
from detection.arrays import Scores
from detection.series.timeline import Places


def number_episodes(series: Places, firsts: Scores, lasts: Scores) -> Places:
    """Rows whose extents overlap in one series share an episode. Numbers rise with the series, then with time."""
    order = np.lexsort((firsts, series))
    series, firsts = series[order], firsts[order]
    reach = pd.Series(lasts[order]).groupby(series).cummax().to_numpy()
    begins = np.ones(len(order), bool)
    begins[1:] = (series[1:] != series[:-1]) | (firsts[1:] > reach[:-1])
    numbers = np.empty(len(order), np.intp)
    numbers[order] = begins.cumsum() - 1
    return numbers


def unsettled(rows: Places, numbers: Places, strengths: Scores, *, rejected: Places, closed: Places) -> Places:
    """Those of `rows` whose episode holds no closed row, and has far outgrown any rejected one."""
    bars = np.full(len(numbers), -np.inf)
    np.maximum.at(bars, numbers[rejected], tuning.episodes.escalation * strengths[rejected])
    bars[numbers[closed]] = np.inf
    return rows[np.isin(numbers[rows], numbers[rows[strengths[rows] > bars[numbers[rows]]]])]


@dataclass(frozen=True)
class Episodes:
    """Rows grouped by episode, the highest-scoring row of each first. Between equal scores the earlier row leads."""

    rows: Places
    starts: Places

    @classmethod
    def of(cls, rows: Places, numbers: Places, scores: Scores) -> Self:
        order = np.lexsort((-scores[rows], numbers[rows]))
        return cls(rows[order], np.flatnonzero(np.diff(numbers[rows[order]], prepend=-1)))

    @property
    def leaders(self) -> Places:
        return self.rows[self.starts]

    def members(self, place: int) -> Places:
        return self.rows[self.starts[place] : self.starts[place + 1] if place + 1 < len(self.starts) else None]

    def as_leader(self, values: Scores) -> Scores:
        """The same values, with each row of an episode given its leader's."""
        shared = values.copy()
        shared[self.rows] = np.repeat(values[self.leaders], np.diff(self.starts, append=len(self.rows)))
        return shared

    def holding(self, wanted: np.ndarray) -> Places:
        """The episodes with a row for which `wanted` is true."""
        return np.unique(np.searchsorted(self.starts, np.flatnonzero(wanted[self.rows]), side="right") - 1)
