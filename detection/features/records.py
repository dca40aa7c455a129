"""Signals for tables and events."""

import numpy as np
import pandas as pd

from detection.arrays import Keys
from detection.features.signals import Signals, surprise
from detection.features.stacking import stack
from detection.ranking.settings import RankingSettings
from detection.tables.roles import Roles


def describe_records(
    rows: pd.DataFrame,
    history: pd.DataFrame,
    roles: Roles,
    settings: RankingSettings,
    normal: pd.DataFrame | None,
    confirmed: Keys,
) -> Signals:
    reference = stack([history, rows]).drop(confirmed, errors="ignore") if normal is None else normal
    signals = Signals(views={"zscore": np.zeros(len(rows), np.float32)})
    for name in roles.numbers:
        centre, spread = reference[name].median(), reference[name].std()
        if spread > 0:
            z, usual = (((part[name] - centre) / spread).fillna(0).to_numpy() for part in (rows, reference))
            signals.features[name] = z
            signals.norms[name] = float(centre)
            signals.views["zscore"] = np.maximum(signals.views["zscore"], surprise(np.abs(z), np.abs(usual)))
    return signals
