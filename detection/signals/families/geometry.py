"""Where a row lies among the others. Each view sees what the rest miss, and all are linear in the rows."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from detection import tuning
from detection.arrays import THREADS, Codes, Matrix, Scores
from detection.reasons import Reason
from detection.signals.batch import Batch
from detection.signals.comparisons import CLASSIC_Z, PLAINLY_EXTREME
from detection.signals.covariance import residual_weights, whitening
from detection.signals.facts import RowFacts
from detection.signals.family import Family
from detection.signals.nearest import Draws, Nearest
from detection.signals.ranks import Ranks
from detection.signals.signal import VALUE, Signal, SignalKind, Signals
from detection.signals.space import Cloud, Space

EXTREME = SignalKind("extreme value")
RELATION = SignalKind("broken relation")
DISTANT = SignalKind("far from the rest", is_vague=True)
GAP = SignalKind("in a gap", is_vague=True)
ISOLATED = SignalKind("locally isolated", is_vague=True)
OFF_PATTERN = SignalKind("off the pattern", is_vague=True)

COARSE, FINE, LOCAL = Draws(16, 16), Draws(8, 128), Draws(6, 256)


def geometric_signals(batch: Batch) -> Signals:
    space = Space.of(batch.reference, batch.roles)
    if not space.signals:
        return Signals()
    cloud, sample, numbers = Cloud(space, batch.scored), batch.sample_among_scored, len(space.numbers)
    sampled = space.points(batch.reference)
    ranks = Ranks(sampled[:numbers])
    searches = _searches(batch, cloud, sampled, ranks) if len(sample) > 2 else {}
    relations = _Relations(ranks, sampled[:numbers]) if searches and numbers > 1 else None
    kinds = [*[EXTREME] * bool(numbers), *searches, *[RELATION] * bool(relations)]
    scores = {kind: np.empty(len(cloud), np.float32) for kind in kinds}

    def look_at(piece: slice) -> None:
        spreads = cloud.spreads(piece)
        points = cloud.points(piece, spreads)
        places, rows = ranks.places(points), np.arange(piece.start, piece.stop)
        if numbers:
            scores[EXTREME][piece] = np.abs(spreads).max(axis=0)
        if relations:
            scores[RELATION][piece] = relations.worst_residual(places)
        for kind, search in searches.items():
            seen = _evenly_spread(ranks, points, places) if kind == GAP else search.transform(points)
            scores[kind][piece] = search.first_look(seen, rows)

    def view(kind: SignalKind) -> Scores:
        if kind in searches:
            searches[kind].refine(scores[kind])
        return batch.view(scores.pop(kind))

    with ThreadPoolExecutor(THREADS) as threads:
        list(threads.map(look_at, cloud.pieces()))
        return Signals(views={kind.of(): each for kind, each in zip(kinds, threads.map(view, kinds), strict=True)})


def _searches(batch: Batch, cloud: Cloud, sampled: Matrix, ranks: Ranks) -> dict[SignalKind, Nearest]:
    sample, whiten = batch.sample_among_scored, whitening(sampled).__matmul__
    rngs = np.random.default_rng(batch.settings.seed).spawn(4)
    searches = {}
    # Among categories alone most neighbours are copies, beside which any other row would seem far off.
    if batch.roles.numbers:
        searches[ISOLATED] = Nearest(cloud, sample, LOCAL, rngs[0], is_relative=True)
    return searches | {
        GAP: Nearest(
            cloud, sample, FINE, rngs[1], transform=lambda points: _evenly_spread(ranks, points, ranks.places(points))
        ),
        OFF_PATTERN: Nearest(cloud, sample, FINE, rngs[2], transform=whiten),
        DISTANT: Nearest(cloud, sample, COARSE, rngs[3]),
    }


def _evenly_spread(ranks: Ranks, points: Matrix, places: Codes) -> Matrix:
    """Each number as its share of the reference, over the range of two flags."""
    return np.vstack([ranks.shares(places) * (2 * tuning.geometry.flag_size), points[len(places) :]])


class _Relations:
    """Each number as the others predict it."""

    def __init__(self, ranks: Ranks, sampled: Matrix) -> None:
        reference = ranks.normal_scores(ranks.places(sampled))
        self._ranks, self._centre = ranks, reference.mean(axis=1, keepdims=True)
        self._weights = residual_weights(reference)

    def worst_residual(self, places: Codes) -> Scores:
        residuals = self._weights @ (self._ranks.normal_scores(places) - self._centre)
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
        or compare.against_neighbours(row)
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
