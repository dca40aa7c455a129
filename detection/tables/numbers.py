"""Numbers as people write them: 1,234.5, 1.234,5, $12, 12 %, (12), 12 Cr, 12 kg."""

from dataclasses import dataclass

import pyarrow as pa
import pyarrow.compute as pc

from detection.tables.cells import (
    by_distinct,
    count,
    filled_count,
    finite,
    first_where,
    matches,
    sample,
    without_missing,
)
from detection.tables.table import DecimalMark
from detection.tables.units import conversions_to

CURRENCY_CODES = "USD|EUR|GBP|JPY|CHF|CAD|AUD|NZD|CNY|INR|BRL|MXN|SEK|NOK|DKK|PLN|CZK|HUF|ZAR|SGD|HKD|RUB|TRY|KRW"
_CURRENCY = rf"[A-Z]{{0,2}}\p{{Sc}}|{CURRENCY_CODES}|kr\.?|zł"
_PARTS = (
    rf"^(?P<before>\(?[-+]? ?(?:(?P<currency>{_CURRENCY}) *)?\(?[-+]?)"
    r"(?P<digits>[.,]?\d(?:[\d.,' ]*\d)?\.?)(?P<exponent>[eE][-+]?\d+)?"
    r"(?P<closed>\)?) ?(?P<unit>[\pL\p{Sc}%‰°][\pL\p{Sc}/.]*[23]?)?(?P<after>[-)]?)$"
)
_START = rf"(?i)^(?:[^a-z]|[a-z]{{1,2}}[^ -#%-~]|{CURRENCY_CODES}|kr|[cd]r|db)"
_SHORT_UNIT = r"^.{0,8}[23]?$"
"""Apart from the pattern above, which would be slow to compile with a count of letters."""
_VALID = {
    DecimalMark.POINT: r"^(?:\d*|[1-9]\d{0,2}(?:[, ']\d{3})+|[1-9]\d?(?:,\d\d)+,\d{3})(?:\.\d*)?$",
    DecimalMark.COMMA: r"^(?:\d*|[1-9]\d{0,2}(?:[. ']\d{3})+)(?:,\d+)?$",
}
_SHORTENED = {"K": 3, "Mil": 6, "Bil": 9, "Tri": 12}
_GROUPING = {DecimalMark.POINT: "[, ']", DecimalMark.COMMA: "[. ']"}
ONLY_A_DECIMAL_POINT = r"\.(?:\d{0,2}|\d{4,})$|(?:^|[-+])0?\.|\d{4}\.|\..*[eE]"


@dataclass(frozen=True)
class Numbers:
    values: pa.ChunkedArray
    """Null where a cell is not a number."""
    decimal: DecimalMark | None = None
    """The mark that the cells themselves prove."""
    ambiguous: str | None = None
    """A cell such as 1.001, when no cell proves the mark."""
    currencies: tuple[str, ...] = ()
    unit: str | None = None
    converted: tuple[str, ...] = ()
    """The other units that cells had."""


def parse_numbers(cells: pa.ChunkedArray, assumed: DecimalMark | None = None, unit: str | None = None) -> Numbers:
    """Read a column with one decimal mark: the one that most of its cells prove, or else the assumed one.

    Numbers with a unit are converted to the given one, or else to the commonest.
    """
    plain = _parse_plain(cells)
    if plain is None:
        cells = without_missing(cells)
        plain = _parse_plain(cells)
    if plain is not None and (plain.ambiguous is None or assumed is not DecimalMark.COMMA):
        return plain
    return _parse_formatted(cells, assumed, unit)


def may_be_numbers(some: pa.ChunkedArray) -> bool:
    """A quick test that spares most columns of words the slow one: only a currency or a side puts a letter first."""
    return 2 * count(matches(some, _START)) > len(some)


def narrowed(values: pa.ChunkedArray) -> pa.ChunkedArray:
    """As int64 when every number is whole, so that 12 and 12.0 are the same column."""
    try:
        values.slice(0, 100).cast(pa.int64())
        return values.cast(pa.int64())
    except pa.ArrowInvalid:
        return values


def _parse_plain(cells: pa.ChunkedArray) -> Numbers | None:
    """The quick way, for columns that Arrow can cast as they are."""
    some = sample(cells)
    try:
        some.cast(pa.float64())
        values = finite(cells.cast(pa.float64()))
    except pa.ArrowInvalid:
        return None
    if count(matches(some, ONLY_A_DECIMAL_POINT)):
        return Numbers(values, DecimalMark.POINT)
    pointed = pc.match_substring(cells, ".")
    if not count(pointed):
        return Numbers(values)
    if count(matches(cells, ONLY_A_DECIMAL_POINT)):
        return Numbers(values, DecimalMark.POINT)
    return Numbers(values, ambiguous=first_where(cells, pointed))


