"""The contract that every detector keeps."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import ClassVar, Self

import numpy as np

from detection.arrays import Matrix, Scores
from detection.errors import InputError
from detection.scaling import Scale

BLOCK_ROWS = 16_384
"""Rows scored at a time. More saves calls and costs memory."""
REFERENCE_LIMIT = 50.0
"""Reference values are pulled in to this many spreads, so that one enormous value cannot shape the model."""
TRAINING_LIMIT = 4.0
"""A network learns from values of at most this many spreads, so that it does not memorise the outliers."""
LEAST_SPREAD = 0.01
"""What a detector divides by where the scaled reference has no spread of its own."""


class NotApplicable(Exception):
    """The detector steps aside. The message tells the lead why."""


def plain_distance(rows: Matrix, reference_rows: int) -> Scores:
    """For a network to add to its score. It memorises a handful of rows, outliers too; this fades as rows are added."""
    return (rows**2).sum(axis=1) / reference_rows


@contextmanager
def stepping_aside(name: str, notes: dict[str, str]) -> Iterator[None]:
    """A detector that does not apply, or fails, leaves a note for the lead and stops nothing else."""
    try:
        yield
    except InputError:
        raise
    except NotApplicable as reason:
        notes[name] = str(reason)
    except (ArithmeticError, MemoryError, ValueError) as error:
        notes[name] = f"It failed on these rows: {error}"


@dataclass(kw_only=True)
class Detector(ABC):
    """Fit on reference rows, then score any rows: higher is odder. Fields are the parameters that a lead may set.

    A detector implements `_fit` and `_score`. Both get finite, scaled float64 rows, and never too many at once.
    """

    seed: int = 0

    sample_rows: ClassVar[int] = 100_000
    """A larger reference is sampled down to this."""

    def fit(self, reference: Matrix) -> Self:
        rows, columns = reference.shape
        if not rows:
            raise NotApplicable("There are no reference rows to learn from.")
        if not columns:
            raise NotApplicable("It needs a column of numbers.")
        if rows > self.sample_rows:
            reference = reference[np.random.default_rng(self.seed).choice(rows, self.sample_rows, replace=False)]
        self._scale = Scale.of(reference)
        if self._scale.spread.any():
            self._fit(self._scale.apply(reference).clip(-REFERENCE_LIMIT, REFERENCE_LIMIT))
        return self

    def score(self, rows: Matrix) -> Scores:
        """One finite score for each row, whatever rows it is scored with."""
        scores = np.empty(len(rows))
        for start in range(0, len(rows), BLOCK_ROWS):
            block = self._scale.apply(rows[start : start + BLOCK_ROWS])
            # Equal reference rows leave nothing to model: a row is as odd as the cells in which it differs from them.
            scores[start : start + BLOCK_ROWS] = self._score(block) if self._scale.spread.any() else abs(block).sum(1)
        return scores

    @abstractmethod
    def _fit(self, reference: Matrix) -> None:
        """Learn from two or more rows that are not all equal."""

    @abstractmethod
    def _score(self, rows: Matrix) -> Scores: ...
