"""How much work it is to make a dataset again from its files."""

from django.db.models import Sum

from triage.domain.core.jobs.lifecycle import lane_for
from triage.domain.ranking.scoring.assessments import BYTES_A_CELL
from triage.models import Dataset
from triage.models.jobs import Lane

QUICK_UPLOADS = 20
"""Each later upload is read again. With more of them, a removal would hold up the quick lane."""


def lane_to_rebuild(dataset: Dataset, since: int = 0) -> Lane:
    uploads = dataset.uploads.live()
    if uploads.filter(pk__gt=since).count() > QUICK_UPLOADS:
        return Lane.LONG
    return lane_for(uploads.aggregate(rows=Sum("rows", default=0))["rows"] * len(dataset.columns) * BYTES_A_CELL)
