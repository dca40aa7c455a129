"""Whether a text file is a log, and how its lines are laid out."""

import re
from dataclasses import replace
from itertools import islice, product

import pyarrow as pa
import pyarrow.compute as pc

from detection.errors import InputError
from detection.tables.cells import count, matches, quoted
from detection.tables.delimited import split_head
from detection.tables.grid import common_width
from detection.tables.levels import LEVEL_PATTERN
from detection.tables.logs import stamps
from detection.tables.logs.entries import continues, rest_of, without_colours
from detection.tables.logs.layouts import (
    DECLARED_LAYOUTS,
    KEY_VALUE,
    NAMED_LAYOUTS,
    PLAIN_LINES,
    SPACED_FIELDS,
    SYSLOG_3164,
    LogLayout,
    custom_layout,
    split_lines,
)
from detection.tables.logs.pairs import logfmt_pairs, outside_pairs
from detection.tables.options import SEPARATORS, ReadOptions

HEAD_LINES = 500
FITTING_SHARE = 0.5
"""A layout must fit this share of the first lines, stack traces aside."""
FIELD_SHARE = 0.8
"""A field is part of the layout when this share of the lines has it."""

_GAP = r"(?:[\s|]+(?:-+ +(?:: )?)?|$)"
_LEVEL = rf"[\[<(]? *(?:[\w.]+[:.])?(?P<level>{LEVEL_PATTERN}|[VDIWEF]) *[\]>)]?:?"
_FIELDS = (
    r"(?P<stream>stdout|stderr) [FP] ",  # A container's runtime marks a line as full or partial.
    _LEVEL + _GAP,
    rf"\[?(?:pid |#)?(?P<pid>\d+)(?:[#:]\w+(?: \d+)?)?\]?:?{_GAP}",
    rf"(?P<program>[A-Za-z][\w.$/@()-]*)(?:\[\d+\])?(?::\d*\]?{_GAP}| +[-:] +|\||  +|\t)",
    rf"(?P<program>[A-Za-z]\w*(?:\.[\w$]+)+){_GAP}",
    rf"\[client (?P<address>[^\]]+?)(?::\d+)?\]{_GAP}",
    rf"\[(?P<thread>.*?):(?P<program>[\w$]+)@\d+\]{_GAP}",
    rf"\[(?P<thread>.*?)\]:?{_GAP}",
)
_LEVEL_AFTER_WORDS = rf"(?:[^\s|]+[\s|]+){{1,8}}{_LEVEL}{_GAP}"
_BEFORE_TIME = (
    "",
    rf"{_LEVEL}\s*(?:\[(?P<thread>[^\]]*)\] +)??",
    r"[DIWEF], ",  # Ruby, which spells the level out later
    r"\d+: [*.]?",  # Cisco's number of the line
    r"(?P<source>[\w.-]+) +\| +",  # Docker Compose
    r'(?P<source>[^\s,;|"]+(?: +[^\s,;|"]+){0,3}?) +',
)
_WHOLE_TIME = f"(?:{'|'.join((*stamps.SHAPES, stamps.UNDATED))})$"
_SENTENCE = r'[^\s"]+(?: +\S+){3}'


def recognise_log(head: str, options: ReadOptions) -> LogLayout | None:
    """None for a table."""
    lines = pa.array(_first_lines(head), pa.string())
    if options.pattern:
        return _checked(custom_layout(options.pattern), lines)
    if options.separator or options.header_row is not None or not len(lines):
        return None
    if declared := _declared_layout(head, lines):
        return declared
    starts = lines.filter(pc.invert(continues(lines)))
    layout = next((layout for layout in NAMED_LAYOUTS if _share(starts, layout.pattern) >= FITTING_SHARE), None)
    layout = layout or _key_value_layout(starts) or _timed_layout(starts) or _untimed_layout(starts)
    if not layout or _is_table(head, layout):
        return None
    return layout if layout.pairs or layout.rest != "message" else _with_pairs(layout, starts)


def _first_lines(head: str) -> list[str]:
    lines = (line[0] for line in re.finditer(r"[^\r\n]+", head) if line[0].strip())
    return [without_colours(line[:2000]) for line in islice(lines, HEAD_LINES)]


def _share(lines: pa.Array, pattern: str) -> float:
    return count(matches(lines, f"^(?:{pattern})")) / max(len(lines), 1)


def _checked(layout: LogLayout, lines: pa.Array) -> LogLayout:
    if len(lines) and not _share(lines, layout.pattern):
        raise InputError(f"The pattern fits none of the first lines, such as {quoted(lines[0].as_py())}. Correct it.")
    return layout


def _declared_layout(head: str, lines: pa.Array) -> LogLayout | None:
    top = lines[:20].to_pylist()
    for layout, line in product(DECLARED_LAYOUTS, top):
        if layout.declaration and line.startswith(layout.declaration):
            # Windows Firewall departs from the format, and says so.
            return replace(layout, zone="" if "#Time Format: Local" in top else layout.zone).with_fields(line)
    return None if any(separator in head for separator in SEPARATORS.values()) else _spaced_layout(lines)


def _spaced_layout(lines: pa.Array) -> LogLayout | None:
    """A header and rows with only spaces between their fields, as in a flow log."""
    header = lines[0].as_py()
    if not re.fullmatch(r"[A-Za-z][\w-]*(?: [A-Za-z][\w-]*){3,}", header):
        return None
    layout = replace(SPACED_FIELDS, remark=header).with_fields(header)
    rows = lines.filter(pc.not_equal(lines, header))
    return layout if min(_share(rows, f"{layout.pattern}$"), _share(rows, r".*\d")) >= FIELD_SHARE else None


