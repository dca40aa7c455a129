"""Suggests what each column means, from its name and its values."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from detection.errors import InputError
from detection.tables.cells import filled_count, sample
from detection.tables.names import CODE_WORDS, find_column, last_word, names_an_entity, names_an_id, words
from detection.tables.outcomes import is_flag, looks_like_outcome
from detection.tables.roles import MANY_COLUMN_ROLES, ONE_COLUMN_ROLES, Role, Roles
from detection.tables.shapes import Profile, is_running_number, repeats, series_keys
from detection.tables.table import ColumnType

MOST_CATEGORIES = 50
"""Text with more distinct values than this names things (entities) rather than kinds (categories)."""
MOST_ENTITIES = 6
"""Features grow with the pairs of entities. Further ones are ranked as categories."""
_AMOUNT_WORDS = ("amount", "amt", "betrag", "montant", "importe", "total", "price", "cost", "spend", "revenue", "paid")
_EVENT_WORDS = {"transaction", "tx", "txn", "trans", "event", "row", "line", "record", "log", "payment", "order"}
_LATE_WORDS = {"birth", "dob", "expiry", "expires", "due", "updated", "modified", "closed", "resolved", "end", "signup"}


@dataclass(frozen=True)
class Suggestion:
    roles: Roles
    outcomes: tuple[str, ...]
    """Ignored columns that look like an outcome, likeliest first. A person may accept one as the label."""
    reasons: dict[str, str]
    """Why each of the ignored columns is ignored."""


def suggest_roles(values: pa.Table, given: Roles | None = None, ignore: Collection[str] = ()) -> Suggestion:
    """The given roles, completed from these rows alone. The values of a given label are never looked at."""
    given = given or Roles()
    free = [name for name in values.column_names if given.role_of(name) is Role.IGNORED and name not in ignore]
    outcomes = find_outcomes(values, free, given.label)
    reasons = dict.fromkeys(outcomes, "looks like an outcome")
    profiles = {name: Profile(name, values[name]) for name in free if name not in outcomes}
    by_role: dict[Role, list[str]] = {role: [] for role in Role}
    for name, profile in profiles.items():
        role, reason = _role_of(profile)
        by_role[role].append(name)
        reasons[name] = reason

    time = given.time or max(by_role[Role.TIME], key=lambda name: _time_merit(profiles[name]), default=None)
    row_id = given.row_id or max(by_role[Role.ROW_ID], key=lambda name: _id_merit(profiles[name]), default=None)
    grouping = [*given.entities, *given.categories]
    for name in sorted((*by_role[Role.ENTITY], *by_role[Role.CATEGORY]), key=values.column_names.index):
        if original := next((other for other in grouping[-20:] if repeats(values[name], values[other])), None):
            reasons[name] = f'repeats "{original}"'
        else:
            grouping.append(name)
    kept = [name for name in grouping if name in profiles]
    likeliest = sorted(set(kept) & {*by_role[Role.ENTITY]}, key=lambda name: (not _is_named(name), name.lower()))
    # Naming entities for a series says what one series is, so none are added to them.
    chosen = [] if given.series and given.entities else likeliest[: max(0, MOST_ENTITIES - len(given.entities))]
    entities = (*given.entities, *(name for name in kept if name in chosen))
    amount = given.amount or _find_amount(by_role[Role.MEASURE])
    roles = replace(
        given,
        time=time,
        row_id=row_id,
        entities=entities,
        amount=amount,
        measures=(*given.measures, *(name for name in by_role[Role.MEASURE] if name != amount)),
        categories=(*given.categories, *(name for name in kept if name not in entities)),
    )
    roles = _as_series(values, roles, given)
    ignored = {name: reason for name, reason in reasons.items() if roles.role_of(name) is Role.IGNORED}
    return Suggestion(roles, tuple(outcomes), ignored)


def check_roles(roles: Roles) -> None:
    """Raise InputError unless these roles give the ranking something to work with."""
    named = [name for name in (*roles.ranked_columns, roles.row_id, roles.label) if name]
    if twice := next((name for name in named if named.count(name) > 1), None) if len(set(named)) < len(named) else None:
        raise InputError(f'Column "{twice}" has two roles. Give it one.')
    if roles.series and not (roles.time and roles.numbers):
        raise InputError("A series needs a time column and at least one column of numbers. Name them, or drop series.")
    if not (roles.numbers or roles.categories or roles.entities or roles.score):
        raise InputError("No column is left to rank by. Give at least one the role of measure, category or entity.")


def check_types(roles: Roles, types: Mapping[str, ColumnType]) -> None:
    """Raise InputError if a role needs another type than its column has."""
    numeric = {ColumnType.NUMBER, ColumnType.BOOLEAN}
    for name in filter(None, (*roles.numbers, roles.score)):
        if types[name] not in numeric:
            raise InputError(f'Column "{name}" is read as {types[name]}. Make it a number, or give it another role.')
    if roles.time and types[roles.time] is not ColumnType.TIME:
        raise InputError(
            f'Column "{roles.time}" is read as {types[roles.time]}. Make it a time, or give it another role.'
        )


def match_roles(roles: Roles, names: Sequence[str]) -> Roles:
    """The same roles, with each column spelled as it is among the names."""
    spelled: dict[str, Any] = {
        role.value: find_column(name, names) for role in ONE_COLUMN_ROLES for name in roles.columns_with(role)
    }
    for role, part in MANY_COLUMN_ROLES.items():
        spelled[part] = tuple(dict.fromkeys(find_column(name, names) for name in roles.columns_with(role)))
    return replace(roles, **spelled)


def find_outcomes(values: pa.Table, free: list[str], label: str | None) -> list[str]:
    """Columns that look like an outcome, and the flags that close the table after one: they spell out its kinds."""
    found = [name for name in free if looks_like_outcome(name, values[name])]
    found.sort(key=lambda name: not is_flag(values[name]))
    anchors = [*found, label] if label else list(found)
    place = {name: index for index, name in enumerate(values.column_names)}
    for anchor in anchors:
        before = [name for name in free if name not in found and place[name] < place[anchor]]
        after = [name for name in free if name not in found and place[name] > place[anchor]]
        if not all(_is_rare_flag(values[name]) for name in after) or all(is_flag(values[name]) for name in before):
            before, after = after, before  # The same table, with its columns in reverse.
        closes = all(_is_rare_flag(values[name]) for name in after) and not all(is_flag(values[n]) for n in before)
        if closes and (anchor == label or any(_foretells(values[name], values[anchor]) for name in after)):
            found += after
    return found


def _is_rare_flag(column: pa.ChunkedArray) -> bool:
    return is_flag(column) and (pc.mean(column).as_py() or 0) < 0.1


def _foretells(flag: pa.ChunkedArray, outcome: pa.ChunkedArray) -> bool:
    """Whether the flag is raised for incidents only, as far as these rows tell."""
    if not is_flag(outcome):
        return False
    share = pc.mean(outcome.filter(flag.cast(pa.bool_()))).as_py()
    return share is None or share > 0.9


def _role_of(profile: Profile) -> tuple[Role, str]:
    """The role that a column could take, and the reason to give if it ends up ignored."""
    name, column = profile.name, profile.column
    if not filled_count(column):
        return Role.IGNORED, "empty"
    if pa.types.is_timestamp(column.type):
        return Role.TIME, "another column is the time"
    if pa.types.is_boolean(column.type):
        return Role.MEASURE, ""
    if pa.types.is_string(column.type):
        return _role_of_text(profile)
    if is_running_number(name, column):
        return Role.ROW_ID, "a running number"
    if profile.is_whole and names_an_entity(name) and profile.distinct > 2:
        return Role.ENTITY, ""
    if profile.is_whole and last_word(name) in CODE_WORDS and not is_flag(column):
        return Role.CATEGORY, ""
    return Role.MEASURE, ""


def _role_of_text(profile: Profile) -> tuple[Role, str]:
    name = profile.name
    is_prose = np.mean(pc.count_substring(sample(profile.column), " ").to_numpy()) >= 3
    # Among few rows, no card need have come twice yet.
    is_party = names_an_entity(name) or (names_an_id(name) and names_an_entity(" ".join(words(name)[:-1])))
    is_party = is_party and not _EVENT_WORDS.intersection(words(name))
    if profile.is_unique and not (is_party and len(profile.column) < 1000):
        if names_an_id(name) and not is_party and not profile.column.null_count:
            return Role.ROW_ID, "different in every row"
        if profile.distinct > 2:
            return Role.IGNORED, "different in every row"
    if is_party or (names_an_id(name) and not is_prose and profile.distinct_share < 0.98):
        return Role.ENTITY, ""
    if profile.distinct <= MOST_CATEGORIES:
        return Role.CATEGORY, ""
    if profile.distinct_share > (0.5 if is_prose else 0.95):
        return Role.IGNORED, "different in most rows"
    return Role.CATEGORY if is_prose or last_word(name) in CODE_WORDS else Role.ENTITY, ""


def _is_named(name: str) -> bool:
    return names_an_id(name) or names_an_entity(name)


def _time_merit(profile: Profile) -> tuple[bool, bool, int]:
    """When the event happened: a complete column, not a birth or due date, and the finest such."""
    complete = filled_count(profile.column) > 0.9 * len(profile.column)
    return complete, not _LATE_WORDS.intersection(words(profile.name)), profile.distinct


def _id_merit(profile: Profile) -> tuple[bool, bool]:
    return bool(_EVENT_WORDS.intersection(words(profile.name))), names_an_id(profile.name)


def _find_amount(measures: list[str]) -> str | None:
    named = {name: words(name) for name in measures}
    exact = (name for word in _AMOUNT_WORDS for name in measures if named[name][-1:] == [word])
    return next(exact, None) or next((name for name in measures if {"amount", "amt"} & {*named[name]}), None)


def _as_series(values: pa.Table, roles: Roles, given: Roles) -> Roles:
    """Regular readings become a series, keyed by the columns that tell one series from another."""
    if not roles.time or not roles.numbers or (given.series and given.entities):
        return roles
    if not given.series and (given.amount or roles.amount):
        return roles
    groups = (*roles.entities, *roles.categories)
    keys = series_keys(values, roles.time, groups, required=given.entities)
    if keys is None:
        return roles
    # Regular times alone don't make readings: a log sampled every minute has users that come and go.
    if not given.series and any(
        _is_named(name) for name in roles.entities if name not in keys and _varies(values, name)
    ):
        return roles
    return replace(roles, series=True, entities=keys, categories=tuple(name for name in groups if name not in keys))


def _varies(values: pa.Table, name: str) -> bool:
    return Profile(name, values[name]).distinct > MOST_CATEGORIES / 5
