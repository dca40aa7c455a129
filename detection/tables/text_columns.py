"""Columns of a log or of messages, told by their names and values: free text, addresses, and process numbers."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from detection.tables.cells import count, filled_count, matches, sample
from detection.tables.names import last_word, names_an_entity, names_an_id, words
from detection.tables.shapes import Profile

IP_ADDRESS = r"^(?:\d{1,3}(?:\.\d{1,3}){3}|[\da-fA-F]{0,4}(?::[\da-fA-F]{0,4}){3,7}|[\da-fA-F:]*::[\da-fA-F:.]*)$"
MAIL_ADDRESS = r"^[^\s@]+@[\w-]+(?:\.[\w-]+)+$"
DOMAIN = r"^(?:[\w-]+\.)+[A-Za-z]{2,}\.?$"
URL = r"^(?:[A-Z]+ )?(?:https?://|/)\S*(?: HTTP/[\d.]+)?$"

PROSE_SPACES = 3
VARIED_SHARE = 0.1
"""Sentences that repeat more than this are a list of kinds, as the names of alerts are."""
LONGEST_KIND = 120
"""No kind has a name of more characters."""
VARIED_LENGTH = 0.4
"""Ids are all about as long. Text is not: its lengths spread by this share of their mean."""
_TEXT_WORDS = {"message", "msg", "content", "text", "body", "log", "payload", "cmdline", "commandline", "useragent"}
_REQUEST_WORDS = {"url", "uri", "query", "referrer", "referer", "path", "stem", "request"}
_PROCESS_NAMES = {"pid", "ppid", "tid", "procid", "processid", "thread", "threadid"}
_SOURCE_PORTS = {("spt",), ("src", "port"), ("source", "port"), ("client", "port"), ("orig", "p")}


def is_free_text(profile: Profile, most_categories: int) -> bool:
    name, some = profile.name, sample(profile.column)
    is_named = last_word(name) in _TEXT_WORDS or words(name)[-2:] in (("user", "agent"), ("command", "line"))
    is_request = last_word(name) in _REQUEST_WORDS or _mostly(some, URL)
    if is_named or (is_request and not _is_seldom_a_path(profile)):
        # A few one-word values are kinds, whatever the column is called.
        return profile.distinct > most_categories or _mostly(some, r"[\s/=]")
    if names_an_id(name) or names_an_entity(name) or holds_addresses(profile):
        return False
    lengths, has_many_values = pc.utf8_length(some).to_numpy(), profile.distinct > most_categories
    if is_prose(profile):
        return profile.distinct_share > (VARIED_SHARE if has_many_values else 0.9) or lengths.mean() > LONGEST_KIND
    is_varied = has_many_values and profile.distinct_share > 0.9
    return is_varied and (lengths.std() > VARIED_LENGTH * lengths.mean() or _mostly(some, DOMAIN))


def is_prose(profile: Profile) -> bool:
    return bool(np.mean(pc.count_substring(sample(profile.column), " ").to_numpy()) >= PROSE_SPACES)


def holds_addresses(profile: Profile) -> bool:
    """Of machines or of mail."""
    return _mostly(sample(profile.column), f"{IP_ADDRESS}|{MAIL_ADDRESS}")


def names_a_process(name: str) -> bool:
    """Its number changes with every start, and says nothing by its size."""
    return last_word(name) in _PROCESS_NAMES or "".join(words(name)[-2:]) in _PROCESS_NAMES


def names_a_source_port(name: str) -> bool:
    """A client picks it at random for each connection."""
    return words(name)[-2:] in _SOURCE_PORTS


def _is_seldom_a_path(profile: Profile) -> bool:
    """A path that only some lines mention is a thing that they are about."""
    return last_word(profile.name) == "path" and 2 * filled_count(profile.column) < len(profile.column)


def _mostly(some: pa.ChunkedArray, pattern: str) -> bool:
    return 2 * count(matches(some, pattern)) > len(some)
