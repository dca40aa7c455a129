"""For each row, the few measures that are oddest, each with what its strongest view saw."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from detection.arrays import Scores
from detection.series.seasons import Cycle
from detection.series.timeline import Places
from detection.series.views import VIEWS, View, ViewKind

MOST_FINDINGS = 3
NO_COLUMN = -1
WORTH_TELLING = 0.1
"""A further measure is named if it has this share of the first one's strength, and is beyond its usual peak."""
PLAINNESS = {
    ViewKind.NOISE: 0.6,
    ViewKind.RELATION: 0.8,
    ViewKind.JUMP: 0.9,
    ViewKind.SHIFT: 0.9,
    ViewKind.STUCK: 1.7,
    ViewKind.BLANK: 1.7,
}
"""Where several views see one event the plainest tells it. For that choice, a ratio is multiplied by this."""
FIELDS = {
    "strength": np.float32,
    "column": np.int16,
    "view": np.int8,
    "cycle": np.int8,
    "ratio": np.float32,
    "is_counter": np.int8,
}


@dataclass(frozen=True)
class Finding:
    strength: float
    """How much the measure adds to the row's score, over all views."""
    column: int
    """Its place among the roles' numbers, or `NO_COLUMN` for the feed as a whole."""
    view: View
    cycle: Cycle
    ratio: float
    """The deviation as a multiple of its usual peak."""
    is_counter: bool
    """The measure was judged by its rate."""

    @classmethod
    def all_in(cls, details: pd.Series) -> list[Self]:
        """One row's findings, strongest first."""
        found = []
        for slot in range(MOST_FINDINGS):
            if details.get(f"strength {slot}", 0) > 0:
                strength, column, view, cycle, ratio, is_counter = (float(details[f"{name} {slot}"]) for name in FIELDS)
                found.append(cls(strength, int(column), VIEWS[int(view)], Cycle(int(cycle)), ratio, bool(is_counter)))
        return found

    def is_worth_telling(self, strongest: "Finding") -> bool:
        return self is strongest or (self.ratio > 1 and self.strength >= WORTH_TELLING * strongest.strength)


class StrongestViews:
    """The views of one measure, and for each row the one that finds it oddest."""

    def __init__(self, rows: int) -> None:
        self.views, self.ratios = np.zeros(rows, np.int8), np.zeros(rows, np.float32)
        self._weighted = np.zeros(rows, np.float32)

    def add(self, view: View, ratios: Scores) -> None:
        weighted = ratios * np.float32(PLAINNESS.get(view.kind, 1))
        won = np.flatnonzero(weighted > self._weighted)
        self._weighted[won], self.views[won], self.ratios[won] = weighted[won], VIEWS.index(view), ratios[won]


class Findings:
    """Collects findings one measure at a time, so that memory does not grow with the number of measures."""

    def __init__(self, places: Places, sources: int) -> None:
        self._places = places
        shape = min(MOST_FINDINGS, sources), len(places)
        self._fields = {name: np.zeros(shape, kind) for name, kind in FIELDS.items()}

    def add(self, column: int, strengths: Scores, strongest: StrongestViews, **details: np.ndarray) -> None:
        """Where the measure is stronger than a row's weakest finding, it takes that one's place."""
        fields, held = self._fields, self._fields["strength"]
        weakest = held.min(axis=0)
        # A further measure that is within its usual peak would never be named.
        would_be_named = (strongest.ratios > 1) | (strengths > held.max(axis=0))
        rows = np.flatnonzero((strengths > weakest) & would_be_named)
        cells = (held[:, rows] == weakest[rows]).argmax(axis=0) * len(strengths) + rows
        views, places = strongest.views[rows], self._places[rows]
        found = {"strength": strengths[rows], "view": views, "ratio": strongest.ratios[rows]}
        fields["column"].put(cells, column)
        for name, values in (found | {name: values[places] for name, values in details.items()}).items():
            fields[name].put(cells, values)

    def as_details(self) -> dict[str, np.ndarray]:
        """Each field of each finding, the strongest under number 0."""
        strengths = self._fields["strength"]
        cells = np.argsort(-strengths, axis=0, kind="stable") * strengths.shape[1] + np.arange(strengths.shape[1])
        return {f"{name} {n}": field.take(at) for name, field in self._fields.items() for n, at in enumerate(cells)}
