"""A segment's columns, kept in memory, so that after an upload pages and reasons decode only the new files."""

from collections.abc import Sequence
from threading import Lock

import numpy as np
import pyarrow as pa
from cachetools import LRUCache, cached
from numpy.typing import NDArray

from triage.domain.store.storage.filters import Filter
from triage.domain.store.storage.segments import KEY, OpenSegment
from triage.models import Segment

KEPT_BYTES = 512 * 2**20
"""At about 40 bytes a row, this holds 13,000,000 rows. Beyond that, pages read files again."""
_PLACE = " place"


def read_kept(segment: Segment, columns: Sequence[str], where: Filter | None) -> pa.Table:
    """Like `read_file`, for a filter that no blank passes."""
    if where is None:
        return _decoded(kept_table(segment, columns))
    searched = _kept(segment, where.column)
    found = _passing(searched, where) if searched is not None else ()
    return _decoded(kept_table(segment, columns).take(found)) if len(found) else pa.table({})


def kept_table(segment: Segment, columns: Sequence[str]) -> pa.Table:
    """Its texts are dictionary-encoded."""
    kept = {name: _kept(segment, name) for name in (KEY, *columns)}
    return pa.table({name: cells for name, cells in kept.items() if cells is not None})


def _passing(cells: pa.Array, where: Filter) -> NDArray[np.int64]:
    if pa.types.is_dictionary(cells.type):
        passes = np.zeros(len(cells.dictionary), bool)
        passes[_passing(cells.dictionary, where)] = True
        return np.flatnonzero(passes.take(cells.indices.to_numpy()))
    return where.applied_to(pa.table({where.column: cells, _PLACE: np.arange(len(cells))}))[_PLACE].to_numpy()


def _decoded(rows: pa.Table) -> pa.Table:
    columns = [cells.cast(pa.string()) if pa.types.is_dictionary(cells.type) else cells for cells in rows.columns]
    return pa.table(columns, names=rows.column_names)


@cached(
    LRUCache(KEPT_BYTES, lambda cells: 1 if cells is None else cells.nbytes),
    key=lambda segment, column: (segment.path, column),
    lock=Lock(),
)
def _kept(segment: Segment, column: str) -> pa.Array | None:
    """None if the column is blank throughout the segment."""
    rows = OpenSegment(segment).read([column])
    if column not in rows.column_names:
        return None
    cells = rows[column].combine_chunks()
    return cells.dictionary_encode(null_encoding="encode") if pa.types.is_string(cells.type) else cells
