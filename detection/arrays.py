"""The arrays that modules pass to each other."""

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

Matrix = NDArray[np.floating]
Scores = NDArray[np.floating]
Mask = NDArray[np.bool_]
Keys = NDArray[np.int64]
"""Each row's lasting identity. It tells of its arrival, so it should not affect a result."""

Codes = NDArray[np.int64]
"""Whole numbers that stand for labels or times."""

THREADS = 2
"""NumPy lets work run side by side. More threads would add little but peak memory."""
PIECE_CELLS = 2**17
"""Several steps of arithmetic run much faster on pieces that fit the processor's cache."""
TABLE_CELLS_A_CODE = 8
"""Codes are looked up in a table if it is no longer than this for each. Sorting is quicker than a larger one."""


def bands(rows: int, width: int = 1) -> list[slice]:
    """Runs of a matrix's rows or of a flat array's values, each about as large as a piece."""
    step = max(PIECE_CELLS // max(width, 1), 1)
    return [slice(start, min(start + step, rows)) for start in range(0, rows, step)]


def soften(values: Scores) -> Scores:
    """`numpy.arcsinh`, which most processors work out one value at a time, from functions that they vectorise."""
    sizes = np.sqrt(values * values + 1)
    sizes += np.abs(values)
    return np.copysign(np.log(sizes, out=sizes), values, out=sizes)


def chance(log_odds: Scores) -> Scores:
    return 1 / (1 + np.exp(-np.clip(log_odds, -500, 500, dtype=float)))


def among(keys: ArrayLike, others: ArrayLike) -> Mask:
    """`numpy.isin` for keys, which lie too far apart for its table and so would make it sort millions together."""
    keys, others = np.asarray(keys, np.int64), np.asarray(others, np.int64)
    if not (len(keys) and len(others)):
        return np.zeros(len(keys), bool)
    if np.array_equal(keys, others):
        return np.ones(len(keys), bool)
    others = others if _is_rising(others) else np.sort(others)
    if len(others) > len(keys) or not _is_rising(keys):
        return others.take(np.searchsorted(others, keys), mode="clip") == keys
    # Keys come in long runs, of which only the ends need be looked for.
    firsts, lasts = runs_of(others)
    edges = np.column_stack([np.searchsorted(keys, firsts), np.searchsorted(keys, lasts, side="right")]).ravel()
    return np.repeat(np.arange(len(edges) + 1) % 2 == 1, np.diff(edges, prepend=0, append=len(keys)))


def runs_of(ascending: Keys) -> tuple[Keys, Keys]:
    """The first and the last key of each unbroken run."""
    breaks = np.flatnonzero(np.diff(ascending) > 1)
    return np.r_[ascending[:1], ascending[breaks + 1]], np.r_[ascending[breaks], ascending[-1:]]


def places_among(rising: Keys, wanted: ArrayLike) -> Keys:
    """Where those of the wanted keys that exist stand, each once, in rising order."""
    wanted = np.asarray(wanted, np.int64)
    if not len(rising) or np.array_equal(rising, wanted):
        return np.arange(len(rising))
    wanted = np.sort(wanted[(wanted >= rising[0]) & (wanted <= rising[-1])])
    places = np.searchsorted(rising, wanted)
    return places[(rising[places] == wanted) & (np.diff(wanted, prepend=wanted[:1] - 1) > 0)]


def last_of_each(keys: Keys) -> Keys | slice:
    """An index that gives each key once, in rising order, from the last place that has it."""
    return slice(None) if _is_rising(keys) else len(keys) - 1 - np.unique(keys[::-1], return_index=True)[1]


def without_earlier_copies(keys: Keys) -> Keys | slice:
    """An index that keeps the order, and of a repeated key only the last."""
    if _is_rising(keys) or _is_rising(np.sort(keys)):
        return slice(None)
    return np.sort(np.arange(len(keys))[last_of_each(keys)])


def best_first(scores: Scores, count: int) -> Keys:
    """The positions of the highest scores, without sorting the rest. Between equal scores the earlier comes first."""
    if count <= 0:
        return np.empty(0, np.int64)
    if count >= len(scores):
        return np.argsort(-scores, kind="stable")
    if len(scores) > 16 * max(count, 1024):
        # Nearly always, a bar that is set on every eighth score leaves enough of them, and few.
        rough = np.flatnonzero(scores >= np.partition(scores[::8], -(count // 4 + 8))[-(count // 4 + 8)])
        if count <= len(rough) < len(scores) // 2:
            return rough[best_first(scores[rough], count)]
    bar = np.partition(scores, -count)[-count]
    above = np.flatnonzero(scores > bar)
    chosen = np.r_[above, np.flatnonzero(scores == bar)[: count - len(above)]]
    return chosen[np.argsort(-scores[chosen], kind="stable")]


def codes_of(labels: pd.Series) -> Codes:
    """Each label as a number from 1, and 0 for a blank."""
    return np.add(labels.array.codes, 1, dtype=np.int64)


def grouped_order(codes: Codes) -> Keys:
    """A stable argsort, several times faster for sorting each code and its place as one integer."""
    bits = len(codes).bit_length()
    packed = codes << bits
    packed |= np.arange(len(codes))
    packed.sort()
    packed &= 2**bits - 1
    return packed


def numbered(codes: Codes) -> tuple[Codes, Keys]:
    """The distinct codes, in any order, and each code's place among them."""
    lowest, highest = int(codes.min(initial=0)), int(codes.max(initial=0))
    if lowest < 0 or highest.bit_length() + len(codes).bit_length() > 63:
        places, distinct = pd.factorize(codes, size_hint=1_024)  # Its table would start as large as the codes.
        return distinct, places
    if highest <= TABLE_CELLS_A_CODE * len(codes):
        is_seen, table = np.zeros(highest + 1, bool), np.empty(highest + 1, np.int32)
        is_seen[codes] = True
        distinct = np.flatnonzero(is_seen)
        table[distinct] = np.arange(len(distinct))
        return distinct, table.take(codes).astype(np.int64)
    order = grouped_order(codes)
    rising, places = codes.take(order), np.empty_like(order)
    is_first = np.diff(rising, prepend=-1) > 0
    places[order] = is_first.cumsum() - 1
    return rising[is_first], places


def count_equal(codes: Codes) -> Codes:
    """For each code, how many are equal to it."""
    places = numbered(codes)[1]
    return np.bincount(places).take(places)


def values_at(values: Scores, places: Keys) -> Scores:
    """In float32, and not to be changed: where all values are equal, the result takes no memory."""
    values = values.astype(np.float32, copy=False)
    return np.broadcast_to(values[0], len(places)) if values.min() == values.max() else values.take(places)


def windows_around(rising: Codes, reach: int) -> tuple[Keys, Keys]:
    """For each value, where those that lie within reach of it start and stop."""
    starts = np.arange(len(rising))
    has_company = np.diff(rising) <= reach
    if 2 * np.count_nonzero(has_company) < len(rising):
        in_company = np.flatnonzero(has_company) + 1
        starts[in_company] = np.searchsorted(rising, rising[in_company] - reach)
    else:
        # A stable sort merges two rising runs in half the time of a search for each. The last bit tells them apart.
        merged = np.add.outer([-2 * reach, 1], 2 * rising).ravel()
        merged.sort(kind="stable")
        starts = np.flatnonzero(merged.astype(np.uint8) & 1 == 0) - starts
    # Being within reach is mutual, so a window stops after the last value whose own window holds it.
    return starts, np.cumsum(np.bincount(starts, minlength=len(rising)))


def is_one_run(keys: Keys) -> bool:
    """Whether there are some, and each is one more than the one before."""
    return len(keys) > 0 and keys[-1] - keys[0] == len(keys) - 1 and _is_rising(keys)


def _is_rising(keys: Keys) -> bool:
    return bool((keys[1:] > keys[:-1]).all())
