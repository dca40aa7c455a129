"""The contract that every detector keeps."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Self

from detection.arrays import Matrix, Scores


class NotApplicable(Exception):
    """The detector steps aside. The message tells the lead why."""


@dataclass(kw_only=True)
class Detector(ABC):
    """Fit on reference rows, then score any rows: higher is odder. Fields are the parameters that a lead may set."""

    seed: int = 0

    @abstractmethod
    def fit(self, reference: Matrix) -> Self: ...

    @abstractmethod
    def score(self, rows: Matrix) -> Scores:
        """One finite score for each row, whatever rows it is scored with."""
