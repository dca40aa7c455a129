"""Columns that are worked out from a row's other cells, such as `left(card, 6)` or `torque * speed`."""

import ast
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property, reduce
from typing import TypeAlias

import pyarrow as pa
import pyarrow.compute as pc

from detection.account_numbers import DIGITS_SHOWN, ISSUER_DIGITS, SHORTEST, is_account_number, without_middles
from detection.errors import InputError
from detection.tables.cells import quoted_name
from detection.tables.matching.comparisons import type_of
from detection.tables.minor_units import from_minor
from detection.tables.table import ARROW_TYPES, ColumnType, as_text

LONGEST_FORMULA = 300
MICROSECONDS_AN_HOUR = 3600e6
_MAY_HOLD_AN_ACCOUNT = r"(?:\d[ \xa0.-]?){13}|[A-Za-z]{2}\d\d(?:[ \xa0-]?[A-Za-z0-9]){11}"

_TEXT_OR_NAME = re.compile(r"""["](?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'|`([^`]+)`""")

Value: TypeAlias = pa.ChunkedArray | float | str
LookUp: TypeAlias = Callable[[str, str, pa.ChunkedArray], pa.ChunkedArray]
"""From a lookup's name, one of its columns and each row's key to that column's cells."""


def _no_lookups(table: str, column: str, keys: pa.ChunkedArray) -> pa.ChunkedArray:
    raise InputError(f'There is no lookup "{table}".')


@dataclass(frozen=True)
class Formula:
    """Arithmetic, tests and a few functions. A column's name goes between backticks unless it is one word."""

    text: str

    @property
    def columns(self) -> list[str]:
        return self._columns_in(self._parsed[0])

    @property
    def lookups(self) -> dict[str, list[str]]:
        """The lookups that it reads, each with the columns that its keys are made of."""
        found: dict[str, list[str]] = {}
        for node in ast.walk(self._parsed[0]):
            match node:
                case ast.Call(func=ast.Name(id="lookup"), args=[key, ast.Constant(value=str(table)), _]):
                    found.setdefault(table, []).extend(self._columns_in(key))
        return found

    def type_given(self, types: Mapping[str, ColumnType], look_up: LookUp = _no_lookups) -> ColumnType:
        """Refuses a formula that does not fit columns of these types."""
        for name in self.columns:
            if name not in types:
                raise InputError(f'There is no column "{name}". Put a name with spaces or signs between `backticks`.')
        no_rows = pa.table({name: pa.array([], ARROW_TYPES[types[name]]) for name in self.columns})
        return type_of(self.apply(no_rows, look_up))

    def apply(self, values: pa.Table, look_up: LookUp = _no_lookups) -> pa.ChunkedArray:
        """Blank where a cell that it reads is blank, or where the result is no finite number."""
        result = self._evaluate(self._parsed[0], values, look_up)
        if not isinstance(result, pa.ChunkedArray):
            raise InputError("A formula must use at least one column.")
        return pc.if_else(pc.is_finite(result), result, None) if pa.types.is_floating(result.type) else result

    @cached_property
    def _parsed(self) -> tuple[ast.expr, dict[str, str]]:
        """Python's parser reads it, and nothing is ever run. Names in backticks get a word that stands for them."""
        if len(self.text) > LONGEST_FORMULA:
            raise InputError(f"A formula has at most {LONGEST_FORMULA} characters.")
        names: dict[str, str] = {}

        def stand_in(match: re.Match[str]) -> str:
            if match[1] is None:
                return match[0]
            names[word := f"__column_{len(names)}"] = match[1]
            return word

        try:
            return ast.parse(_TEXT_OR_NAME.sub(stand_in, self.text).strip(), mode="eval").body, names
        except (SyntaxError, ValueError):
            raise InputError(
                f"{quoted_name(self.text)} is not a formula, such as left(card, 6) or a * `b c`."
            ) from None

    def _columns_in(self, tree: ast.expr) -> list[str]:
        functions = {node.func for node in ast.walk(tree) if isinstance(node, ast.Call)}
        used = (node.id for node in ast.walk(tree) if isinstance(node, ast.Name) and node not in functions)
        return list(dict.fromkeys(self._parsed[1].get(name, name) for name in used))

    def _evaluate(self, node: ast.expr, values: pa.Table, look_up: LookUp) -> Value:
        def value(part: ast.expr) -> Value:
            return self._evaluate(part, values, look_up)

        match node:
            case ast.Constant(value=str() | int() | float() as constant):
                return constant if isinstance(constant, str) else float(constant)
            case ast.Name(id=name):
                return values[self._parsed[1].get(name, name)]
            case ast.UnaryOp(op=ast.Not() | ast.USub() as sign, operand=operand):
                part = value(operand)
                return _tested(pc.invert, part) if isinstance(sign, ast.Not) else _arithmetic(pc.multiply, part, -1.0)
            case ast.BinOp(left=left, op=sign, right=right) if type(sign) in _SIGNS:
                return _arithmetic(_SIGNS[type(sign)], value(left), value(right))
            case ast.Compare(left=left, ops=[test], comparators=[right]) if type(test) in _TESTS:
                return _tested(_TESTS[type(test)], value(left), value(right))
            case ast.BoolOp(op=word, values=parts):
                return reduce(lambda left, right: _tested(_TESTS[type(word)], left, right), map(value, parts))
            case ast.Call(
                func=ast.Name(id="lookup"), args=[key, ast.Constant(value=str(table)), ast.Constant(value=str(column))]
            ) if isinstance(keys := value(key), pa.ChunkedArray):
                return look_up(table, column, as_text(keys))
            case ast.Call(func=ast.Name(id=name), args=arguments, keywords=[]) if name in FUNCTIONS:
                return _call(name, [*map(value, arguments)])
        raise InputError(f"A formula can use {SIGNS}, and these functions: {', '.join(FUNCTIONS)}, lookup.")


