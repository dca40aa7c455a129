"""Signals for tables and events."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd

from detection import tuning
from detection.arrays import THREADS, Keys
from detection.signals.batch import Batch
from detection.signals.families import chosen, outside
from detection.signals.registry import AUTOMATIC
from detection.signals.settings import SignalSettings
from detection.signals.signal import Signals
from detection.tables.roles import Roles
from detection.threads import single_threaded_libraries

TRUSTED_ROWS = 100
"""Against fewer reference rows nothing is very surprising, so a tiny first upload cannot outrank later ones."""
KEPT_REFERENCE_ROWS = 2_048
"""Reasons compare a row with so many. More would enlarge every stored assessment."""


def describe_records(
    rows: pd.DataFrame,
    history: pd.DataFrame,
    roles: Roles,
    settings: SignalSettings,
    normal: pd.DataFrame | None,
    confirmed: Keys,
) -> Signals:
    """Chosen detectors replace the automatic views, unless they all step aside. The learner keeps every feature."""
    batch = Batch.of(rows, history, roles, settings, normal, confirmed)
    from_detectors = chosen.FAMILY.compute(batch)
    families = [family for family in AUTOMATIC if family.has_features or not from_detectors.views]
    signals = Signals(reference=batch.as_written.iloc[batch.sample[:KEPT_REFERENCE_ROWS]])
    # The matrix library's own threads would only spin against these.
    with single_threaded_libraries(), ThreadPoolExecutor(THREADS) as threads:
        for part in threads.map(lambda family: family.compute(batch), families):
            signals.update(part)
    if signals.routine is not None:
        weights = np.where(signals.routine, tuning.reference.routine_weight, 1).astype(np.float32)
        signals.views |= {each: view * weights for each, view in signals.views.items() if not each.kind.is_finding}
    if from_detectors.views:
        signals.views.clear()
    signals.update(from_detectors)
    signals.update(outside.outside_signals(batch))
    if len(batch.sample) < TRUSTED_ROWS:
        trust = np.float32(np.log1p(len(batch.sample)) / np.log1p(TRUSTED_ROWS)) ** 2
        signals.views = {signal: trust * surprises for signal, surprises in signals.views.items()}
    return signals
