"""Changing stored rows: an upload goes, or they get another loading rule, type or zone. A dry run is the same plan."""

from collections.abc import Callable
from copy import copy
from dataclasses import dataclass, field, replace

import numpy as np
from pydantic import TypeAdapter

from detection.arrays import Keys, among
from detection.tables.roles import Roles
from detection.tables.table import Column, ColumnType, take_rows
from triage.domain.core.errors import Conflict
from triage.domain.intake.datasets.choices import Chosen
from triage.domain.intake.datasets.loading_rule import LoadingRule
from triage.domain.intake.matching.regrouping import regroup
from triage.domain.intake.matching.removed_rows import former_keys
from triage.domain.intake.uploads.arrivals import check_columns
from triage.domain.intake.uploads.rereading import reread_columns
from triage.domain.intake.uploads.schema import Schema, adopt, schema_of, with_all_columns
from triage.domain.intake.uploads.verdicts import Fates, alerts_on, find_fates
from triage.domain.store.storage.rows import is_filled_beyond, keys_sent_in, with_keys
from triage.domain.store.storage.segments import KEY, KEYS_AN_UPLOAD, ORIGIN, with_columns, without_blank_columns
from triage.domain.store.storage.versions import Versions, apply_lines, read_versions
from triage.models import Dataset


@dataclass(frozen=True)
class Change:
    without: int | None = None
    """The id of an upload. A removal changes nothing else."""
    rule: LoadingRule | None = None
    types: dict[str, ColumnType] = field(default_factory=dict)
    timezone: str | None = None
    roles: tuple[Roles, Roles] | None = None
    """As they were, and as they are to be once the rest holds."""


CHANGE = TypeAdapter(Change)
ANY_LOSS = "any"


@dataclass(frozen=True)
class Loss:
    rows: int = 0
    added_rows: int = 0
    """Lines that belonged to another row."""
    alerts: int = 0
    """Those that were served."""
    verdicts: int = 0
    restored_verdicts: int = 0
    case_rows: int = 0

    def __str__(self) -> str:
        return (
            f"{self.rows:,} rows would go, {self.added_rows:,} be added, and {self.verdicts:,} verdicts stop counting."
        )

    def check(self, accepted: str) -> None:
        """Raise WouldLose unless it is nothing, or `accepted` is this very loss as it is spelled, or ANY_LOSS."""
        if (self.rows or self.added_rows or self.alerts) and accepted not in (ANY_LOSS, str(self)):
            raise WouldLose(self)


class WouldLose(Conflict):
    def __init__(self, loss: Loss) -> None:
        super().__init__(f'{loss} Nothing was changed. To go on, send "accept_loss".')
        self.loss = loss


@dataclass(frozen=True)
class Plan:
    change: Change
    schema: Schema
    before: Versions
    after: Versions
    """Both are of the rows that it touches."""

    @property
    def gone(self) -> Keys:
        return self.before.row_keys[~among(self.before.row_keys, self.after.row_keys)]

    @property
    def added(self) -> Keys:
        return self.after.row_keys[~among(self.after.row_keys, self.before.row_keys)]

    def fates(self, dataset: Dataset) -> Fates:
        changed = copy(dataset)
        changed.timezone = self.schema.roles.timezone
        adopt(changed, self.schema)
        keys = np.union1d(self.before.row_keys, self.after.row_keys)
        return find_fates(changed, alerts_on(dataset, keys), self.after, self.change.without)

    def loss(self, dataset: Dataset, fates: Fates) -> Loss:
        return Loss(
            rows=len(self.gone),
            added_rows=len(self.added),
            alerts=sum(not alert.is_waiting for alert in fates.going),
            verdicts=sum(bool(alert.decision) for alert in fates.going),
            restored_verdicts=len(fates.returning),
            case_rows=dataset.case_rows.filter(key__among=self.gone).count(),
        )


def loss_from(dataset: Dataset, change: Change) -> Loss:
    """A dry run. A change that leaves every line with its row needs none."""
    if not _regroups(change, schema_of(dataset)):
        return Loss()
    plan = plan_change(dataset, change)
    return plan.loss(dataset, plan.fates(dataset))


