"""Where a row lies among the others. Each view sees what the rest miss, and all are linear in the rows."""

from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from detection import tuning
from detection.arrays import THREADS, Keys, Matrix, Scores
from detection.reasons import Reason
from detection.signals.batch import Batch
from detection.signals.comparisons import CLASSIC_Z, PLAINLY_EXTREME
from detection.signals.facts import RowFacts
from detection.signals.family import Family
from detection.signals.nearest import Nearest
from detection.signals.ranks import Ranks
from detection.signals.signal import VALUE, Signal, SignalKind, Signals
from detection.signals.space import Space, residual_weights, whitening

EXTREME = SignalKind("extreme value")
RELATION = SignalKind("broken relation")
DISTANT = SignalKind("far from the rest", is_vague=True)
GAP = SignalKind("in a gap", is_vague=True)
ISOLATED = SignalKind("locally isolated", is_vague=True)
OFF_PATTERN = SignalKind("off the pattern", is_vague=True)

COARSE, FINE, LOCAL = Nearest(16, 16), Nearest(128, 8), Nearest(256, 6, is_relative=True)


def geometric_signals(batch: Batch) -> Signals:
    space = Space.of(batch.reference, batch.roles)
    if not space.signals:
        return Signals()
    spreads = space.spreads(batch.scored)
    points = space.points(batch.scored, spreads)
    sample, numbers = batch.sample_among_scored, len(space.numbers)
    ranks = Ranks(points[:numbers, sample])
    rngs = np.random.default_rng(batch.settings.seed).spawn(4)

    tasks: dict[SignalKind, Callable[[], Scores]] = {}
    if numbers:
        tasks[EXTREME] = lambda: np.maximum(spreads.max(axis=0), -spreads.min(axis=0))
    if len(sample) > 2:
        tasks[ISOLATED] = lambda: LOCAL.scores(points, sample, rngs[0])
        tasks[GAP] = lambda: FINE.scores(_evenly_spread(points, ranks, numbers), sample, rngs[1])
        tasks[OFF_PATTERN] = lambda: FINE.scores(whitening(points[:, sample]) @ points, sample, rngs[2])
        tasks[DISTANT] = lambda: COARSE.scores(points, sample, rngs[3])
        if numbers > 1:
            tasks[RELATION] = lambda: _worst_residual(ranks.normal_scores(points[:numbers]), sample)
    with ThreadPoolExecutor(THREADS) as threads:
        views = threads.map(lambda task: batch.view(task()), tasks.values())
        return Signals(views={kind.of(): view for kind, view in zip(tasks, views, strict=True)})


def _evenly_spread(points: Matrix, ranks: Ranks, numbers: int) -> Matrix:
    """Each number as its share of the reference, over the range of two flags."""
    even = ranks.shares(points)
    even[:numbers] *= 2 * tuning.geometry.flag_size
    return even


def _worst_residual(points: Matrix, sample: Keys) -> Scores:
    points -= points[:, sample].mean(axis=1, keepdims=True)
    residuals = residual_weights(points[:, sample]) @ points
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
