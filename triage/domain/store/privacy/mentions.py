"""Where in a text a value can stand, for masking and for erasure."""

import re
from collections.abc import Callable, Collection, Iterable, Iterator

from detection.tables.names import words

LONGEST_VALUE = 320
Span = tuple[int, int]

_TINY = re.compile(r".{0,2}")
"""Such as 17, which in a note is hardly ever the person numbered 17."""
_SHORT_NUMBER = re.compile(r"[\d\W]{0,6}")
_WORD_START = re.compile(r"(?<![^\W_])\S")
_FIGURE = re.compile(r"\b(?:\d{4}-\d\d-\d\d|\d\d?:\d\d|\d{1,3}(?:,\d{3})+(?:\.\d+)?|\d+\.\d\d?)\b")
"""A date, a time or an amount, of which no id is a part."""
_AFTER_A_NAME = r"(?:[\W_]+(?:id|no|number|is|not|one|of|and|or|\d+))*[\W_]+$"
_LOOKED_AROUND = 200


def spans_in(text: str, lengths: Collection[int]) -> Iterator[Span]:
    """The runs of whole words that have one of these lengths."""
    for word in _WORD_START.finditer(text):
        for length in lengths:
            end = word.start() + length
            if end <= len(text) and not text[end : end + 1].isalnum():
                yield word.start(), end


def is_mention(text: str, span: Span, column: str, *, is_prose: bool) -> bool:
    """Whether words that spell one of the column's values mean that value.

    A tiny one counts only after its column's name, as in "user 17". So does a short number in a formula, a file's
    name or a setting, where most numbers are no one's id. In prose it counts anywhere.
    """
    start, end = span
    value = text[start:end]
    is_tiny = _TINY.fullmatch(value)
    if not (is_tiny or _SHORT_NUMBER.fullmatch(value)):
        return True
    near = max(start - _LOOKED_AROUND, 0)
    figures = (each.span() for each in _FIGURE.finditer(text, near, end + _LOOKED_AROUND))
    if any(figure[0] <= start and end <= figure[1] and figure != span for figure in figures):
        return False
    if is_prose and (not is_tiny or value == text.strip()):
        return True
    names = "|".join(map(re.escape, {column, *words(column)} - {"id", "no", "number"}))
    return bool(names and re.search(rf"(?<![^\W_])(?:{names})s?{_AFTER_A_NAME}", text[near:start], re.IGNORECASE))


def outermost(spans: Iterable[Span]) -> list[Span]:
    """In order. Of those that overlap, the first and longest."""
    kept: list[Span] = []
    for start, end in sorted(spans, key=lambda span: (span[0], -span[1])):
        if not kept or start >= kept[-1][1]:
            kept.append((start, end))
    return kept


def replaced(text: str, spans: Iterable[Span], replacement: Callable[[Span], str]) -> str:
    parts, done = [], 0
    for span in outermost(spans):
        parts += [text[done : span[0]], replacement(span)]
        done = span[1]
    return "".join([*parts, text[done:]])
