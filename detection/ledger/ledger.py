"""Payments as an auditor reads them: who was paid, on what day, how much, and under what reference."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd

from detection import sentences, tuning
from detection.arrays import Codes, Keys, Mask, Scores, codes_of
from detection.bands import top_band_starts
from detection.clock import DAY, Clock
from detection.glossary import Glossary
from detection.tables.names import words
from detection.tables.references import PAYEE_WORDS
from detection.tables.roles import Roles

WEEK = 7
LARGEST_AMOUNT = 1e13
"""Beyond this a float no longer holds the cents."""


@dataclass(frozen=True)
class LedgerFinding:
    """One hit of a check."""

    key: int
    related: tuple[int, ...]
    """Keys of the rows that it is a hit together with, or because of."""
    surprise: float
    """About minus the log of the chance that an honest row looks like this."""
    markup: str
    columns: tuple[str, ...]

    @property
    def text(self) -> str:
        return sentences.Sentence.parse(self.markup).text


class Ledger:
    """The rows that have a date and an amount, in order of time. A position is a place in that order."""

    def __init__(self, rows: pd.DataFrame, payee: str, glossary: Glossary) -> None:
        roles = glossary.roles
        self.time, self.amount, self.payee = str(roles.time), str(roles.amount), payee
        self.roles, self.glossary = roles, glossary
        self.rows = rows[_are_postings(rows, roles)].sort_index().sort_values(self.time, kind="stable")
        self.keys: Keys = self.rows.index.to_numpy(np.int64)
        self.amounts: Scores = self.rows[self.amount].to_numpy(float)
        self.payees = self.codes(payee)
        clock = Clock.of(self.rows[self.time])
        assert clock
        self.days: Codes = clock.local // DAY
        self.weekdays = clock.weekdays
        self.is_day_off: Mask = _quiet_weekdays(clock)[self.weekdays]

    @classmethod
    def of(cls, rows: pd.DataFrame, glossary: Glossary) -> Self | None:
        """None unless the rows are a ledger, with a payee."""
        roles = glossary.roles
        if not roles.is_ledger:
            return None
        some = rows.iloc[:: max(len(rows) // tuning.ledger.sampled_rows, 1)]
        some = some[_are_postings(some, roles)]
        payee = _find_payee(some, roles)
        return cls(rows, payee, glossary) if payee else None

    def __len__(self) -> int:
        return len(self.keys)

    @property
    def other_labels(self) -> list[str]:
        return sorted({*self.roles.entities, *self.roles.categories} - {self.payee})

    def codes(self, column: str) -> Codes:
        return codes_of(self.rows[column])

    @cached_property
    def by_payee(self) -> Keys:
        """Positions of the rows that name a payee, in order of payee and then of time."""
        order = np.argsort(self.payees, kind="stable")
        return order[self.payees[order] > 0]

    @cached_property
    def same_payments(self) -> Codes:
        """A number for each pair of a payee and an amount."""
        amounts = pd.factorize(self.amounts.round(2))[0]
        return pd.factorize(self.payees * (amounts.max() + 1) + amounts)[0]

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

    @property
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
        is_young = np.ptp(self.days) < tuning.ledger.new_after_days
        is_large = self.amounts > np.quantile(self.amounts, tuning.ledger.rent_quantile)
        found = is_fixed & (self.payees > 0) & ~self.is_regular & (came_again | (is_young & ~is_large))
        return found & (not self.is_customary(len(np.unique(self.payees[found]))))

    @cached_property
    def band_starts(self) -> dict[str, Scores]:
        """For each column and each of its codes, the amount from which all rows have that label, if there is one."""
        return {column: top_band_starts(self.codes(column), self.amounts) for column in self.other_labels}

    def rarity(self, hits: int) -> float:
        """The surprise of being one of so many hits."""
        return float(np.log(len(self) / max(hits, 1)))

    def is_customary(self, hits: int) -> bool:
        """What this many rows do is how the office works."""
        return hits > max(tuning.ledger.customary_share * len(self), tuning.ledger.never_customary)

    def finding(self, position: int, related: Keys, surprise: float, markup: str, *columns: str) -> LedgerFinding:
        shown = self.keys[related[related != position][-tuning.ledger.related_rows :]]
        return LedgerFinding(int(self.keys[position]), tuple(shown.tolist()), surprise, markup, columns)

    def cell(self, column: str, position: int) -> object:
        return self.rows[column].array[position]

    def quoted(self, column: str, position: int) -> str:
        return sentences.cell(column, self.cell(column, position), int(self.keys[position]))

    def named(self, column: str, position: int) -> str:
        return f"{self.glossary.name(column)} {self.quoted(column, position)}"

    def payee_at(self, position: int) -> str:
        return self.named(self.payee, position)

    def date_at(self, position: int) -> str:
        return self.glossary.date(self.cell(self.time, position))

    def money(self, amount: float) -> str:
        return self.glossary.value(self.amount, float(amount))

    def among_all(self, count: int) -> str:
        """As in: 2 of the 3,061 invoices up to 14 December 2026."""
        return f"{count:,} of the {self.glossary.rows(len(self))} up to {self.date_at(len(self) - 1)}"


def _are_postings(rows: pd.DataFrame, roles: Roles) -> pd.Series:
    return rows[roles.time].notna() & (rows[roles.amount].abs() < LARGEST_AMOUNT)


def _quiet_weekdays(clock: Clock) -> Mask:
    """For each day of the week, whether next to nothing is booked on it. Not every weekend is on a Saturday."""
    rows = np.bincount(clock.weekdays, minlength=WEEK)
    return (rows < tuning.ledger.quiet_share * np.median(rows)) & (clock.span >= 2 * WEEK * DAY)


def _find_payee(rows: pd.DataFrame, roles: Roles) -> str | None:
    """The label with the most values that come again. Of two that go together, the one that changes less."""
    distinct = {column: rows[column].nunique() for column in sorted({*roles.entities, *roles.categories})}
    named = [column for column in distinct if PAYEE_WORDS.intersection(words(column))]
    recurring = [column for column, count in distinct.items() if 2 <= count <= len(rows) / 2]
    candidates = [column for column in named if distinct[column]] or recurring
    most = max((distinct[column] for column in candidates), default=0)
    finest = [column for column in candidates if distinct[column] >= tuning.ledger.alike_share * most]
    return min(finest, key=lambda column: (distinct[column], len(column)), default=None)
