"""Blind second reviews of a share of the decided alerts."""

import random
from dataclasses import dataclass
from datetime import timedelta

from django.db.models import Count, F, OuterRef, Q, QuerySet, Subquery
from django.forms import model_to_dict
from django.utils import timezone

from triage.models import DECIDED, Alert, AlertSlot, Dataset, Queue, User, Verdict

# Longer lets a colleague who is rarely there catch up, but then second reviews could fill their whole day.
PATIENCE = timedelta(days=3)
SHOWN_AGAIN = ["key", "row", "cells", "amount", "currency", "category", "covers", "score", "source", "reasons"]
SHOWN_AGAIN += ["start", "end", "kind"]


@dataclass(frozen=True)
class Agreement:
    pairs: int
    agreed: int

    @property
    def rate(self) -> float | None:
        return self.agreed / self.pairs if self.pairs else None


def is_drawn_for_second_review(alert: Alert, dataset: Dataset) -> bool:
    """Seeded by the alert, so that undoing a verdict and giving it again is no second draw."""
    return (
        alert.rank is not None
        and not alert.repeats_id
        and random.Random(alert.pk).random() < dataset.second_review_share
    )


def add_second_review(queue: Queue, user: User) -> Alert | None:
    """A copy of an alert that someone else decided, if one is due and a slot is left. Call it under the lock."""
    if not queue.dataset.second_review_share:
        return None
    due = Alert.objects.filter(
        dataset=queue.dataset, second_review_due=True, second_reviews=None, decided_at__gt=timezone.now() - PATIENCE
    )
    first = due.exclude(verdicts__user=user).exclude(related__decided_by=user).order_by("decided_at").first()
    queue.refresh_from_db(fields=["capacity", "extra"])
    if first is None or queue.alerts.served().count() >= queue.size:
        return None
    Alert.objects.filter(pk=first.pk).update(second_review_due=False)
    shown = model_to_dict(first, SHOWN_AGAIN)
    return queue.alerts.create(
        dataset=queue.dataset, upload_id=first.upload_id, slot=AlertSlot.SECOND, repeats=first, **shown
    )


def agreement(dataset: Dataset) -> Agreement:
    agreed = Count("pk", filter=Q(decision=F("first_decision")))
    return Agreement(**_pairs(dataset).aggregate(pairs=Count("pk"), agreed=agreed))


def disagreements(dataset: Dataset) -> QuerySet[Alert]:
    """The second reviews, newest first. Each one's `repeats` is the first review, as it stands now."""
    pairs = _pairs(dataset).exclude(decision=F("first_decision"))
    return pairs.select_related("decided_by", "repeats__decided_by").order_by("-decided_at")


def _pairs(dataset: Dataset) -> QuerySet[Alert]:
    """The first verdict counts as it stood when the second was given: after that, each author can see the other's."""
    earlier = Verdict.objects.filter(alert=OuterRef("repeats"), created_at__lte=OuterRef("decided_at"))
    first_decision = Subquery(earlier.order_by("-pk").values("decision")[:1])
    seconds = dataset.alerts.decided().filter(slot=AlertSlot.SECOND)
    return seconds.annotate(first_decision=first_decision).filter(first_decision__in=DECIDED)
