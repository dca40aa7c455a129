"""Up to three reasons for an episode of a series."""

from dataclasses import replace

import numpy as np
import pandas as pd

from detection.ranking.picks import Pick, Slot
from detection.ranking.selection.series import SeriesPool
from detection.reasons import Reason
from detection.signals.series.reasons import series_reasons
from detection.signals.signal import OUTSIDE
from detection.wording import counted, number

NOTABLE_LIFT = 0.5
"""Verdicts are given as a reason when they add this much to the log odds."""


def explain_episodes(pool: SeriesPool, picks: list[Pick]) -> list[Pick]:
    rows = np.searchsorted(pool.assessment.keys, [pick.key for pick in picks])
    return [replace(pick, reasons=_reasons(pool, row, pick)) for row, pick in zip(rows, picks, strict=True)]


def _reasons(pool: SeriesPool, row: int, pick: Pick) -> tuple[Reason, ...]:
    assessment = pool.assessment
    cells = assessment.rows.iloc[row]
    reasons = series_reasons(cells, assessment.details.iloc[row], assessment.roles)
    if pick.source == OUTSIDE.name and (name := assessment.roles.score) and pd.notna(cells[name]):
        reasons.insert(0, Reason(f"The outside score {name} is {number(cells[name])}", (name,), cells[name]))
    if pool.lift[row] > NOTABLE_LIFT and pick.slot is not Slot.EXPLORING:
        alike = int((pool.sources(pool.confirmed) == pick.source).sum())
        if alike:
            reasons.insert(2, Reason(f"The same kind of departure as {counted(alike, 'confirmed alert')}"))
    return tuple(reasons[:3])
