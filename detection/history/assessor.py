"""Assessing rows against those that happened before them. The app, the commands and the studies all do it here."""

import hashlib
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import timedelta
from functools import cached_property

import numpy as np
import pandas as pd

from detection.arrays import Keys, among, is_one_run
from detection.history.ordering import in_event_order, in_time_order
from detection.history.periods import UNDATED, cut_into_spans, periods_of, reach
from detection.history.sources import History
from detection.history.strays import strays
from detection.ranking.assessment import HISTORY_ROWS, Assessment, assess
from detection.ranking.blocks import split_into_blocks
from detection.ranking.settings import RankingSettings
from detection.stacking import stack

SMALL_ROWS = 5_000
"""Up to this many rows, assessing them all again costs little more than assessing the arrivals alone."""
SERIES_GAP = timedelta(days=30)
"""A few readings this far from all others are mistyped, and do not mean that the series fell silent."""


@dataclass(frozen=True)
class Span:
    first: int
    last: int
    digest: str
    """Of all the rows and outcomes that its assessment rests on."""


@dataclass(frozen=True)
class Assessor:
    """Spans depend on the rows alone. Arrivals are assessed apart as a stopgap, since that costs only what they do."""

    source: History
    settings: RankingSettings
    confirmed: Keys
    normal: pd.DataFrame | None = None

    @property
    def is_small(self) -> bool:
        return self.source.count <= SMALL_ROWS

    def spans(self) -> list[Span]:
        periods, confirmed = self.source.periods, self.source.periods_at(self.confirmed).sort_index()
        normal = 0 if self.normal is None else pd.util.hash_pandas_object(self.normal).sum()
        spans = []
        for counts in cut_into_spans(self._counts, self.source.roles):
            first, last = int(counts.index[0]), int(counts.index[-1])
            start = reach(self._counts, first - 1, HISTORY_ROWS)
            digest = hashlib.sha256(f"{first} {last} {normal}".encode())
            digest.update(periods.loc[start:last, "digest"].to_numpy().tobytes())
            digest.update(confirmed.index[confirmed.between(start, last)].to_numpy().tobytes())
            spans.append(Span(first, last, digest.hexdigest()))
        return spans

    def assess_span(self, span: Span) -> Iterator[Assessment]:
        rows = self.source.frame(span.first, span.last)
        yield from self._blocks(rows, in_event_order(self.history(span.first - 1, rows.index[:0]), self.source.roles))

    def assess_arrivals(self, rows: pd.DataFrame) -> Iterator[Assessment]:
        """Against the other rows up to the date of their last, whenever those came."""
        time = self.source.roles.time
        if len(rows) == self.source.count:
            yield from self._blocks(rows, rows.iloc[:0])
        elif len(rows):
            last = int(periods_of(rows[time]).max()) if time else int(self._counts.index[-1])
            yield from self._blocks(rows, self.history(last, rows.index))

    def assess_all(self) -> Iterator[Assessment]:
        """As a dataset's first file is."""
        if self.is_small:
            for span in self.spans():
                yield from self.assess_span(span)
        else:
            yield from self.assess_arrivals(self.source.frame(int(self._counts.index[0]), int(self._counts.index[-1])))

    def history(self, last: int, without: pd.Index) -> pd.DataFrame:
        """The newest rows up to this period, in order of time."""
        rows = self.source.frame(-UNDATED, last, HISTORY_ROWS + len(without))
        others = np.flatnonzero(~among(rows.index, without))
        rows = rows.iloc[others[0] : others[-1] + 1] if is_one_run(others) else rows.iloc[others]
        return in_time_order(rows, self.source.roles).iloc[-HISTORY_ROWS:]

    @cached_property
    def _counts(self) -> pd.Series:
        return self.source.periods["rows"]

    def _blocks(self, rows: pd.DataFrame, history: pd.DataFrame) -> Iterator[Assessment]:
        roles = self.source.roles
        rows = in_event_order(rows, roles)
        if roles.series and roles.time:
            is_stray = strays(pd.concat([history[roles.time], rows[roles.time]]), SERIES_GAP)
            rows = rows.assign(**{roles.time: rows[roles.time].mask(is_stray[len(history) :])})
            history = history[~is_stray[: len(history)]]
        for block in split_into_blocks(len(rows), roles):
            if block.start:
                history = stack([history, rows.iloc[: block.start].iloc[-HISTORY_ROWS:]])
                history = history[~history.index.duplicated(keep="last")].iloc[-HISTORY_ROWS:]
            yield assess(rows.iloc[block], history, roles, self.settings, normal=self.normal, confirmed=self.confirmed)
