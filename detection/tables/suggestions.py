"""Suggests what each column means, from its name and its values."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from itertools import chain

import pyarrow as pa

from detection.tables.cells import filled_count
from detection.tables.names import (
    AMOUNT_WORDS,
    CODE_WORDS,
    last_word,
    names_an_entity,
    names_an_id,
    names_an_index,
    words,
)
from detection.tables.outcomes import find_outcomes
from detection.tables.references import find_booked_amount, find_reference, holds_account_codes
from detection.tables.roles import Role, Roles
from detection.tables.shapes import Profile, are_codes, are_serial_numbers, is_running_number, repeats, series_keys
from detection.tables.text_columns import holds_addresses, is_free_text, is_prose, names_a_process, names_a_source_port

MOST_CATEGORIES = 50
"""Text with more distinct values than this names things (entities) rather than kinds (categories)."""
MOST_ENTITIES = 6
"""Features grow with the pairs of entities. Further ones are ranked as categories."""
MOST_TEXTS = 5
"""Each costs a pass over its characters. Further ones are ignored."""
COMPARED_COLUMNS = 20
"""Comparing each text column with every other would be slow in a wide file."""
_EVENT_WORDS = {"transaction", "tx", "txn", "trans", "event", "row", "line", "record", "log", "payment", "order"}
_BANK_WORDS = {"bank", "iban", "account", "acct", "konto", "compte", "cuenta"}
_LATE_WORDS = {"birth", "dob", "expiry", "expires", "due", "updated", "modified", "closed", "resolved", "end", "signup"}
_AFTERMATH_WORDS = {"updated", "modified", "closed", "resolved", "reviewed", "reported", "refunded", "disputed", "last"}
"""Such a time may have been written because of what the row turned out to be."""
_QUANTITY_WORDS = {"quantity", "qty", "quant", "units", "items"}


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

    ranked = (Role.MEASURE, Role.CATEGORY, Role.ENTITY, Role.TEXT)
    if not any(by_role[role] for role in ranked) and not (given.numbers or given.texts):
        # With nothing else to rank, numbers that count up must be the data.
        by_role[Role.MEASURE] = [name for name in by_role[Role.ROW_ID] if not pa.types.is_string(values[name].type)]
        if not (by_role[Role.MEASURE] or given.entities or given.categories):
            # Or else text that is too short a list for any value to have come twice.
            by_role[Role.CATEGORY] = [name for name in by_role[Role.IGNORED] if _is_short_list(profiles[name])]
    time = given.time or max(by_role[Role.TIME], key=lambda name: _time_merit(profiles[name]), default=None)
    amount = given.amount or _find_amount(by_role[Role.MEASURE])
    if time and not (amount or given.series):
        labels = [name for name in values.column_names if name not in by_role[Role.MEASURE] or names_an_id(name)]
        amount = find_booked_amount([profiles[name] for name in by_role[Role.MEASURE]], labels)
    if time and (by_role[Role.ENTITY] or given.entities) and not given.series:
        # Among events, numbers often stand for kinds of thing. In a plain table such shapes come by chance.
        for name in [name for name in by_role[Role.MEASURE] if name != amount and _holds_codes(profiles[name])]:
            by_role[Role.MEASURE].remove(name)
            by_role[Role.ENTITY if profiles[name].distinct > MOST_CATEGORIES else Role.CATEGORY].append(name)
    other_times = [name for name in by_role[Role.TIME] if name != time and not _AFTERMATH_WORDS & {*words(name)}]
    reference = given.reference
    if time and amount and not reference:
        reference = find_reference((profile for name, profile in profiles.items() if name != amount), values[time])
        by_role = {role: [name for name in names if name != reference] for role, names in by_role.items()}
    if reference:
        accounts = [name for name in by_role[Role.MEASURE] if name != amount and holds_account_codes(profiles[name])]
        by_role[Role.MEASURE] = [name for name in by_role[Role.MEASURE] if name not in accounts]
        by_role[Role.CATEGORY] += accounts
    ids = [name for name in by_role[Role.ROW_ID] if name not in by_role[Role.MEASURE]]
    copies = _find_copies(values, (*given.entities, *given.categories), by_role[Role.ENTITY] + by_role[Role.CATEGORY])
    if amount:
        # A payee's account repeats the payee until the day when it changes, which is the very thing to notice.
        copies = {name: original for name, original in copies.items() if not _is_payees_account(name, original)}
    reasons |= {name: f'repeats "{original}"' for name, original in copies.items()}
    entities = _choose_entities([name for name in by_role[Role.ENTITY] if name not in copies], given)
    kinds = {*by_role[Role.ENTITY], *by_role[Role.CATEGORY]} - {*entities, *copies}
    roles = replace(
        given,
        time=time,
        other_times=(*given.other_times, *other_times),
        reference=reference,
        row_id=given.row_id or max(ids, key=_id_merit, default=None),
        entities=(*given.entities, *entities),
        amount=amount,
        measures=(*given.measures, *(name for name in by_role[Role.MEASURE] if name != amount)),
        categories=(*given.categories, *(name for name in free if name in kinds)),
        texts=(*given.texts, *by_role[Role.TEXT][:MOST_TEXTS]),
    )
    roles = _as_series(values, roles, given)
    ignored = {name: reason for name, reason in reasons.items() if roles.role_of(name) is Role.IGNORED}
    return Suggestion(roles, tuple(outcomes), ignored)


def _role_of(profile: Profile) -> tuple[Role, str]:
    """The role that a column could take, and the reason to give if it ends up ignored."""
    name, column = profile.name, profile.column
    if not filled_count(column):
        return Role.IGNORED, "empty"
    if pa.types.is_timestamp(column.type):
        return Role.TIME, "another column is the time, and this one may be set afterwards"
    if names_a_process(name):
        return Role.IGNORED, "a process number"
    if names_a_source_port(name) and profile.distinct > MOST_CATEGORIES:
        return Role.IGNORED, "picked at random for each connection"
    if pa.types.is_boolean(column.type):
        return Role.MEASURE, ""
    if pa.types.is_string(column.type):
        return _role_of_text(profile)
    if is_running_number(name, column):
        return Role.ROW_ID, "a running number"
    if profile.is_whole and names_an_index(name) and profile.is_unique:
        return Role.IGNORED, "an index"
    if profile.is_whole and are_serial_numbers(profile):
        return Role.ENTITY, ""
    return Role.MEASURE, ""


def _role_of_text(profile: Profile) -> tuple[Role, str]:
    name = profile.name
    if is_free_text(profile, MOST_CATEGORIES):
        return Role.TEXT, "enough other columns are text"
    is_sentence = is_prose(profile)
    is_its_name = names_an_id(name) or last_word(name) == "name"
    # Among few rows, no card need have come twice yet.
    is_party = names_an_entity(name) or (is_its_name and names_an_entity(" ".join(words(name)[:-1])))
    is_party = (is_party and not _EVENT_WORDS.intersection(words(name))) or holds_addresses(profile)
    if profile.is_unique and not (is_party and len(profile.column) < 1000):
        if names_an_id(name) and not is_party and not profile.column.null_count:
            return Role.ROW_ID, "different in every row"
        if profile.distinct > 2:
            return Role.IGNORED, "different in every row"
    if is_party or (names_an_id(name) and not is_sentence and profile.distinct_share < 0.98):
        return Role.ENTITY, ""
    if profile.distinct <= MOST_CATEGORIES:
        return Role.CATEGORY, ""
    if profile.distinct_share > 0.95:
        return Role.IGNORED, "different in most rows"
    return Role.CATEGORY if is_sentence or last_word(name) in {*CODE_WORDS, "program", "thread"} else Role.ENTITY, ""


def _holds_codes(profile: Profile) -> bool:
    is_quantity = {*_QUANTITY_WORDS, *AMOUNT_WORDS, "count", "bytes", "size", "length", "age"} & {*words(profile.name)}
    is_number = not pa.types.is_boolean(profile.column.type)
    return is_number and not is_quantity and profile.is_whole and are_codes(profile)


def _is_short_list(profile: Profile) -> bool:
    return pa.types.is_string(profile.column.type) and 0 < profile.distinct <= MOST_CATEGORIES


def _is_named(name: str) -> bool:
    return names_an_id(name) or names_an_entity(name)


def _is_payees_account(name: str, other: str) -> bool:
    return bool(_BANK_WORDS.intersection(words(name))) != bool(_BANK_WORDS.intersection(words(other)))


def _time_merit(profile: Profile) -> tuple[bool, bool, int, str]:
    """When the event happened: a complete column, not a birth or due date, and the finest such."""
    complete = filled_count(profile.column) > 0.9 * len(profile.column)
    return complete, not _LATE_WORDS.intersection(words(profile.name)), profile.distinct, profile.name.lower()


def _id_merit(name: str) -> tuple[bool, bool]:
    return bool(_EVENT_WORDS.intersection(words(name))), names_an_id(name)


def _find_copies(values: pa.Table, given: Sequence[str], candidates: list[str]) -> dict[str, str]:
    """Each candidate that groups the rows as another column does, with that column. The plainer name is kept."""
    kept, copies = list(given), {}
    for name in sorted(candidates, key=lambda name: (not _is_named(name), len(name), name.lower())):
        if original := next(
            (other for other in kept[-COMPARED_COLUMNS:] if repeats(values[name], values[other])), None
        ):
            copies[name] = original
        else:
            kept.append(name)
    return copies


def _choose_entities(candidates: list[str], given: Roles) -> list[str]:
    if given.series and given.entities:
        return []  # They say what one series is.
    likeliest = sorted(candidates, key=lambda name: (not _is_named(name), name.lower()))
    return [name for name in candidates if name in likeliest[: max(0, MOST_ENTITIES - len(given.entities))]]


def _find_amount(measures: list[str]) -> str | None:
    exact = (name for word in AMOUNT_WORDS for name in measures if last_word(name) == word)
    loose = (name for name in measures if {"amount", "amt"} & {*words(name)})
    # Alone, a value is any reading. Beside a quantity it is what that was worth.
    has_quantity = any(last_word(name) in _QUANTITY_WORDS for name in measures)
    worth = (name for name in measures if has_quantity and last_word(name) in ("value", "val"))
    return next(chain(exact, loose, worth), None)


def _as_series(values: pa.Table, roles: Roles, given: Roles) -> Roles:
    """Regular readings become a series, keyed by the columns that tell one series from another."""
    if not roles.time or not roles.numbers or (given.series and given.entities):
        return roles
    groups = (*roles.entities, *roles.categories)
    keys = series_keys(values, roles.time, groups, required=given.entities)
    if keys is None:
        return roles
    # Regular times alone don't make readings: payments may have them too, with cards that come and go.
    others = [name for name in groups if name not in keys and Profile(name, values[name]).distinct > 1]
    is_payment = given.amount or (roles.amount and (others or "amount" in words(roles.amount)))
    has_messages = any(2 * filled_count(values[name]) > len(values) for name in roles.texts)
    if not given.series and (is_payment or set(others) & set(roles.entities) or has_messages):
        return roles
    categories = tuple(name for name in groups if name not in keys)
    return replace(
        roles, series=True, entities=keys, categories=categories, texts=given.texts, other_times=given.other_times
    )
