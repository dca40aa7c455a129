"""The tests of a condition, on one column of values. What does not fit the column is refused."""

import re
from collections import defaultdict
from collections.abc import Callable, Sequence
from ipaddress import ip_address
from zoneinfo import ZoneInfo

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from detection.arrays import Mask
from detection.errors import InputError
from detection.tables.conditions import Operator
from detection.tables.matching.literals import parse_boolean, parse_number, parse_period, parse_subnet
from detection.tables.matching.recurring import during_any
from detection.tables.table import ColumnType

MOST_PATTERNS = 1000
"""Values that a test other than "is" or a subnet tries one by one, or joins into one pattern."""

_OPPOSITES = {
    Operator.IS_NOT: Operator.IS,
    Operator.IS_NONE_OF: Operator.IS_ONE_OF,
    Operator.DOES_NOT_CONTAIN: Operator.CONTAINS,
    Operator.IS_NOT_IN_SUBNET: Operator.IS_IN_SUBNET,
    Operator.IS_NOT_DURING: Operator.IS_DURING,
}
_ORDERS = {
    Operator.IS_BELOW: pc.less,
    Operator.IS_AT_MOST: pc.less_equal,
    Operator.IS_AT_LEAST: pc.greater_equal,
    Operator.IS_ABOVE: pc.greater,
}
_EQUALITIES = {Operator.IS: pc.equal, Operator.IS_NOT: pc.not_equal}
_PATTERNS: dict[Operator, Callable[[str], str]] = {
    Operator.CONTAINS: re.escape,
    Operator.STARTS_WITH: lambda text: f"^{re.escape(text)}",
    Operator.ENDS_WITH: lambda text: f"{re.escape(text)}$",
    Operator.MATCHES_PATTERN: lambda text: f"(?:{text})",
}
_ORDERED = (ColumnType.NUMBER, ColumnType.TIME)
_FITTING_TYPES: dict[Operator, tuple[ColumnType, ...]] = {
    **dict.fromkeys([Operator.IS, Operator.IS_ONE_OF], tuple(ColumnType)),
    **dict.fromkeys([*_ORDERS, Operator.IS_BETWEEN], _ORDERED),
    **dict.fromkeys([*_PATTERNS, Operator.IS_IN_SUBNET], (ColumnType.TEXT,)),
    Operator.IS_DURING: (ColumnType.TIME,),
}


def type_of(column: pa.ChunkedArray) -> ColumnType:
    if pa.types.is_timestamp(column.type):
        return ColumnType.TIME
    if pa.types.is_boolean(column.type):
        return ColumnType.BOOLEAN
    is_number = pa.types.is_integer(column.type) or pa.types.is_floating(column.type)
    return ColumnType.NUMBER if is_number else ColumnType.TEXT


def compare_with_values(column: pa.ChunkedArray, operator: Operator, texts: Sequence[str], zone: ZoneInfo) -> Mask:
    """A blank cell meets no test. Any one of several values is enough, and for a negative test rules the row out."""
    test = _OPPOSITES.get(operator, operator)
    if type_of(column) not in _FITTING_TYPES[test]:
        raise InputError(f'"{operator.words}" does not fit a {type_of(column)} column. Choose another test.')
    if not texts:
        raise InputError('give a value, or choose "is blank".')
    met = _meets(column, test, texts, zone)
    return (met if test is operator else ~met) & column.is_valid().to_numpy()


def compare_columns(column: pa.ChunkedArray, operator: Operator, other: pa.ChunkedArray) -> Mask:
    if type_of(column) is not type_of(other):
        raise InputError(f"a {type_of(column)} column cannot be compared with a {type_of(other)} column.")
    tests = _EQUALITIES | _ORDERS if type_of(column) in _ORDERED else _EQUALITIES
    if operator not in tests:
        raise InputError(f'"{operator.words}" cannot compare these two columns. Choose another test.')
    if column.type != other.type and type_of(column) is ColumnType.NUMBER:
        column, other = _floats(column), _floats(other)
    return _mask(tests[operator](column, other))


def local_times(column: pa.ChunkedArray, zone: ZoneInfo) -> pd.Series:
    return column.to_pandas().dt.tz_convert(zone)


