"""When each row happened, on one timeline and on the local clock."""

from dataclasses import dataclass
from enum import StrEnum
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd

from detection.arrays import Codes, Mask, Scores

MINUTE, HOUR, DAY = 60, 3_600, 86_400
REGULAR_SHARE = 0.8
"""The share of a series' steps that must be its usual step. The rest may be gaps and repeats."""
_THURSDAY = 3
"""The weekday of 1 January 1970, with Monday as 0."""


class TimeContext(StrEnum):
    """Contexts that come from the time. The leading space keeps them apart from the columns' names."""

    HOUR = " at this hour"
    WEEK = " at this time of the week"
    MONTH = " in this month"


@dataclass(frozen=True)
class Clock:
    seconds: Codes
    """Since the earliest row. A row without a time counts as the earliest."""
    local: Codes
    """Seconds since 1970 on the local clock."""
    is_timed: Mask

    @classmethod
    def of(cls, times: pd.Series) -> Self | None:
        is_timed = times.notna().to_numpy()
        if not is_timed.any():
            return None
        filled = times if is_timed.all() else times.fillna(times.min())
        seconds = whole_seconds(filled)
        return cls(seconds - seconds.min(), whole_seconds(filled.dt.tz_localize(None)), is_timed)

    @cached_property
    def span(self) -> int:
        return int(self.seconds.max())

    @cached_property
    def has_time_of_day(self) -> bool:
        """A date alone is read as local midnight."""
        return bool(np.any(self.local % DAY))

    @property
    def hours(self) -> Codes:
        return self.local // HOUR % 24

    @property
    def weekdays(self) -> Codes:
        return (self.local // DAY + _THURSDAY) % 7

    def seasons(self) -> dict[str, Codes]:
        """Codes from 1 for each season that has come round at least twice."""
        seasons: dict[str, Codes] = {}
        if self.span > 2 * DAY:
            seasons[TimeContext.HOUR] = self.hours
        if self.span > 14 * DAY:
            seasons[TimeContext.WEEK] = self.weekdays * 24 + seasons[TimeContext.HOUR]
        if self.span > 730 * DAY:
            seasons[TimeContext.MONTH] = self.local.astype("M8[s]").astype("M8[M]").astype(np.int64) % 12
        return {season: (codes + 1) * self.is_timed for season, codes in seasons.items()}


def whole_seconds(times: pd.Series) -> Codes:
    """Since 1970, and 0 for a blank."""
    ticks = times.array.asi8 * times.notna().to_numpy()
    return ticks // (np.timedelta64(1, "s") // np.timedelta64(1, times.dt.unit))


def exact_seconds(times: pd.Series) -> Scores:
    """Since 1970, and NaN for a blank. Times without a zone count as they read."""
    return times.array.asi8.view(f"m8[{times.array.unit}]") / np.timedelta64(1, "s")


def local_seconds(times: pd.Series) -> Scores:
    """Since 1970 on the local clock, and NaN for a blank."""
    return exact_seconds(times.dt.tz_localize(None))


def local_dates(times: pd.Series) -> pd.Series:
    """Each time's date on the local clock, as a midnight without a zone."""
    return times.dt.tz_localize(None).dt.normalize()


def local_days(times: pd.Series) -> Codes:
    """Each time's local date in days since 1970, and 0 for a blank."""
    return whole_seconds(times.dt.tz_localize(None)) // DAY


def are_regular(steps: np.ndarray) -> bool:
    """Whether nearly all of these seconds between rows are one step. A daily one may skip weekends."""
    if not len(steps) or (usual := np.median(steps)) <= 0:
        return False
    # A tenth either way allows for jitter, and for months of 28 to 31 days.
    is_usual = np.abs(steps - usual) <= 0.11 * usual
    skips_a_weekend = (abs(usual - DAY) <= HOUR) & (np.abs(steps - 3 * DAY) <= 0.11 * DAY)
    return bool(np.mean(is_usual | skips_a_weekend) >= REGULAR_SHARE)
