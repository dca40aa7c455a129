"""Where a row lies among the others. Each view sees what the rest miss, and all are linear in the rows."""

from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import numpy as np

from detection import tuning
from detection.arrays import THREADS, Keys, Matrix, Scores, best_first
from detection.reasons import Reason
from detection.signals.batch import Batch
from detection.signals.comparisons import CLASSIC_Z, PLAINLY_EXTREME
from detection.signals.covariance import residual_weights, whitening
from detection.signals.facts import RowFacts
from detection.signals.families.categories import explain_rarest
from detection.signals.family import Family
from detection.signals.nearest import Draws, Nearest, Transform, is_large
from detection.signals.ranks import Ranks
from detection.signals.signal import VALUE, Signal, SignalKind, Signals
from detection.signals.space import Cloud, Space

EXTREME = SignalKind("extreme value")
RELATION = SignalKind("broken relation")
DISTANT = SignalKind("far from the rest", is_vague=True)
GAP = SignalKind("in a gap", is_vague=True)
ISOLATED = SignalKind("locally isolated", is_vague=True)
OFF_PATTERN = SignalKind("off the pattern", is_vague=True)

DRAWS = {ISOLATED: Draws(6, 256), GAP: Draws(8, 128), OFF_PATTERN: Draws(8, 128), DISTANT: Draws(16, 16)}
WIDE_DIMENSIONS, SHORTLISTED_SHARE = 64, 0.05
"""In a large batch of more dimensions, the `COSTLY` views see only this top share of each other view."""
COSTLY = (GAP, OFF_PATTERN)


def geometric_signals(batch: Batch) -> Signals:
    batch = batch.narrowed()
    space = Space.of(batch.reference, batch.roles)
    if not space.signals:
        return Signals()
    cloud, sample = Cloud(space, batch.known, batch.scored_positions), batch.sample_among_scored
    geometry = _Geometry(space.points(batch.reference), len(space.numbers), batch.settings.seed)
    if cloud.dimensions > WIDE_DIMENSIONS and is_large(cloud) and len(sample) > 2:
        scores = geometry.score([kind for kind in geometry.kinds if kind not in COSTLY], cloud, sample)
        shortlist = _shortlist(scores.values(), sample)
        sampled = np.searchsorted(shortlist, sample)
        shortlisted = Cloud(space, batch.known, batch.scored_positions[shortlist])
        for kind, listed in geometry.score(COSTLY, shortlisted, sampled).items():
            scores[kind] = np.full(len(cloud), np.median(listed[sampled]), np.float32)
            scores[kind][shortlist] = listed
    else:
        scores = geometry.score(geometry.kinds, cloud, sample)
    return Signals(views={kind.of(): batch.view(scores.pop(kind)) for kind in geometry.kinds})


def _shortlist(views: Iterable[Scores], sample: Keys) -> Keys:
    """The oddest rows of each view, and the sampled ones, which set a view's scale."""
    tops = [best_first(scores, int(SHORTLISTED_SHARE * len(scores))) for scores in views]
    return np.unique(np.concatenate([sample, *tops]))


class _Geometry:
    """The views that the sampled points allow. Their first dimensions are the numbers."""

    def __init__(self, sampled: Matrix, numbers: int, seed: int) -> None:
        self._sampled, self._ranks = sampled, Ranks(sampled[:numbers])
        self._rngs = dict(zip(DRAWS, np.random.default_rng(seed).spawn(len(DRAWS)), strict=True))
        self.kinds = [EXTREME] if numbers else []
        if sampled.shape[1] > 2:
            # Among categories alone most neighbours are copies, beside which any other row would seem far off.
            self.kinds += [kind for kind in DRAWS if numbers or kind != ISOLATED]
            self.kinds += [RELATION] if numbers > 1 else []

    def score(self, kinds: Sequence[SignalKind], cloud: Cloud, sample: Keys) -> dict[SignalKind, Scores]:
        scores = {kind: np.empty(len(cloud), np.float32) for kind in kinds}

        def look_at(piece: slice) -> None:
            spreads = cloud.spreads(piece)
            points = cloud.points(piece, spreads)
            if EXTREME in kinds:
                scores[EXTREME][piece] = np.abs(spreads).max(axis=0)
            if relations:
                scores[RELATION][piece] = relations.result().worst_residual(points)
            for kind, search in searches.items():
                scores[kind][piece] = search.first_look(points, np.arange(piece.start, piece.stop))

        with ThreadPoolExecutor(THREADS) as threads:
            relations = threads.submit(_Relations, self._ranks, self._sampled) if RELATION in kinds else None
            searched = [kind for kind in kinds if kind in DRAWS]
            searches = dict(zip(searched, threads.map(partial(self._search, cloud, sample), searched), strict=True))
            list(threads.map(look_at, cloud.pieces()))
            list(threads.map(lambda kind: searches[kind].refine(scores[kind]), searches))
        return scores

    def _search(self, cloud: Cloud, sample: Keys, kind: SignalKind) -> Nearest:
        transform: Transform = np.asarray
        if kind == GAP:
            transform = self._evenly_spread
        elif kind == OFF_PATTERN:
            transform = whitening(self._sampled).__matmul__
        return Nearest(cloud, sample, DRAWS[kind], self._rngs[kind], transform=transform, is_relative=kind == ISOLATED)

    def _evenly_spread(self, points: Matrix) -> Matrix:
        """Each number as its share of the reference, over the range of two flags."""
        shares = self._ranks.shares(points)
        return np.vstack([shares * (2 * tuning.geometry.flag_size), points[len(shares) :]])


class _Relations:
    """Each number as the others predict it."""

    def __init__(self, ranks: Ranks, sampled: Matrix) -> None:
        reference = ranks.normal_scores(sampled)
        self._ranks, self._centre = ranks, reference.mean(axis=1, keepdims=True)
        self._weights = residual_weights(reference)

    def worst_residual(self, points: Matrix) -> Scores:
        scores = self._ranks.normal_scores(points)
        scores -= self._centre
        residuals = self._weights @ scores
        return np.abs(residuals, out=residuals).max(axis=0)


def _explain_value(facts: RowFacts, signal: Signal) -> Iterator[Reason]:
    if reason := facts.compare.against_column(facts.row, *signal.about):
        yield reason


def explain_extreme(facts: RowFacts, signal: Signal) -> Iterator[Reason]:
    yield from facts.compare.extremes(facts.row, CLASSIC_Z) or facts.compare.extremes(facts.row, 0)[:1]


def explain_relation(facts: RowFacts, signal: Signal) -> Iterator[Reason]:
    return _plainest_account(facts, least_error=0)


def explain_distance(facts: RowFacts, signal: Signal) -> Iterator[Reason]:
    return _plainest_account(facts, least_error=PLAINLY_EXTREME)


def _plainest_account(facts: RowFacts, least_error: float) -> Iterator[Reason]:
    compare, row = facts.compare, facts.row
    yield from (
        compare.extremes(row, PLAINLY_EXTREME)
        or list(compare.against_relation(row, least_error))
        or list(compare.rare_combination(row))
        or list(compare.against_neighbours(row))
        or explain_rarest(facts)
    )


FAMILY = Family(
    geometric_signals,
    {
        VALUE: _explain_value,
        EXTREME: explain_extreme,
        RELATION: explain_relation,
        **dict.fromkeys((DISTANT, GAP, ISOLATED, OFF_PATTERN), explain_distance),
    },
    has_features=False,
)
