"""Verdicts that disagree with those on the most similar alerts, for the lead to look at again."""

from dataclasses import dataclass

import numpy as np
from django.db.models import Count

from detection.ranking.likeness import NEIGHBOURS, dissents
from detection.ranking.picks import Feedback
from triage.domain.core.permissions import Permission, require
from triage.domain.desk.review.precedents import CANDIDATES
from triage.domain.ranking.scoring.feedback import known_outcomes
from triage.domain.ranking.scoring.working_set import load_rows
from triage.domain.store.privacy.blindness import alerts_for
from triage.models import Alert, Dataset, Decision, User

MOST_LISTED = 10


@dataclass(frozen=True)
class SecondLook:
    alert: Alert
    opposed: int
    """Of the similar alerts, so many got the other verdict."""
    similar: int = NEIGHBOURS


def second_looks(user: User, dataset: Dataset) -> list[SecondLook]:
    """The likeliest mistake first. A verdict that was looked at twice, or that an outcome decides, is left out."""
    require(user, Permission.MANAGE, dataset)
    decided = alerts_for(user, dataset).first_reviews().decided().order_by("-pk")
    newest = {key: (pk, decision) for key, pk, decision in decided.values_list("key", "pk", "decision")[:CANDIDATES]}
    keys = np.array(list(newest), np.int64)
    confirmed = np.array([decision == Decision.CONFIRM for _, decision in newest.values()], bool)
    assessment = load_rows(dataset, keys) if newest else None
    found = dissents(assessment, Feedback(keys, confirmed)) if assessment else []
    if not found:
        return []

    known = set(known_outcomes(dataset, [each.key for each in found]).keys.tolist())
    opposed = {newest[each.key][0]: each.opposed for each in found if each.key not in known}
    seen_once = decided.filter(pk__among=list(opposed), second_reviews=None).alias(records=Count("verdicts"))
    open_ids = set(seen_once.filter(records=1).values_list("pk", flat=True))
    listed = [pk for pk in opposed if pk in open_ids][:MOST_LISTED]
    alerts = Alert.objects.with_queue().select_related("decided_by").in_bulk(listed)
    return [SecondLook(alerts[pk], opposed[pk]) for pk in listed if pk in alerts]
