"""Known outcomes: which columns look like one, and what a label says about each row."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from detection.errors import InputError
from detection.tables.cells import filled_count, sample
from detection.tables.names import listed_cells, words
from detection.tables.outcome_words import (
    FOREIGN_FRAUD,
    FOREIGN_INCIDENT,
    INCIDENT_WORDS,
    Outcome,
    certain_meanings,
    spelling,
)
from detection.tables.roles import Roles
from detection.tables.shapes import Profile
from detection.tables.text_columns import holds_addresses

MOST_LABEL_VALUES = 50
ANY_OTHER_VALUE = "*"
"""As an incident value, it stands for every value that does not certainly mean normal or unknown."""
ORDINARY_SHARE = 0.8
"""Incidents are rare, so at least this share of an outcome's cells have its commonest value or are blank."""
LEAST_INCIDENTS, LEAST_PURITY, LEAST_COVER = 10, 0.98, 0.95
"""Flags give an outcome away if each marks only incidents, and together they mark all. A good rule finds only some."""
_LABEL_WORDS = {"label", "labels", "target", "outcome", "verdict", "truth"}
_OUTCOME_WORDS = {
    *_LABEL_WORDS,
    *INCIDENT_WORDS,
    *("isfraud", "isanomaly", "confirmed", "suspicious", "flagged", "disputed"),
}
_TELLING_VALUES = {"fraud", "fraudulent", "anomaly", "attack", "malicious", "outlier", "benign", "legit"}
_KIND_WORDS = {"type", "cat", "category", "kind", "reason", "scenario", "status"}
_OUTCOME_NAMES = {"class", "y", "default", "result", "event", "bad"}
"""Outcomes only as a whole name, and with two values: a cabin class or a y coordinate is a feature."""
_ENDINGS = {"success", "succeeded", "successful", "failed"}
_ACTOR_WORDS = {"user", "username", "actor", "principal"}


@dataclass(frozen=True)
class LabelValue:
    value: str
    rows: int
    meaning: Outcome | None
    """None until a person says."""


def label_values(values: pa.Table, roles: Roles) -> list[LabelValue]:
    """Each value of the label column with how it is read, commonest first."""
    label = values[roles.label]
    meanings = _meanings(label, roles)
    counts = pc.value_counts(label.drop_null()).to_pylist()
    found = [LabelValue(str(count["values"]), count["counts"], meanings[count["values"]]) for count in counts]
    return sorted(found, key=lambda each: -each.rows)


def label_outcomes(values: pa.Table, roles: Roles) -> NDArray[np.int8]:
    """Each row's Outcome. A blank is unknown. Raises InputError, naming them, if any values' meaning is not certain."""
    label = values[roles.label]
    meanings = _meanings(label, roles)
    if unclear := [str(value) for value, meaning in meanings.items() if meaning is None]:
        raise InputError(
            f'It is not clear which values of column "{roles.label}" ({listed_cells(unclear)}) mean an incident. '
            'Say how each is read on the page, or name those that do with the option "incident_values".'
        )
    return _by_row(label, meanings)


def stored_outcomes(values: pa.Table, roles: Roles) -> NDArray[np.int8]:
    """The same for rows that were already accepted, where a value that is not certain counts as unknown."""
    return _by_row(values[roles.label], _meanings(values[roles.label], roles))


def with_meanings(roles: Roles, answers: Mapping[str, Outcome]) -> Roles:
    """Roles that read each of these values as answered, and guess at no other."""

    def meaning(wanted: Outcome) -> tuple[str, ...]:
        return tuple(value for value, outcome in answers.items() if outcome is wanted)

    # Listing the blank keeps these from reading as a bare list of incident values, which calls the rest normal.
    unknown = meaning(Outcome.UNKNOWN) or ("",)
    return replace(
        roles, incident_values=meaning(Outcome.INCIDENT), normal_values=meaning(Outcome.NORMAL), unknown_values=unknown
    )


def _meanings(label: pa.ChunkedArray, roles: Roles) -> dict[object, Outcome | None]:
    """By distinct value. What a person said comes first."""
    distinct = pc.unique(label).drop_null().to_pylist()
    spellings = [spelling(value) for value in distinct]
    said = {
        **dict.fromkeys(map(spelling, roles.unknown_values), Outcome.UNKNOWN),
        **dict.fromkeys(map(spelling, roles.normal_values), Outcome.NORMAL),
        **dict.fromkeys(map(spelling, roles.incident_values), Outcome.INCIDENT),
    }
    meanings = certain_meanings(spellings, roles.label or "")
    if ANY_OTHER_VALUE in roles.incident_values:
        meanings = [Outcome.INCIDENT if meaning is None else meaning for meaning in meanings]
    elif roles.incident_values and not (roles.normal_values or roles.unknown_values):
        meanings = [meaning if meaning is Outcome.UNKNOWN else Outcome.NORMAL for meaning in meanings]
    return {value: said.get(text, meaning) for value, text, meaning in zip(distinct, spellings, meanings, strict=True)}