def plan_change(dataset: Dataset, change: Change, progress: Callable[[float], None] = lambda fraction: None) -> Plan:
    if change.without:
        keys = keys_sent_in(dataset, change.without)
        return plan_removal(dataset, change, keys, scope=keys)
    old, before = schema_of(dataset), read_versions(dataset, None)
    schema, names = changed_schema(old, change), _columns_to_reread(change, old)
    lines = reread_columns(dataset, before, schema, names, progress) if names else before.as_sent()
    if schema.rule and len(lines) and _regroups(change, old):
        lines = take_rows(lines, np.argsort(before.origins))
        values = with_all_columns(lines, schema)
        keys = regroup(dataset, values, schema.rule, schema.compared(values))
        is_split_off = ~among(keys, before.row_keys) & (keys == lines[ORIGIN].to_numpy())
        lines = with_columns(lines, {KEY: former_keys(dataset, lines.select([ORIGIN]), keys, is_split_off)[0]})
    if schema.columns:
        label = [name for name in lines.column_names if name == schema.roles.label]
        check_columns(schema.roles, schema.types, lines.select(label))
    return Plan(change, schema, before, apply_lines(without_blank_columns(lines)))


def plan_removal(dataset: Dataset, change: Change, sent: Keys, scope: Keys) -> Plan:
    """For those in `scope`, of the rows that the upload has `sent`."""
    schema, before = schema_of(dataset), read_versions(dataset, with_keys(scope))
    after = apply_lines(before.as_sent().filter(before.origins // KEYS_AN_UPLOAD != change.without))
    if not dataset.uploads.live().exclude(pk=change.without or 0).exists():
        return Plan(change, Schema(Roles(timezone=dataset.timezone)), before, after)

    # A column goes if no other upload gave it a value, unless it is part of the key.
    had, has = (set(without_blank_columns(each.lines).column_names) for each in (before, after))
    emptied = (had - has).intersection(schema.types).difference(schema.key)
    gone = {name for name in emptied if not is_filled_beyond(dataset, name, sent)}
    columns = tuple(column for column in schema.columns if column.name not in gone)
    return Plan(change, replace(schema, columns=columns), before, after)


def _columns_to_reread(change: Change, schema: Schema) -> list[str]:
    is_rezoned = change.timezone not in (None, schema.roles.timezone)
    types = schema.types
    return [
        name
        for name, kind in types.items()
        if change.types.get(name, kind) is not kind or (is_rezoned and kind is ColumnType.TIME)
    ]


def _regroups(change: Change, schema: Schema) -> bool:
    return change.rule not in (None, schema.rule) or not set(schema.key).isdisjoint(_columns_to_reread(change, schema))


def changed_schema(schema: Schema, change: Change) -> Schema:
    types = {name: kind for name, kind in change.types.items() if name in schema.types}
    roles, chosen = schema.roles, schema.chosen
    if change.roles:
        roles = _with_changes(roles, *change.roles, list(schema.types))
        chosen = Chosen(tuple(schema.types), roles.series, chosen.types | types, roles.is_ledger)
    return replace(
        schema,
        roles=replace(roles, timezone=change.timezone or schema.roles.timezone),
        chosen=chosen,
        rule=change.rule.for_columns(list(schema.types)) if change.rule else schema.rule,
        columns=tuple(Column(each.name, types[each.name]) if each.name in types else each for each in schema.columns),
    )


def _with_changes(now: Roles, before: Roles, wanted: Roles, names: list[str]) -> Roles:
    """The roles that were asked for, except where someone has changed a column's role since."""
    if replace(before, timezone=now.timezone) == now:
        return wanted
    roles = replace(now, series=wanted.series if now.series == before.series else now.series)
    roles = replace(roles, ledger=wanted.ledger if now.ledger == before.ledger else now.ledger)
    for name in names:
        if now.role_of(name) is before.role_of(name) is not wanted.role_of(name):
            roles = roles.with_role(name, wanted.role_of(name))
    return roles
