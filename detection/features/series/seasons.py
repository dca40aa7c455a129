"""What a series did at the same point of other days, weeks, months or years, by the local calendar."""

from collections.abc import Iterator
from dataclasses import dataclass
from enum import IntEnum

import numpy as np

from detection.arrays import Mask, Scores
from detection.features.series.timeline import Places, Timeline

HOUR, DAY = 3_600, 86_400
PEERS = 7
"""Other rounds of a cycle that a reading is compared with. More is steadier, and slower to follow a change."""
GAIN = 0.97
"""A cycle must cut the error to this share of a simpler one's. Nearer to 1 would accept cycles that are noise."""


class Cycle(IntEnum):
    NONE = 0
    DAY = 1
    WORKING_WEEK = 2
    """Weekdays with weekdays, and weekends with weekends."""
    WEEK = 3
    MONTH = 4
    YEAR = 5


@dataclass(frozen=True)
class Season:
    effect: Scores
    cycle: np.ndarray
    """The `Cycle` that set each reading's effect."""


class Calendar:
    """Each reading's peers under every cycle that its series is long enough to show."""

    def __init__(self, timeline: Timeline) -> None:
        self._timeline = timeline
        slots = _slot_seconds(timeline)[timeline.series]
        # Half a slot's shift keeps a reading that comes a moment early in its own slot.
        days, within_day = np.divmod(timeline.local + np.where(slots < DAY, slots / 2, HOUR), DAY)
        self._days = (days - days.min()).astype(np.int64)
        self._slots = timeline.series * DAY + (within_day // slots).astype(np.int64)
        self._peers = {
            cycle: self._find_peers(cells, applies)
            for cycle, cells, applies in _cycles(days.astype("datetime64[D]"), slots, timeline)
            if applies.any()
        }

    @property
    def has_rounds(self) -> bool:
        """Whether any cycle has come round often enough to expect something."""
        return any(len(places) for places, _, _ in self._peers.values())

    def season(self, values: Scores) -> Season:
        """The part of `values` that the calendar explains, by the cycle that predicts each series best."""
        timeline, padded = self._timeline, np.append(values, np.float32(np.inf))
        effect, cycles = np.zeros_like(values), np.zeros(len(values), np.int8)
        errors = np.abs(values)
        for cycle, (places, peers, counts) in self._peers.items():
            ordered, rows = np.sort(padded[peers], axis=1), np.arange(len(places))
            low, high = ordered[rows, (counts - 1) // 2], ordered[rows, counts // 2]
            trial = np.abs(values[places] - (low + high) / 2)
            series, weights = timeline.series[places], timeline.is_reference[places]
            wins = (np.bincount(series, trial * weights) < GAIN * np.bincount(series, errors[places] * weights))[series]
            won = places[wins]
            # Between two middle peers the reading itself decides, so that one odd round casts no echo on the others.
            effect[won], errors[won], cycles[won] = values[places].clip(low, high)[wins], trial[wins], cycle
        return Season(effect, cycles)

    def _find_peers(self, cells: Places, applies: Mask) -> tuple[Places, np.ndarray, Places]:
        """The readings with two peers or more; their peers, padded with -1; and how many each has."""
        span = self._days.max() + 1
        cell = (self._slots * 366 + cells) * span
        # One reading stands for each slot of each day, however often its time is repeated.
        reference = np.flatnonzero(self._timeline.is_reference)
        rounds, stands_for = np.unique((cell + self._days)[reference], return_index=True)
        places = np.flatnonzero(applies)
        places = places[np.argsort(cell[places], kind="stable")]
        cell, own = cell[places], (cell + self._days)[places]
        first, stop = np.searchsorted(rounds, cell), np.searchsorted(rounds, cell + span)
        near = np.maximum(np.searchsorted(rounds, own) - PEERS, first)[:, None] + np.arange(PEERS + 1)
        is_peer = (near < stop[:, None]) & (rounds.take(near, mode="clip") != own[:, None])
        peers = np.where(is_peer, reference[stands_for].astype(np.int32).take(near, mode="clip"), np.int32(-1))
        counts = is_peer.sum(axis=1)
        kept = np.flatnonzero(counts >= 2)
        kept = kept[np.argsort(places[kept])]
        return places[kept], peers[kept], counts[kept]


def _slot_seconds(timeline: Timeline) -> Scores:
    """How finely each series' day is cut: by its step, or by the hour if its readings keep to no step."""
    steps = timeline.steps
    on_step = np.abs(timeline.gaps / steps[timeline.series] - 1) < 0.1
    is_regular = timeline.totals(on_step) >= timeline.totals(timeline.gaps > 0) / 2
    return np.where(is_regular, np.maximum(steps.round(), 1), np.maximum(steps, HOUR))


def _cycles(dates: np.ndarray, slots: Scores, timeline: Timeline) -> Iterator[tuple[Cycle, Places, Mask]]:
    """Each cycle, simplest first, with every reading's day within it and whether its series can show it."""
    days = (dates[timeline.stop - 1] - dates[timeline.first]).astype(np.intp)
    weekday = (dates.astype(np.intp) + 3) % 7
    months = dates.astype("datetime64[M]")
    month, day_of_month = months.astype(np.intp) % 12, (dates - months).astype(np.intp)
    daily = slots < 2 * DAY
    yield Cycle.DAY, np.zeros_like(weekday), (slots < DAY) & (days >= 2)
    yield Cycle.WORKING_WEEK, weekday // 5, daily & (days >= 7)
    yield Cycle.WEEK, weekday, daily & (days >= 14)
    yield Cycle.MONTH, day_of_month, daily & (days >= 59)
    week = (dates - dates.astype("datetime64[Y]")).astype(np.intp) // 7
    yield Cycle.YEAR, np.select([daily, slots < 27 * DAY], [month * 30 + day_of_month, week], month), days >= 730
