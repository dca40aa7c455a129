"""Adding, changing and removing derived columns, among them those that a lookup gives."""

import json
from collections.abc import Iterator
from contextlib import contextmanager

import pyarrow as pa
import pyarrow.compute as pc

from detection.currencies import unit_of
from detection.errors import InputError
from detection.tables.added_columns import AddedColumns
from detection.tables.formulas import Formula
from detection.tables.names import find_column, tidy_names
from detection.tables.roles import ONE_COLUMN_ROLES, Role, Roles
from detection.tables.suggestions import suggest_roles
from detection.tables.table import ColumnType, as_text
from triage.domain.core.changes import record_change
from triage.domain.core.errors import Conflict
from triage.domain.core.locks import locked
from triage.domain.core.permissions import Permission, require
from triage.domain.ranking.queues.rulebook import follow_rules
from triage.domain.ranking.queues.rules import active_rules, why_inactive
from triage.domain.ranking.scoring.assessments import request_reassessment
from triage.domain.store.derived_columns import note_definitions, restate_alerts
from triage.domain.store.privacy.mentioned_values import keep_mentioned_values
from triage.domain.store.privacy.shown import Shown, restored
from triage.domain.store.storage.lookups import KEY, current_rows
from triage.domain.store.storage.rows import read_newest
from triage.models import Dataset, DerivedColumn, NamedList, User

ROWS_SAMPLED = 20_000
CONVERTED_AMOUNT, CONVERTED_CURRENCY = "converted amount", "converted currency"
LOOKED_UP_ROLES = {Role.TIME: Role.OTHER_TIME, Role.AMOUNT: Role.MEASURE, Role.CURRENCY: Role.CATEGORY}
LOOKED_UP_ROLES |= {Role.ROW_ID: Role.IGNORED, Role.REFERENCE: Role.IGNORED}
"""A customer's sign-up is not when a payment happened, nor is their limit its amount."""


def save_derived(user: User, dataset: Dataset, name: str, formula: str, role: str) -> DerivedColumn:
    """Make the column, or replace the one with this name."""
    require(user, Permission.MANAGE, dataset)
    with changing_columns(dataset):
        return _save(user, dataset, name, formula, Role(role))


def remove_derived(user: User, column: DerivedColumn) -> None:
    require(user, Permission.MANAGE, column.dataset)
    with changing_columns(column.dataset):
        record_change(column.dataset, user, "Derived column", _in_words(column), "")
        column.delete()


def join_lookup(user: User, dataset: Dataset, named: NamedList, column: str, into_currency: str = "") -> list[str]:
    """Derive a column from each of the lookup's, with the role that its values suggest. Returns their names."""
    require(user, Permission.MANAGE, dataset)
    if not named.columns:
        raise InputError(f'"{named}" has only keys, which a rule can test. Upload it with a key column and others.')
    with changing_columns(dataset):
        column, names = find_column(column, list(dataset.column_types)), list[str]()
        existing = dict(dataset.derived_columns.values_list("formula", "name"))
        for wanted, role in _suggested_roles(dataset, named, column).items():
            formula = f"lookup(`{column}`, {_literal(named.name)}, {_literal(wanted)})"
            taken = {*dataset.column_types, *dataset.added.problems, *names}
            name = tidy_names([*taken, f"{column} {wanted}" if wanted in taken else wanted])[-1]
            names.append(existing.get(formula) or _save(user, dataset, name, formula, role).name)
        if into_currency:
            _convert(user, dataset, named, column, names, unit_of(into_currency))
    return names


def joins_of(dataset: Dataset, named: NamedList) -> list[str]:
    """The columns by which formulas find its keys."""
    formulas = (Formula(each.formula) for each in dataset.added.definitions.columns.values())
    return list(dict.fromkeys(name for formula in formulas for name in formula.lookups.get(named.name, ())))


def share_matched(dataset: Dataset, named: NamedList, column: str) -> float | None:
    """Of the newest rows, those whose value in this column it has today."""
    keys = _newest_keys(dataset, find_column(column, list(dataset.column_types)))
    return pc.mean(pc.is_in(keys, current_rows(named, keys)[KEY].combine_chunks())).as_py()


