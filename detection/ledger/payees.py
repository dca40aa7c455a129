"""Payees that change: a detail that was stable and is new, and a large amount to a new or long-dormant one."""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np
import pandas as pd

from detection import tuning
from detection.clock import DAY
from detection.ledger.ledger import YOUNG_DAYS, Ledger, LedgerFinding
from detection.wording import duration

STABLE_ROWS = 3
DORMANT_DAYS = 120
"""More than a quarter, since some bills come quarterly."""
LARGE_QUANTILE = 0.9


def changed_details(ledger: Ledger) -> Iterator[LedgerFinding]:
    for column in ledger.other_labels:
        yield from _changes(ledger, column)


def _changes(ledger: Ledger, column: str) -> Iterator[LedgerFinding]:
    codes = ledger.codes(column)
    # A label that the amount explains, such as the approver of large invoices, is no change.
    is_explained = ~np.isnan(ledger.band_starts(column, int(np.bincount(ledger.currencies).argmax())))
    order = ledger.by_payee[((codes > 0) & ~is_explained[codes])[ledger.by_payee]]
    payees, values = ledger.payees[order], codes[order]
    is_same_payee = np.diff(payees, prepend=-1) == 0
    is_change = is_same_payee & (np.diff(values, prepend=-1) != 0)
    changes = int(is_change.sum())
    # Each payee has a bank account of its own, however often that is changed. Clerks are shared, and take turns.
    is_own_detail = len(pd.unique(values)) >= (~is_same_payee).sum() / 2 and _are_seldom_shared(payees, values)
    if not changes or (not is_own_detail and ledger.is_customary(changes // 2)):
        return

    is_first_use = ~pd.Index(payees * (codes.max() + 1) + values).duplicated()
    surprise = ledger.surprise(changes, tuning.ledger.certain_bonus if is_own_detail else 0)
    for start, place in pairwise(np.flatnonzero(~is_same_payee | is_change)):
        if is_change[place] and is_first_use[place] and place - start >= STABLE_ROWS:
            position, before = order[place], order[start:place]
            text = (
                f"Changed {ledger.glossary.name(column)}: {ledger.quoted(column, position)} is new for "
                f"{ledger.payee_at(position)}, whose previous {ledger.glossary.rows(len(before))} had "
                f"{ledger.quoted(column, before[-1])}"
            )
            yield ledger.finding(position, before[-STABLE_ROWS:], surprise, text, column, ledger.payee)


def _are_seldom_shared(payees: np.ndarray, values: np.ndarray) -> bool:
    return bool((pd.Series(payees).groupby(values).nunique() > 1).mean() < 0.5)


def large_to_new_or_dormant(ledger: Ledger) -> Iterator[LedgerFinding]:
    order = ledger.by_payee
    is_first = np.diff(ledger.payees[order], prepend=-1) != 0
    last_seen = np.where(is_first, ledger.days[0], np.roll(ledger.days[order], 1))
    silence = ledger.days[order] - last_seen
    # Early in a ledger every payee is new, and one that is paid once a year is always dormant.
    usual_silence = np.quantile(silence[~is_first], 0.98) if not is_first.all() else np.inf
    least_silence = np.maximum(np.where(is_first, YOUNG_DAYS, DORMANT_DAYS), usual_silence)
    is_large = (ledger.amounts > ledger.quantiles(LARGE_QUANTILE)) & ~ledger.is_regular
    hits = np.flatnonzero((silence >= least_silence) & is_large[order])
    typical, surprise = ledger.quantiles(0.5), ledger.surprise(len(hits), tuning.ledger.likely_bonus)
    for place in hits:
        position = order[place]
        large = f"{ledger.money(position)}, where {ledger.money(position, typical[position])} is typical"
        if is_first[place]:
            text = f"New payee: the first {ledger.glossary.row_noun} of {ledger.payee_at(position)} is for {large}"
        else:
            text = f"Dormant payee: after {duration(silence[place] * DAY)}, {ledger.payee_at(position)} gets {large}"
        related = order[place - (not is_first[place]) : place]
        yield ledger.finding(position, related, surprise, text, ledger.payee, ledger.amount)
