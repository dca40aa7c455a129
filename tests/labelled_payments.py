"""Generated payments with known incidents, for the tests of studies."""

import numpy as np
import pandas as pd
from django.core.files.base import ContentFile

from detection.evaluation.labelled import LabelledRows
from detection.tables.roles import Roles
from triage.domain.uploads import add_upload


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


def as_file(frame):
    return ContentFile(frame.to_csv(index=False).encode(), "payments.csv")


def load(lead, dataset, run_jobs, frame, **more_roles):
    """Upload the payments, with `fraud` as the known label unless another is named."""
    usual = {"time": "time", "amount": "amount", "measures": ("noise",), "row_id": "payment_id", "label": "fraud"}
    dataset.roles = Roles(**usual | more_roles)
    dataset.save()
    add_upload(lead, dataset, as_file(frame))
    assert not any(job.error for job in run_jobs())
    dataset.refresh_from_db()
    return dataset
