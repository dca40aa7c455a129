"""The generated data that the app and `triage sample` offer, one for each kind of job."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime

from detection.errors import InputError
from detection.samples.invoices import supplier_invoices
from detection.samples.metrics import server_metrics
from detection.samples.payments import INCIDENT, card_payments
from detection.samples.sign_ins import sign_in_log


@dataclass(frozen=True)
class Sample:
    title: str
    suffix: str
    planted: str
    """What there is to find."""
    write: Callable[[datetime], str]
    """The file's text, with rows up to about this time."""


SAMPLES = {
    "payments": Sample(
        "Card payments",
        "csv",
        "Spending sprees abroad, runs of tiny payments that test a card, and one dishonest merchant. "
        f"The column {INCIDENT} gives the answer, and the ranking never sees it.",
        lambda end: card_payments(end=end).to_csv(index=False),
    ),
    "logs": Sample(
        "Sign-in log",
        "log",
        "Sixty guesses at a password from one address, the guess that succeeds, and the account that it then adds.",
        sign_in_log,
    ),
    "ledger": Sample(
        "Supplier invoices",
        "csv",
        "A duplicate, a retyped one, a split under the limit, a round amount, a Sunday posting, an invoice that its "
        "own clerk approved, and a changed bank account.",
        lambda end: supplier_invoices(end).to_csv(index=False),
    ),
    "metrics": Sample(
        "Server metrics",
        "csv",
        "A spike on web-1, a lasting step on web-2, a stuck sensor on db-1, and five silent hours on cache-1.",
        lambda end: server_metrics(end).to_csv(index=False),
    ),
}


def find_sample(kind: str) -> Sample:
    if kind not in SAMPLES:
        raise InputError(f"The samples are {', '.join(SAMPLES)}.")
    return SAMPLES[kind]
