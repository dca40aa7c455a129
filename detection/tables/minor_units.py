"""How many decimals each currency has, by ISO 4217."""

from functools import cache

from iso4217 import Currency


def decimals_of(currency: str | None) -> int | None:
    """By its letters or its number. None if it is no currency, or has no minor unit, like gold."""
    return _decimals().get((currency or "").upper().zfill(3))


@cache
def _decimals() -> dict[str, int | None]:
    return {code: each.exponent for each in Currency if each.value for code in (each.code, f"{each.number:03}")}
