"""Columns that give outcomes away. A ranking that learns from one looks perfect on the past, and finds nothing new."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from detection.evaluation.confusion import count_confusion
from detection.evaluation.labelled import LabelledRows

LEAST_ROWS = 10
"""Of incidents, and of normal rows. With fewer, a column can match them by luck."""
MOST_VALUES = 20
GIVES_AWAY, GIVES_AWAY_IF_CHANGED = 0.98, 0.5
"""The F1 of the column alone. One that is rewritten after its rows arrive needs far less to be suspect."""
EXPECTED_ROWS = 5


@dataclass(frozen=True)
class Leak:
    column: str
    comes_late: bool
    """It is rewritten, or the rows without an outcome lack its telling values. So it cannot help to rank new rows."""

    def __str__(self) -> str:
        return f'Column "{self.column}" alone gives the outcomes away.'


def find_leaks(data: LabelledRows, changed: Collection[str] = ()) -> Iterator[Leak]:
    """`changed` are the columns that uploads have updated. Where only incidents are known, the rest count as normal."""
    judged = data.known if (data.labels == 0).any() else np.ones(len(data), bool)
    incident = data.incident[judged]
    if min(incident.sum(), (~incident).sum()) < LEAST_ROWS:
        return
    for name in data.rows.columns.difference([data.roles.time, *data.roles.entities], sort=False):
        kinds = _kinds(data.rows[name])
        rates = pd.Series(incident).groupby(kinds[judged]).mean()
        is_telling = np.isin(kinds, rates.index[rates > 0.5])
        match = count_confusion(incident, is_telling[judged]).f1 or 0
        if match >= (GIVES_AWAY_IF_CHANGED if name in changed else GIVES_AWAY):
            is_absent = not is_telling[~judged].any() and (~judged).sum() * incident.mean() >= EXPECTED_ROWS
            yield Leak(name, comes_late=name in changed or bool(is_absent))


def _kinds(values: pd.Series) -> np.ndarray:
    """Each value of a flag or a status, and else only whether the cell is filled, as a refund's amount or date is."""
    codes, distinct = pd.factorize(values)
    return codes if len(distinct) <= MOST_VALUES else (values.notna() & (values != 0)).to_numpy()
