"""Trying a rule on history, and adding, editing and removing it."""

from copy import copy
from dataclasses import dataclass
from datetime import timedelta

import numpy as np
from django.db.models import F
from django.utils import timezone

from detection.errors import InputError
from detection.sentences import typed
from triage.domain.core.changes import record_change
from triage.domain.core.errors import Conflict
from triage.domain.core.locks import locked
from triage.domain.core.permissions import Permission, require
from triage.domain.ranking.queues.rule_previews import Preview, measure_rule
from triage.domain.ranking.queues.rules import active_rules, check_rule, hits_among, why_inactive
from triage.domain.ranking.queues.today import follow_settings
from triage.domain.store.privacy.shown import restore
from triage.models import Dataset, Rule, RuleKind, User

# A harmless pattern rarely stays harmless, so a mute always ends. Today is the first of its days.
USUAL_MUTE_DAYS = 30
EDITABLE_FIELDS = ["name", "kind", "urgent", "stored_conditions", "note", "until"]


@dataclass(frozen=True)
class Standing:
    rule: Rule
    why_inactive: str | None
    hidden_today: int


def list_rules(dataset: Dataset) -> list[Standing]:
    """Rules in force first, then the newest."""
    hidden = dataset.queues.filter(date=dataset.today).values_list("hidden", flat=True).first() or {}
    rules = dataset.rules.select_related("created_by").order_by("-pk")
    standings = [Standing(rule, why_inactive(rule), hidden.get(str(rule.pk), 0)) for rule in rules]
    return sorted(standings, key=lambda standing: standing.why_inactive is not None)


def preview_rule(user: User, rule: Rule) -> Preview:
    """What a new or edited rule would have done, had it always been in force."""
    require(user, Permission.MANAGE, rule.dataset)
    _complete(rule)
    return measure_rule(user, rule)


def record_of(user: User, rule: Rule) -> Preview:
    """A saved rule's hits and precision, over all stored rows."""
    require(user, Permission.VIEW, rule.dataset)
    check_rule(rule)
    return measure_rule(user, rule)


def add_rule(user: User, rule: Rule) -> Rule:
    """Adding a rule that is already in force adds nothing."""
    dataset = rule.dataset
    require(user, Permission.MANAGE, dataset)
    with locked(dataset):
        _complete(rule)
        alike = dataset.rules.filter(removed_at=None, name=rule.name, urgent=rule.urgent, until=rule.until)
        if twin := next((other for other in alike if _does_the_same(other, rule)), None):
            return twin
        rule.created_by = user
        rule.save()
        record_change(dataset, user, "Rule added", after=rule.title)
        follow_rules(dataset)
    return rule


def edit_rule(user: User, edited: Rule) -> Rule:
    """Save a rule's changed fields. Its `version` is the one that the editor saw."""
    dataset = edited.dataset
    require(user, Permission.MANAGE, dataset)
    with locked(dataset):
        _complete(edited)
        stored = dataset.rules.get(pk=edited.pk)
        if stored.removed_at:
            raise Conflict("This rule has been removed. Add it again as a new rule.")
        restore(edited, stored)
        if _in_full(stored) == _in_full(edited) and _does_the_same(stored, edited):
            return stored
        if stored.version != edited.version:
            raise Conflict("Someone changed this rule after you opened it. Open it again to see their change.")
        if not _does_the_same(stored, edited):
            _keep_past_counts(stored)
        edited.version += 1
        edited.save(update_fields=[*EDITABLE_FIELDS, "version"])
        record_change(dataset, user, "Rule changed", before=_in_full(stored), after=_in_full(edited))
        follow_rules(dataset)
    return edited


def remove_rule(user: User, rule: Rule) -> None:
    require(user, Permission.MANAGE, rule.dataset)
    with locked(rule.dataset):
        if Rule.objects.filter(pk=rule.pk, removed_at=None).update(removed_at=timezone.now()):
            record_change(rule.dataset, user, "Rule removed", before=rule.title)
            follow_rules(rule.dataset)


def follow_rules(dataset: Dataset) -> None:
    """No row that the rules now hide is served while the new ranking is on its way. Call it under the lock."""
    waiting = dataset.alerts.waiting().filter(queue__date=dataset.today)
    if keys := list(waiting.values_list("key", flat=True)):
        hits = hits_among(dataset, active_rules(dataset), np.sort(keys))
        waiting.filter(key__among=hits.hidden).delete()
        # A ranking that is under way started from the old rules, and would put those rows back.
        overtaking = F("rankings_started") + 1
        dataset.queues.filter(date=dataset.today).update(rankings_started=overtaking, ranking_applied=overtaking)
    follow_settings(dataset)


def _complete(rule: Rule) -> None:
    today = rule.dataset.today
    check_rule(rule)
    if rule.urgent and rule.kind != RuleKind.WATCHLIST:
        raise InputError("Only a watchlist can be urgent.")
    if rule.until and rule.until < today:
        raise InputError("The rule's last day has passed. Choose today or a later date.")
    if rule.kind == RuleKind.MUTE and not rule.until:
        rule.until = today + timedelta(days=USUAL_MUTE_DAYS - 1)


def _does_the_same(rule: Rule, other: Rule) -> bool:
    return rule.kind == other.kind and rule.conditions == other.conditions


def _in_full(rule: Rule) -> dict[str, object]:
    return {
        "rule": rule.title,
        "urgent": rule.urgent,
        "last day": rule.until,
        "note": rule.note and typed(None, rule.note),
    }


def _keep_past_counts(rule: Rule) -> None:
    """What it hid on earlier days goes to a removed copy, so that reports name the conditions that hid it."""
    queues = list(rule.dataset.queues.filter(date__lt=rule.dataset.today, hidden__has_key=str(rule.pk)))
    if not queues:
        return
    former = copy(rule)
    former.pk, former.removed_at = None, timezone.now()
    former.save(force_insert=True)
    for queue in queues:
        queue.hidden[str(former.pk)] = queue.hidden.pop(str(rule.pk))
        queue.save(update_fields=["hidden"])
