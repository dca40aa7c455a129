"""Recognises erased values by their digests, and takes them out of rows and text."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from hashlib import blake2b
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from detection.account_numbers import compact, find_account_numbers, is_account_number
from detection.tables.table import Table, as_text
from triage.domain.store.storage.segments import OWN_COLUMNS
from triage.models import Dataset, Erasure

ERASED = "(erased)"
LONGEST_VALUE = 320
_TOO_PLAIN = re.compile(r".{0,2}|[\d\W]{0,6}")
"""Such as 17, which in another column or a note is hardly ever the person numbered 17."""
_WORD_START = re.compile(r"(?<![^\W_])\S")

Flags = NDArray[np.bool_]


def digest_of(value: str, salt: str) -> str:
    """The same in any case, and for a card number however it is grouped."""
    value = value.strip()
    return _hash(compact(value) if is_account_number(value) else value, salt)


def searchable_length(value: str) -> int:
    value = value.strip()
    return 0 if _TOO_PLAIN.fullmatch(value) or len(value) > LONGEST_VALUE else len(value)


class Eraser:
    """A person's own rows keep only their kept columns. Anywhere else, the value goes where it stands as a word."""

    def __init__(self, dataset: Dataset, erasures: Sequence[Erasure], also: Iterable[str] = ()) -> None:
        """`also` are further values to take out of text."""
        self._roles, self._erasures = dataset.roles, erasures
        self._salt = erasures[0].salt if erasures else ""
        also = [value for value in also if searchable_length(value)]
        self._sought = {each.digest for each in erasures if each.length} | {self._digest(value) for value in also}
        self._lengths = {each.length for each in erasures if each.length} | set(map(searchable_length, also))
        self._seeks_accounts = any(each.is_account_number for each in erasures) or any(map(is_account_number, also))

    @classmethod
    def of(cls, dataset: Dataset) -> "Eraser":
        return cls(dataset, list(dataset.erasures.filter(kept_columns__isnull=False)))

    def __bool__(self) -> bool:
        return bool(self._erasures)

    def is_erased(self, column: str, value: object) -> bool:
        return any(each.column == column and each.digest == self._digest(str(value)) for each in self._erasures)

    def text(self, text: str, mark: Callable[[str], str] = lambda found: ERASED) -> str:
        parts, done = [], 0
        for start, end in sorted(self._mentions(text), key=lambda span: (span[0], -span[1])):
            if start >= done:
                parts += [text[done:start], mark(text[start:end])]
                done = end
        return "".join([*parts, text[done:]])

    def data(self, data: Any) -> Any:
        """Any JSON, or plain text. The names in it are the program's own, even if a person is called "text"."""
        if isinstance(data, dict):
            return {name: self.data(value) for name, value in data.items()}
        if isinstance(data, list):
            return [self.data(value) for value in data]
        return self.text(data) if isinstance(data, str) else data

    def cells(self, cells: Mapping[str, Any]) -> dict[str, Any]:
        """One row, as an alert holds it."""
        own = [each for each in self._erasures if each.digest == self._digest(_spelled(cells.get(each.column)))]
        kept = {name: cell for name, cell in cells.items() if all(name in (each.kept_columns or ()) for each in own)}
        return dict.fromkeys(cells) | {name: self._cell(name, cell) for name, cell in kept.items()}

    def table(self, table: Table) -> Table:
        """The same object if there is nothing to take out."""
        if not self:
            return table
        values = self.rows(table.values)
        written = self.rows(table.written, table.values)
        is_same = values is table.values and written is table.written
        return table if is_same else replace(table, values=values, written=written)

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
            return None if (cleaned := self.text(cell)) == ERASED else cleaned
        # A row id must still tell its row from the others, and be the same when the row is sent again.
        if self.is_erased(name, cell):
            return self._stand_in(cell)
        return cell if cell.isdigit() else self.text(cell, self._stand_in)

    def _stand_in(self, value: str) -> str:
        return f"erased-{self._digest(value)[:12]}"

    def _mentions(self, text: str) -> Iterator[tuple[int, int]]:
        if self._seeks_accounts:
            yield from (span for span in find_account_numbers(text) if self._digest(text[slice(*span)]) in self._sought)
        for word in _WORD_START.finditer(text):
            for length in self._lengths:
                start, end = word.start(), word.start() + length
                is_whole = end <= len(text) and not text[end : end + 1].isalnum()
                if is_whole and _hash(text[start:end], self._salt) in self._sought:
                    yield start, end

    def _digest(self, value: str) -> str:
        return digest_of(value, self._salt)


def _hash(text: str, salt: str) -> str:
    return blake2b((salt + text.lower()).encode(errors="replace"), digest_size=16).hexdigest()


def _spelled(cell: Any) -> str:
    """As Arrow spells a number."""
    return str(int(cell) if isinstance(cell, float) and cell.is_integer() else "" if cell is None else cell)
