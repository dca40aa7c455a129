"""The layouts of log that are known by name, and those that a person describes."""

import re
from collections.abc import Callable
from dataclasses import dataclass

import pyarrow as pa
import pyarrow.compute as pc

from detection.errors import InputError
from detection.tables.logs.pairs import cef_pairs, logfmt_pairs
from detection.tables.logs.stamps import APACHE, ISO, SYSLOG

MAX_PATTERN_LENGTH = 2_000


@dataclass(frozen=True)
class LogLayout:
    name: str
    pattern: str
    """For RE2, which never backtracks. It matches the start of a line, and its named groups become columns."""
    rest: str = "message"
    """The column for what follows the match, and for a line that does not fit."""
    pairs: Callable[[str], dict[str, str]] | None = None
    """Splits the rest into further fields."""
    remark: str | None = None
    """Lines that start with this are no entries."""


_QUOTED = r'(?:[^"\\]|\\.)*'
_SYSLOG_START = rf"(?:<(?P<priority>\d{{1,3}})>(?:1 )?)?(?P<time>{SYSLOG}|{ISO})"
_CEF_FIELDS = ("vendor", "product", "version", "signature", "message", "level")

SYSLOG_3164 = LogLayout(
    "syslog",
    rf"{_SYSLOG_START} (?P<host>[\w.:-]*\w) +(?:: )?(?:(?P<program>[^\s\[:]+)(?:\[(?P<pid>\d+)\](?: \(\S+\))?)?: ?)?",
)
KEY_VALUE = LogLayout("key=value", r"(?:<(?P<priority>\d{1,3})>)?", pairs=logfmt_pairs)
PLAIN_LINES = LogLayout("lines of text", "")
NAMED_LAYOUTS = (
    LogLayout(
        "CEF",
        rf"(?:{_SYSLOG_START} (?:(?P<host>\S+) )?)?[^|]*?CEF: ?\d\|"
        + "".join(rf"(?P<{field}>(?:[^|\\]|\\.)*)\|" for field in _CEF_FIELDS),
        pairs=cef_pairs,
    ),
    LogLayout(
        "syslog",
        r"(?:\d+ )?<(?P<priority>\d{1,3})>1 (?P<time>\S+) (?P<host>\S+) (?P<program>\S+) (?P<pid>\S+) (?P<type>\S+) "
        r"(?P<data>-|(?:\[(?:[^\]\\]|\\.)*\])+) ?\x{feff}?",
    ),
    LogLayout(
        "access log",
        rf"(?:(?P<host>[^\s,]+) )??(?P<address>[^\s,]+)(?:, ?[^\s,]+)* \S+ (?P<user>\S+) \[(?P<time>{APACHE}|{ISO})\] "
        r'"(?:(?P<method>[A-Z]+) )?(?P<path>(?:[^"\\?]|\\.)*?)(?:\?(?P<query>(?:[^"\\]|\\.)*?))?(?: HTTP/[\d.]+)?" '
        rf'(?P<status>\d{{3}}|-) (?P<bytes>\d+|-)(?: "(?P<referrer>{_QUOTED})" "(?P<user_agent>{_QUOTED})")? ?',
        rest="other",
    ),
    LogLayout(
        "Linux audit",
        r"(?:node=(?P<host>\S+) )?type=(?P<type>\S+) msg=audit\((?P<time>[\d.]+):\d+\): ?",
    ),
)


def declared_layout(name: str, fields: list[str], remark: str, gap: str = r"\s") -> LogLayout:
    """A log that names its own columns in a line at its top."""
    names = [re.sub(r"\W+", "_", field, flags=re.ASCII).strip("_") or "field" for field in fields]
    cell = f"[^{gap}]+"
    groups = [cell if field in names[:place] else f"(?P<{field}>{cell})" for place, field in enumerate(names)]
    pattern = gap.join(groups).replace(f"(?P<date>{cell}){gap}(?P<time>{cell})", f"(?P<time>{cell}{gap}{cell})")
    return LogLayout(name, pattern, rest="other", remark=remark)


def custom_layout(pattern: str) -> LogLayout:
    if len(pattern) > MAX_PATTERN_LENGTH:
        raise InputError(f"The pattern is longer than the limit of {MAX_PATTERN_LENGTH:,} characters. Shorten it.")
    # Arrow wants every group named. Escapes and classes are matched only to be passed over.
    bare_group = r"(\\.|\[\^?\]?(?:\\.|[^\]\\])*\])|\((?!\?)"
    layout = LogLayout("pattern", ".*?(?:" + re.sub(bare_group, lambda found: found[1] or "(?:", pattern) + ")")
    try:
        names = split_lines(pa.array([""]), layout.pattern).type.names[1:]
    except pa.ArrowInvalid as error:
        fault = str(error).removeprefix("Invalid regular expression: ").split(": ")[0]
        advice = "Write it without lookarounds and backreferences, which could take for ever."
        raise InputError(f"The pattern cannot be used: {fault}. {advice}") from None
    if not names or len(set(names)) < len(names):
        raise InputError(r"Name each of the pattern's columns once, as in (?P<time>\S+) (?P<message>.*).")
    return layout


def split_lines(lines: pa.Array, pattern: str) -> pa.StructArray:
    """The whole match and then each group, or null where a line does not fit."""
    return pc.extract_regex(lines, f"^(?P<_match>{pattern})")
