"""What a column's values look like: how varied, whether they count up, whether they come at regular times."""

from collections.abc import Sequence
from functools import cached_property
from itertools import combinations

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from detection.clock import are_regular
from detection.tables.cells import filled_count, sample
from detection.tables.names import names_an_index

PROFILE_ROWS = 50_000
"""Variety and regularity are judged on this many rows. More would cost time and seldom change a role."""
FEWEST_READINGS = 20


class Profile:
    def __init__(self, name: str, column: pa.ChunkedArray) -> None:
        self.name, self.column = name, column
        self._head = column.drop_null()[:PROFILE_ROWS]

    @cached_property
    def distinct(self) -> int:
        return pc.count_distinct(self._head).as_py()

    @property
    def distinct_share(self) -> float:
        return self.distinct / len(self._head)

    @cached_property
    def is_unique(self) -> bool:
        return self.distinct_share == 1 and len(pc.unique(self.column).drop_null()) == filled_count(self.column)

    @cached_property
    def is_whole(self) -> bool:
        return _are_whole(self._head[:1]) and _are_whole(sample(self.column))


def _are_whole(numbers: pa.ChunkedArray) -> bool:
    some = numbers.to_numpy()
    return bool((some == np.round(some)).all())


def is_running_number(name: str, column: pa.ChunkedArray) -> bool:
    """Distinct whole numbers that count up or down, nearly always by one."""
    if column.null_count or len(column) < (3 if names_an_index(name) else 10):
        return False
    if np.mean(np.abs(np.diff(column[:100].to_numpy())) == 1) < 0.5:
        return False
    numbers = column.to_numpy()
    steps = np.diff(numbers) * np.sign(numbers[-1] - numbers[0])
    # Filtered rows leave small gaps. One great leap is an outlier in a measure.
    is_dense = np.mean(steps == 1) >= 0.9 and steps.sum() <= 1.5 * len(steps)
    return bool(numbers[0] % 1 == 0 and (steps >= 1).all() and is_dense)


def are_serial_numbers(profile: Profile) -> bool:
    """Long whole numbers of one length that come again and again, scattered over a wide range and seldom round."""
    some = sample(profile.column).to_numpy()
    if some.min() < 100_000 or not have_one_length(some):
        return False
    is_scattered = 10 <= profile.distinct < (some.max() - some.min()) / 100
    is_seldom_round = np.mean(some % 2 == 0) <= 0.8 and np.mean(some % 5 == 0) < 0.6
    return is_scattered and is_seldom_round and profile.distinct_share < 0.5


def have_one_length(numbers: np.ndarray) -> bool:
    """Whether these positive whole numbers all have as many digits."""
    return len(str(int(numbers.min()))) == len(str(int(numbers.max())))


def are_codes(profile: Profile) -> bool:
    """Closely packed whole numbers, some far commoner than both of their neighbours, and not for being round."""
    some = sample(profile.column).to_numpy()
    if profile.distinct < 8 or len(some) < 200 or not 0 <= some.min() <= np.median(some) <= some.max() < 10_000:
        return False
    values = some.astype(np.int64)
    counts = np.bincount(values + 1, minlength=values.max() + 3)
    below, own, above = counts[values], counts[values + 1], counts[values + 2]
    is_peak = own > 3 * np.maximum(below, above) + 5
    is_peak &= values > values.min()  # The lowest value of a count is often its commonest, and proves nothing.
    peaks = values[is_peak]
    is_jagged = is_peak.mean() > 0.15 and len(np.unique(peaks)) >= 2
    is_packed = profile.distinct > 0.1 * np.ptp(values)
    return bool(is_jagged and is_packed and all(np.mean(peaks % step == 0) < 0.8 for step in (2, 5)))


def counts_from_the_start(column: pa.ChunkedArray) -> bool:
    """Whether a column is 0, 1, 2… or 1, 2, 3…, as line numbers are."""
    head = column[:1000].cast(pa.string()).to_pylist()
    return any(head == [str(number + start) for number in range(len(head))] for start in (0, 1))


def repeats(column: pa.ChunkedArray, other: pa.ChunkedArray) -> bool:
    """Whether two columns split the rows into the same groups, as a code and its description do."""
    for rows in (200, PROFILE_ROWS):
        first, second = _codes(column[:rows]), _codes(other[:rows])
        if not np.array_equal(first, second):
            return False
    # Columns that are constant, or different in every row, agree by accident.
    return bool(0 < first.max() < len(first) / 2 and len(first) >= 50) or column.equals(other)


def series_keys(
    values: pa.Table, time: str, candidates: Sequence[str], required: Sequence[str] = ()
) -> tuple[str, ...] | None:
    """The fewest columns that split the rows into series of regular readings, or None if no few do."""
    head = values.select([time, *candidates]).slice(0, PROFILE_ROWS)
    head = head.filter(head[time].is_valid())
    if len(head) < FEWEST_READINGS:
        return None
    times = head[time].to_numpy().astype("datetime64[us]").astype(np.int64) / 1e6
    codes = {name: _codes(head[name]) for name in candidates}
    optional = [name for name in candidates if name not in required and codes[name].max() < len(head) / 5][:6]
    for size in range(3):
        for extra in combinations(optional, size):
            keys = (*required, *extra)
            if _are_regular(times, [codes[name] for name in keys]):
                return keys
    return None


def _are_regular(times: np.ndarray, keys: list[np.ndarray]) -> bool:
    order = np.lexsort([times, *keys])
    same_series = np.ones(len(times) - 1, bool)
    for codes in keys:
        same_series &= np.diff(codes[order]) == 0
    steps = np.diff(times[order])[same_series]
    return len(steps) >= 0.8 * len(times) and are_regular(steps)


def _codes(column: pa.ChunkedArray) -> np.ndarray:
    """Each value's number, in order of first appearance."""
    return pc.dictionary_encode(column.combine_chunks(), null_encoding="encode").indices.to_numpy()
