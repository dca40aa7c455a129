"""Adding, changing and removing a derived column."""

from triage.domain.core.changes import record_change
from triage.domain.core.errors import Conflict
from triage.domain.core.locks import locked
from triage.domain.core.permissions import Permission, require
from triage.domain.ranking.queues.rulebook import follow_rules
from triage.domain.ranking.queues.rules import active_rules, why_inactive
from triage.domain.ranking.scoring.assessments import request_reassessment
from triage.domain.store.derived_columns import type_of_derived
from triage.domain.store.privacy.shown import Shown, restored
from triage.models import Dataset, DerivedColumn, Rule, User


def save_derived(user: User, dataset: Dataset, name: str, formula: str, role: str) -> DerivedColumn:
    """Make the column, or replace the one with this name."""
    require(user, Permission.MANAGE, dataset)
    with locked(dataset):
        column = dataset.derived_columns.filter(name=name).first() or DerivedColumn(dataset=dataset, name=name)
        before, rules = _in_words(column), active_rules(dataset)
        column.formula, column.role = restored(column, {"formula": formula})["formula"], role
        type_of_derived(column)
        if _in_words(column) != before:
            column.save()
            _follow(user, dataset, rules, before, _in_words(column))
    return column


def remove_derived(user: User, column: DerivedColumn) -> None:
    dataset = column.dataset
    require(user, Permission.MANAGE, dataset)
    with locked(dataset):
        before, rules = _in_words(column), active_rules(dataset)
        column.delete()
        _follow(user, dataset, rules, before, "")


def _follow(user: User, dataset: Dataset, rules: list[Rule], before: str, after: str) -> None:
    """Undoes the change if it stops one of these rules, which were in force."""
    for rule in rules:
        if why_inactive(rule):
            raise Conflict(f"A rule needs this column as it is. Change or remove the rule first. {Shown(rule).title}")
    record_change(dataset, user, "Derived column", before, after)
    request_reassessment(dataset)
    follow_rules(dataset)


def _in_words(column: DerivedColumn) -> str:
    return f"{column} ({column.role})" if column.formula else ""
