"""An alert's text as it stood in its file: the lines before and after it, and the words that its reasons quote."""

import re
from collections.abc import Iterable

from triage.domain.store.privacy.reader import reader_of
from triage.domain.store.storage.rows import Row
from triage.models import Alert

COVERED_LINES = 10
_QUOTE = re.compile(r'"(.+?)…?"(?=[\s,.;]|$)')


def lines_around(alert: Alert, count: int) -> dict[int, Row]:
    """So many rows before the alert's own and after it, by key. Rows without a time have no order to speak of.

    The nearest that it covers are among them, since a session's lines may lie far apart.
    """
    if not alert.dataset.roles.time:
        return {}
    keys = sorted(alert.keys)
    own, covered = keys.index(alert.key), max(count, COVERED_LINES)
    before = {*range(alert.key - count, alert.key), *keys[:own][-covered:]}
    after = {*range(alert.key + 1, alert.key + count + 1), *keys[own + 1 :][:covered]}
    return reader_of(alert.dataset).rows(sorted(before | after))


def marked(text: str, reasons: Iterable[str]) -> list[tuple[str, bool]]:
    """The text in pieces, each with whether a reason quotes it."""
    quotes = sorted({quote for reason in reasons for quote in _QUOTE.findall(reason)}, key=len, reverse=True)
    if not quotes:
        return [(text, False)]
    pieces = re.split(f"({'|'.join(map(re.escape, quotes))})", text)
    return [(piece, place % 2 == 1) for place, piece in enumerate(pieces) if piece]
