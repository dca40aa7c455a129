"""Signals for tables and events."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from detection.arrays import Keys
from detection.features.activity import activity_signals
from detection.features.baselines import baseline_signals
from detection.features.categories import category_signals
from detection.features.chosen import chosen_signals, outside_signals
from detection.features.clock import Clock
from detection.features.geometry import geometric_views
from detection.features.partners import partner_signals
from detection.features.scene import Scene
from detection.features.signals import Signals
from detection.ranking.settings import RankingSettings
from detection.tables.roles import Roles

THREADS = 2
"""NumPy lets families of signals run side by side. More threads would add little but peak memory."""
TRUSTED_ROWS = 100
"""Against fewer reference rows nothing is very surprising, so a tiny first upload must not outrank later ones."""
KEPT_REFERENCE_ROWS = 2_048
"""Reasons compare a row with so many. More would enlarge every stored assessment."""


def describe_records(
    rows: pd.DataFrame,
    history: pd.DataFrame,
    roles: Roles,
    settings: RankingSettings,
    normal: pd.DataFrame | None,
    confirmed: Keys,
) -> Signals:
    """Chosen detectors replace the automatic views, unless they all step aside. The learner keeps every feature."""
    scene = Scene.of(rows, history, roles, settings.seed, normal, confirmed)
    clock = Clock.of(scene.known[roles.time]) if roles.time else None
    chosen, signals = chosen_signals(scene, settings), Signals()
    # The matrix library's own threads would only spin against these.
    with threadpool_limits(1), ThreadPoolExecutor(THREADS) as threads:
        parts = [threads.submit(family, scene, clock) for family in (activity_signals, baseline_signals)]
        parts += [threads.submit(family, scene) for family in (partner_signals, category_signals)]
        parts += map(threads.submit, [] if chosen.views else geometric_views(scene))
    for part in parts:
        signals.update(part.result())
    if chosen.views:
        signals.views.clear()
    signals.update(chosen)
    signals.update(outside_signals(scene))
    if len(scene.sample) < TRUSTED_ROWS:
        trust = np.float32(np.log1p(len(scene.sample)) / np.log1p(TRUSTED_ROWS)) ** 2
        signals.views = {name: trust * surprises for name, surprises in signals.views.items()}
    signals.reference = scene.reference.iloc[:KEPT_REFERENCE_ROWS]
    return signals
