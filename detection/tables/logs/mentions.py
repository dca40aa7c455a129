"""The addresses, user names and paths that messages mention."""

import re
from collections.abc import Iterable

import pyarrow as pa
import pyarrow.compute as pc

from detection.tables.cells import matches
from detection.tables.names import words
from detection.tables.spans import Extractor

_IPV4 = r"\d{1,3}(?:\.\d{1,3}){3}"
_IPV6 = r"[\dfF][\da-fA-F]{3}(?::[\da-fA-F]{0,4}){2,7}"
_BYTE = r"(?:25[0-5]|2[0-4]\d|1?\d?\d)"
_REAL_ADDRESS = rf"^(?:(?:25[0-5]|2[0-4]\d|1\d\d|[1-9]\d?)(?:\.{_BYTE}){{3}}|[23fF].*::.*|[23fF](?:[^:]*:){{7}}.*)$"
"""0.0.0.0 is nobody's, and 2024:10:15 is a time."""
_WORD = r"\w\x{c0}-\x{1fff}\x{3041}-\x{d7ff}"
"""RE2's word characters are ASCII. These ranges add other letters, and match far faster than its class of them all."""
_NAME = rf"[{_WORD}$](?:[{_WORD}.@$\\-]*[{_WORD}$])?"
_PATH = rf"(?:/[{_WORD}.@%+~-]+)+/[{_WORD}.@%+~-]*[{_WORD}]"
_MENTIONS = {
    "address": (rf"(?:^|[^\w.])(?P<found>{_IPV4}|{_IPV6})(?:[^\w.]|\.?$|\.\s)",),
    "user": (
        rf"(?s:.*)(?:[\t\n]|  )Account Name:[\t ]+(?P<found>{_NAME})",  # Windows names the one that acted first.
        rf"\b(?:(?:[Uu]ser(?:name)?|acct)(?:=|: ?)|login=)(?:name=)?[\"'<]?(?P<found>{_NAME})",
        rf"\b(?:for|[Ii]nvalid|[Ii]llegal|authenticating|of|from|by) user [\"']?(?P<found>{_NAME})",
        rf"\b(?:for|[Uu]ser) [\"']?(?P<found>{_NAME})[\"']? (?:from|logged|signed|failed)\b",
        rf"^ *(?P<found>{_NAME}) : .*TTY=",  # sudo
    ),
    "path": (rf"""(?:^|[\s="'(\[])(?P<found>{_PATH}|[A-Za-z]:\\[^\s"',;]+)""",),
}
KINDS = tuple(_MENTIONS)
FORWARDED_CLIENT = "forwarded_client"
_PEER = re.compile(r"(?:^address|^ip|\b(?:remote|client|c|src|source|peer) ?(?:ip|addr|address|host))$")


def mentions_in(messages: pa.StringArray, kinds: Iterable[str]) -> dict[str, pa.StringArray]:
    """The first of each kind in each message, or null."""
    extractor = Extractor(messages)
    found = {kind: extractor.groups(*_MENTIONS[kind])["found"] for kind in kinds}
    if "address" in found:
        coded = pc.dictionary_encode(found["address"])
        real = pc.if_else(matches(coded.dictionary, _REAL_ADDRESS), coded.dictionary, None)
        found["address"] = real.take(coded.indices)
    return found


def names_forwarding(name: str) -> bool:
    """As X-Forwarded-For does, in which each proxy adds the address that it got a request from."""
    return "".join(words(name)).endswith(("forwardedfor", "xff"))


def names_a_peer(name: str) -> bool:
    """The address that a web server's connection came from. Behind a proxy, that is the proxy's."""
    return bool(_PEER.search(" ".join(words(name))))


def forwarded_clients(chains: pa.ChunkedArray) -> pa.ChunkedArray:
    """The first address of each, without its port, or null."""
    return pc.struct_field(pc.extract_regex(chains, rf"^[\s\[\"]*(?P<found>{_IPV4}|{_IPV6})"), "found")
