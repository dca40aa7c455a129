"""A whole file's first queue, in bounded memory."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from detection.ranking.assessment import HISTORY_ROWS, Assessment, assess
from detection.ranking.blocks import split_into_blocks
from detection.ranking.picks import Feedback, Origin, Pick, QueueState
from detection.ranking.ranker import pick
from detection.ranking.settings import RankingSettings
from detection.signals.known_rows import RowSource
from detection.tables.frames import to_frame
from detection.tables.matching.recurring import during_any
from detection.tables.outcomes import Outcome, known_outcomes
from detection.tables.roles import Roles
from detection.tables.table import Table


@dataclass(frozen=True)
class Top:
    picks: tuple[Pick, ...]
    """By falling score, and keyed by row number."""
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
    feedback = _known(table, roles)
    assessments = _assess_blocks(table, roles, settings, feedback, progress)
    source = RowSource.of_table(table.values, table.rows)
    picks: list[Pick] = []
    notes: dict[str, str] = {}
    # Labels teach across blocks. Without them, each block is forgotten once its best rows are known.
    for assessment in [Assessment.combine(list(assessments))] if len(feedback.keys) else assessments:
        keys, state = assessment.keys, _outside(maintenance, assessment)
        picks += pick(assessment, feedback, settings, eligible=keys, slots=count, state=state, source=source).picks
        notes = assessment.notes
        del assessment
    return Top(tuple(sorted(picks, key=lambda each: (-each.score, each.key))[:count]), notes)


def _outside(maintenance: Sequence[str], assessment: Assessment) -> QueueState:
    if not maintenance:
        return QueueState()
    is_during = during_any(assessment.rows[assessment.roles.time], list(maintenance))
    return QueueState(hidden=assessment.keys[is_during], maintenance=maintenance)


def _known(table: Table, roles: Roles) -> Feedback:
    if not roles.label:
        return Feedback.none()
    outcomes = known_outcomes(table.values[roles.label], roles.incident_values)
    known = np.flatnonzero(outcomes != Outcome.UNKNOWN)
    return Feedback.of(table.rows[known], outcomes[known] == Outcome.INCIDENT, Origin.LABEL)


def _assess_blocks(
    table: Table, roles: Roles, settings: RankingSettings, known: Feedback, progress: Callable[[float], None] | None
) -> Iterator[Assessment]:
    def frame(start: int, stop: int) -> pd.DataFrame:
        return to_frame(table.values.slice(start, stop - start), roles, table.rows[start:stop])

    for block in split_into_blocks(len(table), roles):
        history = frame(max(block.start - HISTORY_ROWS, 0), block.start) if block.start else None
        yield assess(frame(block.start, block.stop), history, roles, settings, confirmed=known.keys[known.confirmed])
        if progress:
            progress(block.stop / len(table))
