"""Pairing arriving rows with stored ones, each at most once."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from detection.arrays import Mask, Scores
from detection.tables.fingerprints import Fingerprints, fingerprints, pair_by_count
from detection.tables.table import take_rows
from triage.domain.intake.matching import precision
from triage.domain.store.storage.segments import KEYS_AN_UPLOAD, ORIGIN

Positions = NDArray[np.int64]

NEIGHBOURS, SEARCHED_COLUMNS = 4, 8
"""A rounded row is sought among so many nearest rows, by so many numbers. More would only be slower."""


@dataclass(frozen=True)
class Pairs:
    here: Positions
    """Among the arriving rows."""
    there: Positions
    """Among the stored rows."""

    def __len__(self) -> int:
        return len(self.here)

    def where(self, keep: Mask) -> "Pairs":
        return Pairs(self.here[keep], self.there[keep])


@dataclass(frozen=True)
class Comparison:
    """Of one column, for each pair."""

    differs: Mask
    is_coarser: Mask
    """The arriving cell differs only in having lost precision."""
    is_finer: Mask

    @property
    def disagrees(self) -> Mask:
        return self.differs & ~self.is_coarser & ~self.is_finer


class Pairing:
    def __init__(self, arriving: pa.Table, stored: pa.Table) -> None:
        self.arriving, self.stored = arriving, _with_columns_of(stored, arriving)
        self._partners = np.full(len(arriving), -1)
        self._is_taken = np.zeros(len(stored), bool)
        self._grains: dict[str, tuple[Scores, Scores]] = {}

    @property
    def pairs(self) -> Pairs:
        here = np.flatnonzero(self._partners >= 0)
        return Pairs(here, self._partners[here])

    def accept(self, pairs: Pairs) -> None:
        self._partners[pairs.here], self._is_taken[pairs.there] = pairs.there, True

    def free(self, here: Mask | bool = True, there: Mask | bool = True) -> tuple[Positions, Positions]:
        """The rows of each side that have no partner yet, of those in the masks."""
        return np.flatnonzero((self._partners < 0) & here), np.flatnonzero(~self._is_taken & there)

    def equal(self, columns: Sequence[str], here: Positions, there: Positions) -> Pairs:
        """Rows with the same values in these columns. Equal rows pair by count."""
        if not (len(here) and len(there) and columns):
            return Pairs(here[:0], there[:0])
        these, those = self._sides(columns, here, there)
        return _by_count(fingerprints(these, columns), fingerprints(those, columns), here, there)

    def alike(self, columns: Sequence[str], here: Positions, there: Positions) -> Pairs:
        """Rows that are the same but for the precision that one of them has lost."""
        if not (len(here) and len(there) and columns):
            return Pairs(here[:0], there[:0])
        numbers = [name for name in columns if _is_number(self.arriving[name])]
        these, those = (_outlines(side, numbers) for side in self._sides(columns, here, there))
        near, far = pd.Index(these).isin(those), pd.Index(those).isin(these)
        here, there, these, those = here[near], there[far], these[near], those[far]
        if not len(here):
            return Pairs(here, there)

        exact = [fingerprints(side, numbers) for side in self._sides(numbers, here, there)] if numbers else [0, 0]
        counted = self._agreeing(_by_count(these ^ exact[0], those ^ exact[1], here, there), columns)
        near, far = ~np.isin(here, counted.here), ~np.isin(there, counted.there)
        if not (numbers and near.any() and far.any()):
            return counted
        close = self._close(numbers, here[near], there[far], np.r_[these[near], those[far]])
        rounded = _one_to_one(self._agreeing(close, columns))
        return Pairs(np.r_[counted.here, rounded.here], np.r_[counted.there, rounded.there])

    def compare(self, name: str, pairs: Pairs) -> Comparison:
        new, old = (side[0] for side in self._sides([name], pairs.here, pairs.there))
        if new.type != old.type:
            new, old = new.cast(pa.float64(), safe=False), old.cast(pa.float64(), safe=False)
        differs = pc.coalesce(pc.not_equal(new, old), pc.xor(new.is_null(), old.is_null())).to_numpy()
        is_coarser, is_finer = np.zeros((2, len(pairs)), bool)
        if differs.any() and not pa.types.is_boolean(new.type):
            lost = self._lost_precision(name, pairs.where(differs), new.filter(differs), old.filter(differs))
            is_coarser[differs], is_finer[differs] = lost
        return Comparison(differs, is_coarser, is_finer)

    def is_rounded(self, pairs: Pairs, columns: Sequence[str]) -> Mask:
        """Which pairs hold together only because a number may have been rounded."""
        found = np.zeros(len(pairs), bool)
        for name in (name for name in columns if _is_number(self.arriving[name])):
            new, old = (precision.as_numbers(side[0]) for side in self._sides([name], pairs.here, pairs.there))
            found |= ~(precision.is_same_fraction(new, old) | np.isnan(new))
        return found

    def _lost_precision(self, name: str, pairs: Pairs, new: pa.ChunkedArray, old: pa.ChunkedArray) -> tuple[Mask, Mask]:
        if pa.types.is_string(new.type):
            return precision.is_damaged_id(new, old), precision.is_damaged_id(old, new)
        these, those = precision.as_numbers(new), precision.as_numbers(old)
        mine, theirs = self._grains_of(name)
        mine, theirs = mine[pairs.here], theirs[pairs.there]
        if pa.types.is_timestamp(new.type):
            return precision.is_truncated(these, those, mine), precision.is_truncated(those, these, theirs)
        is_coarser = precision.is_rounded(these, those, mine) | precision.is_same_fraction(these, those)
        return is_coarser, precision.is_rounded(those, these, theirs) & ~is_coarser

    def _grains_of(self, name: str) -> tuple[Scores, Scores]:
        if name not in self._grains:
            self._grains[name] = (
                precision.grains(self.arriving[name], np.zeros(len(self.arriving), np.int64)),
                precision.grains(self.stored[name], self.stored[ORIGIN].to_numpy() // KEYS_AN_UPLOAD),
            )
        return self._grains[name]

    def _agreeing(self, pairs: Pairs, columns: Sequence[str]) -> Pairs:
        for name in columns:
            pairs = pairs.where(~self.compare(name, pairs).disagrees) if len(pairs) else pairs
        return pairs

    def _close(self, numbers: Sequence[str], here: Positions, there: Positions, outlines: Fingerprints) -> Pairs:
        """Rows of one outline whose numbers lie within rounding of each other, the closest first."""
        from scipy.spatial import KDTree  # Most uploads never need it.

        varied = sorted(numbers, key=lambda name: -pc.count_distinct(self.arriving[name][:1000]).as_py())
        axes = [2.0 * pd.factorize(outlines)[0]]
        for name in varied[:SEARCHED_COLUMNS]:
            values = np.nan_to_num(
                np.concatenate([precision.as_numbers(s[0]) for s in self._sides([name], here, there)])
            )
            mine, theirs = self._grains_of(name)
            reach = max(mine.max() / 2, theirs[there].max() / 2, precision.SHOWN_DIGITS * np.abs(values).max())
            axes.append(values / (reach or 1))
        points = np.column_stack(axes)
        tree = KDTree(points[len(here) :])
        distances, nearest = tree.query(points[: len(here)], NEIGHBOURS, p=np.inf, distance_upper_bound=1.001)
        rows, ranks = np.nonzero(np.isfinite(distances))
        order = np.argsort(distances[rows, ranks], kind="stable")
        return Pairs(here[rows[order]], there[nearest[rows, ranks][order]])

    def _sides(self, columns: Sequence[str], here: Positions, there: Positions) -> tuple[pa.Table, pa.Table]:
        names = list(columns)
        return take_rows(self.arriving.select(names), here), take_rows(self.stored.select(names), there)


def _with_columns_of(stored: pa.Table, arriving: pa.Table) -> pa.Table:
    held = set(stored.column_names)
    blanks = {field.name: pa.nulls(len(stored), field.type) for field in arriving.schema if field.name not in held}
    return pa.table(dict(zip(stored.column_names, stored.columns, strict=True)) | blanks)


def _is_number(cells: pa.ChunkedArray) -> bool:
    return pa.types.is_integer(cells.type) or pa.types.is_floating(cells.type)


def _outlines(rows: pa.Table, numbers: Sequence[str]) -> Fingerprints:
    """Equal for rows that may be copies of each other. Of a number, it holds only whether there is one."""
    rough = {
        name: rows[name].is_null() if name in numbers else precision.coarsest(rows[name]) for name in rows.column_names
    }
    return fingerprints(pa.table(rough), rows.column_names)


def _by_count(these: Fingerprints, those: Fingerprints, here: Positions, there: Positions) -> Pairs:
    mine, theirs = pair_by_count(these, those)
    return Pairs(here[mine], there[theirs])


def _one_to_one(best_first: Pairs) -> Pairs:
    left = pd.DataFrame({"here": best_first.here, "there": best_first.there})
    chosen = [left[:0]]
    while len(left):
        best = left.drop_duplicates("here").drop_duplicates("there")
        chosen.append(best)
        is_taken = left["here"].isin(best["here"]) | left["there"].isin(best["there"])
        left = left[~is_taken]
    pairs = pd.concat(chosen)
    return Pairs(pairs["here"].to_numpy(), pairs["there"].to_numpy())