def _by_row(label: pa.ChunkedArray, meanings: Mapping[object, Outcome | None]) -> NDArray[np.int8]:
    outcomes = [Outcome.UNKNOWN if meaning is None else meaning for meaning in meanings.values()]
    index = pc.index_in(label, pc.unique(label).drop_null()).fill_null(len(outcomes)).to_numpy()
    return np.array([*outcomes, Outcome.UNKNOWN], np.int8)[index]


def known_outcomes(label: pa.ChunkedArray, incident_values: Sequence[str] = ()) -> NDArray[np.int8]:
    return label_outcomes(pa.table({"label": label}), Roles(label="label", incident_values=tuple(incident_values)))


def find_outcomes(values: pa.Table, among: Sequence[str]) -> list[str]:
    """Those of these columns that look like an outcome, likeliest first."""
    found = [name for name in among if _looks_like_outcome(name, values[name])]
    if found and any(_tells_who(name, values[name]) for name in values.column_names):
        found = [name for name in found if not _tells_how_attempts_ended(name, values[name])]
    return sorted(found, key=lambda name: not _is_flag(values[name]))


def find_giveaways(values: pa.Table, roles: Roles, among: Sequence[str]) -> list[str]:
    """Those of these columns that spell out the label, as a flag for each cause of failure or a refund's date does."""
    incident = stored_outcomes(values, roles) == Outcome.INCIDENT
    if incident.sum() < LEAST_INCIDENTS or incident.mean() > 1 - ORDINARY_SHARE:
        return []
    found, covered = [], np.zeros(len(values), bool)
    for name in (name for name in among if name != roles.label):
        marked = _marked_rows(values[name])
        if len(marked) and incident[marked].mean() >= LEAST_PURITY:
            found.append(name)
            covered[marked] = True
    return found if covered[incident].mean() >= LEAST_COVER else []


def _marked_rows(column: pa.ChunkedArray) -> NDArray[np.uint64]:
    """Where a flag is set, or a column that is mostly blank is filled."""
    if _is_flag(column):
        return pc.indices_nonzero(column).to_numpy()
    is_sparse = column.null_count > filled_count(column)
    return pc.indices_nonzero(column.is_valid()).to_numpy() if is_sparse else np.empty(0, np.uint64)


def _tells_who(name: str, column: pa.ChunkedArray) -> bool:
    is_text = pa.types.is_string(column.type) and filled_count(column) > 0
    return is_text and (bool(_ACTOR_WORDS.intersection(words(name))) or holds_addresses(Profile(name, column)))


def _tells_how_attempts_ended(name: str, column: pa.ChunkedArray) -> bool:
    """An audit record's success or failure is part of the event, and no verdict on it."""
    is_named = bool({"outcome", "result", "event"}.intersection(words(name)))
    said = {word for text in _spellings(column) for word in words(text)}
    return is_named and bool(said & _ENDINGS) and said.isdisjoint(_TELLING_VALUES)


def _looks_like_outcome(name: str, column: pa.ChunkedArray) -> bool:
    """By values such as "fraud" under any name, or else by a name that its values bear out."""
    named, is_text = words(name), pa.types.is_string(column.type)
    said = _spellings(column) if is_text and _has_at_most(column, 5) else set()
    if said & _TELLING_VALUES or any(FOREIGN_FRAUD.fullmatch(text) for text in said):
        return True
    if FOREIGN_INCIDENT.search(" ".join(named)) and _has_at_most(column, 2):
        return True
    if name.lower() in _OUTCOME_NAMES:
        return _has_at_most(column, 2)
    if not _OUTCOME_WORDS.intersection(named) or pa.types.is_timestamp(column.type):
        return False
    # "failure_count" or "target_temperature" is a measure, and "target_host" an entity.
    most_kinds = MOST_LABEL_VALUES if is_text else 5
    if not _has_at_most(column, most_kinds if named[-1] in _OUTCOME_WORDS | _KIND_WORDS else 2):
        return False
    return not is_text or bool(_LABEL_WORDS.intersection(named)) or _sets_some_rows_apart(name, column)


def _sets_some_rows_apart(name: str, column: pa.ChunkedArray) -> bool:
    """Some value says what a row turned out to be, or most rows agree. Otherwise these are just kinds of row."""
    if {Outcome.INCIDENT, Outcome.NORMAL}.intersection(certain_meanings(list(_spellings(column)), name)):
        return True
    commonest = pc.max(pc.value_counts(column).field("counts")).as_py() or 0
    return commonest >= ORDINARY_SHARE * len(column) or column.null_count > filled_count(column)


def _spellings(column: pa.ChunkedArray) -> set[str]:
    return {spelling(value) for value in pc.unique(column).drop_null().to_pylist()}


def _is_flag(column: pa.ChunkedArray) -> bool:
    if pa.types.is_boolean(column.type):
        return True
    numeric = pa.types.is_integer(column.type) or pa.types.is_floating(column.type)
    return numeric and _has_at_most(column, 2) and set(pc.unique(column).drop_null().to_pylist()) <= {0, 1}


def _has_at_most(column: pa.ChunkedArray, values: int) -> bool:
    return all(pc.count_distinct(part).as_py() <= values for part in (sample(column), column))
