"""Suggests what each column means, from its name and its values."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from datetime import timedelta

import pyarrow as pa
import pyarrow.compute as pc

from detection.tables.cells import filled_count
from detection.tables.column_roles import (
    EVENT_WORDS,
    MOST_CATEGORIES,
    QUANTITY_WORDS,
    holds_codes,
    likely_role,
)
from detection.tables.logs.mentions import FORWARDED_CLIENT, names_a_peer, names_forwarding
from detection.tables.names import (
    AMOUNT_WORDS,
    ENTITY_WORDS,
    last_word,
    names_an_entity,
    names_an_id,
    words,
)
from detection.tables.outcomes import find_giveaways, find_outcomes
from detection.tables.references import (
    find_booked_amount,
    find_currency,
    find_reference,
    holds_account_codes,
    looks_like_a_ledger,
)
from detection.tables.roles import Role, Roles
from detection.tables.shapes import Profile, repeats, series_keys

MOST_ENTITIES = 6
"""Features grow with the pairs of entities. Further ones are ranked as categories."""
JUDGED_ROWS = 20_000
"""So many rows show whether the numbers of a would-be series ever move."""
MOST_TEXTS = 5
"""Each costs a pass over its characters. Further ones are ignored."""
COMPARED_COLUMNS = 20
"""Comparing each text column with every other would be slow in a wide file."""
_BANK_WORDS = {"bank", "iban", "account", "acct", "konto", "compte", "cuenta"}
_LATE_WORDS = {"birth", "dob", "expiry", "expires", "due", "updated", "modified", "closed", "resolved", "end", "signup"}
_AFTERMATH_WORDS = {"updated", "modified", "closed", "resolved", "reviewed", "reported", "refunded", "disputed", "last"}
"""Such a time may have been written because of what the row turned out to be."""

ByRole = dict[Role, list[str]]


@dataclass(frozen=True)
class Suggestion:
    roles: Roles
    outcomes: tuple[str, ...]
    """Ignored columns that look like an outcome, likeliest first. A person may accept one as the label."""
    reasons: dict[str, str]
    """Why each of the ignored columns is ignored."""


def suggest_roles(values: pa.Table, given: Roles | None = None, ignore: Collection[str] = ()) -> Suggestion:
    """The given roles, completed from these rows alone. A label that is also ignored is never looked at."""
    given = given or Roles()
    free = [name for name in values.column_names if given.role_of(name) is Role.IGNORED and name not in ignore]
    outcomes = find_outcomes(values, free)
    labelled = [Roles(label=name) for name in outcomes]
    labelled += [given] if given.label in values.column_names and given.label not in ignore else []
    reasons = {name: f'gives "{each.label}" away' for each in labelled for name in find_giveaways(values, each, free)}
    reasons |= dict.fromkeys(outcomes, "looks like an outcome")
    if FORWARDED_CLIENT in values.column_names:
        forwarders = [name for name in free if names_forwarding(name) or names_a_peer(name)]
        reasons |= dict.fromkeys(forwarders, f'holds proxies, and "{FORWARDED_CLIENT}" the client')
    profiles = {name: Profile(name, values[name]) for name in free if name not in reasons}
    by_role: ByRole = {role: [] for role in Role}
    for name, profile in profiles.items():
        role, reasons[name] = likely_role(profile)
        by_role[role].append(name)
    _find_something_to_rank(by_role, profiles, given)

    time = given.time or _event_time([profiles[name] for name in by_role[Role.TIME]])
    other_times = [name for name in by_role[Role.TIME] if name != time and not _AFTERMATH_WORDS & {*words(name)}]
    amount = given.amount or _find_amount(by_role[Role.MEASURE])
    if time and not (amount or given.series):
        labels = [name for name in values.column_names if name not in by_role[Role.MEASURE] or names_an_id(name)]
        amount = find_booked_amount([profiles[name] for name in by_role[Role.MEASURE]], labels)
    if time and (by_role[Role.ENTITY] or given.entities) and not given.series:
        _take_out_codes(by_role, profiles, amount)
    reference = given.reference
    if time and amount and not reference:
        reference = find_reference([profile for name, profile in profiles.items() if name != amount], values[time])
        by_role = {role: [name for name in names if name != reference] for role, names in by_role.items()}
    if reference:
        _take_out_accounts(by_role, profiles, amount)

    ids = [name for name in by_role[Role.ROW_ID] if name not in by_role[Role.MEASURE]]
    copies = _find_copies(values, (*given.entities, *given.categories), by_role[Role.ENTITY] + by_role[Role.CATEGORY])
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
    roles = roles if given.ledger else _as_series(values, roles, given)
    if not given.currency and (currency := find_currency(values, roles.only({*free, str(amount)}))):
        roles = roles.with_role(currency, Role.CURRENCY)
    if given.ledger is None and looks_like_a_ledger(roles):
        roles = replace(roles, ledger=True)
    ignored = {name: reason for name, reason in reasons.items() if roles.role_of(name) is Role.IGNORED}
    return Suggestion(roles, tuple(outcomes), ignored)


def _find_something_to_rank(by_role: ByRole, profiles: dict[str, Profile], given: Roles) -> None:
    """With nothing else, numbers that count up are the data, or else words that are different in every row."""
    ranked = (Role.MEASURE, Role.CATEGORY, Role.ENTITY, Role.TEXT)
    if any(by_role[role] for role in ranked) or given.numbers or given.texts:
        return
    ids = by_role[Role.ROW_ID]
    by_role[Role.MEASURE] = [name for name in ids if not pa.types.is_string(profiles[name].column.type)]
    if by_role[Role.MEASURE] or given.entities or given.categories:
        return
    for profile in (profiles[name] for name in by_role[Role.IGNORED]):
        if pa.types.is_string(profile.column.type) and profile.distinct:
            by_role[Role.TEXT if profile.distinct > MOST_CATEGORIES else Role.CATEGORY].append(profile.name)


def _take_out_codes(by_role: ByRole, profiles: dict[str, Profile], amount: str | None) -> None:
    """Among events, numbers often stand for kinds of thing. In a plain table such shapes come by chance."""
    codes = [name for name in by_role[Role.MEASURE] if name != amount and holds_codes(profiles[name])]
    for name in codes:
        by_role[Role.MEASURE].remove(name)
        by_role[Role.ENTITY if profiles[name].distinct > MOST_CATEGORIES else Role.CATEGORY].append(name)


def _take_out_accounts(by_role: ByRole, profiles: dict[str, Profile], amount: str | None) -> None:
    """A ledger's account numbers are categories."""
    accounts = [name for name in by_role[Role.MEASURE] if name != amount and holds_account_codes(profiles[name])]
    by_role[Role.MEASURE] = [name for name in by_role[Role.MEASURE] if name not in accounts]
    by_role[Role.CATEGORY] += accounts


