"""A segment's columns, kept in memory. An entity's rows are scattered, so reading them would decode most of a file."""

from collections.abc import Sequence
from threading import Lock

import numpy as np
import pyarrow as pa
from cachetools import LRUCache, cached
from numpy.typing import NDArray

from triage.domain.storage.filters import Filter
from triage.domain.storage.segments import KEY, OpenSegment
from triage.models import Segment

KEPT_BYTES = 512 * 2**20
"""At about 40 bytes a row, this holds 13,000,000 rows. Beyond that, pages read files again."""
_PLACE = " place"


def read_kept(segment: Segment, columns: Sequence[str], where: Filter) -> pa.Table:
    """Like `OpenSegment.read`, for a filter that no blank passes."""
    searched = _kept(segment, where.column)
    found = _passing(searched, where) if searched is not None else ()
    if not len(found):
        return pa.table({})
    kept = {name: _kept(segment, name) for name in (KEY, *columns)}
    return pa.table({name: _decoded(cells.take(found)) for name, cells in kept.items() if cells is not None})


def _passing(cells: pa.Array, where: Filter) -> NDArray[np.int64]:
    if pa.types.is_dictionary(cells.type):
        passes = np.zeros(len(cells.dictionary), bool)
        passes[_passing(cells.dictionary, where)] = True
        return np.flatnonzero(passes.take(cells.indices.to_numpy()))
    return where.applied_to(pa.table({where.column: cells, _PLACE: np.arange(len(cells))}))[_PLACE].to_numpy()


def _decoded(cells: pa.Array) -> pa.Array:
    return cells.dictionary_decode() if pa.types.is_dictionary(cells.type) else cells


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
