"""A card, user or host, bound to its reader. It can be shown and looked up, and never gives its value away."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Self

from triage.domain.store.privacy.reader import Reader, reader_of
from triage.domain.store.storage.rows import Cell, StoredRows, looked_up_now, recall_entity
from triage.models import Dataset

LONGEST_CODE = 6
"""Numbers up to this long meet by chance, as customer 12 and host 12 do, so their columns must have the same name."""


@dataclass(frozen=True)
class Entity:
    dataset: Dataset
    column: str
    _stored: Cell = field(repr=False)
    key: int = field(default=0, compare=False)
    """One of its rows. With the column that is its address, which keeps its value out of links and logs."""

    @classmethod
    def all_in(cls, dataset: Dataset, cells: Mapping[str, Cell], key: int) -> list[Self]:
        """Of a row as it is stored."""
        return [cls(dataset, name, cells[name], key) for name in dataset.roles.entities if cells.get(name) is not None]

    @cached_property
    def value(self) -> str:
        return str(self._reader.value(self.column, self._stored))

    @property
    def is_masked(self) -> bool:
        return self._reader.hides(self.column, self._stored)

    @property
    def reference(self) -> str:
        """Stands for the value in a condition."""
        return self._reader.reference(self.column, self._stored)

    @property
    def looked_up(self) -> dict[str, Cell]:
        """What lookups say about it today."""
        return self._reader.cells(looked_up_now(self.dataset, self.key, self.column))

    def is_found_by(self, query: str) -> bool:
        return self._reader.may_match(self.column, self._stored, query)

    def elsewhere(self, dataset: Dataset, column: str) -> Self | None:
        """The same value in another column, unless they could meet by chance, or that one would unmask it."""
        text = str(self._stored)
        other = replace(self, dataset=dataset, column=column, _stored=text)
        is_chance = text.isdecimal() and len(text) <= LONGEST_CODE and column.casefold() != self.column.casefold()
        return None if is_chance or (self.is_masked and not other.is_masked) else other

    @staticmethod
    def rows_of(entities: Sequence["Entity"], columns: Sequence[str]) -> StoredRows:
        """For entities of one column."""
        return recall_entity(entities[0].dataset, entities[0].column, [str(each._stored) for each in entities], columns)

    @property
    def _reader(self) -> Reader:
        return reader_of(self.dataset)
