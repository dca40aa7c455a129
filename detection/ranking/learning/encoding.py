"""Assessed rows as the learner reads them."""

from collections.abc import Mapping

import numpy as np

from detection import tuning
from detection.arrays import Keys, Mask, Matrix, Scores, among
from detection.ranking.assessment import Assessment
from detection.ranking.learning.embedding import Embedding, Standardised
from detection.ranking.learning.oddness import Oddness
from detection.ranking.learning.quantiles import NORMAL_SCORES, QuantileScale
from detection.ranking.learning.target_encoding import CONFIRMED, REJECTED, verdict_shares
from detection.signals.families.baselines import BASELINE
from detection.signals.signal import RULE_HIT, Signal

NORMAL_MIDDLE_HALF = 1.35
"""The interquartile range of a normal distribution, in spreads."""


class Encoding:
    """One line for each signal: the data's columns, the derived features, the views, and verdicts on related rows.

    The first `numbers` lines are the data's numbers, and the first `dimensions` say where a row lies.
    """

    def __init__(
        self,
        assessment: Assessment,
        embedding: Embedding,
        oddness: Oddness,
        sample: Keys,
        judged: Keys,
        confirmed: Mask,
        rule_hits: Mapping[str, Keys] | None = None,
    ) -> None:
        self._embedding = embedding
        self.numbers = len(embedding.space.numbers)
        numbers = embedding.columns_at(sample)[: self.numbers]
        self._means = numbers.mean(axis=1, keepdims=True)
        self._spreads = np.maximum(numbers.std(axis=1, keepdims=True), 0.1)
        self._quantiles = QuantileScale(numbers, NORMAL_SCORES)
        # A column is read by rank as far as its tails squeeze its middle half together.
        middle_half = np.ptp(np.quantile(numbers, [0.25, 0.75], axis=1, keepdims=True), axis=0)
        squeeze = (1 - middle_half / (NORMAL_MIDDLE_HALF * self._spreads)).clip(min=0)
        self._quantile_shares = (tuning.encoding.quantile_share * squeeze).astype(np.float32)
        self._views = Standardised(_views(assessment, oddness), sample)
        self._shares = _verdict_shares(assessment, judged, confirmed)
        for name, keys in sorted((rule_hits or {}).items()):
            self._shares[RULE_HIT.of(name)] = among(assessment.keys, keys).astype(np.float32)

        position = [*embedding.space.signals, *embedding.features.signals]
        self.dimensions = len(position)
        self.signals = [*position, *self._views.signals, *self._shares]
        on_entities = set(map(CONFIRMED.of, assessment.roles.entities))
        self.is_entity_share = np.array([signal in on_entities for signal in self.signals])

    def at(self, positions: Keys) -> Matrix:
        columns, limit = self._embedding.columns_at(positions), tuning.encoding.clipped_at
        numbers, share = columns[: self.numbers], self._quantile_shares
        standardised = ((numbers - self._means) / self._spreads).clip(-limit, limit)
        columns[: self.numbers] = share * self._quantiles.apply(numbers) + (1 - share) * standardised
        shares = (tuning.encoding.verdict_share_scale * shares[positions] for shares in self._shares.values())
        return np.vstack([columns, self._embedding.features.at(positions), self._views.at(positions), *shares])


def _views(assessment: Assessment, oddness: Oddness) -> dict[Signal, Scores]:
    by_kind = {kind.of(): surprises for kind, surprises in zip(oddness.kinds, oddness.surprises, strict=True)}
    # A baseline's feature has a sign. Its view lets the learner distrust both directions at once.
    baselines = [signal for signal in sorted(assessment.views) if signal.kind == BASELINE]
    return by_kind | {signal: assessment.views[signal].to_numpy() for signal in baselines}


def _verdict_shares(assessment: Assessment, judged: Keys, confirmed: Mask) -> dict[Signal, Scores]:
    """For entities, and for categories that have too many values for a flag each."""
    roles, rows = assessment.roles, assessment.rows
    times = rows[roles.time] if roles.time else None
    entities, most_flags = sorted(roles.entities), tuning.geometry.levels_a_column
    many_valued = [name for name in sorted(roles.categories) if assessment.reference[name].nunique() > most_flags]
    shares = {
        name: verdict_shares(rows[name], assessment.reference[name], times, judged, confirmed)
        for name in (*entities, *many_valued)
    }
    confirming = {CONFIRMED.of(name): both[0] for name, both in shares.items()}
    return confirming | {REJECTED.of(name): shares[name][1] for name in entities}
