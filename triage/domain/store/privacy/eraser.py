"""Recognises erased values by their digests, and takes them out of rows and text."""

from collections.abc import Container, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from hashlib import blake2b
from typing import Any, Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from detection.account_numbers import compact, find_account_numbers, is_account_number
from detection.sentences import Form, Quote, Sentence
from detection.tables.table import Table, as_text
from triage.domain.store.privacy.known_values import spelled
from triage.domain.store.privacy.mentions import LONGEST_VALUE, Span, is_mention, replaced, spans_in
from triage.domain.store.storage.segments import OWN_COLUMNS, with_columns
from triage.models import Dataset, Erasure

ERASED = "(erased)"
PROSE_WORDS = 3
"""A cell of so many words is read as a memo, where a short number may be someone's id."""

Flags = NDArray[np.bool_]


def digest_of(value: str, salt: str) -> str:
    """The same in any case, and for a card number however it is grouped."""
    value = value.strip()
    return _hash(compact(value) if is_account_number(value) else value, salt)


@dataclass(frozen=True)
class Sought:
    """Enough to know a value again, and not the value."""

    column: str
    digest: str
    length: int
    is_account_number: bool

    @classmethod
    def of(cls, column: str, value: str, salt: str) -> Self:
        value = value.strip()
        return cls(column, digest_of(value, salt), len(value), is_account_number(value))


