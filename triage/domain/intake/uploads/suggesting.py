"""Suggesting the loading rule and the actor once, and roles again as a dataset grows, unless a person chose them."""

from dataclasses import replace

import pyarrow as pa
import pyarrow.compute as pc

from detection.errors import InputError
from detection.tables.actors import suggest_actor
from detection.tables.names import names_an_id
from detection.tables.role_checks import check_roles
from detection.tables.roles import Role, Roles
from detection.tables.shapes import counts_from_the_start
from detection.tables.suggestions import suggest_roles
from triage.domain.core.changes import record_change
from triage.domain.core.locks import locked
from triage.domain.intake.datasets.choices import named_in
from triage.domain.intake.datasets.loading_rule import LoadingRule, Mode
from triage.domain.intake.uploads.schema import Schema, only, save_schema, schema_of
from triage.domain.store.storage.rows import read_newest
from triage.models import Dataset

FEW_ROWS = 5_000
"""Up to here roles are suggested again at every upload, and from here on whenever the rows have doubled."""
SAMPLE_ROWS, SAMPLE_CELLS = 50_000, 2_000_000
SUGGESTED_ROLES = "Suggested roles"
"""The subject under which the history records a change."""


def suggest_rule(roles: Roles, values: pa.Table, *, is_id_chosen: bool) -> LoadingRule:
    if not roles.row_id:
        return LoadingRule(Mode.OVERLAP)
    ids = values[roles.row_id]
    is_line_number = counts_from_the_start(ids) and not names_an_id(roles.row_id)
    if is_id_chosen or (pc.count_distinct(ids).as_py() == len(ids) and not is_line_number):
        return LoadingRule(Mode.KEY, (roles.row_id,), is_chosen=is_id_chosen)
    return LoadingRule(Mode.OVERLAP)


def suggest_following(dataset: Dataset) -> None:
    """From the first file."""
    if dataset.ranking.grouped_entity or not dataset.follow_days:
        return
    roles = dataset.roles
    actor = suggest_actor(read_newest(dataset, SAMPLE_ROWS, [*roles.entities, *roles.times]).values, roles)
    with locked(dataset):
        dataset.refresh_from_db()
        if actor and dataset.roles == roles and not dataset.ranking.grouped_entity:
            dataset.ranking = replace(dataset.ranking, follow=actor)
            dataset.save(update_fields=["stored_ranking"])
            record_change(dataset, None, "Ranking: follow", after=actor)


def line_numbers(values: pa.Table, roles: Roles) -> list[str]:
    unranked = [name for name in values.column_names if name not in (*roles.ranked_columns, roles.label)]
    return [name for name in unranked if len(values) > 2 and counts_from_the_start(values[name])]


def is_due(before: Schema, after: Schema, rows_before: int, rows_after: int) -> bool:
    has_grown = rows_before < rows_after <= FEW_ROWS or rows_before.bit_length() < rows_after.bit_length()
    return has_grown or bool(set(before.blank) - set(after.blank))


def chosen_roles(schema: Schema) -> Roles:
    chosen = schema.chosen
    return replace(only(schema.roles, set(chosen.columns)), series=bool(chosen.series), ledger=chosen.ledger)


def suggest_again(dataset: Dataset) -> str:
    """From the newest rows, with the row id as it is. Returns what changed."""
    schema = schema_of(dataset)
    if not set(schema.types).difference(schema.chosen.columns):
        return ""
    sample = read_newest(dataset, min(SAMPLE_ROWS, SAMPLE_CELLS // len(schema.columns)), dataset.column_names).values
    unranked = set(schema.set_aside).difference(schema.roles.ranked_columns)
    given = replace(chosen_roles(schema), row_id=schema.roles.row_id)
    roles = suggest_roles(sample, given, {*schema.chosen.columns, *unranked}).roles
    roles = replace(roles, row_id=given.row_id, series=roles.series and schema.chosen.series is not False)
    try:
        check_roles(roles, schema.types)
    except InputError:
        return ""
    with locked(dataset):
        dataset.refresh_from_db()
        if schema_of(dataset) != schema:  # A person who changed anything meanwhile has the last word.
            return ""
        save_schema(dataset, replace(schema, roles=roles))
        if changes := "; ".join(describe_changes(schema.roles, dataset.file_roles)):
            record_change(dataset, None, SUGGESTED_ROLES, after=changes)
    return changes


def describe_changes(before: Roles, after: Roles) -> list[str]:
    named = dict.fromkeys([*named_in(before), *named_in(after)]) if before != after else {}
    moves = [(name, before.role_of(name), after.role_of(name)) for name in named]
    changes = [f'"{name}" went from {_spelled(old)} to {_spelled(new)}' for name, old, new in moves if old != new]
    if before.series != after.series:
        changes.append("the rows are now read as series" if after.series else "the rows are no longer read as series")
    if before.is_ledger != after.is_ledger:
        changes.append("the rows are now a ledger" if after.is_ledger else "the rows are no longer a ledger")
    return changes


def _spelled(role: Role) -> str:
    return role.replace("_", " ")