def _is_named(name: str) -> bool:
    return names_an_id(name) or names_an_entity(name)


def _name_different_things(name: str, other: str) -> bool:
    """A host goes with its address, and a payee with its account, until the day that is the very thing to notice."""
    first, second = ({*words(each)} & (ENTITY_WORDS | _BANK_WORDS) for each in (name, other))
    return first != second and bool((first and second) or (first | second) & _BANK_WORDS)


def _event_time(times: list[Profile]) -> str | None:
    """The finest of the plausible columns, unless it reaches far further back, as the dates of accounts do."""
    if len(times) < 2:
        return times[0].name if times else None
    best = max(map(_time_merit, times))
    plausible = [each for each in times if _time_merit(each) == best]
    finest = max(plausible, key=lambda each: (each.distinct, each.name.lower()))
    as_fine = [each for each in plausible if 2 * each.distinct >= finest.distinct]
    # Times within one day may be those of a bulk load.
    narrower = [each for each in as_fine if timedelta(days=1) < _span(each) < _span(finest) / 3]
    return min(narrower, key=_span, default=finest).name


def _time_merit(profile: Profile) -> tuple[bool, bool]:
    """A complete column, and no birth or due date."""
    complete = filled_count(profile.column) > 0.9 * len(profile.column)
    return complete, not _LATE_WORDS.intersection(words(profile.name))


def _span(profile: Profile) -> timedelta:
    ends = pc.min_max(profile.column).as_py()
    return ends["max"] - ends["min"] if ends["max"] else timedelta(0)


def _id_merit(name: str) -> tuple[bool, bool]:
    return bool(EVENT_WORDS.intersection(words(name))), names_an_id(name)


def _find_copies(values: pa.Table, given: Sequence[str], candidates: list[str]) -> dict[str, str]:
    """Each candidate that groups the rows as another column does, with that column. The plainer name is kept."""
    kept, copies = list(given), {}
    for name in sorted(candidates, key=lambda name: (not _is_named(name), len(name), name.lower())):
        others = (other for other in kept[-COMPARED_COLUMNS:] if not _name_different_things(name, other))
        alike = (other for other in others if repeats(values[name], values[other]))
        if original := next(alike, None):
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
    has_quantity = any(last_word(name) in QUANTITY_WORDS for name in measures)
    worth = (name for name in measures if has_quantity and last_word(name) == "value")
    found = [*exact, *loose, *worth]
    # Beside a quantity, a price is that of one unit.
    return min(found, key=lambda name: has_quantity and last_word(name) == "price", default=None)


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
    if keys and not given.series and not _numbers_move(values, roles.numbers, keys):
        return roles
    categories = tuple(name for name in groups if name not in keys)
    return replace(
        roles, series=True, entities=keys, categories=categories, texts=given.texts, other_times=given.other_times
    )


def _numbers_move(values: pa.Table, numbers: Sequence[str], keys: Sequence[str]) -> bool:
    """In a timetable the numbers belong to the key, as a distance does to a route, and are no readings."""
    series = values.select([*keys, *numbers]).slice(0, JUDGED_ROWS).to_pandas().groupby(list(keys), observed=True)
    is_constant = (series.max() == series.min()).all(axis=1)[series.size() > 2]
    return bool(is_constant.sum() <= 0.9 * len(is_constant))
