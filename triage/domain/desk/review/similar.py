"""Reviewed alerts that look like the one on the screen."""

import numpy as np

from detection.ranking.likeness import similar
from triage.domain.ranking.scoring.working_set import load_rows
from triage.models import Alert

# More would find a closer match now and then, and take longer.
CANDIDATES = 2_000


def similar_alerts(alert: Alert, count: int) -> list[Alert]:
    """Nearest first. None is about the same row, so a second review stays blind."""
    reviewed = alert.dataset.alerts.first_reviews().decided().order_by("-pk")
    ids = dict(reviewed.values_list("key", "pk")[:CANDIDATES])
    keys = np.array(list(ids), np.int64)
    assessment = load_rows(alert.dataset, np.append(keys, alert.key))
    nearest = [ids[int(key)] for key in similar(assessment, alert.key, keys, count)] if assessment else []
    found = Alert.objects.select_related("decided_by").in_bulk(nearest)
    return [found[pk] for pk in nearest if pk in found]
