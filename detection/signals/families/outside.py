"""The team's own score, as one more view."""

from collections.abc import Iterator

from detection.reasons import Reason
from detection.scaling import Scale
from detection.signals.batch import Batch
from detection.signals.facts import RowFacts
from detection.signals.family import Family
from detection.signals.signal import OUTSIDE, Signal, Signals


def outside_signals(batch: Batch) -> Signals:
    """A blank score is as ordinary as the lowest."""
    column = batch.roles.score
    if not column or batch.known[column].isna().all():
        return Signals()
    scores = batch.known[column].fillna(batch.known[column].min()).to_numpy()
    spreads = Scale.of(scores[batch.sample, None]).apply(scores[:, None])[:, 0]
    return Signals(views={OUTSIDE.of(column): batch.view(spreads)})


def _explain_score(facts: RowFacts, signal: Signal) -> Iterator[Reason]:
    [column] = signal.about
    yield facts.compare.against_column(facts.row, column) or facts.compare.place_in_column(facts.row, column)


FAMILY = Family(outside_signals, {OUTSIDE: _explain_score}, has_features=False)
