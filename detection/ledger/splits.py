"""One purchase booked as several, each under a limit that the whole would pass."""

from collections.abc import Iterator
from dataclasses import replace
from math import lgamma

import numpy as np

from detection import tuning
from detection.arrays import Keys, Mask, Scores
from detection.ledger.ledger import Ledger, LedgerFinding

LEADING_DIGITS = (1, 1.5, 2, 2.5, 3, 4, 5, 7.5)
"""Limits are round numbers that begin like this."""
SPLIT_DAYS = 2
"""The parts of a split follow each other within so many days."""
PART_SHARE = 0.3
"""Under a limit that the approvers show, thirds of it count as parts."""

Split = tuple[float, float, Keys]
"""Its surprise, its limit and its parts."""


def split_payments(ledger: Ledger) -> Iterator[LedgerFinding]:
    candidates = [split for currency in np.unique(ledger.currencies) for split in _splits_in(ledger, currency)]
    taken: set[int] = set()
    for surprise, limit, parts in sorted(candidates, key=lambda split: -split[0]):
        if taken.isdisjoint(parts):
            taken.update(parts)
            text = _sentence(ledger, parts, limit)
            finding = ledger.finding(parts[-1], parts, surprise, text, ledger.amount, ledger.payee)
            yield replace(finding, amount=float(ledger.amounts[parts].sum()))


def _splits_in(ledger: Ledger, currency: int) -> Iterator[Split]:
    """Under a limit that the ledger shows, one day's halves and thirds count. Otherwise only amounts just below."""
    is_charge = ledger.is_charge & (ledger.currencies == currency)
    limits = _round_limits(ledger.amounts[is_charge])
    # An approval limit is the round number just below the amounts from which someone else approves.
    starts = np.concatenate([[], *(ledger.band_starts(column, currency) for column in ledger.other_labels)])
    shown = {limits[limits <= start].max() for start in starts[~np.isnan(starts)] if (limits <= start).any()}
    for limit in limits.tolist():
        is_under = is_charge & ~ledger.is_regular & (ledger.amounts < limit)
        bonus = tuning.ledger.likely_bonus * (limit in shown)
        yield from _splits(ledger, is_under, limit, tuning.ledger.just_under_share, SPLIT_DAYS, bonus)
        if limit in shown:
            yield from _splits(ledger, is_under, limit, PART_SHARE, 0, bonus)


def _round_limits(amounts: Scores) -> Scores:
    if not len(amounts):
        return amounts
    lowest, highest = np.median(amounts), 1.25 * amounts.max()
    limits = np.outer(10.0 ** np.arange(np.floor(np.log10(lowest)), np.log10(highest)), LEADING_DIGITS).ravel()
    return limits[(lowest <= limits) & (limits <= highest)]


def _splits(ledger: Ledger, is_under: Mask, limit: float, share: float, days: int, bonus: float) -> Iterator[Split]:
    is_in_band = is_under & (ledger.amounts >= share * limit)
    rates = _daily_rates(ledger, is_in_band)
    for run in _runs(ledger, ledger.by_payee[is_in_band[ledger.by_payee]], days):
        amounts, references = ledger.amounts[run], set(ledger.references[run])
        is_one_document = len(references) == 1 and "" not in references
        if amounts.sum() <= limit or is_one_document:
            continue
        expected = rates[ledger.payees[run[0]]] * (np.ptp(ledger.days[run]) + 1)
        surprise = lgamma(len(run)) - (len(run) - 1) * np.log(expected) + bonus
        # The closer they all come to the limit, the less is it chance.
        band_used = (limit - amounts.min()) / (limit - share * limit)
        surprise -= (len(run) - 1) * np.log(max(band_used, 0.1))
        if surprise >= tuning.ledger.least_split_surprise:
            yield min(float(surprise), ledger.surprise(1, tuning.ledger.certain_bonus)), limit, run


def _daily_rates(ledger: Ledger, is_in_band: Mask) -> Scores:
    """For each payee, the rows in the band on a day when something is booked."""
    rows = np.bincount(ledger.payees)
    in_band = np.bincount(ledger.payees, is_in_band)
    # A split must not make itself look usual, so its two rows are left out.
    expected = np.maximum(in_band - 2, np.maximum(rows * is_in_band.mean(), 0.5))
    return expected / (1 + np.count_nonzero(np.diff(ledger.days)))


def _runs(ledger: Ledger, positions: Keys, days: int) -> Iterator[Keys]:
    """Two or more rows of one payee, each within so many days of the last."""
    is_apart = (np.diff(ledger.payees[positions]) != 0) | (np.diff(ledger.days[positions]) > days)
    edges = np.r_[0, np.flatnonzero(is_apart) + 1, len(positions)]
    for place in np.flatnonzero(np.diff(edges) > 1):
        run = positions[edges[place] : edges[place + 1]]
        if np.ptp(ledger.days[run]) <= 2 * days:
            yield run


def _sentence(ledger: Ledger, run: Keys, limit: float) -> str:
    amounts, first, last = ledger.amounts[run], ledger.date_at(run[0]), ledger.date_at(run[-1])
    dates = f"on {first}" if first == last else f"from {first} to {last}"
    under = "just under" if amounts.min() >= tuning.ledger.just_under_share * limit else "under"
    return (
        f"Possible split: {ledger.glossary.rows(len(run))} for {ledger.payee_at(run[0])} {dates}, "
        f"each {under} {ledger.money(run[0], limit)} and {ledger.money(run[0], amounts.sum())} in all"
    )