def _tested(test: Callable[..., Value], *operands: Value) -> Value:
    try:
        return test(*map(_number_or_other, operands))
    except pa.ArrowException:
        raise InputError(
            'Compare like with like, such as amount > 100 or country == "HU", and join such tests.'
        ) from None


def _call(name: str, arguments: list[Value]) -> Value:
    usage, function = FUNCTIONS[name]
    try:
        return function(*arguments)
    except (TypeError, OverflowError, pa.ArrowException):
        raise InputError(f"Write it as {name}({usage}).") from None


def _arithmetic(operation: Callable[..., Value], left: Value, right: Value) -> Value:
    try:
        result = operation(_number(left), _number(right))
    except TypeError:
        raise InputError("Only numbers can be added, subtracted, multiplied or divided.") from None
    return result.as_py() if isinstance(result, pa.Scalar) else result


def _divide(left: Value, right: Value) -> Value:
    return pc.divide(left, pc.if_else(pc.equal(right, 0.0), float("nan"), right))


def _of_type(value: Value, kind: ColumnType) -> pa.ChunkedArray:
    if not (isinstance(value, pa.ChunkedArray) and type_of(value) is kind):
        raise TypeError(kind)
    return value


def _number(value: Value) -> Value:
    """A card that was read as a number counts as blank, since `card + 1` would pass the mask."""
    if isinstance(value, float):
        return value
    numbers = _of_type(value, ColumnType.NUMBER)
    floats = numbers.cast(pa.float64(), safe=False)
    long = pc.unique(numbers.filter(pc.and_(pc.is_finite(floats), pc.greater_equal(floats, 10.0 ** (SHORTEST - 1)))))
    cards = [number for number in long.to_pylist() if is_account_number(str(int(number)))]
    return pc.if_else(pc.is_in(numbers, pa.array(cards, numbers.type)), None, floats) if cards else floats


def _number_or_other(value: Value) -> Value:
    return _number(value) if isinstance(value, pa.ChunkedArray) and type_of(value) is ColumnType.NUMBER else value


def _text(value: Value) -> pa.ChunkedArray:
    if not isinstance(value, pa.ChunkedArray):
        raise TypeError(value)
    return as_text(value)


