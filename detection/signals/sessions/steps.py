"""The steps that each session went through. A step is a line's template, or else the kind of its event."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from detection.arrays import Codes, Keys, Mask
from detection.clock import Clock
from detection.sentences import excerpt
from detection.signals.batch import Batch
from detection.signals.sessions.ids import SessionIds
from detection.signals.text.parsed import parse_texts

MOST_TIMES = 5
"""Further times that a session takes one step tell nothing more."""


@dataclass(frozen=True)
class Steps:
    """One entry for each line of a session, session after session and each in order of time."""

    column: str
    rows: Keys
    """Positions among the known rows."""
    sessions: Codes
    """From 0, with no number left out."""
    steps: Codes
    seconds: Codes
    texts: pa.Array
    text_codes: Codes
    """Which of the texts names each line's step."""

    @classmethod
    def of(cls, batch: Batch, clock: Clock, ids: SessionIds) -> Self | None:
        """None if no column tells a session's lines apart."""
        rows = batch.in_order(ids.codes, (ids.codes > 0) & clock.is_timed)
        sessions = np.cumsum(np.diff(ids.codes[rows], prepend=0) != 0) - 1
        candidates = (
            cls(column, rows, sessions, steps[rows], clock.seconds[rows], texts, text_codes[rows])
            for column, steps, texts, text_codes in _kinds_of_line(batch)
        )
        best = max(candidates, key=lambda each: each.variety)
        return best if best.variety >= 2 else None

    @property
    def count(self) -> int:
        """Of sessions."""
        return int(self.sessions[-1]) + 1

    @cached_property
    def starts(self) -> Keys:
        return np.flatnonzero(np.diff(self.sessions, prepend=-1))

    @cached_property
    def sizes(self) -> Codes:
        return np.diff(self.starts, append=len(self.rows))

    @cached_property
    def times(self) -> Codes:
        """Whether each line is the first of its step in its session (1), the second (2), and so on."""
        pairs = self.sessions * (self.steps.max() + 1) + self.steps
        return pd.Series(pairs).groupby(pairs, sort=False).cumcount().to_numpy() + 1

    @cached_property
    def variety(self) -> float:
        """How many different steps a session has on average, of those that many sessions have."""
        holders = np.bincount(self.steps[self.times == 1])
        return float(holders[holders > self.count / 20].sum() / self.count)

    @cached_property
    def marks(self) -> Codes:
        """A number for each line's step and time, so that a second "Retry" is another thing to have than a first."""
        return self.steps * MOST_TIMES + np.minimum(self.times, MOST_TIMES) - 1

    @cached_property
    def is_counted(self) -> Mask:
        return self.times <= MOST_TIMES

    @cached_property
    def holders(self) -> Codes:
        """For each mark, how many sessions have it."""
        return np.bincount(self.marks[self.is_counted])

    def highest(self, values: np.ndarray) -> Keys:
        """For each session, its first line with the highest of these values."""
        peaks = np.flatnonzero(values == np.maximum.reduceat(values, self.starts)[self.sessions])
        return peaks[np.searchsorted(peaks, self.starts)]

    def keep_one(self, values: np.ndarray) -> bool:
        """Whether nearly all lines have the value that their session began with. There is one for each known row."""
        own = values[self.rows]
        return bool(np.mean(own == own[self.starts][self.sessions]) > 0.9)

    def quoted(self, line: int) -> str:
        """The step of the line at this place."""
        text = self.texts[self.text_codes[line]].as_py()
        return excerpt(self.column, text) if text else "a blank line"

    def taken(self, session: int, step: int) -> int:
        """How many times."""
        start = self.starts[session]
        return int((self.steps[start : start + self.sizes[session]] == step).sum())


def _kinds_of_line(batch: Batch) -> Iterator[tuple[str, Codes, pa.Array, Codes]]:
    """Each column that could hold the steps, with every known row's step, and the texts and codes that name it."""
    for about, (_, templates) in batch.once(parse_texts).items():
        yield about[0], templates.of_row, pc.replace_substring(templates.skeletons, "0", "*"), templates.skeleton_of_row
    for column in (*batch.roles.categories, *batch.roles.entities):
        codes = batch.codes(column)
        yield column, codes, pa.array(["", *batch.known[column].array.categories]), codes
