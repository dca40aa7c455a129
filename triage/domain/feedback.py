"""What the ranker learns from: labels, overridden by verdicts, overridden by imported outcomes."""

from collections.abc import Iterable, Iterator
from datetime import timedelta

import numpy as np
import pandas as pd
from django.utils import timezone

from detection.ranking.picks import Feedback
from detection.tables import outcomes
from triage.domain.rows import read_upload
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
    return pd.Series(dict(dataset.outcomes.values_list("key", "incident")), dtype=float)


def _labels(dataset: Dataset) -> pd.Series:
    labels = pd.concat([pd.Series([], dtype=float), *_labels_by_upload(dataset)])
    return labels[~labels.index.duplicated(keep="last")].dropna()


def _labels_by_upload(dataset: Dataset) -> Iterator[pd.Series]:
    roles = dataset.roles
    if not roles.label:
        return
    settled = timezone.now() - timedelta(days=dataset.settling_days)
    for upload in dataset.uploads.live():
        stored = read_upload(upload, [name for name in (roles.label, roles.time) if name])
        labels = pd.Series(
            outcomes.known_outcomes(stored.values[roles.label], roles.incident_values), stored.keys, float
        )
        labels = labels.mask(labels == outcomes.Outcome.UNKNOWN)
        if roles.time:
            is_young = (stored.values[roles.time].to_pandas() > settled).to_numpy()
            labels = labels.mask(is_young & (labels == outcomes.Outcome.NORMAL))
        yield labels


def _latest(sources: Iterable[pd.Series]) -> Feedback:
    known = pd.concat(sources)
    known = known[~known.index.duplicated(keep="last")]
    return Feedback(known.index.to_numpy(np.int64), known.to_numpy() == 1)
