"""Who is behind a line: an entity, or the network or domain that its address lies in."""

import ipaddress
import re
from contextlib import suppress
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from detection.arrays import Codes
from detection.sentences import excerpt
from detection.signals.batch import Batch
from detection.signals.facts import RowFacts
from detection.tables.cells import count, matches
from detection.tables.names import last_word, words
from detection.tables.text_columns import IP_ADDRESS, MAIL_ADDRESS

SUBNET, DOMAIN = "subnet", "domain"
_PATTERNS = {SUBNET: IP_ADDRESS, DOMAIN: MAIL_ADDRESS}
_HOSTS = {"host", "hostname", "server", "node", "machine", "computer"}
_NO_ACTOR = re.compile(
    r"\b(?:dst|dest|destination|backend|upstream|proxy)(?: ip| addr| address)?$"
    r"|\b(?:event|rule|signature)(?: id| code)?$"
)
"""Where a request went or what it passed, and the codes of what happened."""


@dataclass(frozen=True)
class Actor:
    about: tuple[str, ...]
    """An entity column, and then SUBNET or DOMAIN if its values are taken together."""
    codes: Codes
    """For each known row, with 0 for nobody."""
    members: Codes | None = None
    """The codes of the values that are taken together."""


def wider_actor(batch: Batch, entity: str) -> Actor | None:
    """The subnets or domains of an entity whose values are addresses."""
    values = pa.array(batch.known[entity].array.categories, pa.large_string())
    for kind, pattern in _PATTERNS.items():
        if 2 * count(matches(values[:200], pattern)) > len(values[:200]):
            groups = pc.dictionary_encode(widened(values, kind)).indices.fill_null(-1).to_numpy().astype(np.int64)
            return Actor((entity, kind), np.r_[0, groups + 1][batch.codes(entity)], batch.codes(entity))
    return None


def widened(values: pa.Array, kind: str) -> pa.Array:
    """Each address's /24 or /64 network, or its domain. Null for what is no address."""
    values = pc.if_else(matches(values, _PATTERNS[kind]), values, None)
    if kind == DOMAIN:
        return pc.utf8_lower(pc.replace_substring_regex(values, "^.*@", ""))
    networks = pc.replace_substring_regex(values, r"^(?i:::ffff:)?([\d.]+)\.\d+$", r"\1.0/24")
    is_long = pc.match_substring(networks, ":").fill_null(False)
    long_ones = pa.array([_long_network(address) for address in networks.filter(is_long).to_pylist()], networks.type)
    return pc.replace_with_mask(networks, is_long, long_ones)


def _long_network(address: str) -> str | None:
    with suppress(ValueError):
        return str(ipaddress.ip_network(f"{address}/64", strict=False))
    return None


def actors_of(batch: Batch) -> list[Actor]:
    """Likeliest first: a subnet, its addresses, and then users and the like. A host is where things happen."""
    by_address, others = [], []
    for entity in batch.roles.entities:
        if last_word(entity) in _HOSTS or _NO_ACTOR.search(" ".join(words(entity))):
            continue
        wider, own = wider_actor(batch, entity), Actor((entity,), batch.codes(entity))
        if wider and wider.about[1] == SUBNET:
            by_address += [wider, own]
        else:
            others.append(own)
    return by_address + others


def host_codes(batch: Batch) -> Codes:
    """All zeros if no column names hosts."""
    hosts = [entity for entity in batch.roles.entities if last_word(entity) in _HOSTS]
    return batch.codes(hosts[0]) if hosts else np.zeros(len(batch.known), np.int64)


def named(facts: RowFacts, about: tuple[str, ...]) -> str:
    """As in: address "203.0.113.6", or subnet "203.0.113.0/24"."""
    column, *wider = about
    if not wider:
        return facts.named(column)
    network = widened(pa.array([facts.cell(column)]), wider[0])[0].as_py()
    return f"{wider[0]} {excerpt(column, network, facts.key) if network else 'blank'}"
