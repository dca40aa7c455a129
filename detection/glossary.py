"""A dataset's columns, values and times in its team's own words, as parts of a sentence's markup."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property

import pandas as pd

from detection.currencies import unit_of
from detection.sentences import cell, figure
from detection.tables.names import is_year_or_id, words
from detection.tables.roles import Roles
from detection.wording import counted, number

ROW_NOUNS = ("invoice", "payment", "transaction", "transfer", "claim", "order", "sale", "request", "event")
LONGEST_NAME, LONGEST_UNIT = 60, 20
CURRENCY_SIGNS = tuple("$€£¥₹₩₽₺₪")
"""A unit that ends in one of these stands before its number."""


def number_in(column: str, value: float, beside: float | None = None) -> str:
    digits = number(value, beside)
    return digits.replace(",", "") if is_year_or_id(column) else digits


@dataclass(frozen=True)
class Glossary:
    roles: Roles
    names: Mapping[str, str] = field(default_factory=dict)
    units: Mapping[str, str] = field(default_factory=dict)
    has_time_of_day: bool = True

    def name(self, column: str) -> str:
        return self.names.get(column) or column

    def within(self, currency: object) -> "Glossary":
        """For the amounts of rows in this currency."""
        unit, amount = unit_of(currency), self.roles.amount
        return replace(self, units={**self.units, amount: unit}) if unit and amount else self

    def label(self, column: str, value: object, row: int | None = None) -> str:
        """As in: vendor "Acme"."""
        return f"{self.name(column)} {cell(column, value, row)}"

    def value(self, column: str, value: float, beside: float | None = None) -> str:
        """With as many digits as tell it from the value `beside` it."""
        return figure(column, self._with_unit(column, self._digits(column, value, beside)))

    def range(self, column: str, low: float, high: float, beside: float | None = None) -> str:
        if low == high:
            return self.value(column, low, beside)
        lowest = self._digits(column, low, beside if beside is not None and beside < low else high)
        highest = self._digits(column, high, beside if beside is not None and beside > high else low)
        if self.units.get(column, "").endswith(CURRENCY_SIGNS):
            return figure(column, f"{self._with_unit(column, lowest)} to {self._with_unit(column, highest)}")
        return figure(column, self._with_unit(column, f"{lowest} to {highest}"))

    def rows(self, count: float, adjective: str = "") -> str:
        """As in: 3 earlier invoices."""
        return counted(count, f"{adjective} {self.row_noun}".strip())

    @cached_property
    def row_noun(self) -> str:
        columns = (self.roles.reference, self.roles.row_id, self.roles.amount, self.roles.time)
        found = (word for column in columns if column for word in words(self.name(column)) if word in ROW_NOUNS)
        return next(found, "row")

    def date(self, moment: pd.Timestamp) -> str:
        return figure(self.roles.time, f"{moment.day} {moment:%B %Y}")

    def moment(self, moment: pd.Timestamp) -> str:
        return f"{self.date(moment)} at {self.time_of_day(moment)}" if self.has_time_of_day else self.date(moment)

    def time_of_day(self, moment: pd.Timestamp) -> str:
        return figure(self.roles.time, f"{moment:%H:%M}")

    def _digits(self, column: str, value: float, beside: float | None) -> str:
        is_money = column == self.roles.amount and 0.1 <= abs(value) < 1e15
        if is_money and (beside is None or round(value, 2) != round(beside, 2) or value == beside):
            return f"{value:,.2f}".removesuffix(".00")
        return number_in(column, value, beside)

    def _with_unit(self, column: str, digits: str) -> str:
        unit = self.units.get(column, "")
        if unit.endswith(CURRENCY_SIGNS):
            return f"-{unit}{digits[1:]}" if digits.startswith("-") else f"{unit}{digits}"
        return f"{digits}{unit}" if unit in ("", "%") else f"{digits} {unit}"
