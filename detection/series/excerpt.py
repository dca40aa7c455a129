"""An unbroken run of one series' readings, in the data's units: what an episode is measured and told from."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from detection.arrays import Scores
from detection.clock import exact_seconds, local_seconds
from detection.series.counters import rates


@dataclass(frozen=True)
class Excerpt:
    rows: pd.DataFrame
    """In time order, by key."""
    time: str
    step: float
    """The usual seconds between readings."""

    def __len__(self) -> int:
        return len(self.rows)

    @cached_property
    def times(self) -> pd.Series:
        return self.rows[self.time]

    @cached_property
    def seconds(self) -> Scores:
        return exact_seconds(self.times)

    @cached_property
    def local(self) -> Scores:
        return local_seconds(self.times)

    def values(self, column: str, *, is_counter: bool = False) -> Scores:
        """NaN for a blank. Of a counter, its increase in each step."""
        readings = self.rows[column].to_numpy(np.float64)
        return rates(readings, np.diff(self.seconds, prepend=np.nan), self.step) if is_counter else readings

    def seconds_across(self, span: range) -> float:
        return float(self.seconds[span[-1]] - self.seconds[span[0]])
