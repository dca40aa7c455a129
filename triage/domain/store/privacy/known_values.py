"""The values that some columns hold, indexed so that a text can be searched for all of them at once."""

import re
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from threading import Lock
from typing import Self

import numpy as np
import pyarrow.compute as pc
from cachetools import LRUCache, cached
from numpy.typing import NDArray

from detection.tables.table import ColumnType, as_text
from triage.domain.store.privacy.mentions import LONGEST_VALUE, Span, spans_in
from triage.domain.store.storage.kept_columns import ENTRY_BYTES
from triage.domain.store.storage.rows import as_stored_rows, at_one_moment
from triage.domain.store.storage.segments import OpenSegment
from triage.models import Alert, Dataset, Segment

KEPT_BYTES = 256 * 2**20
_FORMATTED_NUMBER = re.compile(r"(?<![\w.,])(?:\d{1,3}(?:,\d{3})+(?:\.\d+)?|\d+\.\d+)(?!\w)")


@dataclass(frozen=True)
class _Index:
    hashes: NDArray[np.int64]
    """Sorted. At 8 bytes a value, millions of addresses fit in memory."""
    lengths: frozenset[int]

    @classmethod
    def of(cls, values: Iterable[str]) -> Self:
        folded = [value.strip().lower() for value in values if len(value) <= LONGEST_VALUE]
        return cls(np.sort(np.array([*map(hash, folded)], np.int64)), frozenset(map(len, folded)) - {0})

    def holds(self, hashes: NDArray[np.int64]) -> NDArray[np.bool_]:
        return self.hashes.take(self.hashes.searchsorted(hashes), mode="clip") == hashes


class KnownValues:
    """Of the stored rows, their earlier versions, and the alerts and texts whose rows have gone."""

    def __init__(self, dataset: Dataset, columns: Collection[str]) -> None:
        self._texts = set(dataset.columns_of_type(ColumnType.TEXT))
        names = [name for name in dataset.columns_of_type(ColumnType.TEXT, ColumnType.NUMBER) if name in columns]
        indexes = at_one_moment(
            dataset,
            lambda segments: [(name, _index_of(dataset, segment, name)) for name in names for segment in segments],
            [Segment.Log.CURRENT, Segment.Log.REPLACED],
        )
        withdrawn = Alert.with_withdrawn.filter(dataset=dataset, withdrawn=True).values_list("cells", flat=True)
        for name in names:
            indexes.append((name, _Index.of(spelled(cells.get(name)) for cells in withdrawn)))
        mentioned = dataset.mentioned_values.values_list("column", "value")
        for name in columns:
            indexes.append((name, _Index.of(value for column, value in mentioned if column == name)))
        self._indexes = [(name, index) for name, index in indexes if index.lengths]
        self._lengths = {length for _, index in self._indexes for length in index.lengths}

    def find(self, text: str) -> list[tuple[Span, str, str]]:
        """Each place that spells a value in any case, with its column and the value."""
        as_written = {span: text[slice(*span)] for span in spans_in(text, self._lengths)}
        numbers = {each.span(): spelled(float(each[0].replace(",", ""))) for each in _FORMATTED_NUMBER.finditer(text)}
        candidates = [*as_written.items(), *numbers.items()]
        hashes = np.array([hash(value.lower()) for _, value in candidates], np.int64)
        return [
            (candidates[place][0], name, candidates[place][1])
            for name, index in self._indexes
            for place in np.flatnonzero(index.holds(hashes))
            if place < len(as_written) or name not in self._texts
        ]


def spelled(cell: object) -> str:
    """As Arrow spells a number."""
    return str(int(cell) if isinstance(cell, float) and cell.is_integer() else "" if cell is None else cell)


@cached(
    LRUCache(KEPT_BYTES, lambda index: index.hashes.nbytes + ENTRY_BYTES),
    key=lambda dataset, segment, column: (segment.path, column, *dataset.added.bases([column])),
    lock=Lock(),
)
def _index_of(dataset: Dataset, segment: Segment, column: str) -> _Index:
    """A segment never changes, so a push costs only its own rows."""
    rows = as_stored_rows(OpenSegment(segment).read(dataset.added.own_columns([column])), [column], dataset)
    return _Index.of(pc.unique(as_text(rows.values[column])).drop_null().to_pylist())
