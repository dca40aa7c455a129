"""The team's own scores, on one scale. How far each is believed is decided at every ranking, by the verdicts."""

from dataclasses import replace

from detection.reasons import Reason
from detection.signals.batch import Batch
from detection.signals.facts import RowFacts
from detection.signals.signal import OUTSIDE, Signals


def outside_signals(batch: Batch) -> Signals:
    """Each score by its rank among the known rows, as a standard normal variable. A blank is the middle one."""
    signals = Signals()
    for column in batch.roles.scores:
        from scipy.special import ndtri  # Slow to import, and few datasets have a score.

        scores = batch.known[column]
        shares = (scores.rank() / (scores.count() + 1)).fillna(0.5)
        signals.details[OUTSIDE.of(column)] = ndtri(batch.own(shares.to_numpy()))
    return signals


def explain_score(facts: RowFacts, column: str) -> Reason:
    reason = facts.compare.against_column(facts.row, column) or facts.compare.place_in_column(facts.row, column)
    return replace(reason, picture=OUTSIDE.picture)
