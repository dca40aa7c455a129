"""Assessed rows as the learner reads them."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from detection import tuning
from detection.arrays import Keys, Mask, Matrix, Scores, among
from detection.clock import DAY, whole_seconds
from detection.ranking.assessment import Assessment
from detection.ranking.learning.embedding import Standardiser, values_of
from detection.ranking.learning.oddness import kinds_of, surprises_by_kind
from detection.ranking.learning.quantiles import NORMAL_SCORES, QuantileScale
from detection.ranking.learning.relations import Relation, find_relations
from detection.ranking.learning.target_encoding import CONFIRMED, REJECTED, LabelVerdicts
from detection.signals.families.baselines import BASELINE
from detection.signals.signal import RULE_HIT, Signal, SignalKind
from detection.signals.space import Space
from detection.tables.roles import Roles

RuleHits = Mapping[str, Keys]

NORMAL_MIDDLE_HALF = 1.35
"""The interquartile range of a normal distribution, in spreads."""
SHARE_SPREADS = 4
"""A share has no spread to scale by. This makes one verdict on an entity, which is half believed, two spreads."""


@dataclass(frozen=True)
class Columns:
    """The data's numbers and flags. A number is read by its rank as far as its tails squeeze its middle together."""

    space: Space
    scale: Standardiser
    ranks: QuantileScale
    rank_shares: Matrix

    @classmethod
    def fit(cls, space: Space, sample: pd.DataFrame) -> Self:
        numbers = space.points(sample)[: len(space.numbers)]
        scale = Standardiser.fit(numbers, least_spread=0.1)
        middle_half = np.ptp(np.quantile(numbers, [0.25, 0.75], axis=1, keepdims=True), axis=0)
        squeeze = (1 - middle_half / (NORMAL_MIDDLE_HALF * scale.spreads)).clip(min=0)
        return cls(space, scale, QuantileScale.fit(numbers, NORMAL_SCORES), squeeze.astype(np.float32))

    def of(self, rows: pd.DataFrame) -> Matrix:
        points = self.space.points(rows)
        numbers = points[: len(self.space.numbers)]
        numbers[:] = self.rank_shares * self.ranks.apply(numbers) + (1 - self.rank_shares) * self.scale.apply(numbers)
        return points


@dataclass(frozen=True)
class Derived:
    """What the assessment worked out: its features, and then its views."""

    features: tuple[Signal, ...]
    kinds: tuple[SignalKind, ...]
    baselines: tuple[Signal, ...]
    """A baseline's feature has a sign. Its view lets the learner distrust both directions at once."""

    @classmethod
    def found_in(cls, assessment: Assessment) -> Self:
        baselines = tuple(signal for signal in sorted(assessment.views) if signal.kind == BASELINE)
        return cls(tuple(sorted(assessment.features)), kinds_of(assessment.views), baselines)

    @property
    def signals(self) -> list[Signal]:
        return [*self.features, *(kind.of() for kind in self.kinds), *self.baselines]

    def of(self, assessment: Assessment, rows: Keys) -> Matrix:
        features, views = values_of(assessment.features, self.features, rows), assessment.views
        return np.vstack([features, surprises_by_kind(views, self.kinds, rows), values_of(views, self.baselines, rows)])


@dataclass(frozen=True)
class Encoding:
    """The columns, derived signals, learned relations, hits of rules, and verdicts on rows with the same labels."""

    columns: Columns
    derived: Derived
    scale: Standardiser
    relations: tuple[Relation, ...]
    rules: tuple[str, ...]
    verdicts: dict[str, LabelVerdicts]
    """For entities, and for categories that have too many values for a flag each."""
    entities: tuple[str, ...]

    @classmethod
    def fit(cls, assessment: Assessment, sample: Keys, judged: Keys, confirmed: Mask, rule_hits: RuleHits) -> Self:
        roles, reference, derived = assessment.roles, assessment.reference, Derived.found_in(assessment)
        space = Space.of(reference, Roles() if roles.series else roles)
        flags = Counter(name for name, _ in space.levels)
        many_valued = [name for name in roles.categories if reference[name].nunique(dropna=False) > max(flags[name], 1)]
        rows, moments = assessment.rows.iloc[judged], _moments(assessment.rows.iloc[judged], roles)
        ordinary = np.r_[sample[:: max(len(sample) // 500, 1)], judged[~confirmed][-500:]]
        return cls(
            Columns.fit(space, assessment.rows.iloc[sample]),
            derived,
            Standardiser.fit(derived.of(assessment, sample)),
            find_relations(rows[confirmed], assessment.rows.iloc[ordinary], roles),
            tuple(sorted(rule_hits)),
            {
                name: LabelVerdicts.fit(rows[name], moments, confirmed, reference[name])
                for name in sorted((*roles.entities, *many_valued))
            },
            tuple(sorted(roles.entities)),
        )

    @property
    def signals(self) -> list[Signal]:
        on_labels = [*map(CONFIRMED.of, self.verdicts), *map(REJECTED.of, self.entities)]
        flags = [*(relation.signal for relation in self.relations), *map(RULE_HIT.of, self.rules)]
        return [*self.columns.space.signals, *self.derived.signals, *flags, *on_labels]

    @property
    def numbers(self) -> int:
        """The first so many features are the data's numbers."""
        return len(self.columns.space.numbers)

    @property
    def is_confirmed_entity(self) -> Mask:
        return np.array([signal.kind == CONFIRMED and signal.about[0] in self.entities for signal in self.signals])

    def of(self, assessment: Assessment, rows: Keys, rule_hits: RuleHits) -> Matrix:
        """By feature, and then by row."""
        cells = assessment.rows.iloc[rows]
        moments = _moments(cells, assessment.roles)
        shares = {name: verdicts.shares(cells[name], moments) for name, verdicts in self.verdicts.items()}
        return self._stacked(assessment, rows, cells, shares, rule_hits)

    def of_judged(self, assessment: Assessment, judged: Keys, confirmed: Mask, kept: Keys, hits: RuleHits) -> Matrix:
        """The `kept` ones of the rows that it was fitted on, each as it stood before its own verdict."""
        cells = assessment.rows.iloc[judged]
        moments = _moments(cells, assessment.roles)
        shares = {
            name: verdicts.earlier_shares(cells[name], moments, confirmed)[:, kept]
            for name, verdicts in self.verdicts.items()
        }
        return self._stacked(assessment, judged[kept], cells.iloc[kept], shares, hits)

    def _stacked(
        self, assessment: Assessment, rows: Keys, cells: pd.DataFrame, shares: dict[str, Matrix], rule_hits: RuleHits
    ) -> Matrix:
        flags = [relation.holds(cells) for relation in self.relations]
        flags += [among(cells.index, rule_hits.get(name, ())) for name in self.rules]
        flags += [shares[name][0] for name in self.verdicts] + [shares[name][1] for name in self.entities]
        derived = self.scale.apply(self.derived.of(assessment, rows))
        return np.vstack([self.columns.of(cells), derived, *(SHARE_SPREADS * flag for flag in flags)], dtype=np.float32)


def _moments(rows: pd.DataFrame, roles: Roles) -> Scores:
    return whole_seconds(rows[roles.time]) / (tuning.learner.fading_days * DAY) if roles.time else np.zeros(len(rows))
