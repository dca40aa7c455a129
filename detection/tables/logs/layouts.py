"""The layouts of log that are known by name, and those that a person describes. A new vendor is one more entry."""

import re
from collections.abc import Callable
from dataclasses import dataclass, replace

import pyarrow as pa
import pyarrow.compute as pc

from detection.errors import InputError
from detection.tables.logs.pairs import cef_pairs, leef_pairs, logfmt_line
from detection.tables.logs.stamps import APACHE, ISO, SYSLOG

MAX_PATTERN_LENGTH = 2_000


@dataclass(frozen=True)
class LogLayout:
    name: str
    pattern: str = ""
    """For RE2, which never backtracks. It matches the start of a line, and its named groups become columns."""
    rest: str = "message"
    """The column for what follows the match, and for a line that does not fit."""
    pairs: Callable[[str], dict[str, str]] | None = None
    """Splits the rest into further fields."""
    keeps_rest: bool = True
    """False where those fields are all that the rest holds."""
    escaped: str = ""
    """Characters that a field writes with a backslash before them."""
    zone: str = ""
    """The offset that the format prescribes for its times, if it does."""
    remark: str | None = None
    """Lines that start with this are no entries."""
    declaration: str | None = None
    """A line that starts with this names the fields of the lines below it."""
    gap: str = r"\s"
    """What stands between such fields."""

    def with_fields(self, declared: str) -> "LogLayout":
        fields = re.split(f"{self.gap}+", declared.removeprefix(self.declaration or "").strip())
        names = [re.sub(r"\W+", "_", field, flags=re.ASCII).strip("_") or "field" for field in fields]
        cell, gap = f"[^{self.gap}]+", self.gap
        groups = [cell if name in names[:place] else f"(?P<{name}>{cell})" for place, name in enumerate(names)]
        pattern = gap.join(groups).replace(f"(?P<date>{cell}){gap}(?P<time>{cell})", f"(?P<time>{cell}{gap}{cell})")
        return replace(self, pattern=pattern)


def _words(*names: str) -> str:
    return " ".join(rf"(?P<{name}>\S+)" for name in names)


def _quoted(*names: str) -> str:
    return " ".join(rf'"(?P<{name}>(?:[^"\\]|\\.)*)"' for name in names)


def _barred(*names: str) -> str:
    return "".join(rf"(?P<{name}>(?:[^|\\]|\\.)*)\|" for name in names)


_SYSLOG_START = rf"(?:<(?P<priority>\d{{1,3}})>(?:1 )?)?(?P<time>{SYSLOG}|{ISO})"
_ANY_HEADER = rf"(?:{_SYSLOG_START} (?:(?P<host>\S+) )?)?[^|]*?"
_METHOD = r"(?:(?P<method>[A-Z]+) )?"
_TARGET = r'(?P<path>(?:[^"\\?]|\\.)*?)(?:\?(?P<query>(?:[^"\\]|\\.)*?))?(?: HTTP/[\d.]+)?'
_REQUEST = rf'"{_METHOD}{_TARGET}"'
_STATUS = r"(?P<status>\d{3}|-1?|0)"
_ADDRESSES = r'(?:\d+\.\d+\.\d+\.\d|\[?[\da-fA-F]*:[\da-fA-F]*:)[^"]*'
_CLIENT = r"(?P<address>\S+):\d+"

SYSLOG_3164 = LogLayout(
    "syslog",
    rf"{_SYSLOG_START} (?P<host>[\w.:-]*\w) +(?:: )?(?:(?P<program>[^\s\[:]+)(?:\[(?P<pid>\d+)\](?: \(\S+\))?)?: ?)?",
)
KEY_VALUE = LogLayout("key=value", r"(?:<\d{1,3}>)?", pairs=logfmt_line, keeps_rest=False)
PLAIN_LINES = LogLayout("lines of text")
SPACED_FIELDS = LogLayout("fields between spaces", rest="other")
DECLARED_LAYOUTS = (
    LogLayout("W3C log", rest="other", zone="Z", remark="#", declaration="#Fields: "),
    LogLayout("Zeek", rest="other", remark="#", declaration="#fields\t", gap=r"\t"),
)
NAMED_LAYOUTS = (
    LogLayout(
        "CEF",
        rf"{_ANY_HEADER}CEF: ?\d\|{_barred('vendor', 'product', 'version', 'signature', 'message', 'level')}",
        pairs=cef_pairs,
        keeps_rest=False,
        escaped="|\\",
    ),
    LogLayout(
        "LEEF",
        rf"{_ANY_HEADER}LEEF: ?\d(?:\.\d)?\|{_barred('vendor', 'product', 'version', 'event')}",
        pairs=leef_pairs,
        keeps_rest=False,
        escaped="|\\",
    ),
    LogLayout(
        "syslog",
        rf"(?:\d+ )?<(?P<priority>\d{{1,3}})>1 {_words('time', 'host', 'program', 'pid', 'type')} "
        r"(?P<data>-|(?:\[(?:[^\]\\]|\\.)*\])+) ?\x{feff}?",
    ),
    LogLayout(
        "access log",
        r"(?:(?P<host>[^\s,]+) )??(?P<address>[^\s,]+)(?:, ?[^\s,]+)* (?:-|[A-Za-z_][\w-]*) "
        rf"(?P<user>\S+|[^\s:-][^:\[]*) \[(?P<time>{APACHE}|{ISO})\] {_REQUEST} {_STATUS} (?P<bytes>\d+|-)"
        rf'(?: {_quoted("referrer", "user_agent")})?(?: "(?P<forwarded_for>-|{_ADDRESSES})")? ?',
        rest="other",
    ),
    LogLayout(
        "AWS load balancer",
        rf"(?:(?P<scheme>[a-z2]+) )?(?P<time>{ISO}) (?P<balancer>\S+) {_CLIENT} (?P<backend>\S+) "
        rf"{_words('request_seconds', 'backend_seconds', 'response_seconds')} {_STATUS} "
        rf"{_words('backend_status', 'received_bytes', 'bytes')} "
        rf'"{_METHOD}(?:\w+://(?P<host>[^/\s"]*))?{_TARGET}"'
        rf"(?: {_quoted('user_agent')} {_words('cipher', 'protocol')})? ?",
        rest="other",
    ),
    LogLayout(
        "HAProxy",
        rf"(?:[^\[]*\[\d+\]: )?{_CLIENT} \[(?P<time>{APACHE})\] {_words('frontend', 'backend')} "
        rf"(?:[-\d]+/){{4}}\+?(?P<milliseconds>\d+) {_STATUS} \+?(?P<bytes>\d+) \S+ \S+ (?P<ending>\S+) \S+ \S+ "
        rf"(?:(?P<headers>\{{.*\}}) )?{_REQUEST} ?",
        rest="other",
    ),
    LogLayout(
        "Linux audit",
        r"(?:node=(?P<host>\S+) )?type=(?P<type>\S+) msg=audit\((?P<time>[\d.]+):\d+\): ?",
    ),
)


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
