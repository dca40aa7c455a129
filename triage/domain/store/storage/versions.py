"""A row's versions. Each line of each upload belongs to one row, and the row is its lines applied in order."""

import json
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from detection.arrays import Keys, Mask
from detection.tables.table import take_rows
from triage.domain.store.storage.filters import Filter
from triage.domain.store.storage.rows import select
from triage.domain.store.storage.segments import KEY, ORIGIN, UNSENT, joined, with_columns
from triage.models import Dataset, Segment

Log = Segment.Log


@dataclass(frozen=True)
class Versions:
    lines: pa.Table
    """By key and then origin, each with the cells that its row had once the line had come."""
    is_first: Mask
    changes: dict[str, Mask]
    """By column, the lines that changed a cell of a row that was there."""

    @property
    def keys(self) -> Keys:
        return self.lines[KEY].to_numpy()

    @property
    def origins(self) -> Keys:
        return self.lines[ORIGIN].to_numpy()

    @property
    def row_keys(self) -> Keys:
        return self.keys[self.is_first]

    @property
    def is_update(self) -> Mask:
        return np.any([np.zeros(len(self.lines), bool), *self.changes.values()], axis=0)

    def logs(self) -> dict[Log, pa.Table]:
        """As they are stored. A line that changed nothing is kept without its cells."""
        is_version = self.is_first | self.is_update
        versions = np.flatnonzero(is_version)
        is_last = np.diff(self.keys[versions], append=-1) != 0
        own = self.lines.select([name for name in (KEY, ORIGIN, UNSENT) if name in self.lines.column_names])
        return {
            Log.CURRENT: take_rows(self.lines, versions[is_last]),
            Log.REPLACED: take_rows(self.lines, versions[~is_last]),
            Log.REPEATED: own.filter(~is_version),
        }

    def since(self, origin: int) -> "Versions":
        """Without the earlier lines. The first that is left of each row holds all its cells."""
        lines = self.lines.filter(self.origins >= origin)
        if UNSENT in lines.column_names:
            is_first = np.diff(lines[KEY].to_numpy(), prepend=-1) != 0
            lines = with_columns(lines, {UNSENT: lines[UNSENT].take(pa.array(np.arange(len(lines)), mask=is_first))})
        return apply_lines(lines)

    def as_sent(self) -> pa.Table:
        """The lines without the cells that they took over from earlier ones."""
        unsent = _unsent_cells(self.lines)
        return with_columns(self.lines, {name: pc.if_else(unsent[name], None, self.lines[name]) for name in unsent})


def apply_lines(lines: pa.Table) -> Versions:
    """A cell that a line did not send stays as the line before left it."""
    lines = _in_order(lines)
    is_first = np.diff(lines[KEY].to_numpy(), prepend=-1) != 0
    later, changes = np.flatnonzero(~is_first), dict[str, Mask]()
    if not len(later):
        return Versions(lines, is_first, changes)
    unsent = _unsent_cells(lines)
    lines = with_columns(lines, {name: lines[name].take(last_true(is_first | ~unsent[name])) for name in unsent})
    after, before = take_rows(lines, later), take_rows(lines, later - 1)
    for name in set(lines.column_names) - {KEY, ORIGIN, UNSENT}:
        if (is_changed := differ(after[name], before[name])).any():
            changes[name] = np.zeros(len(lines), bool)
            changes[name][later] = is_changed
    return Versions(lines, is_first, changes)


def read_versions(dataset: Dataset, where: Filter | None) -> Versions:
    """Every line of the rows whose keys pass."""
    columns = [ORIGIN, UNSENT, *dataset.column_names]
    versions = select(dataset, columns, where, [Log.CURRENT, Log.REPLACED])
    repeats = select(dataset, columns, where, [Log.REPEATED])
    lines = _in_order(joined([versions, repeats]))
    if len(repeats):
        sources = last_true(~np.isin(lines[ORIGIN].to_numpy(), repeats[ORIGIN].to_numpy()))
        names = [name for name in dataset.column_names if name in lines.column_names]
        lines = with_columns(lines, {name: lines[name].take(sources) for name in names})
    return apply_lines(lines)


def unsent_column(unsent: Mapping[str, Mask], lines: int) -> pa.Array:
    """The column UNSENT, from the lines that left out each of the others."""
    names = np.array(list(unsent), object)
    left_out = np.column_stack([np.zeros((lines, 0), bool), *unsent.values()])
    if left_out.all():  # As in any file but JSON, where this spares a sort.
        patterns, codes = left_out[:1], np.zeros(lines, np.intp)
    else:
        patterns, codes = np.unique(left_out, axis=0, return_inverse=True)
    spelled = [json.dumps(names[pattern].tolist()) for pattern in patterns]
    return pa.DictionaryArray.from_arrays(codes.astype(np.int32), spelled)


def differ(these: pa.ChunkedArray, those: pa.ChunkedArray) -> Mask:
    if these.type != those.type:
        these, those = these.cast(pa.float64(), safe=False), those.cast(pa.float64(), safe=False)
    return pc.coalesce(pc.not_equal(these, those), pc.xor(these.is_null(), those.is_null())).to_numpy()


def last_true(mask: Mask) -> Keys:
    """For each position, the last one up to it at which the mask holds."""
    return np.maximum.accumulate(np.where(mask, np.arange(len(mask)), 0))


def _in_order(lines: pa.Table) -> pa.Table:
    if (np.diff(keys := lines[KEY].to_numpy()) > 0).all():
        return lines
    return take_rows(lines, np.lexsort([lines[ORIGIN].to_numpy(), keys]))


def _unsent_cells(lines: pa.Table) -> dict[str, Mask]:
    if UNSENT not in lines.column_names:
        return {}
    coded = lines[UNSENT].combine_chunks()
    patterns: list[list[str]] = [*map(json.loads, coded.dictionary.to_pylist()), []]
    codes = coded.indices.fill_null(-1).to_numpy()
    names = {name for pattern in patterns for name in pattern}.intersection(lines.column_names)
    return {name: np.array([name in pattern for pattern in patterns])[codes] for name in names}
