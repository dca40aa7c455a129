"""Which of an upload's rows the dataset already has: by row id if there is one, and else by equal values."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from detection.tables.fingerprints import Fingerprints, fingerprints, pair_by_count
from detection.tables.outcomes import find_outcomes
from detection.tables.roles import Roles
from detection.tables.shapes import counts_from_the_start
from detection.tables.table import Table, take_rows
from triage.domain.storage.row_files import FINGERPRINT, FRESH, KEY, RowFile

REPEATED_ID_SHARE = 0.2
"""An id that comes twice in a file is a correction. When more than this share do, the column is not a row id."""
RENUMBERED_SHARE = 0.8
"""When this share of the rows differ from their namesakes, a running number has started again."""
FEWEST_REUSED = 10
FEWEST_DIFFERENCES = 3
"""Fewer differing cells than this, in all, are corrections."""

Positions = NDArray[np.int64]


@dataclass(frozen=True)
class Match:
    """Arriving rows, and their latest stored versions in one earlier upload."""

    positions: Positions
    stored: pa.Table
    changed: NDArray[np.bool_]


@dataclass
class Overlap:
    table: Table
    """The arriving rows, without those that a later row of the same file replaces."""
    identity: list[str]
    fingerprints: Fingerprints
    matches: list[Match] = field(default_factory=list)
    notices: list[str] = field(default_factory=list)


def find_overlap(table: Table, roles: Roles, newest_first: Sequence[RowFile]) -> Overlap:
    row_id = roles.row_id
    if row_id not in table.names or not row_id:
        return _by_values(table, roles, newest_first)
    prints, has_id = fingerprints(table.values, [row_id]), table.values[row_id].is_valid().to_numpy()
    replaced = pd.Index(prints).duplicated(keep="last") & has_id
    if replaced.sum() > max(1, REPEATED_ID_SHARE * len(table)):
        return _by_values(table, roles, newest_first, f'"{row_id}" repeats too often in this file to be a row id')

    overlap = Overlap(table, [row_id], prints)
    if replaced.any():
        overlap, has_id = Overlap(table.take(~replaced), [row_id], prints[~replaced]), has_id[~replaced]
        overlap.notices.append(
            f'{replaced.sum():,} rows (the first is row {table.rows[replaced][0]:,}) have a "{row_id}" '
            "that comes again further down. The later row was kept."
        )
    overlap.matches = _match(overlap, np.flatnonzero(has_id), [row_id], newest_first)
    if _is_renumbered(overlap, roles):
        return _by_values(
            table, roles, newest_first, f'"{row_id}" names other rows in this file than in earlier ones', but=row_id
        )
    overlap.matches += _match(overlap, np.flatnonzero(~has_id), _lasting_columns(table, roles), newest_first)
    return overlap


def _by_values(table: Table, roles: Roles, files: Sequence[RowFile], why: str = "", but: str = "") -> Overlap:
    identity = [name for name in _lasting_columns(table, roles) if name != but]
    overlap = Overlap(table, identity, fingerprints(table.values, identity))
    overlap.matches = _match(overlap, np.arange(len(table)), identity, files)
    overlap.notices = [f"{why}, so rows were matched by their values."] if why else []
    return overlap


def _lasting_columns(table: Table, roles: Roles) -> list[str]:
    """All but what may change between two exports of one row: outcomes, outside scores and line numbers."""
    ranked = {name for name in (*roles.ranked_columns, roles.row_id) if name and name != roles.score}
    others = [name for name in table.names if name not in ranked and name not in (roles.label, roles.score)]
    outcomes = find_outcomes(table.values, others, None)
    others = [name for name in others if name not in outcomes and not counts_from_the_start(table.values[name])]
    return sorted(ranked.intersection(table.names).union(others)) or sorted(table.names)


def _match(overlap: Overlap, waiting: Positions, identity: list[str], files: Sequence[RowFile]) -> list[Match]:
    values, matches = overlap.table.values, list[Match]()
    prints: dict[tuple[str, ...], Fingerprints] = {}
    taken = np.concatenate([np.empty(0, np.int64), *(match.stored[KEY].to_numpy() for match in overlap.matches)])
    sought: dict[tuple[str, ...], pd.Index] = {}
    for file in files:
        shared = tuple(sorted(set(identity).intersection(file.contents.columns)))
        if not shared or not len(waiting):
            continue
        if shared not in sought:
            prints[shared] = overlap.fingerprints if list(shared) == overlap.identity else fingerprints(values, shared)
            sought[shared] = pd.Index(pd.unique(prints[shared][waiting]))
        theirs = _fingerprints_of(file, shared)
        near = np.flatnonzero(sought[shared].get_indexer(pd.Index(theirs, copy=False)) >= 0)
        if not len(near):
            continue
        marks = file.take(near, [KEY, FRESH])
        near = near[marks[FRESH].to_numpy() & ~np.isin(marks[KEY].to_numpy(), taken)]
        here, there = pair_by_count(prints[shared][waiting], theirs[near])
        if len(here):
            stored = file.take(near[there])
            matches.append(Match(waiting[here], stored, _differ(take_rows(values, waiting[here]), stored)))
            waiting, taken = np.delete(waiting, here), np.concatenate([taken, stored[KEY].to_numpy()])
    return matches


def _fingerprints_of(file: RowFile, columns: tuple[str, ...]) -> Fingerprints:
    if list(columns) == file.contents.fingerprinted:
        return file.read([FINGERPRINT])[0].to_numpy()
    return fingerprints(file.read(columns), columns)


def _differ(arriving: pa.Table, stored: pa.Table) -> NDArray[np.bool_]:
    """A column that the stored rows lack changes only the rows that have a value in it."""
    changed, known = np.zeros(len(arriving), bool), set(stored.column_names)
    for name in arriving.column_names:
        changed |= (
            _cells_differ(arriving[name], stored[name]) if name in known else arriving[name].is_valid().to_numpy()
        )
    return changed


def _cells_differ(new: pa.ChunkedArray, old: pa.ChunkedArray) -> NDArray[np.bool_]:
    if new.type != old.type:
        new, old = new.cast(pa.float64(), safe=False), old.cast(pa.float64(), safe=False)
    return pc.coalesce(pc.not_equal(new, old), pc.xor(new.is_null(), old.is_null())).to_numpy()


def _is_renumbered(overlap: Overlap, roles: Roles) -> bool:
    """Whether the row id names other rows in this export than in the earlier ones, as a line number does."""
    values = overlap.table.values
    is_line_number = counts_from_the_start(values[overlap.identity[0]])
    matched = sum(len(match.positions) for match in overlap.matches)
    # Any other id is trusted further: it takes many rows, differing in several columns, to show that it is reused.
    is_plain = matched >= FEWEST_REUSED and len(roles.ranked_columns) - len(roles.categories) >= FEWEST_DIFFERENCES
    if not matched or not (is_plain or is_line_number):
        return False
    is_stranger, differences = [], 0
    for match in overlap.matches:
        arriving = take_rows(values, match.positions)
        names = [name for name in roles.ranked_columns if name in match.stored.schema.names]
        differ = {name: _cells_differ(arriving[name], match.stored[name]) for name in names}
        # Categories agree by chance, so they say little about whether two rows are one.
        telling = [differs for name, differs in differ.items() if name not in roles.categories] or [*differ.values()]
        is_stranger.append((np.mean(telling, axis=0) > 0.5) | (is_line_number & differ.get(roles.time or "", False)))
        differences += int(np.sum(telling))
    return differences >= FEWEST_DIFFERENCES and np.concatenate(is_stranger).mean() >= RENUMBERED_SHARE
