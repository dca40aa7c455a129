"""Times that lie far from all others, as a mistyped year does."""

from datetime import datetime, timedelta

import numpy as np
import pandas as pd

from detection.arrays import Mask, Scores

MOST_STRAYS, STRAY_SHARE = 20, 0.05
"""More rows than this beyond a gap are a feed that has resumed."""
TELLING_TIMES = 1_000
"""So many of the last times are looked at."""
USUAL_STEPS = 20
"""A gap must be this many times the usual one, so that monthly rows are not each a stray."""


def late_strays(times: pd.Series, gap: timedelta) -> Mask:
    """The last few times, if more than this gap parts them from the rest."""
    return _beyond_gap(_seconds(times), gap)


def strays(times: pd.Series, gap: timedelta) -> Mask:
    seconds = _seconds(times)
    return _beyond_gap(seconds, gap) | _beyond_gap(-seconds, gap)


def newest_time(times: pd.Series, gap: timedelta, now: datetime) -> datetime | None:
    """Strays aside, and a minority of times in the future."""
    times = times.dropna()
    past = times[times <= now]
    times = past if 2 * len(past) > len(times) else times
    return times[~late_strays(times, gap)].max().to_pydatetime() if len(times) else None


def _seconds(times: pd.Series) -> Scores:
    return (times - times.min()).to_numpy() / np.timedelta64(1, "s")


def _beyond_gap(seconds: Scores, gap: timedelta) -> Mask:
    known = seconds[~np.isnan(seconds)]
    most = min(MOST_STRAYS, max(int(STRAY_SHARE * len(known)), len(known) >= 5))
    last = np.sort(np.partition(known, -TELLING_TIMES)[-TELLING_TIMES:] if len(known) > TELLING_TIMES else known)
    if not most:
        return np.zeros(len(seconds), bool)
    steps = np.diff(np.unique(last[most:-most]))
    least = max(gap.total_seconds(), USUAL_STEPS * np.median(steps) if len(steps) else 0)
    edge = last[-most - 1 :]
    beyond = edge[1:][np.diff(edge) > least]
    return seconds >= beyond.min(initial=np.inf)