def _parse_formatted(cells: pa.ChunkedArray, assumed: DecimalMark | None, wanted_unit: str | None) -> Numbers:
    before, currency, digits, exponent, closed, unit, after = by_distinct(_parts, cells).flatten()
    valid = {mark: matches(digits, pattern) for mark, pattern in _VALID.items()}
    readable = {mark: count(mask) for mark, mask in valid.items()}
    proven = max(readable, key=readable.__getitem__) if len(set(readable.values())) > 1 else None
    mark = proven or assumed or DecimalMark.POINT
    marked = pc.and_(valid[mark], matches(digits, "[.,]"))

    bracketed = pc.match_substring(before, "(")
    balanced = pc.equal(bracketed, pc.or_(pc.equal(closed, ")"), pc.equal(after, ")")))
    is_currency = matches(unit, f"^(?:{_CURRENCY})$")
    measured_in = pc.if_else(pc.or_(is_currency, pc.equal(unit, "%")), "", unit)
    usual_unit, factors = _usual_unit(measured_in, wanted_unit)
    usable = pc.and_(pc.and_(valid[mark], balanced), pc.is_in(measured_in, pa.array(["", *factors])))
    bare = pc.replace_substring(pc.replace_substring_regex(digits, _GROUPING[mark], ""), ",", ".")
    sizes = pc.if_else(usable, pc.binary_join_element_wise(bare, exponent, ""), None).cast(pa.float64())
    if converted := tuple(sorted(set(factors) - {usual_unit})):
        factor = pa.array(factors.values()).take(pc.index_in(measured_in, pa.array(factors))).fill_null(1.0)
        # 4.2 times 1,000 is not quite 4,200.
        sizes = pc.round(pc.multiply(sizes, factor), 9, round_mode="half_to_even")
    negative = pc.or_(pc.or_(bracketed, pc.match_substring(before, "-")), pc.equal(after, "-"))
    currencies = {*pc.unique(currency).to_pylist(), *pc.unique(unit.filter(is_currency)).to_pylist()} - {"", None}
    return Numbers(
        finite(pc.if_else(negative, pc.negate(sizes), sizes)),
        proven,
        first_where(cells, marked) if not proven and count(marked) else None,
        tuple(sorted(currencies)),
        usual_unit,
        converted,
    )


def _parts(cells: pa.ChunkedArray) -> pa.ChunkedArray:
    parts = pc.extract_regex(_with_exponents(_signed_by_side(_plain_characters(cells))), _PARTS)
    return pc.if_else(matches(pc.struct_field(parts, "unit"), _SHORT_UNIT), parts, None)


def _plain_characters(cells: pa.ChunkedArray) -> pa.ChunkedArray:
    """Full-width digits, no-break spaces and typeset minus signs become their ASCII forms."""
    if pc.all(pc.string_is_ascii(cells)).as_py():
        return cells
    return pc.replace_substring(pc.replace_substring_regex(pc.utf8_normalize(cells, "NFKC"), "[−–]", "-"), "’", "'")


def _signed_by_side(cells: pa.ChunkedArray) -> pa.ChunkedArray:
    """As in a ledger, an amount marked Dr is positive and one marked Cr is negative. "db1" is a name."""
    if not count(matches(cells, "(?i)[cd]r|db")):
        return cells
    for side, sign in (("cr", "-"), ("d[rb]", "")):
        cells = pc.replace_substring_regex(cells, rf"(?i)^(.*[\d\p{{Sc}}]) ?\(?{side}\.?\)?$", rf"{sign}\1")
        cells = pc.replace_substring_regex(cells, rf"(?i)^{side}(?:\. ?| )([\d\p{{Sc}}].*)$", rf"{sign}\1")
    return cells


def _with_exponents(cells: pa.ChunkedArray) -> pa.ChunkedArray:
    """A dashboard shortens 1,200 to 1.2 K. Where every number ends in K, that is their unit."""
    if not count(matches(cells, rf"\d ?(?:{'|'.join(_SHORTENED)})\b")):
        return cells
    if count(matches(cells, "K$")) == filled_count(cells):
        return cells
    for word, exponent in _SHORTENED.items():
        cells = pc.replace_substring_regex(cells, rf"(\d) ?{word}\b", rf"\1e{exponent}")
    return cells


def _usual_unit(units: pa.ChunkedArray, wanted: str | None) -> tuple[str | None, dict[str, float]]:
    """With the factor for each unit among the cells that converts to it. Among kilograms, "5 s" is no number."""
    counts = {each["values"]: each["counts"] for each in pc.value_counts(units.drop_null()).to_pylist()}
    usual = wanted or max(sorted(filter(None, counts)), key=counts.__getitem__, default=None)
    factors = {unit: factor for unit, factor in conversions_to(usual).items() if unit in counts} if usual else {}
    is_usual = wanted or 2 * sum(counts[unit] for unit in factors) > filled_count(units)
    return (usual, factors) if is_usual else (None, {})
