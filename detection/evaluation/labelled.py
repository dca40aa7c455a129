"""Rows with their known outcomes: what every study starts from."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from detection.arrays import Keys, Mask, Scores
from detection.evaluation.ranges import number_runs
from detection.evaluation.scorecard import DEFAULT_FALSE_POSITIVE_RATE, Labels, Scorecard, score_ranking
from detection.tables.outcomes import Outcome, label_outcomes
from detection.tables.roles import Roles
from detection.tables.table import Table


@dataclass(frozen=True)
class LabelledRows:
    rows: pd.DataFrame
    """From `to_frame`, by rising key."""
    labels: Labels
    roles: Roles

    @classmethod
    def from_table(cls, table: Table, roles: Roles) -> Self:
        outcomes = label_outcomes(table.values, roles)
        return cls(table.frame(roles), np.where(outcomes == Outcome.UNKNOWN, np.nan, outcomes), roles)

    def __len__(self) -> int:
        return len(self.labels)

    @property
    def keys(self) -> Keys:
        return self.rows.index.to_numpy(np.int64)

    @property
    def incident(self) -> Mask:
        return self.labels == 1

    @property
    def known(self) -> Mask:
        return ~np.isnan(self.labels)

    def take(self, chosen: Mask) -> Self:
        return replace(self, rows=self.rows[chosen], labels=self.labels[chosen])

    def at_most(self, rows: int, cells: int, seed: int) -> tuple[Self, tuple[str, ...]]:
        """No more than so many rows or cells, with a note if some had to go."""
        limit = min(rows, cells // max(self.rows.shape[1], 1))
        if len(self) <= limit:
            return self, ()
        if self.roles.time:
            # An unbroken stretch keeps each row's recent past, which thinning at random would falsify.
            times = self.rows[self.roles.time].array.asi8
            too_new = times > times[self.known].max(initial=times.min())
            order, how = np.lexsort((times, ~too_new)), "the newest that end with a labelled one"
        else:
            shuffled = np.random.default_rng(seed).permutation(len(self))
            order, how = np.lexsort((shuffled, self.known)), "a random sample, labelled rows first"
        chosen = np.zeros(len(self), bool)
        chosen[order[-limit:]] = True
        return self.take(chosen), (f"To bound the work, this uses {limit:,} of {len(self):,} rows: {how}.",)

    def count_incidents(self) -> int:
        """In a series, a run of labelled rows is one incident."""
        if not self.roles.series:
            return int(self.incident.sum())
        order, series = self._series_order()
        return int(number_runs(self.incident[order], series).max(initial=-1)) + 1

    def judge(
        self,
        scores: Scores,
        ks: Sequence[int],
        *,
        threshold: float | None = None,
        false_positive_rate: float = DEFAULT_FALSE_POSITIVE_RATE,
    ) -> Scorecard:
        """The scorecard of these rows' scores, with range figures if the rows are series."""
        order, series = self._series_order() if self.roles.series else (np.arange(len(self)), None)
        return score_ranking(
            self.labels[order],
            scores[order],
            ks,
            threshold=threshold,
            false_positive_rate=false_positive_rate,
            series=series,
        )

    def _series_order(self) -> tuple[NDArray[np.intp], NDArray[np.integer]]:
        """Positions series by series, each in time order, and the series number of each."""
        series = np.zeros(len(self), np.int64)
        if self.roles.entities:
            series = self.rows.groupby(list(self.roles.entities), dropna=False).ngroup().to_numpy()
        times = self.rows[self.roles.time].array.asi8 if self.roles.time else self.keys
        order = np.lexsort((times, series))
        return order, series[order]