@contextmanager
def changing_columns(dataset: Dataset) -> Iterator[None]:
    """For a change to formulas or to what they look up. It is undone if it stops a rule or another column."""
    with locked(dataset):
        dataset.refresh_from_db()
        before, rules = dataset.added, active_rules(dataset)
        keep_mentioned_values(dataset)
        yield
        outdated = note_definitions(dataset)
        _check_columns(dataset, before)
        for rule in rules:
            if cause := why_inactive(rule):
                raise Conflict(f"A rule needs it as it is, so change that first. {Shown(rule).title}. {cause}")
        if dataset.added.usable != before.usable:
            restate_alerts(dataset, outdated)
            request_reassessment(dataset)
            follow_rules(dataset)


def _check_columns(dataset: Dataset, before: AddedColumns) -> None:
    added = dataset.added
    for name, problem in added.problems.items():
        if added.definitions.columns[name] != before.definitions.columns.get(name):
            raise InputError(problem)
    for name in added.problems.keys() - before.problems.keys():
        raise Conflict(f'The derived column "{name}" needs it as it is, so change that first. {added.problems[name]}')
    for role in ONE_COLUMN_ROLES:
        if len(holders := [name for name, column in added.usable.items() if column.role is role]) > 1:
            raise InputError(f'Only one of "{holders[0]}" and "{holders[1]}" can be the {role}.')
    if dataset.ranking.group_by not in (None, *dataset.roles.entities):
        raise Conflict(f'Alerts are grouped by "{dataset.ranking.group_by}". Change that in the settings first.')
    if dataset.columns:
        dataset.ranking.check_amount(dataset.roles)


def _save(user: User, dataset: Dataset, name: str, formula: str, role: Role) -> DerivedColumn:
    column = dataset.derived_columns.filter(name=name).first() or DerivedColumn(dataset=dataset, name=name)
    before = _in_words(column)
    column.formula, column.role = restored(column, {"formula": formula})["formula"], role.value
    if _in_words(column) != before:
        column.full_clean()
        column.save()
        record_change(dataset, user, "Derived column", before, _in_words(column))
    return column


def _convert(user: User, dataset: Dataset, named: NamedList, column: str, names: list[str], currency: str) -> None:
    """An amount that has no rate stays in its own currency, and so is never lost from a total."""
    if CONVERTED_AMOUNT in dataset.added.usable:
        raise Conflict(f'Amounts are converted already. To change how, edit or remove "{CONVERTED_AMOUNT}".')
    earlier = dataset.derived_columns.filter(role=Role.AMOUNT).first()
    amount = earlier.name if earlier else dataset.file_roles.amount
    rates = [name for name, kind in zip(names, named.types.values(), strict=True) if kind is ColumnType.NUMBER]
    if not amount or column != dataset.file_roles.currency or len(rates) != 1:
        raise InputError("To convert amounts, join a lookup with one column of numbers on the dataset's currency.")
    if earlier:
        _save(user, dataset, earlier.name, earlier.formula, Role.IGNORED)
    _save(user, dataset, CONVERTED_AMOUNT, f"`{amount}` * default(`{rates[0]}`, 1)", Role.AMOUNT)
    formula = f"when(is_blank(`{rates[0]}`), `{column}`, {_literal(currency)})"
    _save(user, dataset, CONVERTED_CURRENCY, formula, Role.CURRENCY)


def _suggested_roles(dataset: Dataset, named: NamedList, column: str) -> dict[str, Role]:
    if column == dataset.file_roles.currency:  # A rate says nothing about a payment.
        return dict.fromkeys(named.types, Role.IGNORED)
    keys = _newest_keys(dataset, column)
    rows = current_rows(named, keys)
    if len(keys) and not len(rows):
        raise InputError(f'None of its keys is in "{column}" of the newest rows. Write them alike, to the letter.')
    joined = rows.select([KEY, *named.types]).take(pc.index_in(keys, rows[KEY]))
    roles = suggest_roles(joined, Roles(entities=(KEY,))).roles
    # Another entity would change what one series is.
    instead = LOOKED_UP_ROLES | ({Role.ENTITY: Role.CATEGORY} if dataset.roles.series else {})
    return {name: instead.get(roles.role_of(name), roles.role_of(name)) for name in named.types}


def _newest_keys(dataset: Dataset, column: str) -> pa.ChunkedArray:
    return as_text(read_newest(dataset, ROWS_SAMPLED, [column]).values[column])


def _literal(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)


def _in_words(column: DerivedColumn) -> str:
    return f"{column.name} = {column.formula} ({column.role})" if column.formula else ""
