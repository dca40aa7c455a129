"""The role that one column could take, whatever the other columns are."""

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
from detection.tables.roles import Role
from detection.tables.shapes import Profile, are_codes, are_serial_numbers, is_running_number
from detection.tables.text_columns import holds_addresses, is_free_text, is_prose, names_a_process, names_a_source_port

MOST_CATEGORIES = 50
"""Text with more distinct values than this names things (entities) rather than kinds (categories)."""
FEW_KINDS = 5
"""So few values are kinds even under the name of an id."""
EVENT_WORDS = {"transaction", "tx", "txn", "trans", "event", "row", "line", "record", "log", "payment", "order"}
QUANTITY_WORDS = {"quantity", "qty", "units", "items"}


def likely_role(profile: Profile) -> tuple[Role, str]:
    """The role that a column could take, and the reason to give if it ends up ignored."""
    name, column = profile.name, profile.column
    if not filled_count(column):
        return Role.IGNORED, "empty"
    if reason := _why_meaningless(profile):
        return Role.IGNORED, reason
    if pa.types.is_timestamp(column.type):
        return Role.TIME, "another column is the time, and this one may be set afterwards"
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


def _why_meaningless(profile: Profile) -> str:
    """For what a machine writes beside each event. Empty for any other column."""
    name = profile.name
    if names_a_process(name):
        return "a process number"
    if names_a_source_port(name) and profile.distinct > MOST_CATEGORIES:
        return "picked at random for each connection"
    if {"monotonic", "seqnum"}.intersection(words(name)) or (last_word(name) == "uptime" and profile.is_unique):
        return "counts up from when a machine started"
    return ""


def _role_of_text(profile: Profile) -> tuple[Role, str]:
    name = profile.name
    if is_free_text(profile, MOST_CATEGORIES):
        return Role.TEXT, "enough other columns are text"
    is_party = holds_addresses(profile) or _names_a_party(name)
    # Among few rows, no card need have come twice yet.
    if profile.is_unique and not (is_party and len(profile.column) < 1000):
        if names_an_id(name) and not is_party and not profile.column.null_count:
            return Role.ROW_ID, "different in every row"
        if profile.distinct > 2:
            return Role.IGNORED, "different in every row"
    if is_party:
        return Role.ENTITY, ""
    is_sentence = is_prose(profile)
    if words(name)[-2:] == ("event", "id") and profile.distinct_share < 0.1:  # Windows numbers its kinds of event.
        return Role.CATEGORY, ""
    if names_an_id(name) and not is_sentence and profile.distinct > FEW_KINDS and profile.distinct_share < 0.98:
        return Role.ENTITY, ""
    if profile.distinct <= MOST_CATEGORIES:
        return Role.CATEGORY, ""
    if profile.distinct_share > 0.95:
        return Role.IGNORED, "different in most rows"
    return Role.CATEGORY if is_sentence or last_word(name) in {*CODE_WORDS, "program"} else Role.ENTITY, ""


def _names_a_party(name: str) -> bool:
    """True for "card", "card_id" and "userName", but not for "order_id"."""
    thing = " ".join(words(name)[:-1]) if names_an_id(name) or last_word(name) == "name" else ""
    return (names_an_entity(name) or names_an_entity(thing)) and not EVENT_WORDS.intersection(words(name))


def holds_codes(profile: Profile) -> bool:
    is_quantity = {*QUANTITY_WORDS, *AMOUNT_WORDS, "count", "bytes", "size", "length", "age"} & {*words(profile.name)}
    is_number = not pa.types.is_boolean(profile.column.type)
    return is_number and not is_quantity and profile.is_whole and are_codes(profile)
