"""What a reason may draw on."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from detection.signals.comparisons import Comparisons
from detection.signals.signal import LEVEL, VALUE, Signal
from detection.tables.roles import Roles
from detection.wording import quoted


@dataclass(frozen=True)
class RowFacts:
    """One row's part of an assessment."""

    roles: Roles
    row: pd.DataFrame
    features: pd.Series
    views: pd.Series
    details: pd.Series
    norms: dict[Signal, float]
    compare: Comparisons

    def has(self, signal: Signal) -> bool:
        values = self.features.get(signal, np.nan), self.views.get(signal, np.nan)
        return signal.kind in (VALUE, LEVEL) or not np.isnan(values).all()

    def cell(self, column: str) -> object:
        return self.row[column].iloc[0]

    def is_blank(self, column: str) -> bool:
        return bool(pd.isna(self.cell(column)))

    def named(self, column: str) -> str:
        return f"{column} {quoted(self.cell(column))}"

    def clock(self, pattern: str) -> str:
        moment = self.row[self.roles.time].iloc[0]
        return "an unknown time" if pd.isna(moment) else moment.strftime(pattern)
