"""The time between a row's times, such as an account's age or the days from an invoice to its payment."""

from collections.abc import Iterator
from itertools import combinations, islice

import numpy as np
import pandas as pd

from detection.arrays import Scores
from detection.reasons import Reason
from detection.scaling import Scale
from detection.signals.batch import Batch
from detection.signals.facts import RowFacts
from detection.signals.family import Family
from detection.signals.signal import Signal, SignalKind, Signals
from detection.signals.usual import FEWEST_ROWS
from detection.wording import duration

INTERVAL = SignalKind("interval")

MOST_INTERVALS = 10
"""Those with the main time come first."""
USUAL = (0.05, 0.95)


def interval_signals(batch: Batch) -> Signals:
    roles, signals = batch.roles, Signals()
    times = [*filter(None, [roles.time]), *sorted(roles.other_times)]
    for columns in islice(combinations(times, 2), MOST_INTERVALS):
        days = _days_between(batch.known, *columns)
        # In logarithms, an account that is an hour old is as far from a month as a month is from two years.
        # Three digits are kept, so that a few milliseconds never set eight hours apart from eight hours.
        sizes = np.arcsinh(days * 24).astype(np.float16).astype(float)
        spreads = Scale.of(sizes[batch.sample, None]).apply(sizes[:, None])[:, 0]
        signals.features[INTERVAL.of(*columns)] = batch.own(sizes)
        signals.views[INTERVAL.of(*columns)] = batch.view(np.abs(spreads))
    return signals


def _days_between(rows: pd.DataFrame, first: str, second: str) -> Scores:
    return ((rows[second] - rows[first]) / pd.Timedelta(days=1)).to_numpy(float, na_value=np.nan)


def _explain_interval(facts: RowFacts, signal: Signal) -> Iterator[Reason]:
    """An interval that later became the usual one, as after a change of clocks, is told against the earlier rows."""
    reference = facts.background.reference
    reason = _against(facts, signal, reference, "usually")
    if reason := reason or _against(facts, signal, facts.before(reference), "until then usually"):
        yield reason


def _against(facts: RowFacts, signal: Signal, peers: pd.DataFrame, usually: str) -> Reason | None:
    first, second = signal.about
    [own], usual = _days_between(facts.row, first, second), _days_between(peers, first, second)
    if np.isnan(own) or np.isfinite(usual).sum() < FEWEST_ROWS:
        return None
    low, high = np.nanquantile(usual, USUAL, method="nearest")
    if low <= own <= high or _told(own) in (_told(low), _told(high)):
        return None
    span = _told(low) if _told(low) == _told(high) else f"from {_told(low)} to {_told(high)}"
    text = f"{facts.glossary.name(second)} is {_told(own)} {facts.glossary.name(first)} ({usually} {span} it)"
    return Reason(text, (second, first))


def _told(days: float) -> str:
    if not days:
        return "the same as"
    return f"{duration(abs(days) * 86_400)} {'after' if days > 0 else 'before'}"


FAMILY = Family(interval_signals, {INTERVAL: _explain_interval})
