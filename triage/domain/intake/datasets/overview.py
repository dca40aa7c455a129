"""Where each of a person's datasets stands today."""

from dataclasses import dataclass
from datetime import timedelta

from django.db.models import Sum
from django.utils import timezone

from triage.domain.core.permissions import GRANTS, Permission, datasets_of
from triage.domain.ranking.queues.today import PROGRESS_COUNTS, Progress
from triage.models import Dataset, Queue, Segment, User


@dataclass(frozen=True)
class Summary:
    dataset: Dataset
    rows: int
    progress: Progress | None
    """None until today's queue is built."""
    can_review: bool


def overview(user: User) -> list[Summary]:
    datasets = list(datasets_of(user))
    roles = dict(user.memberships.values_list("dataset", "role"))
    segments = Segment.objects.filter(dataset__in=datasets, log=Segment.Log.CURRENT)
    rows = dict(segments.values_list("dataset").annotate(total=Sum("rows")))
    # Every zone's today lies within a day of UTC's.
    queues = Queue.objects.filter(dataset__in=datasets, date__gte=timezone.now().date() - timedelta(days=1))
    progress = {
        (queue.dataset_id, queue.date): Progress(queue.size, *(getattr(queue, name) for name in PROGRESS_COUNTS))
        for queue in queues.filter(ranking_applied__gt=0).defer("pool").annotate(**PROGRESS_COUNTS)
    }
    return [
        Summary(
            dataset,
            rows.get(dataset.pk, 0),
            progress.get((dataset.pk, dataset.today)),
            can_review=user.is_admin or Permission.REVIEW in GRANTS[roles[dataset.pk]],
        )
        for dataset in datasets
    ]
