"""The same bill paid twice: under the same reference, under a retyped one, or a few days later under another."""

import re
from collections.abc import Callable, Iterator

import numpy as np

from detection import tuning
from detection.arrays import Keys
from detection.clock import DAY
from detection.ledger.ledger import Ledger, LedgerFinding
from detection.wording import duration

COMPARED_PAYMENTS = 3
"""Each payment is compared with so many earlier ones of the same amount to the same payee."""
NEAR_DAYS = 7
"""Equal amounts so close are a possible duplicate whatever their references."""
TOO_SOON_SHARE = 0.3
"""A regular payment within this share of its usual gap is a repeat."""

Pair = tuple[int, int]
"""The positions of an earlier payment and of its repeat."""


def exact_duplicates(ledger: Ledger) -> Iterator[LedgerFinding]:
    return _under_one_reference(ledger, _is_same, "Duplicate")


def retyped_duplicates(ledger: Ledger) -> Iterator[LedgerFinding]:
    return _under_one_reference(ledger, is_retyped, "Duplicate with a retyped reference")


def _under_one_reference(ledger: Ledger, match: Callable[[str, str], bool], title: str) -> Iterator[LedgerFinding]:
    if not (reference := ledger.roles.reference):
        return
    pairs = _first_for_each_repeat([pair for pair in _repeats(ledger) if match(*_references(ledger, pair))])
    surprise = ledger.surprise(len(pairs), tuning.ledger.certain_bonus)
    for earlier, later in pairs:
        is_respelled = ledger.references[earlier] != ledger.references[later]
        spelling = f"as {ledger.quoted(reference, earlier)} " if is_respelled else ""
        document = f"{ledger.named(reference, later)} for {_payment(ledger, later)}"
        text = f"{title}: {document} was already booked {spelling}{_when(ledger, earlier, later)}"
        yield ledger.finding(later, np.array([earlier]), surprise, text, reference, ledger.payee, ledger.amount)


def near_duplicates(ledger: Ledger) -> Iterator[LedgerFinding]:
    """Only the payee, the amount and a near date tie these together."""

    def is_near(pair: Pair) -> bool:
        references = _references(ledger, pair)
        days = ledger.days[pair[1]] - ledger.days[pair[0]]
        return days <= NEAR_DAYS and not (_is_same(*references) or is_retyped(*references))

    pairs = _first_for_each_repeat([pair for pair in _repeats(ledger) if is_near(pair)])
    for earlier, later in pairs:
        text = f"Possible duplicate: {_payment(ledger, later)} was already booked {_when(ledger, earlier, later)}"
        days = ledger.days[later] - ledger.days[earlier]
        surprise = ledger.surprise(len(pairs), tuning.ledger.likely_bonus - float(np.log1p(days)) / 2)
        yield ledger.finding(later, np.array([earlier]), surprise, text, ledger.amount, ledger.payee)


def is_retyped(first: str, second: str) -> bool:
    """Whether two references differ only in punctuation, letters around the number, zeros in front, or a swap."""
    if not (first and second) or first == second:
        return False
    if _bare(first) == _bare(second):
        return True
    one, other = _digits(first), _digits(second)
    if min(len(one), len(other)) < 3 or len(one) != len(other):
        return False
    differences = [place for place, digit in enumerate(one) if digit != other[place]]
    if len(differences) != 2:
        return not differences
    left, right = differences
    return right == left + 1 and one[left] == other[right] and one[right] == other[left]


def _repeats(ledger: Ledger) -> list[Pair]:
    """Equal amounts to one payee, but for a regular payment that came when it was due."""
    order = np.argsort(ledger.same_payments, kind="stable")
    order = order[ledger.is_charge[order]]
    pairs: list[Pair] = []
    for lag in range(1, COMPARED_PAYMENTS + 1):
        earlier, later = order[:-lag], order[lag:]
        is_equal = ledger.same_payments[earlier] == ledger.same_payments[later]
        earlier, later = earlier[is_equal], later[is_equal]
        is_repeat = ~_is_due(ledger, earlier, later)
        pairs += zip(earlier[is_repeat].tolist(), later[is_repeat].tolist(), strict=True)
    return pairs


def _is_due(ledger: Ledger, earlier: Keys, later: Keys) -> np.ndarray:
    """A regular payment is a repeat if it comes far too soon, or under a reference that it does not always have."""
    gaps, usual = ledger.days[later] - ledger.days[earlier], ledger.usual_gaps[later]
    is_due = ~np.isnan(usual) & ((gaps >= TOO_SOON_SHARE * usual) | (usual <= NEAR_DAYS))
    is_reused = (ledger.references[earlier] == ledger.references[later]) & ledger.has_changing_reference[later]
    return is_due & ~is_reused


def _first_for_each_repeat(pairs: list[Pair]) -> list[Pair]:
    originals = {later: earlier for earlier, later in sorted(pairs, reverse=True)}
    return [(originals[later], later) for later in sorted(originals)]


def _references(ledger: Ledger, pair: Pair) -> tuple[str, str]:
    return ledger.references[pair[0]], ledger.references[pair[1]]


def _is_same(first: str, second: str) -> bool:
    return bool(first) and first == second


def _bare(reference: str) -> str:
    return re.sub(r"[\W_]", "", reference.casefold())


def _digits(reference: str) -> str:
    return "".join(run.lstrip("0") for run in re.findall(r"\d+", reference))


def _payment(ledger: Ledger, position: int) -> str:
    return f"{ledger.money(position)} to {ledger.payee_at(position)}"


def _when(ledger: Ledger, earlier: int, later: int) -> str:
    days = int(ledger.days[later] - ledger.days[earlier])
    return f"on {ledger.date_at(earlier)}, {duration(days * DAY)} before" if days else "on the same day"