def _key_value_layout(lines: pa.Array) -> LogLayout | None:
    two_pairs = r'(?:<\d+>)?[A-Za-z_@][\w.-]*=(?:"(?:[^"\\]|\\.)*"|\S*),?\s+[\w.-]+='
    return KEY_VALUE if _share(lines, two_pairs) >= FITTING_SHARE else None


def _with_pairs(layout: LogLayout, lines: pa.Array) -> LogLayout:
    """Firewalls and services put key=value after the start of a line."""
    messages = rest_of(lines, split_lines(lines, layout.pattern)).to_pylist()
    paired = sum(len(logfmt_pairs(text)) >= 2 and 2 * len(outside_pairs(text)) < len(text) for text in messages)
    return replace(layout, pairs=logfmt_pairs) if paired >= FITTING_SHARE * len(messages) else layout


def _timed_layout(lines: pa.Array) -> LogLayout | None:
    """Lines that begin with a time, or have one after a level or a few words."""
    has_no_level = _share(lines, rf"(?:{stamps.SYSLOG}|{stamps.ISO}) +{_LEVEL}\s") < FITTING_SHARE
    if has_no_level and _share(lines, SYSLOG_3164.pattern.removesuffix("?")) >= FITTING_SHARE:
        return SYSLOG_3164
    for lead in _BEFORE_TIME:
        shapes = [shape for shape in stamps.SHAPES if _share(lines, rf"{lead}\[?{shape}")]
        start = rf"{lead}\[?(?P<time>{'|'.join(shapes)})\]?[,:;]?{_GAP}"
        # Output between the lines of a log may outnumber them, but then the file starts with one.
        enough = 0.1 if not lead and _share(lines[:1], start) else FITTING_SHARE
        if shapes and _share(lines, start) >= enough:
            lines = lines.filter(matches(lines, f"^{start}"))
            if _share(rest_of(lines, split_lines(lines, start)), r".*\pL") >= FITTING_SHARE:
                return LogLayout("timed lines", _with_fields(start, lines))
    return None


def _untimed_layout(lines: pa.Array) -> LogLayout | None:
    """Lines without a date. The first is like the others, or it would be a header."""
    for start in (rf"\[?(?P<clock>{stamps.UNDATED})\]?{_GAP}", rf"{_LEVEL}(?:(?P<program>[\w.]+):|\s+)"):
        if _share(lines[:1], start) and _share(lines, rf"{start}.*\pL") >= FIELD_SHARE:
            return LogLayout("lines without a date", _with_fields(start, lines))
    is_prose = len(lines) > 1 and _share(lines[:1], _SENTENCE) and _share(lines, _SENTENCE) >= FITTING_SHARE
    return PLAIN_LINES if is_prose else None


def _with_fields(pattern: str, lines: pa.Array) -> str:
    """Adds, one at a time, the fields that most lines have before their message."""
    for _ in range(12):
        rests = rest_of(lines, split_lines(lines, pattern))
        fields = [field for field in _FIELDS if not any(name in pattern for name in re.findall(r"\?P<\w+>", field))]
        if "?P<level>" not in pattern and _share(rests, _LEVEL_AFTER_WORDS) >= FIELD_SHARE:
            fields.append(rf"(?P<{_name_of_word(pattern, rests)}>[^\s|]+){_GAP}")
        # What leaves no message was the message.
        field = next((field for field in fields if _share(rests, rf"{field}\S") >= FIELD_SHARE), None)
        if not field:
            break
        pattern += f"(?:{field})?"
    # A bracket with no program beside it holds the program.
    return pattern if "?P<program>" in pattern else pattern.replace("?P<thread>", "?P<program>")


def _name_of_word(pattern: str, rests: pa.Array) -> str:
    if "?P<host>" not in pattern and _share(rests, r"[A-Za-z][\w.:-]*\s") >= FIELD_SHARE:
        return "host"
    return f"field_{pattern.count('?P<field_') + 1}"


def _is_table(head: str, layout: LogLayout) -> bool:
    """Rows may begin with a time too. A table has a header as wide as its rows, or a separator after that time."""
    for separator in SEPARATORS.values():
        rows = [row for row in split_head(head, separator)[0] if row] if separator in head[:100_000] else []
        width, alike = common_width(rows)
        if 2 * alike <= len(rows):
            continue
        full = [row for row in rows if len(row) == width]
        lines = pa.array([separator.join(row) for row in full[:2]])
        has_header = not _share(lines[:1], layout.pattern) and not count(continues(lines[:1]))
        if has_header or layout is PLAIN_LINES:
            return True
        first_cells = pa.array([row[0] for row in full])
        is_prose = sum(row[-1].strip().count(" ") for row in full) >= len(full)
        has_time_cell = _share(first_cells, _WHOLE_TIME) >= FIELD_SHARE
        is_fraction = separator == "," and _share(lines, r"[^,]*,\d{3}[\s|\]]") == 1
        is_log_like = is_fraction or (is_prose and (separator in "|\t" or full[0][1].startswith(" ")))
        if has_time_cell and alike == len(rows) and not is_log_like:
            return True
    return False
