"""Sentences that keep their wording apart from the values that they quote.

A sentence is written as an f-string, with one of the functions below in the place of each value:

    markup = f"It is new, and earlier rows had {cell('device', device, row)}"

Each returns a mark that survives any joining of strings. The markup is what is stored, and `Sentence.parse` takes
the marks out again.
"""

import json
import re
from collections.abc import Callable, Collection, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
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
    TYPED = "typed"
    """What a person typed, such as a rule's name or the value in its condition. Nor does this."""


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
                # A name that someone chose could look like a mark.
                with suppress(ValueError, TypeError, KeyError, RecursionError):
                    parts.append(_part_from_json(json.loads(piece)))
            elif piece:
                parts.append(piece)
        return cls(tuple(parts))

    @property
    def markup(self) -> str:
        """As it is stored, or used within another sentence."""
        return "".join(part if isinstance(part, str) else _mark(part) for part in self.parts)

    @property
    def text(self) -> str:
        """For someone who has the file itself, and so may see all but whole card numbers and IBANs."""
        return self.edited(mask_account_numbers).worded(lambda quote: mask_account_numbers(quote.value))

    @property
    def quotes(self) -> Iterator[Quote]:
        for part in self.parts:
            if isinstance(part, VerdictClause):
                yield from part.sentence.quotes
            elif isinstance(part, Quote):
                yield part

    def worded(self, show: Callable[[Quote], str], hides_verdict: Callable[[int], bool] = lambda row: False) -> str:
        """With what `show` gives for each value, and with no word of the verdicts that are hidden."""
        words = []
        for part in self.parts:
            if isinstance(part, str):
                words.append(part)
            elif isinstance(part, Quote):
                words.append(show(part) if part.form in (Form.FIGURE, Form.TYPED) else _in_quotation_marks(show(part)))
            elif not any(map(hides_verdict, part.rows)):
                words.append(part.sentence.worded(show, hides_verdict))
        return "".join(words)

    def edited(
        self, words: Callable[[str], str], value: Callable[[Quote], str] = lambda quote: quote.value
    ) -> "Sentence":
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


def typed(column: str | None, text: str) -> str:
    return _mark(Quote(text, Form.TYPED, column))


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
    fields = vars(part) if isinstance(part, Quote) else {"markup": part.sentence.markup, "rows": part.rows}
    # JSON escapes all else that is not printable ASCII.
    return "\ufdd0" + json.dumps(fields).replace("\x7f", "\\u007f") + "\ufdd1"


def _part_from_json(fields: Any) -> Part:
    if "markup" in fields:
        return VerdictClause(Sentence.parse(fields["markup"]), tuple(map(int, fields["rows"])))
    column, row = fields["column"], fields["row"]
    return Quote(str(fields["value"]), Form(fields["form"]), column and str(column), row and int(row))
