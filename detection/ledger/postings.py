"""Single postings that an office seldom makes: round amounts, days off, and one person in two roles."""

from collections.abc import Iterator
from itertools import combinations

import numpy as np
import pandas as pd

from detection import tuning
from detection.arrays import Codes
from detection.ledger.ledger import QUIET_SHARE, Ledger, LedgerFinding
from detection.tables.names import words

NO_ROWS = np.empty(0, np.int64)
COMMON_HOLIDAYS = {(1, 1), (5, 1), (12, 25), (12, 26)}
"""Months and days. Any other holiday is known by how little was booked on it."""
PERSON_WORDS = {
    *("by", "user", "clerk", "employee", "preparer", "requester", "requestor", "creator", "maker", "buyer", "poster"),
    *("approver", "approved", "reviewer", "checker", "signer", "authoriser", "authorizer", "manager"),
}
COMPARED_COLUMNS = 12


def round_amounts(ledger: Ledger) -> Iterator[LedgerFinding]:
    typical = ledger.quantiles(0.5)
    step = np.maximum(10 ** np.floor(np.log10(np.maximum(typical, 1))) / 2, 50)
    is_round = (ledger.amounts % step == 0) & (np.abs(ledger.amounts) >= np.maximum(typical, 2 * step))
    # Some payees bill nothing but round amounts.
    round_rows, rows = np.bincount(ledger.payees, is_round), np.bincount(ledger.payees)
    is_habit = (round_rows >= 3) & (round_rows >= rows / 2)
    hits = np.flatnonzero(is_round & ~ledger.is_regular & ~ledger.is_cancelled & ~is_habit[ledger.payees])
    for position in hits.tolist():
        text = f"Round amount: exactly {ledger.money(position)}"
        payee = ledger.payees[position]
        if payee and rows[payee] - round_rows[payee] > 1:
            others = ledger.glossary.rows(rows[payee] - round_rows[payee])
            text += f", where {ledger.payee_at(position)} has {others} that are not round"
            text += f" (up to {ledger.last_date})"
        surprise = _surprise(ledger, position, len(hits))
        yield ledger.finding(position, NO_ROWS, surprise, text, ledger.amount, ledger.payee)


def weekend_postings(ledger: Ledger) -> Iterator[LedgerFinding]:
    by_weekday = np.bincount(ledger.weekdays)
    hits = np.flatnonzero(ledger.is_day_off & ~ledger.is_regular)
    for position in hits.tolist():
        day = f"{ledger.cell(ledger.time, position):%A}"
        kind = "at the weekend" if ledger.weekdays[position] >= 5 else "on a day off"
        same_day = int(by_weekday[ledger.weekdays[position]])
        text = f"Posted {kind}, on {day} {ledger.date_at(position)}: {day}s have {ledger.among_all(same_day)}"
        surprise = _surprise(ledger, position, len(hits))
        yield ledger.finding(position, NO_ROWS, surprise, text, ledger.time)


def holiday_postings(ledger: Ledger) -> Iterator[LedgerFinding]:
    """A working day on which the office was all but shut. The first and the last day may only be cut short."""
    is_counted = ~ledger.is_day_off & ~ledger.is_regular
    days, rows = np.unique(ledger.days[is_counted], return_counts=True)
    if len(days) < 10:
        return
    usual = np.quantile(rows, 0.5, method="nearest")
    is_inner = (days > ledger.days[0]) & (days < ledger.days[-1])
    is_common = np.array([(date.month, date.day) in COMMON_HOLIDAYS for date in pd.to_datetime(days, unit="D")])
    is_shut = is_inner & (rows <= QUIET_SHARE * np.quantile(rows, 0.1))
    is_holiday = is_shut | (is_common & (rows <= usual / 3))
    hits = np.flatnonzero(is_counted & np.isin(ledger.days, days[is_holiday]))
    for position in hits.tolist():
        booked = np.searchsorted(ledger.days, ledger.days[position] + np.arange(2))
        text = (
            f"Posted on a holiday, it seems: {ledger.date_at(position)} has {ledger.glossary.rows(np.ptp(booked))}, "
            f"where a working day has about {usual:,}"
        )
        surprise = _surprise(ledger, position, len(hits))
        yield ledger.finding(position, NO_ROWS, surprise, text, ledger.time)


def _surprise(ledger: Ledger, position: int, hits: int) -> float:
    """Rent is round, and is paid on its day whatever day that is."""
    weight = tuning.reference.routine_weight if ledger.may_be_regular[position] else 1
    return weight * ledger.surprise(hits, tuning.ledger.likely_bonus)


def same_person(ledger: Ledger) -> Iterator[LedgerFinding]:
    codes = _shared_codes(ledger, [ledger.payee, *ledger.other_labels][:COMPARED_COLUMNS])
    for (first, one), (second, other) in combinations(codes.items(), 2):
        hits = np.flatnonzero((one == other) & (one >= 0))
        is_person = bool(PERSON_WORDS.intersection(words(first) + words(second)))
        if not is_person and ledger.is_customary(len(hits)):
            continue  # Two columns of one thing, such as where to bill and where to ship.
        for position in hits.tolist():
            value = str(ledger.cell(first, position))
            # Two short codes can be equal by chance.
            if is_person or not value.isdigit():
                names = f"{ledger.glossary.name(first)} and {ledger.glossary.name(second)}"
                text = (
                    f"The same {'person' if is_person else 'name'}, {ledger.quoted(first, position)}, is both {names}. "
                    f"They are the same in {ledger.among_all(len(hits))}"
                )
                surprise = ledger.surprise(len(hits), tuning.ledger.certain_bonus)
                yield ledger.finding(position, NO_ROWS, surprise, text, first, second)


def _shared_codes(ledger: Ledger, columns: list[str]) -> dict[str, Codes]:
    """Each column's values as numbers from one list that ignores letter case, with -1 for a blank."""
    numbers: dict[str, int] = {}
    shared = {}
    for column in columns:
        labels = ledger.rows[column].array.categories.tolist()
        by_code = [-1, *(numbers.setdefault(label.strip().casefold(), len(numbers)) for label in labels)]
        shared[column] = np.array(by_code)[ledger.codes(column)]
    return shared
