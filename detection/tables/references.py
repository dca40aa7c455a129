"""Finds the columns of payments: the document behind each, what was booked, in which currency and on which account."""

from collections.abc import Iterable, Sequence
from itertools import chain

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from detection.tables.cells import count, filled_count, matches, sample
from detection.tables.names import ENTITY_WORDS, ID_WORDS, last_word, words
from detection.tables.numbers import CURRENCY_CODES
from detection.tables.roles import Roles
from detection.tables.shapes import Profile, have_one_length

INVOICE_WORDS = {"invoice", "inv", "bill", "rechnung", "rechnungsnummer", "facture", "factura", "fattura", "factuur"}
DOCUMENT_WORDS = {"document", "doc", "reference", "ref", "voucher", "receipt", "beleg", "belegnummer", "belegnr"}
PAYEE_WORDS = {"vendor", "supplier", "payee", "creditor", "beneficiary", "lieferant", "fournisseur", "proveedor"}
MONEY_WORDS = ("gross", "brutto", "value", "sum", "summe", "debit", "net", "netto", "valor", "importo", "bedrag")
"""In a ledger these name the amount, likeliest first. Elsewhere they may name anything."""
_BOOKING_WORDS = (PAYEE_WORDS | INVOICE_WORDS | DOCUMENT_WORDS) - {"reference", "ref", "inv"}
"""A sensor has a reference too, and an inverter is an inv."""
_BOOKKEEPING_WORDS = {
    *INVOICE_WORDS,
    "voucher",
    "beleg",
    "belegnummer",
    "belegnr",
    "posting",
    "journal",
    "gl",
    "approver",
}
_JOURNAL_WORDS = {"debit", "credit", "soll", "haben", "account", "konto", "gl"}
_CURRENCY_WORDS = {"currency", "ccy", "curr", "cur", "währung", "waehrung", "devise", "moneda", "valuta", "moeda"}
_KEY_WORDS = {"id", "uid", "uuid", "guid", "key"}


def looks_like_a_ledger(roles: Roles) -> bool:
    """It takes two of: a payee, document references, and a bookkeeper's word among the names. Sales have one too."""
    has_payee = any(PAYEE_WORDS.intersection(words(name)) for name in (*roles.entities, *roles.categories))
    has_bookkeeping = any(_BOOKKEEPING_WORDS.intersection(words(name)) for name in roles.ranked_columns)
    return roles.are_payments and has_payee + bool(roles.reference) + has_bookkeeping >= 2


def find_currency(values: pa.Table, roles: Roles) -> str | None:
    """A label with the name or the codes of currencies. Of several, the one named like the amount, or nearest."""
    amount = roles.amount
    if not amount or roles.series or set(CURRENCY_CODES.lower().split("|")).intersection(words(amount)):
        return None

    def holds_currencies(name: str) -> bool:
        some = sample(values[name]).cast(pa.string())
        is_named = bool(_CURRENCY_WORDS.intersection(words(name)))
        return is_named or count(matches(some, f"(?i)^(?:{CURRENCY_CODES})$")) > 0.8 * len(some)

    def merit(name: str) -> tuple[int, float]:
        # The stems join "received" and "receiving".
        shared = {word[:4] for word in words(name)} & {word[:4] for word in words(amount)}
        return len(shared), -abs(values.column_names.index(name) - values.column_names.index(amount) - 0.1)

    return max(filter(holds_currencies, (*roles.categories, *roles.entities)), key=merit, default=None)


def find_reference(profiles: Sequence[Profile], times: pa.ChunkedArray) -> str | None:
    """Such a number nearly never comes twice. When it does, that is a finding, and no update of the earlier row."""
    clock = pc.strftime(sample(times), "%H:%M:%S") if filled_count(times) else pa.array([])
    # Local midnight is at up to two times of the day in UTC.
    are_dates = len(pc.unique(clock)) <= 2
    # A journal has two or more lines for each document.
    is_journal = are_dates and any(_JOURNAL_WORDS.intersection(words(profile.name)) for profile in profiles)
    candidates = [profile for profile in profiles if _is_reference(profile, are_dates, is_journal)]
    return max(candidates, key=_merit).name if candidates else None


def find_booked_amount(measures: Sequence[Profile], names: Iterable[str]) -> str | None:
    """Beside a payee's or a document's name: a column named as money, or the most varied of those in cents."""
    if not any(_BOOKING_WORDS.intersection(words(name)) for name in names):
        return None
    named = (profile.name for word in MONEY_WORDS for profile in measures if word in words(profile.name))
    in_cents = sorted(filter(_is_in_cents, measures), key=lambda profile: -profile.distinct)
    return next(chain(named, (profile.name for profile in in_cents)), None)


def holds_account_codes(profile: Profile) -> bool:
    """In a ledger, whole numbers of one length that come again and again name accounts or cost centres."""
    some = sample(profile.column).to_numpy()
    if pa.types.is_boolean(profile.column.type) or not profile.is_whole or profile.distinct_share > 0.2:
        return False
    return some.min() >= 100 and have_one_length(some)


def _is_in_cents(profile: Profile) -> bool:
    cents = 100 * sample(profile.column).to_numpy().astype(float)
    return bool(np.allclose(cents, cents.round(), rtol=0, atol=1e-3) and (cents.round() % 10 != 0).mean() > 0.3)


def _is_reference(profile: Profile, are_dates: bool, is_journal: bool) -> bool:
    name = set(words(profile.name))
    is_named = bool(name & (INVOICE_WORDS | DOCUMENT_WORDS))
    if not filled_count(profile.column) or not (are_dates or is_named):
        return False
    if not _holds_codes(profile, is_named) or profile.distinct_share < (0.15 if is_journal and is_named else 0.5):
        return False
    if profile.is_unique:
        is_key = last_word(profile.name) in _KEY_WORDS
        return is_named and not is_key and (are_dates or bool(name & INVOICE_WORDS))
    return is_named or not name & ENTITY_WORDS


def _holds_codes(profile: Profile, is_named: bool) -> bool:
    kind = profile.column.type
    if pa.types.is_string(kind):
        return pc.mean(pc.match_substring_regex(sample(profile.column), r"^\S* ?\S*\d\S* ?\S*$")).as_py() > 0.9
    names_a_number = last_word(profile.name) in ID_WORDS | INVOICE_WORDS | DOCUMENT_WORDS
    is_number = pa.types.is_integer(kind) or pa.types.is_floating(kind)
    return is_named and names_a_number and is_number and profile.is_whole


def _merit(profile: Profile) -> tuple[bool, bool, float]:
    name = set(words(profile.name))
    return bool(name & INVOICE_WORDS), bool(name & DOCUMENT_WORDS), profile.distinct_share
