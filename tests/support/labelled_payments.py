"""Generated payments with known incidents, for the tests of studies."""

import numpy as np
import pandas as pd

from detection.evaluation.labelled import LabelledRows
from detection.tables.roles import Roles


def payments(rows=500, every=20):
    """One an hour. An incident has a far larger amount; `noise` says nothing."""
    rng = np.random.default_rng(0)
    fraud = np.arange(rows) % every == every // 2
    return pd.DataFrame(
        {
            "payment_id": [f"{number:05}" for number in range(1, rows + 1)],
            "time": pd.date_range("2024-01-01", periods=rows, freq="h", tz="UTC"),
            "amount": (rng.normal(100, 10, rows) + fraud * rng.uniform(80, 400, rows)).round(2),
            "noise": rng.normal(size=rows).round(4),
            "fraud": fraud.astype(int),
        }
    )


def labelled(frame, *, timed=True, **more_roles):
    roles = Roles(**{"time": "time" if timed else None, "amount": "amount", "measures": ("noise",)} | more_roles)
    rows = frame[list(roles.ranked_columns)].set_axis(pd.Index(np.arange(1, len(frame) + 1), name="key"))
    return LabelledRows(rows, frame["fraud"].to_numpy(float), roles)
