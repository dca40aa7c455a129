"""The tests that an auditor runs first. To add one, write its function and list it here."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

from detection.ledger import duplicates, payees, postings, splits
from detection.ledger.ledger import Ledger, LedgerFinding


@dataclass(frozen=True)
class Check:
    name: str
    description: str
    find: Callable[[Ledger], Iterable[LedgerFinding]]
    is_joint: bool = False
    """A finding is as true of its related rows as of the one that it is listed under."""

    @property
    def slug(self) -> str:
        return self.name.replace(" ", "-")

    def findings(self, ledger: Ledger) -> list[LedgerFinding]:
        """The strongest first, and one for a row at most."""
        strongest = {found.key: found for found in sorted(self.find(ledger), key=lambda found: found.surprise)}
        return sorted(strongest.values(), key=lambda found: (-found.surprise, found.key))


CHECKS = (
    Check("duplicate", "The same payee, amount and reference again.", duplicates.exact_duplicates),
    Check(
        "retyped duplicate",
        "The same payee and amount, under a reference with other punctuation, letters or zeros, or two digits swapped.",
        duplicates.retyped_duplicates,
    ),
    Check("near duplicate", "The same payee and amount again within days.", duplicates.near_duplicates),
    Check(
        "split",
        "Several amounts to one payee within days, each under a round limit.",
        splits.split_payments,
        is_joint=True,
    ),
    Check("round amount", "A large round amount that is no regular payment.", postings.round_amounts),
    Check("weekend", "Posted on a day of the week when next to nothing is.", postings.weekend_postings),
    Check("holiday", "Posted on a working day when the office was all but shut.", postings.holiday_postings),
    Check("same person", "One name in two columns that nearly always differ.", postings.same_person),
    Check("changed detail", "A payee's stable detail, such as its bank account, is new.", payees.changed_details),
    Check(
        "new or dormant payee", "A large amount to a payee that was not paid for long.", payees.large_to_new_or_dormant
    ),
)
