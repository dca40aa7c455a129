"""Which rules apply today, and to which rows."""

import pyarrow as pa

from detection.arrays import Mask
from detection.errors import InputError
from detection.tables.conditions import check_condition, meets_all
from detection.tables.table import ColumnType
from triage.models import Dataset, Rule


def active_rules(dataset: Dataset) -> list[Rule]:
    return [rule for rule in dataset.rules.filter(removed_at=None).order_by("pk") if not why_inactive(rule)]


def why_inactive(rule: Rule) -> str | None:
    if rule.removed_at:
        return "Removed"
    if rule.until and rule.until < rule.dataset.today:
        return "Expired"
    try:
        check_conditions(rule)
    except InputError:
        return "No longer fits the columns"
    return None


def check_conditions(rule: Rule) -> None:
    types = {column["name"]: ColumnType(column["type"]) for column in rule.dataset.columns}
    if not rule.conditions:
        raise InputError("A rule needs at least one condition.")
    for condition in rule.conditions:
        if condition.column not in types:
            raise InputError(f'This dataset has no column "{condition.column}". Choose one of its columns.')
        if condition.column == rule.dataset.roles.label:
            raise InputError(f'"{condition.column}" is the known label, which must not steer the queue.')
        check_condition(condition, types[condition.column])


def columns_of(rule: Rule) -> list[str]:
    return list(dict.fromkeys(condition.column for condition in rule.conditions))


def matches(rule: Rule, values: pa.Table, timezone: str) -> Mask:
    return meets_all(rule.conditions, values, timezone)
