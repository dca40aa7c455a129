"""The addresses, user names and paths that messages mention."""

import pyarrow as pa
import pyarrow.compute as pc

_BYTE = r"(?:25[0-5]|2[0-4]\d|1?\d?\d)"
_IPV4 = rf"(?:25[0-5]|2[0-4]\d|1\d\d|[1-9]\d?)(?:\.{_BYTE}){{3}}"
_IPV6 = r"[23fF][\da-fA-F]{3}(?::[\da-fA-F]{0,4}){2,7}"
_NAME = r"[\w$][\w.@$\\-]*"
_MENTIONS = {
    "address": (rf"(?:^|[^\w.])(?P<found>{_IPV4}|{_IPV6})(?:[^\w.]|\.?$|\.\s)",),
    "user": (
        rf"\b(?:[Uu]ser(?:name)?|acct|login)(?:=|: ?)[\"'<]?(?P<found>{_NAME})",
        rf"\b(?:for|[Ii]nvalid|[Ii]llegal|authenticating|of|from|by) user [\"']?(?P<found>{_NAME})",
        rf"\b(?:for|[Uu]ser) [\"']?(?P<found>{_NAME})[\"']? (?:from|logged|signed|failed)\b",
        rf"^ *(?P<found>{_NAME}) : .*TTY=",  # sudo
    ),
    "path": (r"""(?:^|[\s="'(\[])(?P<found>(?:/[\w.@%+~-]+){2,}|[A-Za-z]:\\[^\s"',;]+)""",),
}
KINDS = tuple(_MENTIONS)


def mentioned(messages: pa.Array | pa.ChunkedArray, kind: str) -> pa.Array | pa.ChunkedArray:
    """The first of this kind in each message, or null."""
    found = [pc.struct_field(pc.extract_regex(messages, pattern), "found") for pattern in _MENTIONS[kind]]
    return pc.utf8_rtrim(pc.coalesce(*found), ".")
