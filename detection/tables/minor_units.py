"""How many decimals each currency has, by ISO 4217."""

from dataclasses import replace
from functools import cache

import pyarrow as pa
import pyarrow.compute as pc

from detection.errors import InputError
from detection.tables.names import find_column
from detection.tables.table import Table, as_text
from detection.wording import counted


def decimals_of(currency: str | None) -> int | None:
    """By its letters or its number. None if it is no currency, or has no minor unit, like gold."""
    return _decimals().get((currency or "").upper().zfill(3))


def from_minor(amounts: pa.ChunkedArray, currencies: pa.ChunkedArray) -> pa.ChunkedArray:
    """Blank where the currency is none of ISO 4217's."""
    codes = pc.unique(currencies)
    scales = pc.power(10.0, pa.array(map(decimals_of, codes.to_pylist()), pa.float64()))
    return pc.divide(amounts, scales.take(pc.index_in(currencies, codes)))


def in_whole_units(table: Table, amount: str, currency: str) -> Table:
    """For amounts in cents or the like. The cells as written stay."""
    amount, currency = find_column(amount, table.names), find_column(currency, table.names)
    values = table.values
    whole = from_minor(values[amount].cast(pa.float64(), safe=False), as_text(values[currency]))
    if unknown := whole.null_count - values[amount].null_count:
        raise InputError(f'"{currency}" holds no ISO 4217 code, such as EUR, for {counted(unknown, "amount")}.')
    return replace(table, values=values.set_column(table.names.index(amount), amount, whole))


@cache
def _decimals() -> dict[str, int | None]:
    from iso4217 import Currency  # Slow to import, and few files have a currency.

    return {code: each.exponent for each in Currency if each.value for code in (each.code, f"{each.number:03}")}
