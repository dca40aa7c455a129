"""What a series did at the same point of other days, weeks, months or years, by the local calendar."""

from collections.abc import Iterator
from dataclasses import dataclass
from enum import IntEnum

import numpy as np

from detection import tuning
from detection.arrays import Mask, Matrix, Scores
from detection.clock import DAY, HOUR
from detection.series.timeline import Places, Timeline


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


@dataclass(frozen=True)
class _Peers:
    """Under one cycle, a reading's peers are a window of `rounds` that opens at its start, less what is masked."""

    rounds: Places
    """Reference readings, by their point in the cycle and then by time."""
    places: Places
    """The readings that have two peers or more. The other fields go with these."""
    starts: Places
    masks: Mask
    """One line for each place in the window."""
    counts: Places

    def middles(self, values: Scores) -> tuple[Scores, Scores]:
        """The lower and upper median of each reading's peers."""
        padded = np.pad(values[self.rounds], (0, len(self.masks)))
        windows = np.stack([padded[offset:].take(self.starts) for offset in range(len(self.masks))])
        np.putmask(windows, self.masks, np.inf)
        _sort_columns(windows)
        readings = np.arange(len(self.starts))
        low, high = (self.counts - 1) // 2, self.counts // 2
        return windows.take(low * len(readings) + readings), windows.take(high * len(readings) + readings)


def _sort_columns(lines: Matrix) -> None:
    """In place, by odd-even transposition. For a few long lines that is three times as fast as `numpy.sort`."""
    for turn in range(len(lines)):
        upper, lower = lines[turn % 2 : -1 : 2], lines[turn % 2 + 1 :: 2]
        smaller = np.minimum(upper, lower)
        np.maximum(upper, lower, out=lower)
        upper[:] = smaller


class Calendar:
    """Each reading's peers under every cycle that its series is long enough to show."""

    def __init__(self, timeline: Timeline) -> None:
        self.timeline = timeline
        slots, shifts = (seconds[timeline.series] for seconds in _slots(timeline))
        shifted = timeline.local + shifts
        days = np.floor(shifted / DAY)
        self._days = (days - days.min()).astype(np.int64)
        self._slots = timeline.series * DAY + ((shifted - days * DAY) / slots).astype(np.int64)
        cycles = _cycles(days.astype("datetime64[D]"), slots, timeline)
        self._peers = {cycle: self._find_peers(cells, applies) for cycle, cells, applies in cycles if applies.any()}

    @property
    def has_rounds(self) -> bool:
        """Whether any cycle has come round often enough to expect something."""
        return any(len(peers.places) for peers in self._peers.values())

    def season(self, values: Scores) -> Season:
        """The part of `values` that the calendar explains, by the cycle that predicts each series best."""
        effect, cycles, errors = np.zeros_like(values), np.zeros(len(values), np.int8), np.abs(values)
        for cycle, peers in self._peers.items():
            places, (low, high) = peers.places, peers.middles(values)
            trial, series = np.abs(values[places] - (low + high) / 2), self.timeline.series[places]
            gains = (tuning.series.season_gain * errors[places] - trial) * self.timeline.is_reference[places]
            wins = np.flatnonzero((np.bincount(series, gains) > 0)[series])
            won = places[wins]
            # Between two middle peers the reading itself decides, so that one odd round casts no echo on the others.
            effect[won], errors[won], cycles[won] = values[won].clip(low[wins], high[wins]), trial[wins], cycle
        return Season(effect, cycles)

    def _find_peers(self, cells: Places, applies: Mask) -> _Peers:
        """The few rounds before each reading's own; where there are fewer, later ones make up the number."""
        cells = self._slots * 366 + cells
        places = np.flatnonzero(applies)
        places = places[np.argsort(cells[places], kind="stable")]
        is_new_cell = np.diff(cells[places], prepend=-1) != 0
        cell, round_ = is_new_cell.cumsum() - 1, (is_new_cell | (np.diff(self._days[places], prepend=0) != 0)).cumsum()
        # One reading stands for each round, however often its time is repeated.
        reference = np.flatnonzero(self.timeline.is_reference[places])
        stands = reference[np.diff(round_[reference], prepend=0) != 0]
        stops = np.bincount(cell[stands], minlength=cell[-1] + 1).cumsum()
        per_round = np.bincount(round_[stands], minlength=round_[-1] + 1)
        own, has_own = (per_round.cumsum() - per_round)[round_], per_round[round_] > 0
        starts = np.maximum(own - tuning.series.season_rounds, np.r_[0, stops][cell])
        sizes = np.minimum(stops[cell] - starts, tuning.series.season_rounds + 1).astype(np.int8)
        kept = np.flatnonzero(sizes - has_own >= 2)
        offsets = np.arange(tuning.series.season_rounds + 1, dtype=np.int8)[:, None]
        own_offsets = np.where(has_own, own - starts, -1).astype(np.int8)
        masks = (offsets >= sizes[kept]) | (offsets == own_offsets[kept])
        return _Peers(places[stands], places[kept], starts[kept], masks, (sizes - has_own)[kept].astype(np.intp))


def _slots(timeline: Timeline) -> tuple[Scores, Scores]:
    """How finely each series' day is cut, and the shift that keeps a reading that comes early in its own slot.

    A regular series is cut by its step, and one that keeps to no step by the hour.
    """
    steps = timeline.steps
    on_step = np.abs(timeline.gaps / steps[timeline.series] - 1) < 0.1
    is_regular = timeline.totals(on_step) >= timeline.totals(timeline.gaps > 0) / 2
    slots = np.where(is_regular, np.maximum(steps.round(), 1), HOUR * np.ceil(steps / HOUR))
    return slots, np.minimum(slots / 2, HOUR) * is_regular


def _cycles(dates: np.ndarray, slots: Scores, timeline: Timeline) -> Iterator[tuple[Cycle, Places, Mask]]:
    """Each cycle, simplest first, with every reading's day within it and whether its series can show it."""
    days = (dates[timeline.stop - 1] - dates[timeline.first]).astype(np.intp)
    weekday = (dates.astype(np.intp) + 3) % 7
    daily = slots < 2 * DAY
    yield Cycle.DAY, np.zeros_like(weekday), (slots < DAY) & (days >= 2)
    yield Cycle.WORKING_WEEK, weekday // 5, daily & (days >= 7)
    yield Cycle.WEEK, weekday, daily & (days >= 14)
    if days.max() < 59:
        return
    months = dates.astype("datetime64[M]")
    month, day_of_month = months.astype(np.intp) % 12, (dates - months).astype(np.intp)
    yield Cycle.MONTH, day_of_month, daily & (days >= 59)
    week = (dates - dates.astype("datetime64[Y]")).astype(np.intp) // 7
    yield Cycle.YEAR, np.select([daily, slots < 27 * DAY], [month * 30 + day_of_month, week], month), days >= 730
