"""Stored cells that a file does not overwrite: exact values against a coarse copy, incidents against an old export."""

from dataclasses import dataclass
from datetime import datetime

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from django.db.models import Max

from detection.arrays import Mask
from detection.tables.outcome_words import Outcome
from detection.tables.outcomes import find_outcomes, stored_outcomes
from detection.tables.roles import Roles
from triage.domain.intake.matching.precision import are_coarse_copies
from triage.domain.store.storage.segments import KEYS_AN_UPLOAD, ORIGIN
from triage.domain.store.storage.versions import differ
from triage.models import Dataset

COPIED_CELLS = 20
"""So many rounded numbers, and no other change in their column, are a copy. Fewer are corrections."""
SEVERAL = 3


@dataclass(frozen=True)
class Kept:
    column: str
    pairs: Mask
    notice: str


def exact_cells(new: pa.Table, old: pa.Table, zone: str) -> list[Kept]:
    """`new` holds the file's lines that match a stored row, and `old` those rows."""
    kept = []
    for name in new.column_names:
        is_changed = differ(new[name], old[name])
        if not is_changed.any() or pa.types.is_boolean(new[name].type):
            continue
        is_number = pa.types.is_integer(new[name].type) or pa.types.is_floating(new[name].type)
        is_copy = is_changed & are_coarse_copies(new[name], old[name], zone)
        if is_copy.sum() >= (max(COPIED_CELLS, is_changed.sum()) if is_number else 1):
            notice = f'{is_copy.sum():,} cells of "{name}" are stored ones with less precision. The exact values stay.'
            kept.append(Kept(name, is_copy, notice))
    return kept


def known_incidents(dataset: Dataset, new: pa.Table, old: pa.Table, file: pa.Table) -> list[Kept]:
    """In the label, and in columns that a person may yet accept as one."""
    roles, kept = dataset.file_roles, []
    changed = [name for name in new.column_names if differ(new[name], old[name]).any()]
    unranked = [name for name in changed if name not in (*roles.ranked_columns, roles.label, roles.row_id)]
    for name in [*(name for name in changed if name == roles.label), *find_outcomes(old, unranked)]:
        meanings = roles if name == roles.label else Roles(label=name)
        was, becomes = (stored_outcomes(side, meanings) == Outcome.INCIDENT for side in (old, new))
        undone = was & ~becomes
        is_list_of_corrections = 2 * undone.sum() >= len(file)
        knows_fewer = undone.sum() > (becomes & ~was).sum()
        if knows_fewer and not is_list_of_corrections and _is_older(dataset, old.filter(undone), file):
            notice = (
                f'This looks like an older export: {undone.sum():,} rows that "{name}" marks as incidents are not '
                "marked in it. They stay incidents, unless you add the file again and say that its outcomes are newer."
            )
            kept.append(Kept(name, undone, notice))
    return kept


def newest_time(values: pa.Table, roles: Roles) -> datetime | None:
    return pc.max(values[roles.time]).as_py() if roles.time in values.column_names else None


def _is_older(dataset: Dataset, undone: pa.Table, file: pa.Table) -> bool:
    """Outcomes come in over time, so a file that knows fewer and reaches no further was made earlier."""
    senders = dataset.uploads.filter(id__among=np.unique(undone[ORIGIN].to_numpy() // KEYS_AN_UPLOAD))
    known_until, sent_until = senders.aggregate(newest=Max("newest"))["newest"], newest_time(file, dataset.file_roles)
    if known_until and sent_until and sent_until != known_until:
        return sent_until < known_until
    return len(undone) >= SEVERAL