def _meets(column: pa.ChunkedArray, test: Operator, texts: Sequence[str], zone: ZoneInfo) -> Mask:
    if test is Operator.IS_BETWEEN:
        return _is_between(column, texts, zone)
    if test in _ORDERS:
        if len(texts) > 1:
            raise InputError(f'"{test.words}" takes one value, not a list.')
        return _is_in_order(column, test, texts[0], zone)
    if test is Operator.IS_IN_SUBNET:
        return _is_in_subnets(column, texts)
    if test not in _PATTERNS and type_of(column) is not ColumnType.TIME:
        return _is_listed(column, texts)
    if len(texts) > MOST_PATTERNS:
        raise InputError(f'"{test.words}" takes at most {MOST_PATTERNS:,} values here.')
    if test in _PATTERNS:
        return _matches(column, "|".join(map(_PATTERNS[test], texts)))
    if test is Operator.IS_DURING:
        return during_any(local_times(column, zone), list(texts))
    return np.logical_or.reduce([_is_between(column, [text, text], zone) for text in texts])


def _is_between(column: pa.ChunkedArray, texts: Sequence[str], zone: ZoneInfo) -> Mask:
    if len(texts) != 2:
        raise InputError('"is between" takes two values, with a comma between them.')
    low, high = (
        _bound(column, Operator.IS_AT_LEAST, texts[0], zone),
        _bound(column, Operator.IS_AT_MOST, texts[1], zone),
    )
    if pc.greater(low, high).as_py():
        raise InputError('"is between" takes the lower value first.')
    at_least = _is_in_order(column, Operator.IS_AT_LEAST, texts[0], zone)
    return at_least & _is_in_order(column, Operator.IS_AT_MOST, texts[1], zone)


def _is_in_order(column: pa.ChunkedArray, test: Operator, text: str, zone: ZoneInfo) -> Mask:
    comparable = column if type_of(column) is ColumnType.TIME else _floats(column)
    return _mask(_ORDERS[test](comparable, _bound(column, test, text, zone)))


def _bound(column: pa.ChunkedArray, test: Operator, text: str, zone: ZoneInfo) -> pa.Scalar:
    if type_of(column) is ColumnType.NUMBER:
        return pa.scalar(float(parse_number(text)))
    first, last = parse_period(text, zone)
    return pa.scalar(last if test in (Operator.IS_AT_MOST, Operator.IS_ABOVE) else first)


def _is_listed(column: pa.ChunkedArray, texts: Sequence[str]) -> Mask:
    listed: Sequence[object] = texts
    if pa.types.is_integer(column.type):  # Not through floats, which would confuse neighbouring 19-digit ids.
        listed = [int(value) for value in map(parse_number, texts) if abs(value) < 2**63 and value == int(value)]
    elif pa.types.is_floating(column.type):
        listed = [float(parse_number(text)) for text in texts]
    elif pa.types.is_boolean(column.type):
        listed = [parse_boolean(text) for text in texts]
    return _mask(pc.is_in(column, pa.array(listed, column.type)))


def _matches(column: pa.ChunkedArray, pattern: str) -> Mask:
    """Arrow's RE2 takes time in proportion to the text, whatever the pattern."""
    try:
        pc.match_substring_regex(pa.array([""]), pattern, ignore_case=True)  # A column of no rows would not compile it.
    except pa.ArrowInvalid as error:
        # RE2 goes on to quote the pattern, which may be made of masked values.
        fault = str(error).removeprefix("Invalid regular expression: ").split(": ")[0]
        raise InputError(f"the pattern cannot be used: {fault}.") from None
    return _mask(pc.match_substring_regex(column, pattern, ignore_case=True))


def _is_in_subnets(column: pa.ChunkedArray, texts: Sequence[str]) -> Mask:
    prefixes = defaultdict[tuple[int, int], set[int]](set)
    for subnet in map(parse_subnet, texts):
        host_bits = subnet.max_prefixlen - subnet.prefixlen
        prefixes[subnet.version, host_bits].add(int(subnet.network_address) >> host_bits)

    def is_inside(cell: str) -> bool:
        try:
            address = ip_address(cell.strip())
        except ValueError:
            return False
        address = getattr(address, "ipv4_mapped", None) or address
        return any(
            address.version == version and int(address) >> host_bits in listed
            for (version, host_bits), listed in prefixes.items()
        )

    return _is_listed(column, list(filter(is_inside, pc.unique(column).drop_null().to_pylist())))


def _floats(column: pa.ChunkedArray) -> pa.ChunkedArray:
    return column.cast(pa.float64(), safe=False)


def _mask(met: pa.ChunkedArray) -> Mask:
    return met.fill_null(False).to_numpy()
