"""One line of work through the queues of all the datasets that a person reviews."""

from collections import defaultdict
from collections.abc import Callable
from datetime import date

from django.db.models import Exists, OuterRef, Q, QuerySet, Subquery

from triage.domain.core.permissions import datasets_reviewed_by
from triage.domain.desk.review.chances import chance_of
from triage.domain.desk.review.claims import SERVING_ORDER, claim_next
from triage.domain.ranking.queues.today import PROGRESS_COUNTS, fill_queue
from triage.domain.store.privacy.blindness import available_to
from triage.models import Alert, Dataset, Queue, Upload, User

EVEN_CHANCE = 0.5


def datasets_to_review(user: User) -> list[Dataset]:
    has_rows = Exists(Upload.objects.live().filter(dataset=OuterRef("pk")))
    return list(datasets_reviewed_by(user).filter(has_rows).order_by("pk"))


def todays_queues(datasets: list[Dataset]) -> QuerySet[Queue]:
    return Queue.objects.filter(by_local_date(datasets, lambda today: Q(date=today)))


def by_local_date(datasets: list[Dataset], condition: Callable[[date], Q]) -> Q:
    """The condition for each dataset's own today. However many datasets there are, they have three dates at most."""
    ids = defaultdict(list)
    for dataset in datasets:
        ids[dataset.today].append(dataset.pk)
    return Q(pk__in=[]) | Q(*(Q(dataset__id__among=ids[today]) & condition(today) for today in ids), _connector=Q.OR)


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

    ranked = queues.filter(ranking_applied__gt=0)
    counted = ranked.annotate(confirmed=PROGRESS_COUNTS["confirmed"], done=PROGRESS_COUNTS["done"])
    progress = counted.values_list("dataset", "confirmed", "done")
    # Scores of two datasets cannot be compared, so without a calibration the chance is today's share of confirmations.
    shares = {dataset_id: (confirmed + 1) / (done + 2) for dataset_id, confirmed, done in progress}
    for dataset in datasets:
        if dataset.pk not in shares:
            fill_queue(dataset)

    def merit(alert: Alert) -> tuple[bool, bool, float]:
        chance = chance_of(alert)
        chance = shares.get(alert.dataset_id, EVEN_CHANCE) if chance is None else chance
        return alert.is_urgent, bool(alert.assignee_id), chance

    merits = {alert.dataset_id: merit(alert) for alert in _next_in_each(queues, user)}
    return sorted(datasets, key=lambda dataset: merits.get(dataset.pk, ()), reverse=True)


def _next_in_each(queues: QuerySet[Queue], user: User) -> QuerySet[Alert]:
    waiting = available_to(user, Alert.objects.filter(queue=OuterRef("pk"))).order_by(*SERVING_ORDER)
    ids = queues.values(next=Subquery(waiting.values("pk")[:1]))
    return Alert.objects.filter(pk__in=ids).select_related("dataset").defer("cells", "reasons", "covers")
