"""A cheap first pass over a very large pool, for rows that resemble the confirmed ones."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from detection.arrays import Scores
from detection.ranking.assessment import Assessment
from detection.ranking.learning.quantiles import KNOTS
from detection.signals.signal import VALUE, Signal

KERNEL_WIDTH = 0.1
"""A confirmed row speaks for this share of a column's rows on either side of its own value."""
MOST_COLUMNS = 8
"""Each costs a pass over the pool."""
LEAST_GAIN = 0.25
"""A column that tells less than this share of what the best one does would add mostly noise."""


@dataclass(frozen=True)
class Lookalikes:
    """Naive Bayes on the few numbers and features that best tell confirmed rows from ordinary ones."""

    tables: dict[Signal, tuple[Scores, Scores]]
    """For each signal, the edges of its bins and the log of each bin's likelihood ratio."""

    @classmethod
    def fit(cls, confirmed: Assessment, ordinary: Assessment) -> Self:
        known, usual = _columns(confirmed), _columns(ordinary)
        tables, gains = {}, {}
        for signal in sorted(known.keys() & usual.keys()):
            edges = np.unique(np.sort(usual[signal])[:: max(len(usual[signal]) // KNOTS, 1)])
            bins = np.searchsorted(edges, known[signal])
            log_ratios = _log_ratios(bins, np.searchsorted(edges, usual[signal]), len(edges) + 1)
            tables[signal], gains[signal] = (edges, log_ratios), log_ratios[bins].sum()
        best = sorted(gains, key=lambda signal: -gains[signal])[:MOST_COLUMNS]
        return cls({signal: tables[signal] for signal in best if gains[signal] >= LEAST_GAIN * gains[best[0]]})

    def scores(self, batch: Assessment) -> Scores:
        columns, total = _columns(batch), np.zeros(len(batch.rows), np.float32)
        for signal, (edges, log_ratios) in self.tables.items():
            if signal in columns:
                total += log_ratios[np.searchsorted(edges, columns[signal])]
        return total


def _columns(batch: Assessment) -> dict[Signal, Scores]:
    numbers = {VALUE.of(name): batch.rows[name].to_numpy() for name in batch.roles.numbers}
    return numbers | {signal: batch.features[signal].to_numpy() for signal in batch.features}


def _log_ratios(confirmed: np.ndarray, ordinary: np.ndarray, bins: int) -> Scores:
    """From the bin of each row. Two ordinary rows are mixed in with the confirmed, so that no bin is ruled out."""
    shares = np.bincount(ordinary, minlength=bins) / len(ordinary)
    places = shares.cumsum() - shares / 2
    kernel = np.exp(-0.5 * ((places[:, None] - places) / KERNEL_WIDTH) ** 2)
    density = kernel @ (np.bincount(confirmed, minlength=bins) / (shares @ kernel + 1e-9))
    return np.log((density + 2) / (len(confirmed) + 2), dtype=np.float32)
