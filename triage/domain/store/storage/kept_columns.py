"""A segment's columns, kept in memory, so that after an upload pages, reasons and pushes decode only the new files."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from threading import Lock

import numpy as np
import pyarrow as pa
from cachetools import LRUCache
from numpy.typing import NDArray

from detection.tables.table import take_rows
from triage.domain.store.storage.filters import Filter
from triage.domain.store.storage.segments import KEY, OpenSegment
from triage.models import Segment

KEPT_BYTES = 512 * 2**20
"""At about 40 bytes a row, this holds 13,000,000 rows. Beyond that, pages read files again."""
ENTRY_BYTES = 1024
"""About what anything kept takes beside its cells, which for a push of a few rows is most of it."""
_PLACE = " place"

_kept = LRUCache[tuple[str, str], pa.Array | None](
    KEPT_BYTES, lambda cells: ENTRY_BYTES + (cells.nbytes if cells else 0)
)
"""By file and column. None for a column that is blank throughout."""
_files: dict[int, set[str]] = {}
"""By dataset, those that held its current rows at the last read."""
_lock = Lock()


def forget_replaced(dataset_id: int, current: Iterable[Segment]) -> None:
    """Or a feed, whose segments are merged all day, would fill the memory with old ones, and erased values stay."""
    paths = {segment.path for segment in current}
    with _lock:
        replaced, _files[dataset_id] = _files.get(dataset_id, set()) - paths, paths
        if replaced:
            for key in [key for key in _kept if key[0] in replaced]:
                del _kept[key]


def read_kept(segment: Segment, columns: Sequence[str], where: Filter | None) -> pa.Table:
    """Like `read_file`."""
    if where is None:
        return _decoded(kept_table(segment, columns))
    searched = kept_table(segment, [where.column])
    if where.column not in searched.column_names:
        return read_kept(segment, columns, None) if where.passes_blank else pa.table({})
    found = _passing(searched[where.column].chunk(0), where)
    return _decoded(take_rows(kept_table(segment, columns), found)) if len(found) else pa.table({})


def kept_table(segment: Segment, columns: Sequence[str]) -> pa.Table:
    """Its texts are dictionary-encoded."""
    names = [KEY, *columns]
    with _lock:
        kept = {name: _kept[segment.path, name] for name in names if (segment.path, name) in _kept}
    if missing := [name for name in names if name not in kept]:
        rows = OpenSegment(segment).read(missing)
        kept |= {name: _encoded(rows[name]) if name in rows.column_names else None for name in missing}
        with _lock, suppress(ValueError):  # A column that is larger than the whole cache is not kept.
            _kept.update({(segment.path, name): kept[name] for name in missing})
    return pa.table({name: kept[name] for name in names if kept[name] is not None})


def _passing(cells: pa.Array, where: Filter) -> NDArray[np.int64]:
    if pa.types.is_dictionary(cells.type):
        passes = np.zeros(len(cells.dictionary), bool)
        passes[_passing(cells.dictionary, where)] = True
        return np.flatnonzero(passes.take(cells.indices.to_numpy()))
    return where.applied_to(pa.table({where.column: cells, _PLACE: np.arange(len(cells))}))[_PLACE].to_numpy()


def _decoded(rows: pa.Table) -> pa.Table:
    columns = [cells.cast(pa.string()) if pa.types.is_dictionary(cells.type) else cells for cells in rows.columns]
    return pa.table(columns, names=rows.column_names)


def _encoded(cells: pa.ChunkedArray) -> pa.Array:
    whole = cells.combine_chunks()
    return whole.dictionary_encode(null_encoding="encode") if pa.types.is_string(whole.type) else whole
