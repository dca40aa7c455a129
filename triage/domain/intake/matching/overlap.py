"""Which of a file's rows the dataset already has: by row id if that can be believed, and else by their values."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from detection.arrays import Mask, among
from detection.tables.fingerprints import fingerprints
from detection.tables.outcomes import find_outcomes
from detection.tables.roles import Roles
from detection.tables.shapes import counts_from_the_start
from detection.tables.table import Table
from triage.domain.intake.matching.pairing import Pairing, Pairs
from triage.domain.intake.matching.precision import are_damaged_ids, coarsest
from triage.domain.intake.matching.row_ids import (
    MANY,
    REPEATED_ID_SHARE,
    SEVERAL,
    Namesakes,
    judge_namesakes,
    strangers,
    superseded,
)
from triage.domain.store.storage.filters import blank, in_minutes_of, one_of
from triage.domain.store.storage.revisions import Revision
from triage.domain.store.storage.segments import KEY, in_key_order, joined

RECENT_ROWS = 20_000
"""Without a time to look them up by, rounded copies are sought among the newest rows: so many, or twice the file's."""
BLANK_PATTERNS = 4
"""Stored rows may predate a column. Only the commonest sets of such columns are tried."""


@dataclass
class Overlap:
    table: Table
    """The arriving rows, without those that a later row of the same file replaces."""
    pairing: Pairing
    ignored_id: str | None = None
    """A row id that names other rows in this file, and so must not replace the stored one."""
    notices: list[str] = field(default_factory=list)
    doubt: str = ""
    """Why it is unclear whether some rows are the same. They are then taken for different rows."""


def find_overlap(
    table: Table, roles: Roles, stored: Revision, same_rows: bool | None, *, is_id_chosen: bool
) -> Overlap:
    """`same_rows` is a person's answer to the doubt. An id that no person chose drops no plainly different row."""
    row_id = roles.row_id if roles.row_id in table.names else None
    lasting = _lasting_columns(table, roles) if len(stored) else []
    candidates = _candidates(table.values, roles, stored, lasting)
    if not row_id:
        return _by_values(table, candidates, roles, lasting, same_rows)
    if are_damaged_ids(table.values[row_id]):
        why = f'The ids in "{row_id}" have lost their last digits, as in a spreadsheet'
        return _because(why, _by_values(table, candidates, roles, [*lasting, row_id], same_rows))
    replaced = superseded(table.values, row_id)
    if replaced.sum() > max(1, REPEATED_ID_SHARE * len(table)):
        why = f'"{row_id}" repeats too often in this file to be a row id'
        return _because(why, _by_values(table, candidates, roles, [*lasting, row_id], same_rows))

    if not is_id_chosen:
        replaced = replaced & ~strangers(table.values, roles, replaced)
    overlap = _without(replaced, table, candidates, row_id)
    pairing, has_id = overlap.pairing, overlap.table.values[row_id].is_valid().to_numpy()
    pairing.accept(pairing.equal([*lasting, row_id], *pairing.free(has_id)))
    here, there = pairing.free(has_id)
    # An id that was used twice names its latest row.
    namesakes = pairing.equal([row_id], here, there[::-1])
    finding = judge_namesakes(pairing, namesakes, roles, lasting)
    if same_rows is not None and finding is not Namesakes.CORRECTIONS:
        finding = Namesakes.CORRECTIONS if same_rows else Namesakes.OTHER_ROWS
    if finding is not Namesakes.CORRECTIONS:
        return _despite_ids(table, candidates, roles, lasting, is_sure=finding is Namesakes.OTHER_ROWS)

    pairing.accept(namesakes)
    had_id = pairing.stored[row_id].is_valid().to_numpy()
    _pair_by_values(overlap, roles, lasting, same_rows, here=~has_id)
    _pair_by_values(overlap, roles, lasting, same_rows, there=~had_id)
    pairing.accept(pairing.alike([*lasting, row_id], *pairing.free(has_id, had_id)))
    return overlap


def _candidates(values: pa.Table, roles: Roles, stored: Revision, lasting: Sequence[str]) -> pa.Table:
    """The stored rows that any of these could be, in order of key."""
    if not len(stored):
        return joined([])
    names, found = values.column_names, []
    has_ids = roles.row_id in names and not values[roles.row_id].null_count
    if roles.row_id in names:
        found.append(stored.find(one_of(str(roles.row_id), values[roles.row_id])))
    if roles.time and roles.time in names:
        found.append(stored.find(in_minutes_of(roles.time, values[roles.time])))
        found += [stored.find(blank(roles.time))] if values[roles.time].null_count else []
    else:
        found.append(stored.newest(max(RECENT_ROWS, 2 * len(values))))
        if not has_ids and len(found[-1]) < len(stored):
            varied = max(lasting, key=lambda name: pc.count_distinct(values[name][:1000]).as_py())
            found.append(stored.find(one_of(varied, values[varied])))
            found += [stored.find(blank(varied))] if values[varied].null_count else []
    rows = joined([])
    for part in found:
        rows = joined([rows, part.filter(~among(part[KEY].to_numpy(), rows[KEY].to_numpy()))])
    return in_key_order(rows)


