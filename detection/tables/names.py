"""Column names: tidying them, matching them forgivingly, and what they hint at."""

import re
import unicodedata
from collections.abc import Callable, Iterable, Sequence
from difflib import get_close_matches
from functools import lru_cache

from detection.errors import InputError
from detection.tables.cells import quoted, quoted_name

ID_WORDS = {"id", "ids", "uid", "uuid", "guid", "key", "ref", "reference", "no", "nr", "number"}
ENTITY_WORDS = {
    *("account", "card", "customer", "client", "user", "username", "member", "merchant", "vendor", "supplier"),
    *("employee", "patient", "terminal", "device", "host", "hostname", "server", "node", "machine", "sensor"),
    *("store", "shop", "seller", "buyer", "sender", "receiver", "payee", "payer", "product", "sku", "series"),
    *("ip", "email", "address", "phone", "iban", "pan", "session", "order", "invoice", "meter", "station"),
    *("actor", "principal", "acct", "addr", "suser", "duser", "auid", "euid"),
    *("kunde", "konto", "karte", "cliente", "cuenta", "tarjeta", "usuario", "compte", "carte", "klant"),
}
AMOUNT_WORDS = ("amount", "amt", "betrag", "montant", "importe", "total", "price", "cost", "spend", "revenue", "paid")
"""Likeliest first."""
CODE_WORDS = {
    *("code", "zip", "zipcode", "postcode", "mcc", "status", "type", "category"),
    *("port", "dpt", "dport", "protocol", "signature"),
}
_YEAR_OR_ID = re.compile(r"^(year|yr)\b|(?<!per )\b(year|yr|id|zip|postcode)$")
_BETWEEN_WORDS = re.compile(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z]{2})(?=[A-Z][a-z]{2})|(?<=\b(?:src|dst))(?=[a-z])")
"""Where words are joined, as in cardId, HTTPStatus and srcport."""


def name_key(name: str) -> str:
    """Equal for names that differ only in letter case, spaces, hyphens and underscores."""
    return re.sub(r"[\s_-]+", "", unicodedata.normalize("NFKC", name).casefold()) or name


@lru_cache(maxsize=2**14)
def is_year_or_id(name: str) -> bool:
    """Such numbers are written with no thousands separator."""
    return _YEAR_OR_ID.search(" ".join(words(name))) is not None


@lru_cache(maxsize=2**14)
def words(name: str) -> tuple[str, ...]:
    """The words of a name such as "cardID" or "Total_amount (EUR)", without its unit."""
    bare = re.sub(r"[(\[].*[)\]]", "", name)
    return tuple(re.findall(r"[^\W\d_]+", _BETWEEN_WORDS.sub(" ", bare).lower()))


def last_word(name: str) -> str:
    """The word that says what a column holds: "customer_age" is an age, not a customer."""
    found = words(name)
    return found[-1] if found else ""


def names_an_id(name: str) -> bool:
    found = words(name)
    if name[-1:].isdigit() or found in (("no",), ("number",)):
        return False
    stem = re.fullmatch(r"(.+?)(?:id|no|number)", last_word(name))
    joined = stem and stem[1] in {*ENTITY_WORDS, "transaction", "event", "line", "row", "record"}
    return bool(joined) or last_word(name) in ID_WORDS or found[:1] == ("id",)


def names_an_entity(name: str) -> bool:
    """True for "card" and "from_account", but not for "sensor_2", "orders_per_card" or "days_as_customer"."""
    return last_word(name) in ENTITY_WORDS and not _hints_at_a_measure(name)


def names_only_an_id(name: str) -> bool:
    """True for "section_id" and "App version", but not for "Mach number", "amount_per_id" or "Pipe ID (mm)"."""
    return last_word(name) in ("id", "uid", "version") and name[-1:].isalpha() and not _hints_at_a_measure(name)


def _hints_at_a_measure(name: str) -> bool:
    counts = {"per", "n", "num", "count", "total", "amount", "avg", "mean", "is", "has"}
    links = {"of", "on", "as", "to", "from", "in", "at", "by", "with", "since"}
    return bool(counts.intersection(words(name)) or links.intersection(words(name)[1:]) or name[-1:].isdigit())


def names_an_index(name: str) -> bool:
    """As data frames and spreadsheets head their row numbers, if they head them at all."""
    return name in ("#", unnamed(1)) or " ".join(words(name)) in ("index", "idx", "row", "unnamed", "index level")


def tidy_names(header: Sequence[str]) -> list[str]:
    """One distinct, printable name for each column."""
    names: dict[str, None] = {}
    for position, cell in enumerate(header, 1):
        printable = "".join(char for char in " ".join(cell.split()) if char.isprintable())
        name = base = printable[:200] or unnamed(position)
        copy = 1
        while name in names:
            copy += 1
            name = f"{base} ({copy})"
        names[name] = None
    return list(names)


def unnamed(position: int) -> str:
    return f"column {position}"


def match_names(wanted: Iterable[str], names: Sequence[str]) -> dict[str, str]:
    """Each wanted name that is among the names, with its spelling there. An exact match comes first."""
    wanted, present = list(wanted), set(names)
    matches = {name: name for name in wanted if name in present}
    spare = {name_key(name): name for name in reversed(names) if name not in matches}
    for name in wanted:
        if name not in matches and name_key(name) in spare:
            matches[name] = spare.pop(name_key(name))
    return matches


def find_column(wanted: str, names: Sequence[str]) -> str:
    """The column that a person means, however they spaced or capitalised it."""
    if wanted in names:
        return wanted
    if found := match_names([wanted], names):
        return found[wanted]
    close = get_close_matches(wanted, names, n=1)
    hint = f'Did you mean "{close[0]}"?' if close else f"The columns are {listed_cells(names, most=20)}."
    raise InputError(f"There is no column {quoted_name(wanted)}. {hint}")


def listed(names: Sequence[str], most: int = 5, *, quote: Callable[[str], str] = quoted_name) -> str:
    shown = ", ".join(map(quote, names[:most]))
    return shown if len(names) <= most else f"{shown} and {len(names) - most:,} more"


def listed_cells(cells: Sequence[str], most: int = 5) -> str:
    """So that they can be masked. A refused file's header counts too, since it may be a row of data."""
    return listed(cells, most, quote=quoted)