def _text_to_cut(value: Value) -> pa.ChunkedArray:
    """The mask knows only a whole card number or IBAN, so their middles are hidden before a cut can bare them."""
    cells = _text(value)
    suspects = pc.unique(cells.filter(pc.match_substring_regex(cells, _MAY_HOLD_AN_ACCOUNT)))
    hidden = pa.array(map(without_middles, suspects.to_pylist()), cells.type)
    return pc.coalesce(hidden.take(pc.index_in(cells, suspects)), cells) if len(suspects) else cells


def _left(column: Value, count: Value) -> Value:
    cells = _text(column) if _count(count) <= ISSUER_DIGITS else _text_to_cut(column)
    return pc.utf8_slice_codeunits(cells, 0, _count(count))


def _right(column: Value, count: Value) -> Value:
    cells = _text(column) if _count(count) <= DIGITS_SHOWN else _text_to_cut(column)
    return pc.utf8_slice_codeunits(cells, -_count(count))


def _count(value: Value) -> int:
    if not (isinstance(value, float) and value.is_integer() and 0 < value < 2**31):
        raise TypeError(value)
    return int(value)


def _part(column: Value, separator: Value, pattern: str) -> Value:
    if not isinstance(separator, str):
        raise TypeError(separator)
    return pc.struct_field(pc.extract_regex(_text_to_cut(column), pattern.format(re.escape(separator))), "part")


def _join(first: Value, *others: Value) -> Value:
    return pc.binary_join_element_wise(_text(first), *map(_text, others), " / ")


def _hours_between(earlier: Value, later: Value) -> Value:
    elapsed = pc.subtract(_of_type(later, ColumnType.TIME), _of_type(earlier, ColumnType.TIME))
    return pc.divide(elapsed.cast(pa.int64()).cast(pa.float64(), safe=False), MICROSECONDS_AN_HOUR)


_SIGNS = {ast.Add: pc.add, ast.Sub: pc.subtract, ast.Mult: pc.multiply, ast.Div: _divide, ast.Pow: pc.power}
_TESTS = {ast.Eq: pc.equal, ast.NotEq: pc.not_equal, ast.And: pc.and_kleene, ast.Or: pc.or_kleene}
_TESTS |= {ast.Lt: pc.less, ast.LtE: pc.less_equal, ast.Gt: pc.greater, ast.GtE: pc.greater_equal}
SIGNS = "+ - * / ** == != < <= > >= and or not"
FUNCTIONS: dict[str, tuple[str, Callable[..., Value]]] = {
    "left": ("column, 6", _left),
    "right": ("column, 4", _right),
    "before": ('column, "@"', lambda column, separator: _part(column, separator, "(?s)^(?P<part>.*?){}")),
    "after": ('column, "@"', lambda column, separator: _part(column, separator, "(?s)^.*{}(?P<part>.*)$")),
    "lower": ("column", lambda column: pc.utf8_lower(_text(column))),
    "length": ("column", lambda column: pc.utf8_length(_text(column)).cast(pa.int64())),
    "join": ("column, column", _join),
    "abs": ("number", lambda number: pc.abs(_number(_of_type(number, ColumnType.NUMBER)))),
    "round": ("number", lambda number: pc.round(_number(_of_type(number, ColumnType.NUMBER)))),
    "hours_between": ("earlier time, later time", _hours_between),
    "days_between": ("earlier time, later time", lambda *times: pc.divide(_hours_between(*times), 24.0)),
    "when": ("test, if so, if not", lambda test, *results: pc.if_else(test, *map(_number_or_other, results))),
    "is_blank": ("column", lambda column: pc.is_null(column)),
    "default": ("column, if blank", lambda column, other: pc.coalesce(*map(_number_or_other, (column, other)))),
    "from_minor": ("amount, currency", lambda amount, currency: from_minor(_number(amount), _text(currency))),
}
USAGES = [*(f"{name}({usage})" for name, (usage, _) in FUNCTIONS.items()), 'lookup(key, "table", "column")']
