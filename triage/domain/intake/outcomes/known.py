"""Known outcomes, set beside the verdicts."""

import numpy as np
import pandas as pd

from detection.arrays import Keys
from triage.domain.ranking.scoring.feedback import known_outcomes
from triage.models import Dataset


def outcomes_by_key(dataset: Dataset) -> pd.Series:
    """Whether each row that has a settled label or an imported outcome is an incident."""
    known = known_outcomes(dataset)
    return pd.Series(known.confirmed, known.keys, bool)


def decided_keys(dataset: Dataset) -> Keys:
    """Every row that a confirmation or a rejection covers."""
    alerts = dataset.alerts.first_reviews().decided()
    covered = alerts.filter(covers__isnull=False).values_list("covers", flat=True)
    return np.array([*alerts.values_list("key", flat=True), *(key for keys in covered for key in keys or ())], np.int64)
