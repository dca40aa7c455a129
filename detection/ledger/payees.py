"""Payees that change: a detail that was stable and is new, and a large amount to a new or long-dormant one."""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np
import pandas as pd

from detection import tuning
from detection.clock import DAY
from detection.ledger.ledger import Ledger, LedgerFinding
from detection.wording import duration


def changed_details(ledger: Ledger) -> Iterator[LedgerFinding]:
    for column in ledger.other_labels:
        yield from _changes(ledger, column)


def _changes(ledger: Ledger, column: str) -> Iterator[LedgerFinding]:
    codes = ledger.codes(column)
    # A label that the amount explains, such as the approver of large invoices, is no change.
    is_telling = (codes > 0) & np.isnan(ledger.band_starts[column])[codes]
    order = ledger.by_payee[is_telling[ledger.by_payee]]
    payees, values = ledger.payees[order], codes[order]
    is_same_payee = np.diff(payees, prepend=-1) == 0
    is_change = is_same_payee & (np.diff(values, prepend=-1) != 0)
    if not is_change.any() or ledger.is_customary(int(is_change.sum()) // 2):
        return

    begins_run = ~is_same_payee | is_change
    run_starts = np.flatnonzero(begins_run)
    is_first_use = ~pd.DataFrame({"payee": payees, "value": values}).duplicated().to_numpy()
    # Each payee has a bank account of its own, where many share a cost centre. A change of the first matters more.
    is_own_detail = len(np.unique(values)) >= len(np.unique(payees)) / 2
    bonus = tuning.ledger.certain_bonus if is_own_detail else 0
    for start, place in pairwise(run_starts):
        if is_change[place] and is_first_use[place] and place - start >= tuning.ledger.stable_rows:
            position, before = order[place], order[start:place]
            text = (
                f"Changed {ledger.glossary.name(column)}: {ledger.quoted(column, position)} is new for "
                f"{ledger.payee_at(position)}, whose previous {ledger.glossary.rows(len(before))} had "
                f"{ledger.quoted(column, before[-1])}"
            )
            surprise = ledger.rarity(int(is_change.sum())) + bonus
            yield ledger.finding(position, before[-3:], surprise, text, column, ledger.payee)


def large_to_stranger(ledger: Ledger) -> Iterator[LedgerFinding]:
    order, settings = ledger.by_payee, tuning.ledger
    is_first = np.diff(ledger.payees[order], prepend=-1) != 0
    last_seen = np.where(is_first, ledger.days[0], np.roll(ledger.days[order], 1))
    silence = ledger.days[order] - last_seen
    # Early in a ledger every payee is new, and one that is paid once a year is always dormant.
    usual_silence = np.quantile(silence[~is_first], 0.98) if not is_first.all() else np.inf
    least_silence = np.maximum(np.where(is_first, settings.new_after_days, settings.dormant_days), usual_silence)
    is_large = ledger.amounts[order] > np.quantile(ledger.amounts, settings.large_quantile)
    hits = np.flatnonzero((silence >= least_silence) & is_large & ~ledger.is_regular[order])
    if ledger.is_customary(len(hits)):
        return
    typical = float(np.quantile(ledger.amounts, 0.5, method="nearest"))
    for place in hits:
        position = order[place]
        large = f"{ledger.money(ledger.amounts[position])}, where {ledger.money(typical)} is typical"
        if is_first[place]:
            text = f"New payee: the first {ledger.glossary.row_noun} of {ledger.payee_at(position)} is for {large}"
        else:
            text = f"Dormant payee: after {duration(silence[place] * DAY)}, {ledger.payee_at(position)} gets {large}"
        related = order[place - (not is_first[place]) : place]
        surprise = ledger.rarity(len(hits)) + settings.likely_bonus
        yield ledger.finding(position, related, surprise, text, ledger.payee, ledger.amount)
