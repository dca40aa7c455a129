"""Conditions on a row's columns, such as `amount is below 5`. A blank cell meets only `is blank`."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from decimal import Decimal
from enum import StrEnum
from zoneinfo import ZoneInfo

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from detection.arrays import Mask
from detection.errors import InputError
from detection.tables.table import ColumnType


class Operator(StrEnum):
    IS = "is"
    IS_NOT = "is_not"
    IS_ONE_OF = "is_one_of"
    CONTAINS = "contains"
    STARTS_WITH = "starts_with"
    IS_BELOW = "is_below"
    IS_AT_MOST = "is_at_most"
    IS_AT_LEAST = "is_at_least"
    IS_ABOVE = "is_above"
    IS_BLANK = "is_blank"
    IS_NOT_BLANK = "is_not_blank"

    @property
    def words(self) -> str:
        return self.value.replace("_", " ")


_WITHOUT_VALUE = {Operator.IS_BLANK, Operator.IS_NOT_BLANK}
_ON_TEXT = {Operator.CONTAINS: pc.match_substring, Operator.STARTS_WITH: pc.starts_with}
_ON_ORDER = {
    Operator.IS_BELOW: pc.less,
    Operator.IS_AT_MOST: pc.less_equal,
    Operator.IS_AT_LEAST: pc.greater_equal,
    Operator.IS_ABOVE: pc.greater,
}
_HOW_TO_WRITE = {
    ColumnType.NUMBER: "a number, such as 1250.5",
    ColumnType.TIME: "a time, such as 2026-03-31 or 2026-03-31 14:00",
    ColumnType.BOOLEAN: "true or false",
}


@dataclass(frozen=True)
class Condition:
    column: str
    operator: Operator
    value: str = ""
    """As typed. `is one of` takes values between commas."""

    def __str__(self) -> str:
        value = "" if self.operator in _WITHOUT_VALUE else f" {self.value}"
        return f"{self.column} {self.operator.words}{value}"

    @property
    def texts(self) -> list[str]:
        if self.operator in _WITHOUT_VALUE:
            return []
        texts = self.value.split(",") if self.operator is Operator.IS_ONE_OF else [self.value]
        return [text.strip() for text in texts if text.strip()]


def check_condition(condition: Condition, kind: ColumnType) -> None:
    """Refuse a condition that cannot be applied to a column of this type."""
    name, operator = f'Column "{condition.column}"', condition.operator
    if not condition.texts and operator not in _WITHOUT_VALUE:
        raise InputError(f'{name}: give a value, or choose "is blank".')
    is_ordered = kind in (ColumnType.NUMBER, ColumnType.TIME)
    if (operator in _ON_TEXT and kind is not ColumnType.TEXT) or (operator in _ON_ORDER and not is_ordered):
        raise InputError(f'{name} is a {kind} column, which "{operator.words}" does not fit. Choose another test.')
    for text in condition.texts:
        try:
            _PARSERS[kind](text)
        except (ValueError, ArithmeticError, KeyError):
            raise InputError(f'{name}: "{text}" is not {_HOW_TO_WRITE[kind]}.') from None


def meets_all(conditions: Sequence[Condition], values: pa.Table, timezone: str) -> Mask:
    met = np.ones(len(values), bool)
    for condition in conditions:
        met &= _meets(condition, values[condition.column], ZoneInfo(timezone)).fill_null(False).to_numpy()
    return met


def _meets(condition: Condition, column: pa.ChunkedArray, zone: ZoneInfo) -> pa.ChunkedArray:
    operator, texts = condition.operator, condition.texts
    if operator in _WITHOUT_VALUE:
        return column.is_null() if operator is Operator.IS_BLANK else column.is_valid()
    if operator in _ON_TEXT:
        return _ON_TEXT[operator](column, texts[0], ignore_case=True)
    if operator in _ON_ORDER:
        return _ON_ORDER[operator](*_comparable(column, texts[0], zone, operator))
    is_listed = _is_listed(column, texts, zone)
    return pc.and_(pc.invert(is_listed), column.is_valid()) if operator is Operator.IS_NOT else is_listed


def _comparable(
    column: pa.ChunkedArray, text: str, zone: ZoneInfo, operator: Operator
) -> tuple[pa.ChunkedArray, float | datetime]:
    if not pa.types.is_timestamp(column.type):
        return column.cast(pa.float64(), safe=False), float(_number(text))
    first, last = _period(text, zone)
    return column, last if operator in (Operator.IS_AT_MOST, Operator.IS_ABOVE) else first


def _is_listed(column: pa.ChunkedArray, texts: Sequence[str], zone: ZoneInfo) -> pa.ChunkedArray:
    kind = column.type
    if pa.types.is_timestamp(kind):
        times = column.to_pandas()
        return pa.chunked_array([np.any([times.between(*_period(text, zone)) for text in texts], axis=0)])
    listed: Sequence[object] = texts
    if pa.types.is_integer(kind):  # Not through floats, which would confuse neighbouring 19-digit ids.
        listed = [int(value) for value in map(_number, texts) if abs(value) < 2**63 and value == int(value)]
    elif pa.types.is_floating(kind):
        listed = [float(_number(text)) for text in texts]
    elif pa.types.is_boolean(kind):
        listed = [_boolean(text) for text in texts]
    return pc.is_in(column, pa.array(listed, kind))


def _number(text: str) -> Decimal:
    value = Decimal(text)
    if not np.isfinite(float(value)):
        raise ValueError(text)
    return value


def _boolean(text: str) -> bool:
    return {"true": True, "yes": True, "false": False, "no": False}[text.lower()]


def _time(text: str) -> datetime:
    moment = datetime.fromisoformat(text)
    if not 1000 < moment.year < 9999:  # Leaves room to shift it between zones.
        raise ValueError(text)
    return moment


def _period(text: str, zone: ZoneInfo) -> tuple[datetime, datetime]:
    """The first and last instant that the text stands for: a date is its whole local day."""
    moment = _time(text)
    first = moment if moment.tzinfo else moment.replace(tzinfo=zone)
    is_date = len(text) <= len("2026-03-31")
    last = first + timedelta(days=1, microseconds=-1) if is_date else first
    return first.astimezone(UTC), last.astimezone(UTC)


_PARSERS: dict[ColumnType, Callable[[str], object]] = {
    ColumnType.NUMBER: _number,
    ColumnType.TIME: _time,
    ColumnType.BOOLEAN: _boolean,
    ColumnType.TEXT: str,
}
