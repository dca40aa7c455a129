"""Gives one column a type, as a whole."""

import calendar
import re
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from detection.errors import InputError
from detection.tables.cells import (
    count,
    filled_count,
    finite,
    matches,
    positions,
    quoted,
    sample,
    trimmed,
    without_missing,
)
from detection.tables.ids import are_addresses, are_too_long, is_named_id, spells_long_ids, zero_padded
from detection.tables.losses import ask_about_loss
from detection.tables.names import AMOUNT_WORDS, last_word
from detection.tables.numbers import may_be_numbers, narrowed, parse_numbers
from detection.tables.table import Column, ColumnType, DateOrder, DecimalMark, Question, as_text
from detection.tables.times import are_times, counts_time, names_a_time, on_timeline, parse_times, times_from_numbers

STRAY_SHARE = 0.2
"""Up to this share of a column's cells may be unreadable, and become blanks. With more, the column is text."""
SURPRISING_SHARE = 0.05
"""When fewer cells than this make a column an id, the reader says so."""

TRUE_WORDS = ("true", "yes", "y", "t", "wahr", "ja", "vrai", "oui", "verdadero", "sí", "si", "sim")
FALSE_WORDS = ("false", "no", "n", "f", "falsch", "nein", "nee", "faux", "non", "falso", "não")
_NO_DATE = r"\b(?:9999|000[01])\b"  # The years that databases write for "never"
_NOUNS = {ColumnType.NUMBER: "a number", ColumnType.TIME: "a date or time", ColumnType.BOOLEAN: "yes or no"}


@dataclass(frozen=True)
class Conventions:
    """What to assume where a column's own cells don't say."""

    timezone: str
    decimal: DecimalMark | None = None
    date_order: DateOrder | None = None
    unit: str | None = None


@dataclass(frozen=True)
class TypedColumn:
    column: Column
    values: pa.ChunkedArray
    question: Question | None = None
    notices: tuple[str, ...] = ()
    loss: Question | None = None
    """Whether to go on, when more than a few cells were read as blank."""


def type_column(
    name: str, cells: pa.ChunkedArray, rows: NDArray[np.int64], wanted: ColumnType | None, assumed: Conventions
) -> TypedColumn:
    """The column as the wanted type, or else as the type that nearly all of its cells have."""
    if not pa.types.is_string(cells.type):
        if typed := _keep_type(name, cells, wanted, assumed):
            return typed
        cells = as_text(cells)
    kind = wanted or _likely_type(name, cells)
    if kind is ColumnType.TEXT:
        return _as_text(name, cells, *(() if wanted else _unread_times(name, cells)))
    typed = _PARSERS[kind](name, cells, assumed)
    if wanted is None and kind is ColumnType.NUMBER and last_word(name) not in AMOUNT_WORDS:
        if spells_long_ids(cells, typed.values):
            return _as_text(name, cells)
        if len(padded := zero_padded(cells, typed.values)):
            notice = (
                f'Column "{name}" was read as text because of the leading zero in {quoted(padded[0].as_py(), name)}.'
            )
            return _as_text(name, cells, *[notice] * (len(padded) < SURPRISING_SHARE * len(cells)))
    return _with_strays(typed, cells, rows, is_wanted=bool(wanted))


def _with_strays(typed: TypedColumn, cells: pa.ChunkedArray, rows: NDArray[np.int64], is_wanted: bool) -> TypedColumn:
    """Account for the cells that the column's type could not read."""
    name, kind = typed.column.name, typed.column.type
    if typed.values.null_count == cells.null_count:
        return typed

    filled = without_missing(cells)
    strays = positions(pc.and_(filled.is_valid(), typed.values.is_null()))
    if not len(strays):
        return typed
    fault = f'Column "{name}", row {rows[strays[0]]:,}: {quoted(filled[strays[0]].as_py(), name)} is not {_NOUNS[kind]}'
    fault += f", nor are {len(strays) - 1:,} more cells." if len(strays) > 1 else "."
    if is_wanted and 2 * len(strays) > filled_count(filled):
        raise InputError(f"{fault} Fix the cells, or read the column as text.")
    if not is_wanted and len(strays) > max(1, STRAY_SHARE * filled_count(filled)):
        return _as_text(name, cells, f"{fault} The column was read as text; set its type to read those as blanks.")
    notice = f"{fault} Read as blank. Fix the file, or read the column as text."
    lost = len(strays) - count(matches(filled.take(strays), _NO_DATE))
    loss = ask_about_loss(lost, filled_count(filled), f"{fault} Fix them, or read the column as text.")
    return replace(typed, notices=(*typed.notices, notice), loss=loss)


def _keep_type(
    name: str, cells: pa.ChunkedArray, wanted: ColumnType | None, assumed: Conventions
) -> TypedColumn | None:
    """For a format with types of its own. None when the column has to be read from its text."""
    if pa.types.is_boolean(cells.type):
        kind, values = ColumnType.BOOLEAN, cells
        if wanted is ColumnType.NUMBER:
            kind, values = wanted, cells.cast(pa.int64())
    elif pa.types.is_temporal(cells.type):
        kind, values = ColumnType.TIME, on_timeline(cells, assumed.timezone)
    else:
        kind, values = ColumnType.NUMBER, narrowed(finite(cells.cast(pa.float64(), safe=False)))
        if wanted is ColumnType.TIME or (not wanted and counts_time(name, values)):
            kind, values = ColumnType.TIME, times_from_numbers(values, assumed.timezone)
        elif wanted is ColumnType.TEXT or (
            not wanted and (is_named_id(name, values) or (pa.types.is_integer(cells.type) and are_too_long(values)))
        ):
            return _as_text(name, as_text(cells if pa.types.is_integer(cells.type) else values))
    return TypedColumn(Column(name, kind), values) if wanted in (None, kind) else None


