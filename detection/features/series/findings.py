"""For each row, the few measures that are oddest, each with what its strongest view saw."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from detection.arrays import Scores
from detection.features.series.deviations import Deviation
from detection.features.series.seasons import Cycle
from detection.features.series.timeline import Places
from detection.features.series.views import VIEWS, View

MOST_FINDINGS = 3
NO_COLUMN = -1
_FIELDS = {
    "strength": np.float32,
    "column": np.int16,
    "view": np.int8,
    "cycle": np.int8,
    "ratio": np.float32,
    "actual": np.float64,
    "expected": np.float64,
    "record": np.float64,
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
    actual: float
    expected: float
    record: float
    """The series' earlier highest or lowest reading, if this one beats it, or else NaN."""

    @classmethod
    def all_in(cls, evidence: pd.Series) -> list[Self]:
        """One row's findings, strongest first."""
        found = []
        for slot in range(MOST_FINDINGS):
            if evidence.get(f"strength {slot}", 0) > 0:
                strength, column, view, cycle, *facts = (float(evidence[f"{name} {slot}"]) for name in _FIELDS)
                found.append(cls(strength, int(column), VIEWS[int(view)], Cycle(int(cycle)), *facts))
        return sorted(found, key=lambda finding: -finding.strength)


@dataclass(frozen=True)
class Sighting:
    """One view of one measure, at the rows being described."""

    view: View
    deviation: Deviation
    ratios: Scores
    claims: Scores
    """How strongly the view asks to be the one that explains each row."""


class Findings:
    """Collects findings one measure at a time, so that memory does not grow with the number of measures."""

    def __init__(self, places: Places, sources: int) -> None:
        self._places = places
        shape = min(MOST_FINDINGS, sources), len(places)
        self._fields = {name: np.zeros(shape, kind) for name, kind in _FIELDS.items()}

    def offer(self, column: int, strengths: Scores, sightings: list[Sighting], **details: np.ndarray) -> None:
        """Where the measure is stronger than a row's weakest finding, it takes that one's place."""
        fields = self._fields
        rows = np.flatnonzero(strengths > fields["strength"].min(axis=0))
        slots = fields["strength"][:, rows].argmin(axis=0)
        fields["strength"][slots, rows], fields["column"][slots, rows] = strengths[rows], column
        for name in ("cycle", "record"):
            fields[name][slots, rows] = details[name][self._places[rows]] if name in details else 0
        best = np.column_stack([sighting.claims[rows] for sighting in sightings]).argmax(axis=1)
        for number, sighting in enumerate(sightings):
            won = np.flatnonzero(best == number)
            at = slots[won], rows[won]
            fields["view"][at], fields["ratio"][at] = VIEWS.index(sighting.view), sighting.ratios[rows[won]]
            fields["actual"][at], fields["expected"][at] = sighting.deviation.facts(self._places[rows[won]])

    def as_evidence(self) -> dict[str, np.ndarray]:
        return {f"{name} {slot}": row for name, field in self._fields.items() for slot, row in enumerate(field)}
