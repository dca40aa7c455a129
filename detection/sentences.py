"""Sentences that keep their wording apart from the values that they quote.

A sentence is written as an f-string, with one of the functions below in the place of each value:

    markup = f"It is new, and earlier rows had {cell('device', device, row)}"

Each returns a mark that survives any joining of strings. `Sentence.parse` takes the marks out again.
"""

import json
import re
from collections.abc import Callable, Collection, Iterator
from contextlib import suppress
from dataclasses import asdict, dataclass, replace
from enum import StrEnum
from typing import Any, Self

from detection.account_numbers import mask_account_numbers

LONGEST_QUOTE = 80
LARGEST_TELLING_COUNT = 10
"""A count of more verdicts than this gives none of them away."""
_MARK = re.compile("\ufdd0([ -~]*)\ufdd1")
"""JSON between two code points that Unicode sets aside for a program's own use."""


class Form(StrEnum):
    CELL = "cell"
    EXCERPT = "excerpt"
    """A piece of a cell or of a file, or something made of one, such as an address's subnet."""
    FIGURE = "figure"
    """A number or a time, already in words. It gets no quotation marks."""


@dataclass(frozen=True)
class Quote:
    value: str
    form: Form
    column: str | None = None
    """Unknown for a line of a file that could not be cut into cells."""
    row: int | None = None
    """The key of the row that it is from, where it is from one."""


@dataclass(frozen=True)
class VerdictClause:
    """Words that tell of verdicts on the rows with these keys."""

    sentence: "Sentence"
    rows: tuple[int, ...]


Part = str | Quote | VerdictClause


@dataclass(frozen=True)
class Sentence:
    parts: tuple[Part, ...] = ()

    @classmethod
    def parse(cls, markup: str) -> Self:
        parts: list[Part] = []
        for place, piece in enumerate(_MARK.split(markup)):
            if place % 2:
                # A column's name could look like a mark.
                with suppress(ValueError, TypeError, KeyError):
                    parts.append(_part_from_json(json.loads(piece)))
            elif piece:
                parts.append(piece)
        return cls(tuple(parts))

    @classmethod
    def from_json(cls, parts: list[Any]) -> Self:
        return cls(tuple(map(_part_from_json, parts)))

    def as_json(self) -> list[Any]:
        return [_part_as_json(part) for part in self.parts]

    @property
    def markup(self) -> str:
        """For use within another sentence."""
        return "".join(part if isinstance(part, str) else _mark(part) for part in self.parts)

    @property
    def text(self) -> str:
        """For someone who has the file itself, and so may see all but whole card numbers and IBANs."""
        return self.worded(lambda quote: mask_account_numbers(quote.value))

    @property
    def quotes(self) -> Iterator[Quote]:
        for part in self.parts:
            if isinstance(part, VerdictClause):
                yield from part.sentence.quotes
            elif isinstance(part, Quote):
                yield part

    def worded(self, show: Callable[[Quote], str], hidden_verdicts: Collection[int] = ()) -> str:
        """With what `show` gives for each value, and with no word of the verdicts on the rows that are named."""
        words = []
        for part in self.parts:
            if isinstance(part, str):
                words.append(part)
            elif isinstance(part, Quote):
                words.append(show(part) if part.form is Form.FIGURE else _in_quotation_marks(show(part)))
            elif not any(row in hidden_verdicts for row in part.rows):
                words.append(part.sentence.worded(show, hidden_verdicts))
        return "".join(words)

    def edited(self, words: Callable[[str], str], value: Callable[[Quote], str]) -> "Sentence":
        """With other wording, and other values."""

        def edit(part: Part) -> Part:
            if isinstance(part, VerdictClause):
                return replace(part, sentence=part.sentence.edited(words, value))
            return words(part) if isinstance(part, str) else replace(part, value=value(part))

        return Sentence(tuple(map(edit, self.parts)))


def cell(column: str | None, value: object, row: int | None = None) -> str:
    """A category, an id or a whole text."""
    return _mark(Quote(value, Form.CELL, column, row)) if isinstance(value, str) else "blank"


def excerpt(column: str | None, text: str, row: int | None = None) -> str:
    return _mark(Quote(text, Form.EXCERPT, column, row))


def figure(column: str | None, words: str) -> str:
    return _mark(Quote(words, Form.FIGURE, column))


def from_verdicts(markup: str, rows: Collection[int]) -> str:
    """Words that count confirmed rows. They are left out for a reader who must not yet know one of those verdicts."""
    if len(rows) > LARGEST_TELLING_COUNT:
        return markup
    return _mark(VerdictClause(Sentence.parse(markup), tuple(map(int, rows))))


def _in_quotation_marks(value: str) -> str:
    """Cut short only now, when it is masked, so that no cut lays a card number bare."""
    line = re.split("[\r\n]", value, maxsplit=1)[0]
    return f'"{line}"' if len(line) <= LONGEST_QUOTE else f'"{line[: LONGEST_QUOTE - 1]}…"'


def _mark(part: Quote | VerdictClause) -> str:
    # JSON escapes all else that is not printable ASCII.
    return "\ufdd0" + json.dumps(_part_as_json(part)).replace("\x7f", "\\u007f") + "\ufdd1"


def _part_as_json(part: Part) -> Any:
    if isinstance(part, VerdictClause):
        return {"sentence": part.sentence.as_json(), "rows": list(part.rows)}
    return part if isinstance(part, str) else asdict(part)


def _part_from_json(part: Any) -> Part:
    if isinstance(part, str):
        return part
    if "sentence" in part:
        return VerdictClause(Sentence.from_json(part["sentence"]), tuple(part["rows"]))
    return Quote(part["value"], Form(part["form"]), part["column"], part["row"])
