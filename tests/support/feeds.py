"""Generated rows, and the steps of a working day, for tests that use the real ranking."""

from io import BytesIO

import numpy as np
import pandas as pd

from tests.support.factories import api_for
from triage.domain.desk.deciding.verdicts import record_verdict
from triage.domain.desk.review.claims import claim_next


def payments(rows=300, start="2024-03-01", days=1, seed=0):
    """One payment in twenty is far too large, and is marked in the column `fraud`."""
    rng = np.random.default_rng(seed)
    fraud = rng.random(rows) < 0.05
    return pd.DataFrame(
        {
            "time": pd.Timestamp(start) + pd.to_timedelta(np.sort(rng.integers(0, days * 86_400, rows)), "s"),
            "card": [f"card-{number:02}" for number in rng.integers(0, 40, rows)],
            "country": rng.choice(["DE", "FR", "NL"], rows),
            "amount": (rng.lognormal(3, 0.4, rows) * np.where(fraud, 20, 1)).round(2),
            "fraud": fraud,
        }
    )


def upload(lead, dataset, frame, run_jobs):
    file = BytesIO(frame.to_csv(index=False).encode())
    file.name = "rows.csv"
    api = api_for(lead)
    sent = api.post(f"/api/v1/datasets/{dataset.pk}/uploads/", {"file": file}, format="multipart").json()
    run_jobs()
    state = api.get(f"/api/v1/uploads/{sent['id']}/").json()
    assert state["status"] == "done", state
    dataset.refresh_from_db()
    return dataset.uploads.get(pk=sent["id"])


def review(user, dataset, limit=None):
    """Work today's queue, with the column `fraud` as the truth. Returns the alerts in the order served."""
    alerts = []
    while len(alerts) != limit and (alert := claim_next(user, dataset)):
        alerts.append(record_verdict(user, alert, "confirm" if alert.cells["fraud"] else "reject"))
    return alerts
