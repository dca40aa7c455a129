"""Whether a file's ids can be believed: they may repeat within it, or name other rows than they did before."""

from collections.abc import Sequence
from enum import Enum, auto

import numpy as np
import pandas as pd
import pyarrow as pa

from detection.arrays import Codes, Mask
from detection.tables.fingerprints import fingerprints
from detection.tables.roles import Roles
from detection.tables.shapes import counts_from_the_start
from detection.tables.table import take_rows
from triage.domain.intake.matching.pairing import Pairing, Pairs
from triage.domain.intake.matching.precision import are_damaged_ids

REPEATED_ID_SHARE = 0.2
"""An id that comes twice in a file is a correction. When more than this share do, the column is not a row id."""
REUSED_SHARE = 0.8
"""When this share of the rows are strangers to their namesakes, the numbering has started again."""
SEVERAL, MANY = 3, 10
"""Fewer than several rows or columns prove nothing. Many odd rows are worth a question even among sound ones."""


class Namesakes(Enum):
    """What the rows that share an id with a stored row, and differ from it, are."""

    CORRECTIONS = auto()
    OTHER_ROWS = auto()
    UNCLEAR = auto()


def superseded(values: pa.Table, row_id: str) -> Mask:
    """The rows whose id comes again further down."""
    ids = values[row_id]
    codes = ids.combine_chunks().dictionary_encode(null_encoding="encode").indices.to_numpy()
    return pd.Index(codes).duplicated(keep="last") & ids.is_valid().to_numpy()


def names_several_rows(values: pa.Table, roles: Roles) -> bool:
    """Whether rows of this file that share a row id are plainly different events, as the lines of an order are."""
    if not roles.row_id or roles.row_id not in values.column_names or are_damaged_ids(values[roles.row_id]):
        return False
    replaced = superseded(values, roles.row_id)
    if replaced.sum() < SEVERAL:
        return False
    names = [name for name in roles.ranked_columns if name in values.column_names]
    differing = _differences_from_last(values, roles.row_id, replaced, names)
    return bool(np.sum(differing >= max(2, len(_telling(roles, names)) / 2)) >= SEVERAL)


def strangers(values: pa.Table, roles: Roles, replaced: Mask) -> Mask:
    """Of the superseded rows, those that have nothing in common with the last row of their id."""
    telling, found = _telling(roles, values.column_names), np.zeros(len(values), bool)
    if replaced.any() and len(telling) >= SEVERAL:
        found[replaced] = _differences_from_last(values, str(roles.row_id), replaced, telling) == len(telling)
    return found


def judge_namesakes(pairing: Pairing, namesakes: Pairs, roles: Roles, lasting: Sequence[str]) -> Namesakes:
    """`pairing` holds the rows that are equal, id and all. `namesakes` share only their id."""
    telling = _telling(roles, pairing.arriving.column_names)
    if not (len(namesakes) and telling):
        return Namesakes.CORRECTIONS
    disagrees = {name: pairing.compare(name, namesakes).disagrees for name in telling}
    differences = np.sum(list(disagrees.values()), axis=0)
    has_moved = disagrees.get(roles.time or "", np.zeros(len(namesakes), bool))
    is_line_number = counts_from_the_start(pairing.arriving[str(roles.row_id)])

    changed = namesakes.here[differences > 0]
    under_another_id = pairing.equal(lasting, changed, pairing.free()[1])
    # With one column to go by, a corrected row may equal another by chance.
    if len(under_another_id) >= max(len(changed) / 2, 1 if len(telling) > 1 else MANY):
        return Namesakes.OTHER_ROWS

    is_stranger = (differences > len(telling) / 2) | (is_line_number & has_moved)
    share = is_stranger.sum() / (len(namesakes) + len(pairing.pairs))
    is_plain = is_stranger & (differences > 1) & (has_moved if roles.time else len(telling) >= SEVERAL)
    if is_line_number and share >= 0.5 and differences.sum() >= SEVERAL:
        return Namesakes.OTHER_ROWS
    if share >= REUSED_SHARE and is_plain.sum() >= SEVERAL:
        return Namesakes.OTHER_ROWS
    has_nothing_in_common = is_plain & (differences == len(telling)) & (len(telling) >= SEVERAL)
    if has_nothing_in_common.any() or is_plain.sum() >= MANY:
        return Namesakes.UNCLEAR
    return Namesakes.UNCLEAR if share >= REUSED_SHARE and (differences > 1).sum() >= MANY else Namesakes.CORRECTIONS


def _differences_from_last(values: pa.Table, row_id: str, rows: Mask, names: Sequence[str]) -> Codes:
    """For each of these rows, in how many of the columns it differs from the last row that has its id."""
    last = pd.Series(np.arange(len(values))).groupby(fingerprints(values, [row_id])).transform("last").to_numpy()
    these, those = take_rows(values, np.flatnonzero(rows)), take_rows(values, last[rows])
    return np.sum([fingerprints(these, [name]) != fingerprints(those, [name]) for name in names], axis=0)


def _telling(roles: Roles, names: Sequence[str]) -> list[str]:
    """Categories agree by chance and scores are revised, so they say little about whether two rows are one."""
    ranked = [name for name in roles.ranked_columns if name in names and name != roles.score]
    return [name for name in ranked if name not in roles.categories] or ranked
