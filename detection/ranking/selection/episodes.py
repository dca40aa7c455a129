"""Rows of series gathered into episodes, also across the batches in which they arrived."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from detection import tuning
from detection.arrays import Mask, Scores, grouped_order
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


def join_episodes(numbers: Places, series: Places, onsets: Scores, steps: Scores, seconds: float) -> Places:
    """New numbers, shared by strong episodes that begin together in different series. A weak one's onset is 0.

    `seconds` is the time that the rows span, over which episodes would also meet by chance.
    """
    rows = np.flatnonzero(onsets)
    strong = (
        pd.DataFrame({"onset": onsets[rows], "series": series[rows], "step": steps[rows]}).groupby(numbers[rows]).min()
    )
    if strong["series"].nunique() < 2:
        return numbers
    from scipy.special import pdtrc  # Most rankings are spared the time that SciPy takes to load.

    reaches = tuning.episodes.together_steps * strong["step"].to_numpy()
    clusters = strong.reset_index(names="number").groupby(cluster_onsets(strong["onset"].to_numpy(), reaches))
    sizes = clusters["series"].transform("nunique").to_numpy()
    by_chance = (len(strong) - sizes) * 2 * reaches / max(seconds, 1)
    is_joined = (sizes > 1) & (pdtrc(np.maximum(sizes - 2, 0), by_chance) < tuning.episodes.together_chance)
    renumbered = np.arange(len(numbers))
    renumbered[strong.index[is_joined]] = clusters["number"].transform("min")[is_joined]
    return renumbered[numbers]


def cluster_onsets(onsets: Scores, reaches: Scores) -> Places:
    """Each joins the latest cluster if that began within reach, so that a steady trickle forms no endless chain."""
    clusters, began, cluster = np.empty(len(onsets), np.intp), -np.inf, -1
    for place in np.argsort(onsets, kind="stable"):
        if onsets[place] - began > reaches[place]:
            began, cluster = onsets[place], cluster + 1
        clusters[place] = cluster
    return clusters


def unmuted(rows: Places, numbers: Places, strengths: Scores, plain: Scores, hidden: Places, watched: Mask) -> Places:
    """Those of `rows` whose episode is not led by a hidden row, or goes on about as strongly without the hidden ones.

    `plain` is each reading's strength by itself, which wide views do not smear onto its neighbours.
    """

    def highest(values: Scores, among: Places) -> Scores:
        by_episode = np.full(len(numbers), -np.inf)
        np.maximum.at(by_episode, numbers[among], values[among])
        return by_episode

    is_led_by_hidden = highest(strengths, hidden) >= highest(strengths, rows)
    outlasts = highest(plain, rows) >= tuning.episodes.outlasts_mute * highest(plain, hidden)
    stays = ~is_led_by_hidden | outlasts
    stays[numbers[watched]] = True
    return rows[stays[numbers[rows]]]


def unsettled(rows: Places, numbers: Places, strengths: Scores, *, rejected: Places, closed: Places) -> Places:
    """Those of `rows` whose episode holds no closed row, and has far outgrown any rejected one."""
    bars = np.full(len(numbers), -np.inf)
    np.maximum.at(bars, numbers[rejected], tuning.episodes.escalation * strengths[rejected])
    bars[numbers[closed]] = np.inf
    return rows[np.isin(numbers[rows], numbers[rows[strengths[rows] > bars[numbers[rows]]]])]


@dataclass(frozen=True)
class Episodes:
    """Rows grouped by episode. Each is led by its highest-scoring row, and between equal scores by the earlier."""

    rows: Places
    starts: Places
    leaders: Places
    scores: Scores

    @classmethod
    def of(cls, rows: Places, numbers: Places, scores: Scores) -> Self:
        rows = rows[grouped_order(numbers[rows])]
        starts = np.flatnonzero(np.diff(numbers[rows], prepend=-1))
        own = scores[rows]
        highest = np.repeat(np.maximum.reduceat(own, starts), np.diff(starts, append=len(rows)))
        peaks = np.flatnonzero(own == highest)
        return cls(rows, starts, rows[peaks[np.searchsorted(peaks, starts)]], scores)

    def members(self, place: int) -> Places:
        """By falling score."""
        rows = self.rows[self.starts[place] : self.starts[place + 1] if place + 1 < len(self.starts) else None]
        return rows[np.argsort(-self.scores[rows], kind="stable")]

    def as_leader(self, values: Scores) -> Scores:
        """The same values, with each row of an episode given its leader's."""
        shared = values.copy()
        shared[self.rows] = np.repeat(values[self.leaders], np.diff(self.starts, append=len(self.rows)))
        return shared

    def holding(self, wanted: np.ndarray) -> Places:
        """The episodes with a row for which `wanted` is true."""
        return np.unique(np.searchsorted(self.starts, np.flatnonzero(wanted[self.rows]), side="right") - 1)
