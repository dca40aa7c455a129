"""What the ranker learns from: labels, overridden by verdicts, overridden by imported outcomes."""

from collections.abc import Iterable
from datetime import timedelta

import numpy as np
import pandas as pd
from django.utils import timezone

from detection.ranking.picks import Feedback
from detection.tables import outcomes
from detection.tables.outcomes import Outcome
from triage.domain.storage.rows import read_rows
from triage.models import Dataset, Decision


def gather_feedback(dataset: Dataset) -> Feedback:
    return _latest([_labels(dataset), _verdicts(dataset), _imported(dataset)])


def known_outcomes(dataset: Dataset) -> Feedback:
    """What is known apart from the analysts' verdicts."""
    return _latest([_labels(dataset), _imported(dataset)])


def _verdicts(dataset: Dataset) -> pd.Series:
    alerts = dataset.alerts.first_reviews()
    rejected, confirmed = (
        np.array(alerts.filter(decision=decision).values_list("key", flat=True), np.int64)
        for decision in (Decision.REJECT, Decision.CONFIRM)
    )
    return pd.concat([pd.Series(0.0, rejected), pd.Series(1.0, confirmed)])


def _imported(dataset: Dataset) -> pd.Series:
    keys, incident = np.array(dataset.outcomes.values_list("key", "incident"), np.int64).reshape(-1, 2).T
    return pd.Series(incident, keys, float)


def _labels(dataset: Dataset) -> pd.Series:
    roles = dataset.roles
    if not roles.label:
        return pd.Series([], np.empty(0, np.int64), float)
    stored = read_rows(dataset, [name for name in (roles.label, roles.time) if name])
    labels = outcomes.known_outcomes(stored.values[roles.label], roles.incident_values)
    is_known = labels != Outcome.UNKNOWN
    if roles.time:
        is_young = stored.values[roles.time].to_pandas() > timezone.now() - timedelta(days=dataset.settling_days)
        is_known &= (labels == Outcome.INCIDENT) | ~is_young.to_numpy()
    return pd.Series(labels[is_known] == Outcome.INCIDENT, stored.keys[is_known], float)


def _latest(sources: Iterable[pd.Series]) -> Feedback:
    known = pd.concat(sources)
    known = known[~known.index.duplicated(keep="last")]
    return Feedback(known.index.to_numpy(np.int64), known.to_numpy() == 1)
