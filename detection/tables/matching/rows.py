"""Which rows meet a set of conditions. Checking conditions is applying them to no rows, so the two cannot differ."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import timedelta
from zoneinfo import ZoneInfo

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from detection.arrays import Mask
from detection.errors import InputError
from detection.tables.cells import quoted
from detection.tables.conditions import Condition, Operator, Subject, any_of_groups
from detection.tables.matching.comparisons import compare_columns, compare_with_values, local_times, type_of
from detection.tables.matching.literals import BadLiteral, parse_duration, parse_hour, parse_weekday
from detection.tables.matching.totals import Windows
from detection.tables.table import ARROW_TYPES, ColumnType, as_text

_CYCLES = {Subject.HOUR: (parse_hour, 24), Subject.WEEKDAY: (parse_weekday, 7)}
_TYPE_NEEDED = {Subject.HOUR: ColumnType.TIME, Subject.WEEKDAY: ColumnType.TIME, Subject.SUM: ColumnType.NUMBER}


@dataclass(frozen=True)
class MatchContext:
    """What conditions need beside the rows."""

    timezone: str = "UTC"
    time: str | None = None
    """The column that the windows of totals go by."""
    lists: Mapping[str, Sequence[str]] = field(default_factory=dict)
    currencies: Mapping[str, str] = field(default_factory=dict)
    """By column of amounts, that of their currencies. A sum takes only the rows in the same one."""

    def currency_of(self, condition: Condition) -> str | None:
        return self.currencies.get(condition.column) if condition.subject is Subject.SUM else None


def columns_needed(conditions: Sequence[Condition], context: MatchContext) -> list[str]:
    names = [name for each in conditions for name in (*each.columns, context.currency_of(each)) if name]
    if context.time and any(condition.subject.has_window for condition in conditions):
        names.append(context.time)
    return list(dict.fromkeys(names))


def longest_window(conditions: Sequence[Condition]) -> timedelta:
    """How far before a row the other rows may lie that decide whether it matches."""
    windows = [parse_duration(condition.within) for condition in conditions if condition.subject.has_window]
    return max(windows, default=timedelta(0))


def check_conditions(conditions: Sequence[Condition], types: Mapping[str, ColumnType], context: MatchContext) -> None:
    """Refuse conditions that cannot be applied to columns of these types."""
    if not all(condition.column for condition in conditions):
        raise InputError("A condition has no column. Choose one, or remove the condition.")
    names = columns_needed(conditions, context)
    for name in names:
        if name not in types:
            raise InputError(f'This dataset has no column "{name}". Choose one of its columns.')
    meets_all(conditions, pa.table({name: pa.array([], ARROW_TYPES[types[name]]) for name in names}), context)


def meets_all(conditions: Sequence[Condition], values: pa.Table, context: MatchContext) -> Mask:
    met = np.ones(len(values), bool)
    groups = any_of_groups(conditions)
    plain = [group for group in groups if not any(condition.subject.has_window for condition in group)]
    for group in plain:
        met &= _meets_any(group, values, context, met)
    meets_plain = met.copy()
    for group in groups:
        if group not in plain:
            met &= _meets_any(group, values, context, meets_plain)
    return met


def _meets_any(group: Sequence[Condition], values: pa.Table, context: MatchContext, meets_plain: Mask) -> Mask:
    met = np.zeros(len(values), bool)
    for condition in group:
        try:
            met |= _meets(condition, _subject(condition, values, context, meets_plain), values, context)
        except BadLiteral as error:
            value = _named(error.text, condition, context)
            raise InputError(f'Column "{condition.column}": {value} is not {error.expected}.') from None
        except InputError as error:
            raise InputError(f'Column "{condition.column}": {error.markup}') from None
    return met


def _named(text: str, condition: Condition, context: MatchContext) -> str:
    """A list's entry goes by its place, since it may be a masked value of any column or dataset."""
    if not condition.list_name or text == condition.within:
        return quoted(text, condition.column)
    entries = context.lists.get(condition.list_name, ())
    entry = f"entry {entries.index(text) + 1:,}" if text in entries else "part of an entry"
    return f'{entry} of the list "{condition.list_name}"'


def _subject(condition: Condition, values: pa.Table, context: MatchContext, meets_plain: Mask) -> pa.ChunkedArray:
    subject, column = condition.subject, values[condition.column]
    if _TYPE_NEEDED.get(subject, type_of(column)) is not type_of(column):
        raise InputError(f'"{subject.words}" needs a {_TYPE_NEEDED[subject]} column, and this is {type_of(column)}.')
    if subject.has_window:
        return _totals(condition, values, context, meets_plain)
    if condition.per or condition.within or condition.only_matching:
        raise InputError("only a count, a sum or a distinct count is taken over a window.")
    if subject is Subject.VALUE:
        return column
    times = local_times(column, ZoneInfo(context.timezone)).dt
    return _numbers((times.hour if subject is Subject.HOUR else times.day_of_week).to_numpy(float))


def _totals(condition: Condition, values: pa.Table, context: MatchContext, meets_plain: Mask) -> pa.ChunkedArray:
    if not context.time:
        raise InputError("a total over a window needs a column with the role of time.")
    if not condition.within:
        raise InputError("say how far back the window reaches, such as 10 minutes.")
    shared = [condition.column, condition.per] if condition.subject is Subject.COUNT else [condition.per]
    currency = context.currency_of(condition)
    currencies = [pc.utf8_upper(as_text(values[currency])).fill_null("")] if currency else []
    windows = Windows.of(
        values[context.time],
        [*(values[name] for name in shared if name), *currencies],
        parse_duration(condition.within),
        counted=meets_plain if condition.only_matching else np.ones(len(values), bool),
    )
    if condition.subject is Subject.COUNT:
        return _numbers(windows.count())
    total = windows.sum if condition.subject is Subject.SUM else windows.distinct
    return _numbers(total(values[condition.column]))


def _meets(condition: Condition, subject: pa.ChunkedArray, values: pa.Table, context: MatchContext) -> Mask:
    operator = condition.operator
    if not operator.takes_value:
        return (subject.is_null() if operator is Operator.IS_BLANK else subject.is_valid()).to_numpy()
    if sum(map(bool, (condition.value, condition.other_column, condition.list_name))) > 1:
        raise InputError("compare it with a value, another column or a list, and with only one of them.")
    if condition.other_column:
        return compare_columns(subject, operator, values[condition.other_column])
    texts = _listed(condition.list_name, context) if condition.list_name else condition.texts
    if condition.subject in _CYCLES:
        operator, texts = _round_the_clock(condition.subject, operator, texts)
    return compare_with_values(subject, operator, texts, ZoneInfo(context.timezone))


def _listed(name: str, context: MatchContext) -> Sequence[str]:
    if name not in context.lists:
        raise InputError(f'there is no list "{name}".')
    return context.lists[name]


def _round_the_clock(subject: Subject, operator: Operator, texts: Sequence[str]) -> tuple[Operator, list[str]]:
    """Hours and weekdays as numbers. Between 22 and 4, or Saturday and Monday, runs past the end of the cycle."""
    parse, cycle = _CYCLES[subject]
    numbers = [parse(text) for text in texts]
    if operator is Operator.IS_BETWEEN and len(numbers) == 2:
        first, last = numbers
        return Operator.IS_ONE_OF, [str((first + step) % cycle) for step in range((last - first) % cycle + 1)]
    return operator, [str(number) for number in numbers]


def _numbers(numbers: np.ndarray) -> pa.ChunkedArray:
    return pa.chunked_array([pa.array(numbers, pa.float64(), from_pandas=True)])
