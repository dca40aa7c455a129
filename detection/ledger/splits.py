"""One purchase booked as several, each under a limit that the whole would pass."""

from collections.abc import Iterator
from math import lgamma

import numpy as np

from detection import tuning
from detection.arrays import Keys
from detection.ledger.ledger import Ledger, LedgerFinding

LEADING_DIGITS = (1, 1.5, 2, 2.5, 3, 4, 5, 7.5)
"""Limits are round numbers that begin like this."""


def split_payments(ledger: Ledger) -> Iterator[LedgerFinding]:
    known = _approval_limits(ledger)
    candidates = [
        found for limit in sorted({*_round_limits(ledger), *known}) for found in _splits(ledger, limit, known)
    ]
    taken: set[int] = set()
    for surprise, limit, run in sorted(candidates, key=lambda found: -found[0]):
        if taken.isdisjoint(run):
            taken.update(run)
            text = _sentence(ledger, run, limit)
            yield ledger.finding(run[-1], run, surprise, text, ledger.amount, ledger.payee)


def _round_limits(ledger: Ledger) -> list[float]:
    positive = ledger.amounts[ledger.amounts > 0]
    if not len(positive):
        return []
    lowest, highest = np.median(positive), 1.25 * positive.max()
    powers = 10.0 ** np.arange(np.floor(np.log10(lowest)), np.log10(highest))
    return [float(limit) for limit in np.outer(powers, LEADING_DIGITS).ravel() if lowest <= limit <= highest]


def _approval_limits(ledger: Ledger) -> set[float]:
    """The round number just below the amounts from which someone else approves."""
    limits = np.array(_round_limits(ledger))
    starts = [start for starts in ledger.band_starts.values() for start in starts[~np.isnan(starts)]]
    return {float(limits[limits <= start].max()) for start in starts if (limits <= start).any()}


def _splits(ledger: Ledger, limit: float, known: set[float]) -> Iterator[tuple[float, float, Keys]]:
    """Under a limit that the ledger shows, one day's halves and thirds count. Otherwise only amounts just below."""
    settings = tuning.ledger
    bands = [(settings.just_under_share, settings.split_days)]
    if limit in known:
        bands.append((settings.part_share, 0))
    for share, days in bands:
        is_in_band = (ledger.amounts >= share * limit) & (ledger.amounts < limit) & ~ledger.is_regular
        rates = _daily_rates(ledger, is_in_band)
        for run in _runs(ledger, ledger.by_payee[is_in_band[ledger.by_payee]], days):
            amounts = ledger.amounts[run]
            if amounts.sum() <= limit:
                continue
            expected = rates[ledger.payees[run[0]]] * (np.ptp(ledger.days[run]) + 1)
            surprise = lgamma(len(run)) - (len(run) - 1) * np.log(expected)
            # The closer they all come to the limit, the less is it chance.
            band_used = (limit - amounts.min()) / (limit - share * limit)
            surprise -= (len(run) - 1) * np.log(max(band_used, 0.1))
            surprise += settings.likely_bonus * (limit in known)
            if surprise >= settings.least_split_surprise:
                yield min(float(surprise), ledger.rarity(1) + settings.certain_bonus), limit, run


def _daily_rates(ledger: Ledger, is_in_band: np.ndarray) -> np.ndarray:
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
        f"each {under} {ledger.money(limit)} and {ledger.money(amounts.sum())} in all"
    )
