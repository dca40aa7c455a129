"""Dates in other languages, rewritten as English ones."""

import re
from functools import cache

import pyarrow as pa
import pyarrow.compute as pc

from detection.tables.cells import count, matches, sample

LANGUAGES = (
    *("de", "fr", "es", "it", "pt", "nl", "sv", "da", "nb", "fi", "pl", "cs", "sk", "hu", "ro", "tr", "ru"),
    *("uk", "bg", "el", "id", "ca", "hr", "sl", "sr", "lt", "lv", "et", "de_AT", "es_MX"),
)
"""Where two give a word to different months, as Polish and Croatian do, the one that knows more of the column wins."""
_ENGLISH = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_ENGLISH_WORD = re.compile(
    r"jan(uary)?|feb(ruary)?|mar(ch)?|apr(il)?|may|june?|july?|aug(ust)?|sep(t|tember)?|oct(ober)?|(nov|dec)(ember)?"
)
_DAY_FIRST = (
    r"^(?:\pL[\pL-]*\.?,? +)?(?P<day>\d\d?)(?:er|º|\.)?[-/ ]*(?:de )?(?P<month>\pL{3,})\.?[-/ ]*(?:del? )?"
    r"(?P<year>\d{4}|\d\d)(?:\s?\x{202f}?[гр]\.)?(?P<rest>(?:\D.*)?)$"
)
_MONTH_FIRST = r"^(?:\pL+\.?,? +)?(?P<month>\pL{3,})\.? +(?P<day>\d\d?),? +(?P<year>\d{4})(?P<rest>(?:\D.*)?)$"
_YEAR_FIRST = r"^(?P<year>\d{4})\.? (?P<month>\pL{3,})\.? (?P<day>\d\d?)\.?(?P<rest>(?:\D.*)?)$"
_EAST_ASIAN = (
    (r"(\d{4}) ?[年년] ?(\d\d?) ?[月월] ?(\d\d?) ?[日일] ?(?:\(.\)|.曜日|星期.|.요일)? *", r"\1-\2-\3 "),
    (r"(\d) ?[時时点시] ?(\d\d?) ?[分분] ?(\d\d?) ?[秒초]", r"\1:\2:\3"),
    (r"(\d) ?[時时点시] ?(\d\d?) ?[分분]", r"\1:\2"),
    (r":(\d)\b", r":0\1"),
    (r"(?:午前|上午|오전) ?(.+)", r"\1 AM"),
    (r"(?:午後|下午|오후) ?(.+)", r"\1 PM"),
    (r" +$", ""),
)


def in_english(cells: pa.ChunkedArray) -> pa.ChunkedArray:
    """2026年3月13日 and "13. März 2026 um 09:30" in forms that the parser of times knows. Others stay as they are."""
    some = sample(cells)
    if count(matches(some, "[年년]|午[前後]|[上下]午|오[전후]")):
        cells = pc.utf8_normalize(cells, "NFKC")
        for pattern, replacement in _EAST_ASIAN:
            cells = pc.replace_substring_regex(cells, pattern, replacement)
        return cells
    for pattern in (_DAY_FIRST, _MONTH_FIRST, _YEAR_FIRST):
        if 2 * count(matches(some, pattern)) > len(some):
            return _with_english_months(cells, pattern)
    return cells


def month_numbers(words: list[str]) -> list[int | None]:
    """The month that each word names, in the one language that knows most of them."""
    words = [word.lower() for word in words]
    best = [_ENGLISH.index(word[:3]) + 1 if _ENGLISH_WORD.fullmatch(word) else None for word in words]
    for language in LANGUAGES:
        if None not in best:
            break
        numbers = [_months_in(language).get(word) for word in words]
        best = min(best, numbers, key=lambda found: found.count(None))
    return best


def _with_english_months(cells: pa.ChunkedArray, pattern: str) -> pa.ChunkedArray:
    found = pc.extract_regex(cells, pattern)
    parts = dict(zip(found.type.names, found.flatten(), strict=True))
    words = pc.unique(parts["month"]).drop_null()
    english = pa.array([number and _ENGLISH[number - 1] for number in month_numbers(words.to_pylist())], pa.string())
    month = pc.take(english, pc.index_in(parts["month"], words))
    clock = pc.replace_substring_regex(parts["rest"], r"^[\pL., ]+ (\d)", r" \1")  # "um", "à", "a las"
    clock = pc.replace_substring_regex(clock, r"(?i) (?:uhr|uur|h)$", "")
    date = pc.binary_join_element_wise(parts["day"], month, parts["year"], " ")
    return pc.if_else(found.is_valid(), pc.binary_join_element_wise(date, clock, ""), cells)


@cache
def _months_in(language: str) -> dict[str, int]:
    from babel.dates import get_month_names  # Most files never need it.

    months: dict[str, int] = {}
    for context in ("format", "stand-alone"):
        for width in ("wide", "abbreviated"):
            for number, name in get_month_names(width, context, language).items():
                months[name.lower().removeprefix("de ").removeprefix("d’").rstrip(".")] = number
    # Systems also cut names to three letters, where that leaves no doubt.
    starts = {(name[:3], number) for name, number in months.items()}
    clear = {start: number for start, number in starts if sum(start == other for other, _ in starts) == 1}
    return clear | ({"mrz": 3} if language.startswith("de") else {}) | months
