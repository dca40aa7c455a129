"""Sums of money, which keep their currencies apart."""

import math
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field

import pandas as pd
from numpy.typing import ArrayLike

from detection.currencies import unit_of
from detection.tables.minor_units import decimals_of

USUAL_DECIMALS = 2


@dataclass(frozen=True)
class Money:
    by_currency: dict[str, float] = field(default_factory=dict)
    """Amounts that name no currency are under the empty text."""

    @classmethod
    def of(cls, amounts: Iterable[tuple[object, float | None]]) -> "Money":
        """From pairs of a currency and an amount."""
        sums = defaultdict[str, float](float)
        for currency, amount in amounts:
            sums[unit_of(currency)] += amount or 0
        # The last digits of a sum depend on the order of adding.
        return cls({currency: float(f"{total:.15g}") for currency, total in sorted(sums.items()) if total})

    @classmethod
    def total(cls, amounts: ArrayLike, currencies: ArrayLike | None = None) -> "Money":
        """Of rows, where a blank amount is NaN."""
        rows = pd.DataFrame({"amount": amounts, "currency": currencies})
        return cls.of(rows.groupby("currency", observed=True, dropna=False)["amount"].sum().items())

    @property
    def single(self) -> float | None:
        """As one number. None if it is in several currencies, or more than a number can hold."""
        amount, *others = self.by_currency.values() or [0.0]
        return amount if not others and math.isfinite(amount) else None

    def __bool__(self) -> bool:
        return bool(self.by_currency)

    def __add__(self, other: "Money") -> "Money":
        return Money.of([*self.by_currency.items(), *other.by_currency.items()])

    def __truediv__(self, count: float) -> "Money":
        return Money.of((currency, amount / count) for currency, amount in self.by_currency.items())

    def __format__(self, spec: str) -> str:
        return " + ".join(written(amount, name, spec) for name, amount in (self.by_currency or {"": 0}).items())

    def __str__(self) -> str:
        return f"{self}"


def written(amount: float, currency: str, spec: str = "") -> str:
    """By default with as many decimals as the currency has."""
    if not math.isfinite(amount):
        return "–"
    decimals = decimals_of(currency)
    spec = spec or f",.{USUAL_DECIMALS if decimals is None else decimals}f"
    return f"{amount:{spec}} {currency}".rstrip()
