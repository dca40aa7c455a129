"""Finds the id that ties lines into sessions, in a column or inside their text."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from detection.arrays import Codes
from detection.clock import Clock
from detection.signals.batch import Batch
from detection.signals.text.corpus import cells_of
from detection.tables.names import ENTITY_WORDS, words
from detection.tables.spans import Extractor
from detection.tables.text_columns import IP_ADDRESS, MAIL_ADDRESS

FEWEST_SESSIONS, FEWEST_LINES = 20, 3
"""With fewer sessions, or fewer lines in a typical one, nothing is usual."""
SAMPLED_LINES = 300
SESSION_WORDS = {
    *("session", "request", "req", "job", "block", "trace", "correlation", "conversation", "visit", "run", "task"),
    *("transaction", "txn", "order", "case", "instance"),
}
_PARTY_WORDS = (ENTITY_WORDS | {"path", "port", "pid", "uid"}) - SESSION_WORDS
_NUMBER = r"-?[0-9a-fA-F]*\d[0-9a-zA-Z]*(?:[-_][0-9a-fA-F]+)*"
_PREFIXED = re.compile(r"\b([A-Za-z][A-Za-z_.]*?[-_=]|[A-Za-z_]+:? #?)(?=-?[0-9a-fA-F]*\d)")
_UNPREFIXED = r"(?:^|[\s\[(])(?P<id>[0-9a-fA-F]{8}(?:-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}|[0-9a-fA-F]{10,})\b"


@dataclass(frozen=True)
class SessionIds:
    column: str
    codes: Codes
    """Each known row's session as a number from 1, and 0 for a row of none."""
    names: pd.Index
    """The id of the session with code 1, 2 and so on."""


def find_session_ids(batch: Batch, clock: Clock) -> SessionIds | None:
    """A column named as such, an id inside a text, or any other entity whose values are short-lived."""
    roles = batch.roles
    columns = [SessionIds(name, batch.codes(name), batch.known[name].array.categories) for name in roles.entities]
    named = (ids for ids in columns if _names_a_session(ids.column))
    if found := next((ids for ids in chain(named, _ids_in_texts(batch)) if _keep_coming(ids, batch)), None):
        return found
    others = (ids for ids in columns if not (roles.numbers or _are_parties(ids)))
    return next((ids for ids in others if _keep_coming(ids, batch) and _are_brief(ids, clock)), None)


def _ids_in_texts(batch: Batch) -> Iterator[SessionIds]:
    for column in sorted(batch.roles.texts):
        texts = batch.known[column]
        for pattern in _id_patterns(texts.iloc[:: len(texts) // SAMPLED_LINES + 1].dropna().tolist()):
            yield _extracted(column, texts, pattern)


def _are_parties(ids: SessionIds) -> bool:
    is_named = _PARTY_WORDS.intersection(words(ids.column))
    return bool(is_named or ids.names[:20].str.match(f"{IP_ADDRESS}|{MAIL_ADDRESS}").any())


def _names_a_session(name: str) -> bool:
    return any(word.removesuffix("id") in SESSION_WORDS for word in words(name))


def _id_patterns(lines: list[str]) -> list[str]:
    """For the forms of id that most of these lines hold: blk_17, req-4f2a, job=17, "job 17", or a bare UUID."""
    prefixes = Counter(prefix for line in lines for prefix in sorted(set(_PREFIXED.findall(line[:500]))))
    common = [prefix for prefix, count in prefixes.most_common() if 2 * count > len(lines)]
    patterns = []
    for prefix in sorted(common, key=lambda prefix: not _names_a_session(prefix)):
        if prefix.endswith(("-", "_")) and not _PARTY_WORDS.intersection(words(prefix)):
            patterns.append(rf"\b(?P<id>{re.escape(prefix)}{_NUMBER})")
        elif _names_a_session(prefix):
            patterns.append(rf"\b{re.escape(prefix)}(?P<id>{_NUMBER})")
    has_bare_ids = 2 * sum(bool(re.search(_UNPREFIXED, line[:500])) for line in lines) > len(lines)
    return [*patterns, _UNPREFIXED] if has_bare_ids else patterns


def _extracted(column: str, texts: pd.Series, pattern: str) -> SessionIds:
    chunks = cells_of(texts).cast(pa.string()).chunks
    found = pa.chunked_array([Extractor(chunk).groups(pattern)["id"] for chunk in chunks], pa.string())
    coded = pc.dictionary_encode(found).combine_chunks()
    codes = coded.indices.fill_null(-1).to_numpy().astype(np.int64) + 1
    return SessionIds(column, codes, pd.Index(coded.dictionary.to_pandas()))


def _keep_coming(ids: SessionIds, batch: Batch) -> bool:
    """Sessions of several lines begin all through a log, where its hosts and threads are there from the start."""
    lines = np.bincount(ids.codes)[1:]
    if np.count_nonzero(lines) < FEWEST_SESSIONS or np.median(lines[lines > 0]) < FEWEST_LINES:
        return False
    at_the_start = np.unique(ids.codes[batch.by_time[: len(ids.codes) // 10]])
    later_lines = lines.sum() - lines[at_the_start[at_the_start > 0] - 1].sum()
    return bool(2 * later_lines > len(ids.codes))


def _are_brief(ids: SessionIds, clock: Clock) -> bool:
    sessions = pd.Series(clock.seconds).groupby(ids.codes).agg(["min", "max"])
    return bool((sessions["max"] - sessions["min"]).median() < clock.span / 10)
