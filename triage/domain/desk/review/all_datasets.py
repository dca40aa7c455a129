"""One line of work through the queues of all the datasets that a person reviews."""

from django.db.models import Exists, OuterRef, Q, QuerySet, Subquery

from triage.domain.core.permissions import datasets_reviewed_by
from triage.domain.desk.review.chances import chance_of
from triage.domain.desk.review.claims import SERVING_ORDER, claim_next
from triage.domain.ranking.queues.today import fill_queue, progress_of
from triage.models import Alert, Dataset, Queue, Upload, User


def datasets_to_review(user: User) -> list[Dataset]:
    has_rows = Exists(Upload.objects.live().filter(dataset=OuterRef("pk")))
    return list(datasets_reviewed_by(user).filter(has_rows).order_by("pk"))


def todays_queues(datasets: list[Dataset]) -> QuerySet[Queue]:
    is_todays = Q(pk__in=[])
    for dataset in datasets:
        is_todays |= Q(dataset=dataset, date=dataset.today)
    return Queue.objects.filter(is_todays)


def claim_next_of_any(user: User, datasets: list[Dataset]) -> Alert | None:
    """The alert that the user holds, or else an urgent one, or else the likeliest of those that the queues put next."""
    for dataset in _best_first(user, datasets) if len(datasets) > 1 else datasets:
        if alert := claim_next(user, dataset):
            return alert
    return None


def _best_first(user: User, datasets: list[Dataset]) -> list[Dataset]:
    """Those with no alert waiting come last, since they may still have a second review to give."""
    queues = todays_queues(datasets)
    held = Alert.objects.filter(queue__in=queues).held_by(user).order_by("claimed_at")
    if dataset_id := held.values_list("dataset", flat=True).last():
        return sorted(datasets, key=lambda dataset: dataset.pk != dataset_id)

    filled = set(queues.filter(is_filled=True).values_list("dataset", flat=True))
    for dataset in datasets:
        if dataset.pk not in filled:
            fill_queue(dataset)
    waiting = Alert.objects.filter(queue=OuterRef("pk")).available_to(user).order_by(*SERVING_ORDER)
    heads = Alert.objects.filter(pk__in=queues.values(head=Subquery(waiting.values("pk")[:1])))
    heads = heads.select_related("dataset", "queue").defer("cells", "reasons", "covers")
    merit = {alert.dataset_id: (alert.is_urgent, bool(alert.assignee_id), _chance(alert)) for alert in heads}
    return sorted(datasets, key=lambda dataset: merit.get(dataset.pk, ()), reverse=True)


def _chance(alert: Alert) -> float:
    """Scores of two datasets cannot be compared, so without a calibration it is today's share of confirmations."""
    if (chance := chance_of(alert)) is not None:
        return chance
    progress = progress_of(alert.queue)
    return (progress.confirmed + 1) / (progress.done + 2)