class Eraser:
    """A person's own rows keep only their kept columns. Anywhere else, their values go where they are mentioned."""

    def __init__(self, dataset: Dataset, erasures: Sequence[Erasure], also: Iterable[Sought] = ()) -> None:
        """`also` are further values to take out of text."""
        self._roles, self._erasures = dataset.roles, erasures
        self._salt = erasures[0].salt if erasures else ""
        asked = [Sought(each.column, each.digest, each.length, each.is_account_number) for each in erasures]
        sought = [*also, *(Sought(**other) for each in erasures for other in each.other_values), *asked]
        self._asked = {each.digest for each in asked}
        self._columns: dict[str, set[str]] = {}  # By digest. One value can stand in several columns.
        for each in sought:
            self._columns.setdefault(each.digest, set()).add(each.column)
        self._lengths = {each.length for each in sought if 0 < each.length <= LONGEST_VALUE}
        self._seeks_accounts = any(each.is_account_number for each in sought)

    @classmethod
    def of(cls, dataset: Dataset) -> "Eraser":
        return cls(dataset, list(dataset.erasures.filter(kept_columns__isnull=False)))

    def __bool__(self) -> bool:
        return bool(self._erasures)

    def is_erased(self, column: str, value: object) -> bool:
        return any(each.column == column and each.digest == self._digest(str(value)) for each in self._erasures)

    def text(self, text: str, *, is_prose: bool = False) -> str:
        return replaced(text, self._mentions(text, is_prose=is_prose), lambda span: ERASED)

    def value(self, column: str, text: str) -> str:
        """One that a sentence or a condition gives for a column. There, no value of theirs is too plain to find."""
        return ERASED if column in self._columns.get(self._digest(text), ()) else self._in_cell(column, text)

    def sentence(self, markup: str, own_rows: Container[int | None] = ()) -> str:
        def cleaned(quote: Quote) -> str:
            if quote.form is Form.FIGURE and quote.column:
                return quote.value
            if quote.row in own_rows and any(quote.column not in (each.kept_columns or ()) for each in self._erasures):
                return ERASED
            return self.value(quote.column, quote.value) if quote.column else self.text(quote.value, is_prose=True)

        return Sentence.parse(markup).edited(self.text, cleaned).markup

    def cells(self, cells: Mapping[str, Any]) -> dict[str, Any]:
        """One row, as an alert holds it."""
        own = [each for each in self._erasures if each.digest == self._digest(spelled(cells.get(each.column)))]
        kept = {name: cell for name, cell in cells.items() if all(name in (each.kept_columns or ()) for each in own)}
        return dict.fromkeys(cells) | {name: self._cell(name, cell) for name, cell in kept.items()}

    def table(self, table: Table) -> Table:
        """The same object if there is nothing to take out."""
        if not self:
            return table
        values = self.rows(table.values)
        # Most text is typed just as it was written, and is searched only once.
        respelled = table.written.select([name for name in table.names if table.written[name] != table.values[name]])
        cleaned = self.rows(respelled, table.values)
        if values is table.values and cleaned is respelled:
            return table
        written = with_columns(values, dict(zip(cleaned.column_names, cleaned.columns, strict=True)))
        return replace(table, values=values, written=written)

    def rows(self, rows: pa.Table, typed: pa.Table | None = None) -> pa.Table:
        """Whose the rows are is read from `typed`, if they are given as written. The same object if none changes."""
        owners = list(self.owners(rows if typed is None else typed))
        for place, name in enumerate(rows.column_names):
            if name in OWN_COLUMNS:
                continue
            cells = before = rows.column(place)
            if lost := [is_own for erasure, is_own in owners if name not in (erasure.kept_columns or ())]:
                cells = pc.if_else(np.any(lost, axis=0), None, cells)
            if pa.types.is_string(cells.type):
                cells = self._without_mentions(name, cells)
            if cells is not before:
                rows = rows.set_column(place, name, cells)
        return rows

    def owners(self, rows: pa.Table) -> Iterator[tuple[Erasure, Flags]]:
        """Each erasure that has rows here, and which they are."""
        for column in {each.column for each in self._erasures}.intersection(rows.column_names):
            cells = as_text(rows[column])
            by_digest = {each.digest: each for each in self._erasures if each.column == column}
            for value in pc.unique(cells).drop_null().to_pylist():
                if erasure := by_digest.get(self._digest(value)):
                    yield erasure, pc.equal(cells, value).fill_null(False).to_numpy()

    def _without_mentions(self, name: str, cells: pa.ChunkedArray) -> pa.ChunkedArray:
        distinct = pc.unique(cells).drop_null()
        if name != self._roles.row_id and not self._seeks_accounts:
            shortest = min(self._lengths, default=LONGEST_VALUE)
            distinct = distinct.filter(pc.greater_equal(pc.utf8_length(distinct), shortest))
        changes = {cell: new for cell in distinct.to_pylist() if (new := self._cell(name, cell)) != cell}
        if not changes:
            return cells
        places = pc.index_in(cells, pa.array(list(changes)))
        return pc.if_else(pc.is_null(places), cells, pa.array(list(changes.values()), pa.string()).take(places))

    def _cell(self, name: str, cell: Any) -> Any:
        if not isinstance(cell, str) or name == self._roles.label:
            return cell
        if name != self._roles.row_id:
            return None if (cleaned := self._in_cell(name, cell)) == ERASED else cleaned
        # A row id must still tell its row from the others, and be the same when the row is sent again.
        if self.is_erased(name, cell):
            return self._stand_in(cell)
        mentions = () if cell.isdigit() else self._mentions(cell, is_prose=False)
        return replaced(cell, mentions, lambda span: self._stand_in(cell[slice(*span)]))

    def _in_cell(self, name: str, cell: str) -> str:
        if name in self._roles.entities:
            # A shop that so far only they had paid may be anyone's tomorrow.
            spans = self._mentions(cell, is_prose=False)
            asked = (span for span in spans if self._digest(cell[slice(*span)]) in self._asked)
            return replaced(cell, asked, lambda span: ERASED)
        return self.text(cell, is_prose=name in self._roles.texts or len(cell.split()) >= PROSE_WORDS)

    def _stand_in(self, value: str) -> str:
        return f"erased-{self._digest(value)[:12]}"

    def _mentions(self, text: str, *, is_prose: bool) -> Iterator[Span]:
        if self._seeks_accounts:
            yield from (
                span for span in find_account_numbers(text) if self._digest(text[slice(*span)]) in self._columns
            )
        for span in spans_in(text, self._lengths):
            columns = self._columns.get(_hash(text[slice(*span)], self._salt), ())
            if any(is_mention(text, span, column, is_prose=is_prose) for column in columns):
                yield span

    def _digest(self, value: str) -> str:
        return digest_of(value, self._salt)


def _hash(text: str, salt: str) -> str:
    return blake2b((salt + text.lower()).encode(errors="replace"), digest_size=16).hexdigest()
