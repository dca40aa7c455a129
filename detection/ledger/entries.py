"""From a ledger's lines to its entries: a journal has several lines for one, and a reversal takes one back."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from detection.arrays import Codes, Keys, Mask, Scores, codes_of
from detection.clock import local_days
from detection.tables.names import words
from detection.tables.roles import Roles

PAID_OFF_SHARE = 0.25
"""Where more of the entries are taken back than this, it is by their payments, and each still stands."""
_OTHER_SIDES = {"debit": "credit", "credit": "debit", "soll": "haben", "haben": "soll", "dr": "cr", "cr": "dr"}
_SIDE_MARKS = ({"d", "c"}, {"dr", "cr"}, {"debit", "credit"}, {"s", "h"})
_NEGATIVE_MARK = r"(?i)^(?:c|cr|credit|h)$"
_REVERSAL = r"(?i)\b(?:reversal|storno)"


@dataclass(frozen=True)
class Entries:
    leads: Keys
    """Among the lines, the position of the one that stands for each entry: its largest debit."""
    payees: Keys
    """And of a line that names its payee."""
    amounts: Scores
    """Negative for one that runs the other way, as a credit note does."""
    kinds: Codes
    """The account that was credited, which tells an invoice from its payment. All 0 unless it is a journal."""

    @classmethod
    def of(cls, lines: pd.DataFrame, roles: Roles, payee: str) -> Self:
        """The lines are in order of time."""
        amounts, every_line = _signed_amounts(lines, roles), np.arange(len(lines))
        single = cls(every_line, every_line, amounts, np.zeros(len(lines), np.int64))
        if not roles.reference or (amounts < 0).mean() < 0.1:
            return single
        numbers = _entry_numbers(lines, roles, amounts)
        table = pd.DataFrame({"amount": amounts, "debit": amounts.clip(0), "has_payee": lines[payee].notna().array})
        by_entry = table.groupby(numbers)
        is_balanced = (by_entry["amount"].sum().abs() < 0.005) & (by_entry.size() > 1)
        if is_balanced.mean() < 0.5:
            return single
        debits, credits = by_entry["amount"].idxmax().to_numpy(), by_entry["amount"].idxmin().to_numpy()
        accounts = _accounts(lines, roles, debits, credits)
        totals = by_entry["debit"].sum().round(2).to_numpy()
        is_reverse, kinds = _runs_backwards(accounts[debits], accounts[credits])
        order = np.argsort(debits)
        payees = by_entry["has_payee"].idxmax().to_numpy()
        return cls(debits[order], payees[order], np.where(is_reverse, -totals, totals)[order], kinds[order])


def other_side(roles: Roles) -> str | None:
    """The column of credits, where the amount is that of debits."""
    wanted = {_OTHER_SIDES[word] for word in words(roles.amount or "") if word in _OTHER_SIDES}
    return next((name for name in roles.measures if wanted.intersection(words(name))), None)


def _signed_amounts(lines: pd.DataFrame, roles: Roles) -> Scores:
    """A credit is told by its sign, by a column of its own, or by a mark beside it."""
    if credit := other_side(roles):
        return (lines[roles.amount].fillna(0) - lines[credit].fillna(0)).to_numpy(float)
    amounts = lines[roles.amount].to_numpy(float)
    for column in roles.categories if (amounts >= 0).all() else ():
        marks = lines[column].array.categories.astype("str")
        is_negative = marks.str.contains(_NEGATIVE_MARK if set(marks.str.lower()) in _SIDE_MARKS else _REVERSAL)
        if is_negative.any():
            return np.where(np.r_[False, is_negative][codes_of(lines[column])], -amounts, amounts)
    return amounts


def _entry_numbers(lines: pd.DataFrame, roles: Roles, amounts: Scores) -> Codes:
    """The lines of one document and day are an entry, up to where they balance. Any more are the next entry."""
    references = pd.factorize(lines[roles.reference])[0]
    references = np.where(references < 0, -1 - np.arange(len(lines)), references)
    cents = pd.Series(np.round(amounts * 100))
    documents = cents.groupby([local_days(lines[roles.time]), references], sort=False).ngroup()
    balances = cents.groupby(documents).cumsum() == 0
    earlier_entries = balances.groupby(documents).cumsum() - balances
    return cents.groupby([documents, earlier_entries], sort=False).ngroup().to_numpy()


def _accounts(lines: pd.DataFrame, roles: Roles, debits: Keys, credits: Keys) -> Codes:
    """Each line's. It is the label that differs between an entry's two sides, and says more than which side it is."""
    candidates = [codes_of(lines[column]) for column in sorted((*roles.categories, *roles.entities))]
    differing = [
        codes for codes in candidates if ((codes[debits] != codes[credits]) & (codes[debits] > 0)).mean() > 0.8
    ]
    return max(differing, key=lambda codes: codes.max(), default=np.zeros(len(lines), np.int64))


def _runs_backwards(debited: Codes, credited: Codes) -> tuple[Mask, Codes]:
    """Whether more entries go the other way between the same two accounts, and the account that those credit."""
    width = max(debited.max(), credited.max()) + 1
    counts = pd.Series(debited * width + credited).value_counts()
    same, opposite = (
        counts.reindex(first * width + second, fill_value=0).to_numpy()
        for first, second in ((debited, credited), (credited, debited))
    )
    return opposite > same, np.where(opposite > same, debited, credited)


def find_cancelled(payments: Codes, amounts: Scores, references: np.ndarray) -> Mask:
    """Reversals, and the entries that they take back: the latest equal payment, under the same reference if any is."""
    is_cancelled, standing = np.zeros(len(amounts), bool), dict[int, list[int]]()
    for position in np.flatnonzero(np.isin(payments, payments[amounts < 0])).tolist():
        earlier = standing.setdefault(payments[position], [])
        if amounts[position] > 0:
            earlier.append(position)
        elif earlier:
            same = (each for each in reversed(earlier[-100:]) if references[each] == references[position])
            original = next(same, earlier[-1])
            earlier.remove(original)
            is_cancelled[[original, position]] = True
    are_payments = is_cancelled.sum() / 2 > max(PAID_OFF_SHARE * (amounts > 0).sum(), 5)
    return is_cancelled & (not are_payments)
