"""Assessed rows as the learner and the search read them: every batch on one scale."""

import numpy as np

from detection.arrays import Keys, Mask, Matrix, Scores
from detection.features.kinds import Kind, parse
from detection.features.space import LEVELS_A_COLUMN, Space
from detection.ranking.assessment import Assessment
from detection.ranking.learning.links import verdict_shares
from detection.ranking.oddness import Oddness
from detection.tables.roles import Roles

FARTHEST = 8.0
"""Spreads at which a feature is cut off, so that one wild value cannot carry a row."""
CONTEXT_WEIGHT = 0.5
"""In the distance between two rows, what a derived feature counts beside a column of the data."""
LINK_SCALE = 4.0
"""A share has no spread to scale by. This makes one verdict on an entity count as two spreads."""


class Standard:
    """Scales named values by their mean and spread in a sample. What a batch lacked becomes the mean."""

    def __init__(self, values: dict[str, Scores], sample: Keys) -> None:
        self.names, self._values = list(values), list(values.values())
        seen = np.ma.masked_invalid(np.reshape([each[sample] for each in self._values], (-1, len(sample))))
        self._means = seen.mean(axis=1).filled(0).astype(np.float32)
        self._spreads = seen.std(axis=1, dtype=float).filled(0).clip(min=0.01).astype(np.float32)

    def at(self, positions: Keys) -> Matrix:
        lines = np.empty((len(self.names), len(positions)), np.float32)
        for line, values, mean, spread in zip(lines, self._values, self._means, self._spreads, strict=True):
            np.clip((values[positions] - mean) / spread, -FARTHEST, FARTHEST, out=line)
            line[np.isnan(line)] = 0
        return lines


class Places:
    """Where rows lie, for telling which are alike."""

    def __init__(self, assessment: Assessment, sample: Keys) -> None:
        roles = assessment.roles
        # A series keeps no reference: its features say how each reading departs from its own past.
        self._rows, self.space = assessment.rows, Space.of(assessment.reference, Roles() if roles.series else roles)
        self.features = Standard(
            {name: assessment.features[name].to_numpy() for name in sorted(assessment.features)}, sample
        )

    def columns_at(self, positions: Keys) -> Matrix:
        return self.space.points(self._rows.iloc[positions])

    def at(self, positions: Keys) -> Matrix:
        return np.vstack([self.columns_at(positions), CONTEXT_WEIGHT * self.features.at(positions)])


class Encoding:
    """The data's columns, their derived features, the views, and verdicts on related rows: a line for each name.

    The first `numbers` lines are the data's numbers, and the first `dimensions` say where a row lies.
    """

    def __init__(
        self, assessment: Assessment, places: Places, oddness: Oddness, sample: Keys, judged: Keys, confirmed: Mask
    ) -> None:
        roles, rows, self._places = assessment.roles, assessment.rows, places
        self.numbers = len(places.space.numbers)
        self.dimensions = len(places.space.names) + len(places.features.names)
        numbers = places.columns_at(sample)[: self.numbers]
        self._means = numbers.mean(axis=1, keepdims=True)
        self._spreads = np.maximum(numbers.std(axis=1, keepdims=True), 0.1)
        views = dict(zip(oddness.kinds, oddness.surprises, strict=True))
        # A baseline's feature has a sign. Its view lets the learner distrust both directions at once.
        views |= {
            name: assessment.views[name].to_numpy()
            for name in sorted(assessment.views)
            if parse(name)[0] == Kind.BASELINE
        }
        self._views = Standard(views, sample)
        times = rows[roles.time] if roles.time else None
        entities = sorted(roles.entities)
        many = [name for name in sorted(roles.categories) if assessment.reference[name].nunique() > LEVELS_A_COLUMN]
        shares = {name: verdict_shares(rows[name], times, judged, confirmed) for name in (*entities, *many)}
        self._links = {Kind.CONFIRMED.of(name): both[0] for name, both in shares.items()}
        self._links |= {Kind.REJECTED.of(name): shares[name][1] for name in entities}
        self.names = [*places.space.names, *places.features.names, *self._views.names, *self._links]
        self.is_entity_link = np.isin(self.names, list(map(Kind.CONFIRMED.of, roles.entities)))

    def at(self, positions: Keys) -> Matrix:
        columns = self._places.columns_at(positions)
        columns[: self.numbers] = ((columns[: self.numbers] - self._means) / self._spreads).clip(-FARTHEST, FARTHEST)
        links = (LINK_SCALE * shares[positions] for shares in self._links.values())
        return np.vstack([columns, self._places.features.at(positions), self._views.at(positions), *links])
