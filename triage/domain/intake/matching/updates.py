"""What a file changes in the rows that the dataset already has."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from detection.arrays import Mask
from detection.tables.outcome_words import Outcome
from detection.tables.outcomes import find_outcomes, stored_outcomes
from detection.tables.roles import Roles
from detection.tables.table import take_rows
from triage.domain.intake.matching import precision
from triage.domain.intake.matching.overlap import Overlap
from triage.domain.intake.matching.pairing import Pairing, Pairs
from triage.domain.intake.matching.row_ids import SEVERAL
from triage.domain.store.storage.segments import KEYS_AN_UPLOAD, ORIGIN

ROUNDED_SHARE = 0.8
"""When fewer of a column's changed numbers are mere roundings, those are corrections like the rest."""

Reach = Callable[[set[int]], datetime | None]
"""The newest time in any of these uploads."""


@dataclass(frozen=True)
class Updates:
    pairs: Pairs
    changed: dict[str, Mask]
    """By column, the pairs whose stored cell gives way."""
    kept_incidents: int
    notices: list[str]

    @property
    def is_updated(self) -> Mask:
        return np.any([np.zeros(len(self.pairs), bool), *self.changed.values()], axis=0)

    @property
    def by_column(self) -> dict[str, int]:
        return {name: int(is_changed.sum()) for name, is_changed in self.changed.items()}


def find_updates(overlap: Overlap, roles: Roles, reach: Reach, *, replace_outcomes: bool) -> Updates:
    pairing, pairs = overlap.pairing, overlap.pairing.pairs
    if not len(pairs):
        return Updates(pairs, {}, 0, [])
    names = [name for name in pairing.arriving.column_names if name != overlap.ignored_id]
    changed = {name: mask for name in names if (mask := _changed(pairing, pairs, name, roles)).any()}
    notices, kept = [], 0
    for name in _outcome_columns(pairing.stored, list(changed), roles):
        was, becomes = _incidents(pairing, pairs, name, roles)
        if not (undone := was & ~becomes).any():
            continue
        if not replace_outcomes and _is_older_export(
            pairing, pairs.where(undone), (becomes & ~was).sum(), roles, reach
        ):
            changed[name] &= ~undone
            kept += int(undone.sum())
            notices.append(
                f'This looks like an older export: {undone.sum():,} rows that "{name}" marks as incidents are not '
                "marked in it. They stay incidents, unless you add the file again and say that its outcomes are newer."
            )
        else:
            notices.append(f'{undone.sum():,} rows that "{name}" marked as incidents are no longer marked.')
    return Updates(pairs, {name: mask for name, mask in changed.items() if mask.any()}, kept, notices)


def updated_rows(pairing: Pairing, updates: Updates) -> pa.Table:
    """The stored rows that change, with their new cells. A column that the file lacks keeps its values."""
    is_updated = updates.is_updated
    pairs = updates.pairs.where(is_updated)
    rows = take_rows(pairing.stored, pairs.there)
    cells = dict(zip(rows.column_names, rows.columns, strict=True))
    arriving = take_rows(pairing.arriving.select(list(updates.changed)), pairs.here)
    for name, is_changed in updates.changed.items():
        cells[name] = pc.if_else(is_changed[is_updated], arriving[name], cells[name])
    return pa.table(cells)


def _changed(pairing: Pairing, pairs: Pairs, name: str, roles: Roles) -> Mask:
    """A coarser copy never replaces an exact cell."""
    comparison, cells = pairing.compare(name, pairs), pairing.arriving[name]
    differs, is_coarser = comparison.differs, comparison.is_coarser
    if not differs.any():
        return differs
    if name == roles.row_id:
        return differs & ~is_coarser & cells.is_valid().to_numpy()[pairs.here]
    if pa.types.is_string(cells.type) or pa.types.is_boolean(cells.type):
        return differs & ~is_coarser
    new, old = precision.as_numbers(cells)[pairs.here], precision.as_numbers(pairing.stored[name])[pairs.there]
    if pa.types.is_timestamp(cells.type):
        # However few its rows, a file has far more likely dropped the seconds than corrected them to zero.
        return differs & ~is_coarser & (new != old // precision.MINUTE * precision.MINUTE)
    is_rounding = is_coarser.sum() >= ROUNDED_SHARE * (differs & ~comparison.is_finer).sum()
    return differs & ~(is_coarser if is_rounding else precision.is_same_fraction(new, old))


def _outcome_columns(stored: pa.Table, names: list[str], roles: Roles) -> list[str]:
    """The label, and columns that a person may yet accept as one."""
    unranked = [name for name in names if name not in (*roles.ranked_columns, roles.label, roles.row_id)]
    return [*(name for name in names if name == roles.label), *find_outcomes(stored, unranked)]


def _incidents(pairing: Pairing, pairs: Pairs, name: str, roles: Roles) -> tuple[Mask, Mask]:
    meanings = roles if name == roles.label else Roles(label=name)
    was, becomes = (stored_outcomes(side, meanings) == Outcome.INCIDENT for side in (pairing.stored, pairing.arriving))
    return was[pairs.there], becomes[pairs.here]


def _is_older_export(pairing: Pairing, undone: Pairs, newly_known: int, roles: Roles, reach: Reach) -> bool:
    """Outcomes come in over time, so a file that knows fewer and reaches no further was made earlier."""
    if 2 * len(undone) >= len(pairing.arriving):
        return False  # A list of corrections.
    known_until = reach(set((pairing.stored[ORIGIN].to_numpy()[undone.there] // KEYS_AN_UPLOAD).tolist()))
    sent_until = newest_time(pairing.arriving, roles)
    if known_until and sent_until and sent_until != known_until:
        return sent_until < known_until and len(undone) > newly_known
    return len(undone) >= SEVERAL and len(undone) > newly_known


def newest_time(values: pa.Table, roles: Roles) -> datetime | None:
    return pc.max(values[roles.time]).as_py() if roles.time in values.column_names else None
