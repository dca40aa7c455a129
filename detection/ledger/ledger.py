"""Payments as an auditor reads them: who was paid, on what day, how much, and under what reference."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd

from detection import sentences, tuning
from detection.arrays import Codes, Keys, Mask, Scores, codes_of
from detection.bands import top_band_starts
from detection.clock import DAY, Clock
from detection.currencies import currency_codes
from detection.glossary import Glossary
from detection.ledger.entries import Entries, find_cancelled, other_side
from detection.tables.names import words
from detection.tables.references import PAYEE_WORDS
from detection.tables.roles import Roles

WEEK = 7
LARGEST_AMOUNT = 1e13
"""Beyond this a float no longer holds the cents."""
QUIET_SHARE = 0.15
"""A day with less than this share of the usual postings is a day off."""
YOUNG_DAYS = 45
"""Until a ledger is so old, every payee is new and no rent has come twice."""


@dataclass(frozen=True)
class LedgerFinding:
    """One hit of a check."""

    key: int
    related: tuple[int, ...]
    """Keys of the rows that it is a hit together with, or because of."""
    amount: float
    """All that is at stake, in the currency of its row."""
    surprise: float
    """About minus the log of the chance that an honest row looks like this."""
    markup: str
    columns: tuple[str, ...]

    @property
    def text(self) -> str:
        return sentences.Sentence.parse(self.markup).text


class Ledger:
    """The entries that have a date and an amount, in order of time. A position is a place in that order."""

    def __init__(self, lines: pd.DataFrame, payee: str, glossary: Glossary) -> None:
        roles = glossary.roles
        self.time, self.amount, self.payee = str(roles.time), str(roles.amount), payee
        self.roles, self.glossary = roles, glossary
        lines = lines.sort_values(self.time, kind="stable")
        entries = Entries.of(lines, roles, payee)
        self.rows = lines.iloc[entries.leads].assign(**{payee: lines[payee].array[entries.payees]})
        self._cells = {column: cells.array for column, cells in self.rows.items()}
        self._codes = {column: codes_of(self.rows[column]) for column in (payee, *self.other_labels)}
        self.keys: Keys = self.rows.index.to_numpy(np.int64)
        self.amounts, self._kinds = entries.amounts, entries.kinds
        self.payees, self.currencies = self.codes(payee), currency_codes(self.rows, roles)
        clock = Clock.of(self.rows[self.time])
        assert clock
        self.days: Codes = clock.local // DAY
        self.weekdays = clock.weekdays
        self.is_day_off: Mask = _quiet_weekdays(clock)[self.weekdays]

    @classmethod
    def of(cls, rows: pd.DataFrame, glossary: Glossary) -> Self | None:
        """None unless the rows are a ledger, with a payee."""
        roles = glossary.roles.as_booked
        if not roles.is_ledger:
            return None
        sides = [name for name in (roles.amount, other_side(roles)) if name]
        lines = rows[rows[roles.time].notna() & (rows[sides].abs().max(axis=1) < LARGEST_AMOUNT)]
        payee = find_payee(lines, roles)
        return cls(lines, payee, replace(glossary, roles=roles)) if payee else None

    def __len__(self) -> int:
        return len(self.keys)

    @property
    def other_labels(self) -> list[str]:
        return sorted({*self.roles.entities, *self.roles.categories} - {self.payee, self.roles.currency})

    def codes(self, column: str) -> Codes:
        return self._codes[column]

    @cached_property
    def is_cancelled(self) -> Mask:
        """A reversal, or what it took back."""
        return find_cancelled(self._equal_payments, self.amounts, self.references)

    @cached_property
    def is_charge(self) -> Mask:
        """Money that goes to a payee, and stays there."""
        return (self.payees > 0) & (self.amounts > 0) & ~self.is_cancelled

    @cached_property
    def by_payee(self) -> Keys:
        """Positions of the charges, in order of payee and then of time."""
        order = np.argsort(self.payees, kind="stable")
        return order[self.is_charge[order]]

    @cached_property
    def same_payments(self) -> Codes:
        """A number that equal charges to one payee share. Any other entry has one of its own."""
        return np.where(self.is_charge, self._equal_payments, len(self) + np.arange(len(self)))

    @cached_property
    def _equal_payments(self) -> Codes:
        cells = [self.payees, self.currencies, self._kinds, np.abs(self.amounts).round(2)]
        return pd.Series(self.keys).groupby(cells, sort=False).ngroup().to_numpy()

    @cached_property
    def references(self) -> np.ndarray:
        """Each row's, or "" where it has none."""
        column = self.roles.reference
        return self.rows[column].to_numpy(object, na_value="") if column else np.full(len(self), "", object)

    @cached_property
    def has_changing_reference(self) -> Mask:
        """Whether the row's payee gets this amount under several references, and not under one contract's number."""
        codes = pd.Series(pd.factorize(self.references)[0])
        return (codes.groupby(self.same_payments).transform("nunique").to_numpy() > 2) & (self.references != "")

    @cached_property
    def usual_gaps(self) -> Scores:
        """For a regular payment, such as rent or a fixed price, the days between two. NaN for any other."""
        gaps = pd.Series(self.days).groupby(self.same_payments).diff()
        by_payment = gaps.where(gaps > 0).groupby(self.same_payments)
        repeats, usual = by_payment.transform("count"), by_payment.transform("median")
        unevenness = (by_payment.transform("max") - by_payment.transform("min")) / usual
        is_even = (repeats >= 2) & (usual >= WEEK - 1) & (unevenness <= tuning.ledger.regular_jitter)
        return usual.where(is_even | (repeats >= tuning.ledger.regular_repeats)).to_numpy()

    @cached_property
    def is_regular(self) -> Mask:
        return ~np.isnan(self.usual_gaps)

    @cached_property
    def may_be_regular(self) -> Mask:
        """The first payments of what may prove to be rent, since a month is judged against its past alone.

        They are a payee's only amount, and whole. It came again weeks later, or the ledger is too young for that.
        """
        by_payee = pd.DataFrame({"payment": self.same_payments, "day": self.days}).groupby(self.payees)
        is_fixed = (by_payee["payment"].transform("nunique").to_numpy() == 1) & (self.amounts % 1 == 0)
        came_again = (by_payee["day"].transform("max") - by_payee["day"].transform("min")).to_numpy() >= WEEK
        is_young = np.ptp(self.days) < YOUNG_DAYS
        is_huge = self.amounts > self.quantiles(0.99)
        found = is_fixed & self.is_charge & ~self.is_regular & (came_again | (is_young & ~is_huge))
        return found & (not self.is_customary(len(np.unique(self.payees[found]))))

    def quantiles(self, share: float) -> Scores:
        """For each entry, the amount below which this share of those in its currency lie."""
        by_currency = pd.Series(np.abs(self.amounts)).groupby(self.currencies)
        return by_currency.transform("quantile", share, interpolation="nearest").to_numpy()

    def band_starts(self, column: str, currency: int) -> Scores:
        """For each of the column's codes, the amount from which all rows have that label, if there is one."""
        return top_band_starts(self.codes(column), np.where(self.currencies == currency, self.amounts, np.nan))

    def is_customary(self, hits: int) -> bool:
        """What this many rows do is how the office works. A handful never is, however small the ledger."""
        return hits > max(tuning.ledger.customary_share * len(self), 5)

    def surprise(self, hits: int, bonus: float) -> float:
        """Of being one of so many hits. A custom is listed all the same, and ranks low."""
        rarity = float(np.log(len(self) / max(hits, 1)))
        return tuning.reference.routine_weight * rarity if self.is_customary(hits) else rarity + bonus

    def finding(self, position: int, related: Keys, surprise: float, markup: str, *columns: str) -> LedgerFinding:
        others = tuple(self.keys[related[related != position]].tolist())
        return LedgerFinding(int(self.keys[position]), others, float(self.amounts[position]), surprise, markup, columns)

    def cell(self, column: str, position: int) -> object:
        return self._cells[column][position]

    def quoted(self, column: str, position: int) -> str:
        return sentences.cell(column, self.cell(column, position))

    def named(self, column: str, position: int) -> str:
        return f"{self.glossary.name(column)} {self.quoted(column, position)}"

    def payee_at(self, position: int) -> str:
        return self.named(self.payee, position)

    def date_at(self, position: int) -> str:
        return self.glossary.date(self.cell(self.time, position))

    def money(self, position: int, amount: float | None = None) -> str:
        """The entry's amount, or another in its currency."""
        currency = self.roles.currency and self.cell(self.roles.currency, position)
        amount = self.amounts[position] if amount is None else amount
        return self.glossary.within(currency).value(self.amount, float(amount))

    @cached_property
    def last_date(self) -> str:
        return self.date_at(len(self) - 1)

    def among_all(self, count: int) -> str:
        """As in: 2 of the 3,061 invoices up to 14 December 2026."""
        return f"{count:,} of the {self.glossary.rows(len(self))} up to {self.last_date}"


def _quiet_weekdays(clock: Clock) -> Mask:
    """For each day of the week, whether next to nothing is booked on it. Not every weekend is on a Saturday."""
    rows = np.bincount(clock.weekdays, minlength=WEEK)
    return (rows < QUIET_SHARE * np.median(rows)) & (clock.span >= 2 * WEEK * DAY)


def find_payee(rows: pd.DataFrame, roles: Roles) -> str | None:
    """The label with the most values that come again. Of two that go together, the one that changes less."""
    labels = sorted({*roles.entities, *roles.categories} - {roles.currency})
    distinct = {column: rows[column].nunique() for column in labels}
    named = [column for column in distinct if PAYEE_WORDS.intersection(words(column))]
    recurring = [column for column, count in distinct.items() if 2 <= count <= len(rows) / 2]
    candidates = [column for column in named if distinct[column]] or recurring
    most = max((distinct[column] for column in candidates), default=0)
    # A payee's bank account has a few more values than the payee.
    finest = [column for column in candidates if distinct[column] >= 0.7 * most]
    return min(finest, key=lambda column: (distinct[column], len(column)), default=None)