def _without(replaced: Mask, table: Table, candidates: pa.Table, row_id: str) -> Overlap:
    if not replaced.any():
        return Overlap(table, Pairing(table.values, candidates))
    notice = (
        f'{replaced.sum():,} rows (the first is row {table.rows[replaced][0]:,}) have a "{row_id}" '
        "that comes again further down. The later row was kept."
    )
    kept = table.take(~replaced)
    return Overlap(kept, Pairing(kept.values, candidates), notices=[notice])


def _despite_ids(table: Table, candidates: pa.Table, roles: Roles, lasting: Sequence[str], *, is_sure: bool) -> Overlap:
    overlap = _by_values(table, candidates, roles, lasting, None)
    overlap.ignored_id = roles.row_id
    if is_sure:
        return _because(f'"{roles.row_id}" names other rows in this file than in earlier ones', overlap)
    overlap.doubt = (
        f'Some rows have the "{roles.row_id}" of a stored row, and differ from it in most other columns. '
        "They may be corrections, or other rows whose id was used again."
    )
    return overlap


def _by_values(
    table: Table, candidates: pa.Table, roles: Roles, columns: Sequence[str], same_rows: bool | None
) -> Overlap:
    overlap = Overlap(table, Pairing(table.values, candidates))
    _pair_by_values(overlap, roles, columns, same_rows)
    return overlap


def _because(why: str, overlap: Overlap) -> Overlap:
    overlap.notices.append(f"{why}, so rows were matched by their values.")
    return overlap


def _pair_by_values(
    overlap: Overlap,
    roles: Roles,
    columns: Sequence[str],
    same_rows: bool | None,
    here: Mask | bool = True,
    there: Mask | bool = True,
) -> None:
    pairing = overlap.pairing
    if not all(map(len, pairing.free(here, there))):
        return
    pairing.accept(pairing.equal(columns, *pairing.free(here, there)))
    optional = [name for name in columns if name not in roles.ranked_columns]
    for lacking, is_lacking in _blank_patterns(pairing.stored, optional):
        shared = [name for name in columns if name not in lacking]
        pairing.accept(pairing.equal(shared, *pairing.free(here, there & is_lacking)))

    left = pairing.free(here, there)
    alike = pairing.alike(columns, *left)
    is_rounded = pairing.is_rounded(alike, columns) if len(alike) else np.zeros(0, bool)
    if not is_rounded.any() or same_rows or (same_rows is None and _is_no_accident(pairing, alike, roles)):
        pairing.accept(alike)
        return
    pairing.accept(alike.where(~is_rounded))
    if same_rows is None and is_rounded.sum() >= max(MANY, min(map(len, left)) / 2):
        overlap.doubt = (
            f"{is_rounded.sum():,} rows equal stored rows once their numbers are rounded. "
            "They may be the same rows saved with fewer digits, or other rows that happen to be close."
        )


def _is_no_accident(pairing: Pairing, alike: Pairs, roles: Roles) -> bool:
    """Rounded numbers meet by chance, but not in runs of rows, nor at a moment that has only one such row."""
    here, there = np.r_[alike.here, pairing.pairs.here], np.r_[alike.there, pairing.pairs.there]
    if len(here) >= SEVERAL and np.mean(np.abs(np.diff(there[np.argsort(here)])) == 1) >= 0.5:
        return True
    if roles.time not in pairing.arriving.column_names:
        return False
    labels = [name for name in (str(roles.time), *roles.entities) if name in pairing.arriving.column_names]
    moments = fingerprints(pa.table({name: coarsest(pairing.stored[name]) for name in labels}), labels)
    return len(alike) >= SEVERAL and len(np.unique(moments)) >= 0.9 * len(moments)


def _blank_patterns(stored: pa.Table, optional: Sequence[str]) -> list[tuple[set[str], Mask]]:
    """Sets of columns that stored rows lack, each with those rows."""
    names = np.array([name for name in optional if stored[name].null_count])
    if not len(names):
        return []
    blanks = np.column_stack([stored[name].is_null().to_numpy() for name in names])
    patterns, of_row, counts = np.unique(blanks, axis=0, return_inverse=True, return_counts=True)
    commonest = [number for number in np.argsort(-counts) if patterns[number].any()][:BLANK_PATTERNS]
    return [(set(names[patterns[number]]), of_row == number) for number in commonest]


def _lasting_columns(table: Table, roles: Roles) -> list[str]:
    """All but the row id, and what may change between two exports of one row: outcomes, scores and line numbers."""
    ranked = {name for name in roles.ranked_columns if name != roles.score}
    others = [name for name in table.names if name not in (*ranked, roles.label, roles.score, roles.row_id)]
    outcomes = find_outcomes(table.values, others)
    others = [name for name in others if name not in outcomes and not counts_from_the_start(table.values[name])]
    # A column that the file leaves blank throughout says nothing about which row this is.
    others = [name for name in others if table.values[name].null_count < len(table)]
    return sorted(ranked.intersection(table.names).union(others)) or sorted(table.names)
