"""The settling period: a young row can be known to be an incident, but not yet to be normal."""

from datetime import timedelta

import pandas as pd
from django.utils import timezone

from detection.arrays import Mask
from triage.models import Dataset


def is_unsettled(dataset: Dataset, times: pd.Series) -> Mask:
    """A row without a time counts as settled, and so does every row if the period is 0 days."""
    is_young = times > timezone.now() - timedelta(days=dataset.settling_days)
    return is_young.to_numpy() & bool(dataset.settling_days)
