"""The stretch of readings that an episode stands for in each of its series."""

from dataclasses import dataclass
from datetime import datetime, timedelta

import numpy as np
import pandas as pd

from detection.arrays import Keys, Mask
from detection.clock import exact_seconds
from detection.ranking.assessed_blocks import AssessedBlocks
from detection.ranking.assessment import Assessment
from detection.ranking.context import RankingContext
from detection.ranking.grouping.episodes import number_episodes
from detection.series.excerpt import Excerpt
from detection.series.findings import Finding
from detection.series.spans import hull, sharpened
from detection.series.timeline import Places, series_numbers
from detection.series.views import ViewKind


@dataclass(frozen=True)
class Gap:
    seconds: float
    missed: float


@dataclass(frozen=True)
class Part:
    """What the screen shades, the reasons tell and the verdict covers."""

    excerpt: Excerpt
    span: range
    findings: list[Finding]
    """Of its leading row, strongest first."""
    gap: Gap | None
    """The silence that it opens with."""

    @property
    def keys(self) -> Keys:
        return self.excerpt.rows.index.to_numpy()[self.span]

    @property
    def start(self) -> datetime:
        first = self.excerpt.times.iloc[self.span[0]]
        return (first - timedelta(seconds=self.gap.seconds if self.gap else 0)).to_pydatetime(warn=False)

    @property
    def end(self) -> datetime:
        return self.excerpt.times.iloc[self.span[-1]].to_pydatetime(warn=False)


class Parts:
    def __init__(self, context: RankingContext, blocks: AssessedBlocks, picked: Keys) -> None:
        """It reads the series of the `picked` rows whole, since a ranking may have seen only some of their readings."""
        self._context, roles = context, blocks.roles
        labels = context.assessment.rows.iloc[picked]

        def is_of_a_picked_series(batch: Assessment) -> Mask:
            is_picked = np.ones(len(batch.rows), bool)
            for entity in roles.entities:
                is_picked &= batch.rows[entity].isin(labels[entity].unique().tolist()).to_numpy()
            return is_picked

        self._assessment = assessment = blocks.take(blocks.keys[blocks.gather(is_of_a_picked_series)])
        self._series, self._seconds = series_numbers(assessment.rows, roles), exact_seconds(assessment.rows[roles.time])
        self._watched, self._detail = assessment.positions(context.state.watchlist), assessment.detail
        self._in_order: dict[int, Places] = {}
        self._excerpts: dict[int, Excerpt] = {}

    def of(self, members: Keys, key: int) -> list[Part]:
        """For the rows of one alert, strongest first. That of the row `key` leads. Untimed rows have none."""
        keys = self._context.assessment.keys[members]
        rows = self._assessment.locate(np.append(key, keys[keys != key]))
        rows = rows[np.isfinite(self._seconds[rows])]
        numbers = number_episodes(self._series[rows], self._detail("from", rows), self._detail("to", rows))
        return [self._part(rows[numbers == number]) for number in pd.unique(numbers)]

    def _part(self, members: Places) -> Part:
        """It never leaves out a watched row."""
        rows, excerpt = self._unbroken_run(members[0])
        places = np.flatnonzero(np.isin(rows, members))
        leader = int(np.flatnonzero(rows == members[0])[0])
        findings = Finding.all_in(self._assessment.details.iloc[members[0]])
        span = self._span(excerpt, rows, places, leader, findings[0]) if findings else range(leader, leader + 1)
        span = range(max(span.start, places[0] - 1), min(span.stop, places[-1] + 1))
        gap = None
        if any(each.view.kind is ViewKind.SILENCE and each.is_worth_telling(findings[0]) for each in findings):
            gap = Gap(self._detail("gap", members[:1]).item(), self._detail("missed", members[:1]).item())
            span = range(leader, span.stop)
        watched = places[np.isin(rows[places], self._watched)]
        span = hull(span, range(watched.min(initial=leader), watched.max(initial=leader) + 1))
        return Part(excerpt, span, findings, gap if span.start == leader else None)

    def _span(self, excerpt: Excerpt, rows: Places, places: Places, leader: int, finding: Finding) -> range:
        """The leading measure's own stretch, and any at which something else is odd."""
        blurs, half = self._detail("blur", rows[places]).astype(np.intp), finding.view.width // 2
        first, last = min(leader - half, (places + blurs).min()), max(leader + half, (places - blurs).max())
        rough = range(max(first, places[0]), min(last, places[-1]) + 1)
        values = excerpt.values(self._assessment.roles.numbers[finding.column], is_counter=finding.is_counter)
        span = sharpened(excerpt, values, finding, leader, rough, range(places[0], places[-1] + 1))
        is_other = self._detail("column 0", rows[places]) != finding.column
        first = (places + blurs)[is_other].min(initial=leader)
        last = (places - blurs)[is_other].max(initial=leader)
        return hull(span, range(first, last + 1))

    def _unbroken_run(self, row: int) -> tuple[Places, Excerpt]:
        """Of older blocks a ranking holds only the judged rows, and what is usual must not be read off those."""
        series = int(self._series[row])
        if series not in self._in_order:
            own = np.flatnonzero((self._series == series) & np.isfinite(self._seconds))
            self._in_order[series] = own[np.argsort(self._seconds[own], kind="stable")]
        rows = self._in_order[series]
        runs = (np.diff(self._seconds[rows], prepend=-np.inf) > self._detail("gap", rows) + 1e-3).cumsum()
        rows = rows[runs == runs[rows == row][0]]
        if rows[0] not in self._excerpts:
            time = str(self._assessment.roles.time)
            step = self._detail("step", rows[-1:]).item()
            self._excerpts[rows[0]] = Excerpt(self._assessment.rows.iloc[rows], time, step)
        return rows, self._excerpts[rows[0]]
