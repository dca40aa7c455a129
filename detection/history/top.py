"""A whole file's first queue, in bounded memory."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from detection.history.assessor import Assessor
from detection.history.sources import RowsInMemory
from detection.memory import release_freed_memory
from detection.ranking.assessed_blocks import AssessedBlocks
from detection.ranking.picks import Feedback, Origin, Pick, QueueState
from detection.ranking.ranker import pick
from detection.ranking.settings import RankingSettings
from detection.signals.known_rows import RowSource
from detection.tables.matching.recurring import during_any
from detection.tables.outcomes import Outcome, known_outcomes
from detection.tables.roles import Roles
from detection.tables.table import Table


@dataclass(frozen=True)
class Top:
    picks: tuple[Pick, ...]
    """By falling score, or score times amount, and keyed by row number."""
    notes: dict[str, str]


def rank_table(
    table: Table,
    roles: Roles,
    settings: RankingSettings,
    count: int,
    progress: Callable[[float], None] | None = None,
    maintenance: Sequence[str] = (),
) -> Top:
    """Rows with a known label teach the ranker and are not listed. Nor is what falls in a maintenance window."""
    feedback = known_labels(table, roles)
    rows = table.frame(roles)
    release_freed_memory()
    source = RowSource.of_frames([rows])
    assessor = Assessor(RowsInMemory(roles, rows), settings, feedback.keys[feedback.confirmed])
    blocks, state, done = assessor.assess_all(), _outside(maintenance, rows, roles), 0
    picks: list[Pick] = []
    notes: dict[str, str] = {}
    # Labels teach across blocks. Without them, each block of a large file is forgotten once its best rows are known.
    for group in [list(blocks)] if len(feedback.keys) or assessor.is_small else ([block] for block in blocks):
        release_freed_memory()
        assessed, notes = AssessedBlocks(group), group[-1].notes
        selection = pick(assessed, feedback, settings, eligible=assessed.keys, slots=count, state=state, source=source)
        picks += falling(selection.picks)
        done += len(assessed.keys)
        if progress:
            progress(done / len(table))
        del assessed, group
    return Top(tuple(sorted(picks, key=lambda each: -each.score * each.stake)[:count]), notes)


def falling(picks: Sequence[Pick]) -> Iterator[Pick]:
    """None is worth more than the one before it, so sorting keeps their order and a short list starts a long one."""
    ceiling = np.inf
    for each in picks:
        if each.score * each.stake > ceiling:
            each = replace(each, score=float(np.nextafter(ceiling / each.stake, 0)))
        ceiling = each.score * each.stake
        yield each


def _outside(maintenance: Sequence[str], rows: pd.DataFrame, roles: Roles) -> QueueState:
    if not maintenance:
        return QueueState(is_final=True)
    is_during = during_any(rows[roles.time], list(maintenance))
    return QueueState(is_final=True, hidden=rows.index[is_during].to_numpy(), maintenance=maintenance)


def known_labels(table: Table, roles: Roles) -> Feedback:
    if not roles.label:
        return Feedback.none()
    outcomes = known_outcomes(table.values[roles.label], roles.incident_values)
    known = np.flatnonzero(outcomes != Outcome.UNKNOWN)
    return Feedback.of(table.rows[known], outcomes[known] == Outcome.INCIDENT, Origin.LABEL)
