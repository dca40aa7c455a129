"""Several rows of one entity, told in a sentence."""

import numpy as np
import pandas as pd

from detection.clock import DAY
from detection.ledger.ledger import LARGEST_AMOUNT
from detection.reasons import Reason
from detection.sentences import from_verdicts
from detection.signals.facts import RowFacts
from detection.wording import duration, number

SHOWN_ROWS = 10
"""So many of the rows are shown beside its alert."""
LEAP = 5.0
"""Small amounts and then large ones, as when a stolen card is tried out, are told apart from this ratio on."""


def summarise_rows(
    facts: RowFacts, entity: str, rows: pd.DataFrame, partner: str = "", typical: float = 1, aside: str = ""
) -> Reason:
    """As in: user "7" has 31 payments with 31 different card values (1 is typical) in 9 days, 17,816 in all."""
    glossary = facts.glossary
    text = f"{facts.named(entity)} has {glossary.rows(len(rows))}"
    if partner:
        text += f" with {rows[partner].nunique():,} different {glossary.name(partner)} values"
        text += f" ({number(typical)} is typical)"
    amounts = _amounts(facts, rows)
    text += f"{_period(facts, rows)}{amounts}"
    if aside:
        text += f" ({aside})"
    if confirmed := facts.incidents_among(rows):
        text += from_verdicts(f", {len(confirmed):,} of them already confirmed", confirmed)
    columns = tuple(filter(None, (entity, partner, amounts and facts.roles.amount)))
    return Reason(text, columns, related=nearest_keys(facts, rows))


def nearest_keys(facts: RowFacts, rows: pd.DataFrame) -> tuple[int, ...]:
    """The other rows that stand nearest to the alert's own, in their order."""
    first = np.clip(rows.index.get_loc(facts.key) - SHOWN_ROWS // 2, 0, max(len(rows) - SHOWN_ROWS - 1, 0))
    return tuple(key for key in rows.index[first : first + SHOWN_ROWS + 1].tolist() if key != facts.key)


def _period(facts: RowFacts, rows: pd.DataFrame) -> str:
    time, glossary = facts.roles.time, facts.glossary
    if not time or len(rows) < 2 or rows[time].hasnans:
        return ""
    first, last = rows[time].iloc[0], rows[time].iloc[-1]
    seconds = (last - first).total_seconds()
    if glossary.has_time_of_day:
        return f" in {duration(seconds)}" if seconds else " at the same moment"
    return f" in {duration((round(seconds / DAY) + 1) * DAY)}" if seconds else f" on {glossary.date(first)}"


def _amounts(facts: RowFacts, rows: pd.DataFrame) -> str:
    amount, glossary = facts.roles.amount, facts.glossary
    if not amount or not (rows[amount].abs() < LARGEST_AMOUNT).all():
        return ""
    amounts = rows[amount].to_numpy()
    highest_so_far = np.maximum.accumulate(amounts)[:-1]
    lowest_after = np.minimum.accumulate(amounts[::-1])[::-1][1:]
    leaps = np.flatnonzero((highest_so_far > 0) & (lowest_after >= LEAP * highest_so_far))
    if not (len(leaps) and facts.time and glossary.has_time_of_day):
        return f", {glossary.value(amount, amounts.sum())} in all"
    small, large = (
        f"{len(part):,} of {glossary.range(amount, part.min(), part.max())}"
        for part in np.split(amounts, leaps[:1] + 1)
    )
    return f": {small}, then {large}"
