"""Which entity acts, as a card or a user does, and which of its values are too busy to be one party."""

import numpy as np
import pandas as pd
import pyarrow as pa

from detection.tables.names import words
from detection.tables.roles import Roles

PEOPLE = {"user", "username", "userid", "customer", "member", "employee", "actor", "principal", "payer", "buyer"}
PEOPLE |= {"sender", "suser", "kunde", "cliente", "usuario", "klant"}
ACCOUNTS = {"account", "acct", "card", "pan", "konto", "karte", "cuenta", "tarjeta", "compte", "carte"}
SOURCES = {"ip", "src", "client", "rhost", "orig"}
NOT_THE_ACTOR = {"merchant", "vendor", "supplier", "payee", "seller", "receiver", "recipient", "beneficiary", "agent"}
NOT_THE_ACTOR |= {"to", "dst", "dest", "destination", "target", "server", "resp", "port", "bin", "type"}
NOT_THE_ACTOR |= {"city", "country", "zip", "first", "last"}
LEAST_ACTORS = 20
"""Among fewer, following one would hide much of the feed."""

BUSY_ROWS, BUSY_SHARE, BUSY_TIMES_USUAL = 50, 0.01, 10
"""A busy value has this many rows, this share of them all, and so many times those of the median value."""
STRETCHES, BUSY_STRETCHES = 10, 8
"""It also comes all through the rows, unlike an attack."""


def named_actor(roles: Roles) -> str | None:
    """The entity whose name says that it acts. A log's user is often the victim, so there the address comes first."""
    if roles.series or roles.is_ledger:
        return None
    preferred = (PEOPLE, ACCOUNTS, SOURCES) if roles.amount else (SOURCES, PEOPLE, ACCOUNTS)
    acting = [name for name in roles.entities if NOT_THE_ACTOR.isdisjoint(words(name))]
    return next((name for hints in preferred for name in acting if hints.intersection(words(name))), None)


def suggest_actor(rows: pa.Table, roles: Roles) -> str | None:
    """None unless one entity clearly acts."""
    if not roles.time or not (column := named_actor(roles)):
        return None
    values = rows[column].to_pandas()
    is_one_party = values.notna() & ~values.isin(busy_values(rows, column, roles.time))
    return column if is_one_party.mean() > 0.5 and LEAST_ACTORS <= values.nunique() < values.count() else None


def busy_values(rows: pa.Table, column: str, time: str | None) -> list[str]:
    """Such as a proxy's address or a shop's own account."""
    codes, values = pd.factorize((rows.sort_by(time) if time else rows)[column].to_pandas())
    if not len(values):
        return []
    cells = codes * STRETCHES + np.arange(len(codes)) * STRETCHES // len(codes)
    counts = np.bincount(cells[codes >= 0], minlength=len(values) * STRETCHES).reshape(-1, STRETCHES)
    sizes, stretches = counts.sum(axis=1), np.count_nonzero(counts, axis=1)
    least = max(BUSY_ROWS, BUSY_SHARE * len(codes), BUSY_TIMES_USUAL * np.median(sizes))
    return sorted(values[(sizes >= least) & (stretches >= BUSY_STRETCHES)].tolist())