def _likely_type(name: str, cells: pa.ChunkedArray) -> ColumnType:
    some = sample(cells)
    try:
        numbers = some.cast(pa.float64())
    except pa.ArrowInvalid:
        some = without_missing(some).drop_null()
        some = some if len(some) else sample(without_missing(cells))
        numbers = parse_numbers(some).values if may_be_numbers(some) else some[:0]
    if 2 * filled_count(numbers) > len(some):
        if counts_time(name, numbers):
            return ColumnType.TIME
        if is_named_id(name, numbers) or are_addresses(some):
            return ColumnType.TEXT
        return ColumnType.NUMBER
    answers = pc.utf8_lower(some).filter(pc.is_in(pc.utf8_lower(some), pa.array([*TRUE_WORDS, *FALSE_WORDS])))
    spellings = set(pc.unique(answers).to_pylist())
    # A lone "F", "N" or "NO" is as likely a code as an answer.
    if len(answers) == len(some) and len("".join(spellings)) > 1 and pc.unique(some).to_pylist() != ["NO"]:
        return ColumnType.BOOLEAN
    if len(answers) >= (1 - STRAY_SHARE) * len(some) and {"true", "yes"} & spellings and len(spellings) == 2:
        return ColumnType.BOOLEAN
    return ColumnType.TIME if are_times(some) else ColumnType.TEXT


def _unread_times(name: str, cells: pa.ChunkedArray) -> list[str]:
    some = sample(cells) if names_a_time(name) else []
    if not len(some) or 2 * count(matches(some, r"\d\D.*\d{4}|\d{4}\D.*\d")) <= len(some):
        return []
    return [f'Column "{name}" was read as text: {quoted(some[0].as_py(), name)} is not a known way to write a date.']


def _as_text(name: str, cells: pa.ChunkedArray, *notices: str) -> TypedColumn:
    return TypedColumn(Column(name, ColumnType.TEXT), trimmed(cells), notices=notices)


def _as_numbers(name: str, cells: pa.ChunkedArray, assumed: Conventions) -> TypedColumn:
    numbers = parse_numbers(cells, assumed.decimal, assumed.unit)
    decimal, question, notices = numbers.decimal, None, []
    if numbers.ambiguous and not (decimal := assumed.decimal):
        example = pa.chunked_array([[numbers.ambiguous]])
        readings = {mark.value: parse_numbers(example, mark).values[0].as_py() or 0 for mark in DecimalMark}
        meanings = {
            mark: f"{size:.0f}" if abs(size) >= 1000 else f"about {size:.0f}" for mark, size in readings.items()
        }
        question = Question.about_cell(name, numbers.ambiguous, "decimal", meanings)
    if len(numbers.currencies) > 1:
        notices.append(f'Column "{name}" mixes {", ".join(numbers.currencies)}. The amounts were not converted.')
    if numbers.converted:
        notices.append(f'Column "{name}" is read in {numbers.unit}, converted from {", ".join(numbers.converted)}.')
    column = Column(name, ColumnType.NUMBER, decimal=decimal, unit=numbers.unit or assumed.unit)
    return TypedColumn(column, narrowed(numbers.values), question, tuple(notices))


def _as_times(name: str, cells: pa.ChunkedArray, assumed: Conventions) -> TypedColumn:
    some = without_missing(sample(cells))
    if 2 * count(matches(some, r"^-?\d+(?:[.,]\d+)?(?:[eE]\+?\d+)?$")) > filled_count(some):
        numbers = parse_numbers(cells).values
        counted = times_from_numbers(numbers, assumed.timezone)
        if numbers.null_count == cells.null_count:
            return TypedColumn(Column(name, ColumnType.TIME), counted)
        spelled = _as_spelled_times(name, pc.if_else(numbers.is_null(), cells, None), assumed)
        return replace(spelled, values=pc.coalesce(counted, spelled.values))
    return _as_spelled_times(name, cells, assumed)


def _as_spelled_times(name: str, cells: pa.ChunkedArray, assumed: Conventions) -> TypedColumn:
    times = parse_times(cells, assumed.timezone, assumed.date_order)
    if times.conflict and not assumed.date_order:
        raise InputError(
            f'Column "{name}" has dates with the day first ({times.conflict[0]}) and with the month first '
            f"({times.conflict[1]}). Write them in one order, or read the column as text."
        )
    order, question = times.order, None
    if times.ambiguous and not (order := assumed.date_order):
        first, second = (int(part) for part in re.findall(r"\d+", times.ambiguous)[:2])
        meanings = {
            DateOrder.DAY_FIRST.value: f"{first} {calendar.month_name[second]}",
            DateOrder.MONTH_FIRST.value: f"{calendar.month_name[first]} {second}",
        }
        question = Question.about_cell(name, times.ambiguous, "date_order", meanings)
    return TypedColumn(Column(name, ColumnType.TIME, date_order=order), times.values, question)


def _as_booleans(name: str, cells: pa.ChunkedArray, assumed: Conventions) -> TypedColumn:
    spelled = pc.utf8_lower(pc.utf8_trim_whitespace(cells))
    true = pc.is_in(spelled, pa.array([*TRUE_WORDS, "1", "1.0"]))
    false = pc.is_in(spelled, pa.array([*FALSE_WORDS, "0", "0.0"]))
    return TypedColumn(Column(name, ColumnType.BOOLEAN), pc.if_else(pc.or_(true, false), true, None))


_PARSERS = {ColumnType.NUMBER: _as_numbers, ColumnType.TIME: _as_times, ColumnType.BOOLEAN: _as_booleans}
