"""Events that stop for far longer than the same hours of other days explain."""

import numpy as np

from detection.series.silence import find_stoppages
from detection.signals.batch import Batch
from detection.signals.family import Family
from detection.signals.signal import SignalKind, Signals

STOPPAGE = SignalKind("stoppage")
STRENGTH, SECONDS, USUAL_ROWS = (STOPPAGE.of(part) for part in ("strength", "seconds", "usual rows"))
"""Details of the row that ends one. The row itself is not odd, so `selection.silences` raises it, and no view does."""


def stoppage_signals(batch: Batch) -> Signals:
    if not batch.clock:
        return Signals()
    order = batch.by_time[batch.clock.is_timed[batch.by_time]]
    found = find_stoppages(batch.clock.local[order].astype(np.float64))
    ends, starts = order[found.ends], order[found.ends - 1]
    if not (ends >= batch.earlier).any():
        return Signals()
    seconds = batch.clock.seconds[ends] - batch.clock.seconds[starts]
    signals = Signals()
    for signal, values in ((STRENGTH, found.strengths), (SECONDS, seconds), (USUAL_ROWS, found.usual_rows)):
        by_row = np.zeros(len(batch.known))
        by_row[ends] = np.nan_to_num(values)
        signals.details[signal] = by_row[batch.earlier :]
    return signals


FAMILY = Family(stoppage_signals, {}, has_features=False)
