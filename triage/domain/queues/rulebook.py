"""Trying a rule on history, adding it and removing it."""

from collections import Counter
from dataclasses import dataclass
from datetime import timedelta

from django.utils import timezone

from detection.arrays import among
from detection.errors import InputError
from triage.domain.changes import record_change
from triage.domain.locks import locked
from triage.domain.permissions import Permission, require
from triage.domain.queues.rules import check_conditions, columns_of, matches, why_inactive
from triage.domain.queues.today import follow_settings
from triage.domain.storage.rows import read_rows
from triage.models import Dataset, Decision, Rule, RuleKind, User

# A harmless pattern rarely stays harmless, so a mute always ends.
USUAL_MUTE = timedelta(days=30)
MAX_CONDITIONS = 10


@dataclass(frozen=True)
class Preview:
    rows: int
    matching_rows: int
    alerts: int
    """Served so far, and matching."""
    confirmed: int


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
    """What an unsaved rule would have matched, of all stored rows and of all alerts served."""
    dataset = rule.dataset
    require(user, Permission.MANAGE, dataset)
    _complete(rule)
    stored = read_rows(dataset, columns_of(rule))
    matching = stored.keys[matches(rule, stored.values, dataset.timezone)]
    served = list(dataset.alerts.measured().blind_for(user).values_list("key", "decision"))
    is_match = among([key for key, _ in served], matching)
    decisions = Counter(decision for (_, decision), hit in zip(served, is_match, strict=True) if hit)
    return Preview(len(stored.keys), len(matching), decisions.total(), decisions[Decision.CONFIRM])


def add_rule(user: User, rule: Rule) -> Rule:
    """Adding a rule that is already in force adds nothing."""
    dataset = rule.dataset
    require(user, Permission.MANAGE, dataset)
    _complete(rule)
    with locked(dataset):
        alike = dataset.rules.filter(removed_at=None, kind=rule.kind, until=rule.until)
        if twin := next((other for other in alike if other.conditions == rule.conditions), None):
            return twin
        rule.created_by = user
        rule.save()
        record_change(dataset, user, "Rule added", after=rule)
        follow_settings(dataset)
    return rule


def remove_rule(user: User, rule: Rule) -> None:
    require(user, Permission.MANAGE, rule.dataset)
    with locked(rule.dataset):
        if Rule.objects.filter(pk=rule.pk, removed_at=None).update(removed_at=timezone.now()):
            record_change(rule.dataset, user, "Rule removed", before=rule)
            follow_settings(rule.dataset)


def _complete(rule: Rule) -> None:
    today = rule.dataset.today
    if len(rule.conditions) > MAX_CONDITIONS:
        raise InputError(f'A rule has at most {MAX_CONDITIONS} conditions. "is one of" can list many values in one.')
    check_conditions(rule)
    if rule.until and rule.until < today:
        raise InputError("The rule's last day has passed. Choose today or a later date.")
    if rule.kind == RuleKind.MUTE and not rule.until:
        rule.until = today + USUAL_MUTE
