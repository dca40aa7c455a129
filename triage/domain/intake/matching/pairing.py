"""Pairing arriving rows with stored ones by their values, each at most once."""

from collections.abc import Sequence
from itertools import product
from zlib import crc32

import numpy as np
import pandas as pd
import pyarrow as pa

from detection.arrays import Keys, Mask
from detection.tables.fingerprints import Fingerprints, fingerprints, pair_by_count
from triage.domain.intake.matching.precision import coarsened, precision_of
from triage.domain.store.storage.segments import with_columns

NONE = -1
SAMPLE_ROWS = 1000
ABOVE_CHANCE = 5
"""Rows that differ in one cell must be this many times as common between the two sides as within either."""


class Pairing:
    def __init__(self, arriving: pa.Table, stored: pa.Table) -> None:
        self.arriving, self.stored = arriving, stored
        self.partners: Keys = np.full(len(arriving), NONE)
        """For each arriving row, the position of its stored one."""

    @property
    def is_paired(self) -> Mask:
        return self.partners != NONE

    @property
    def is_taken(self) -> Mask:
        return np.isin(np.arange(len(self.stored)), self.partners)

    @property
    def has_rows_left(self) -> bool:
        return not (self.is_paired.all() or self.is_taken.all())

    def pair_equal(self, columns: Sequence[str], here: Mask | bool = True, there: Mask | bool = True) -> Mask:
        """Equal rows pair by count, of those in the masks. Like the other methods, it gives the rows that it paired."""
        before = self.is_paired
        if self.has_rows_left and np.any(here) and np.any(there):
            self._accept(
                *self._left(fingerprints(self.arriving, columns), fingerprints(self.stored, columns), here, there)
            )
        return self.is_paired & ~before

    def pair_with_latest(self, key: Sequence[str], here: Mask, there: Mask) -> Mask:
        """Each row with the last stored one that has its key, even if that is taken."""
        before = self.is_paired
        if there.any():
            latest = pd.Series(np.flatnonzero(there), fingerprints(self.stored, key)[there]).groupby(level=0).last()
            known = latest.reindex(fingerprints(self.arriving, key), fill_value=NONE).to_numpy()
            self.partners = np.where(here & ~before, known, self.partners)
        return self.is_paired & ~before

    def pair_coarse(self, columns: Sequence[str], zone: str) -> Mask:
        """Rows that are equal once each column is brought down to the precision of its coarser side."""
        before = self.is_paired
        levels = self._coarser_precisions(columns, zone) if self.has_rows_left else {}
        for rounds_up in product((False, True), repeat=2) if levels else ():
            prints = []
            for side in (self.arriving, self.stored):
                is_up = {name: rounds_up[pa.types.is_timestamp(side[name].type)] for name in levels}
                coarse = {name: coarsened(side[name], levels[name], zone, rounds_up=is_up[name]) for name in levels}
                prints.append(fingerprints(with_columns(side, coarse), columns))
            self._accept(*self._left(prints[0], prints[1]))
        return self.is_paired & ~before

    def pair_but_for_one_cell(self, columns: Sequence[str], here: Mask, there: Mask) -> Mask:
        """Only where the other columns name a row, so that it is no accident."""
        before = self.is_paired
        if not self.has_rows_left or len(columns) < 2:
            return self.is_paired & ~before
        sides = (self.arriving, self.stored)
        wholes = [sum(_cell_prints(side, name) for name in columns) for side in sides]
        distinct = [len(pd.unique(np.asarray(whole))) for whole in wholes]
        for name in columns:
            rests = [whole - _cell_prints(side, name) for whole, side in zip(wholes, sides, strict=True)]
            by_chance = max(rows - len(pd.unique(rest)) for rows, rest in zip(distinct, rests, strict=True))
            mine, theirs = self._left(rests[0], rests[1], here, there)
            if len(mine) > ABOVE_CHANCE * by_chance:
                self._accept(mine, theirs)
        return self.is_paired & ~before

    def _coarser_precisions(self, columns: Sequence[str], zone: str) -> dict[str, int]:
        """Of the columns in which the rows that are left differ in precision."""
        sides = (self.arriving.filter(~self.is_paired)[:SAMPLE_ROWS], self.stored.filter(~self.is_taken)[-SAMPLE_ROWS:])
        found = {name: {precision_of(side[name], zone) for side in sides} for name in columns}
        return {name: min(levels) for name, levels in found.items() if len(levels) > 1}

    def _left(
        self, these: Fingerprints, those: Fingerprints, here: Mask | bool = True, there: Mask | bool = True
    ) -> tuple[Keys, Keys]:
        mine, theirs = np.flatnonzero(~self.is_paired & here), np.flatnonzero(~self.is_taken & there)
        paired, partners = pair_by_count(these[mine], those[theirs])
        return mine[paired], theirs[partners]

    def _accept(self, mine: Keys, theirs: Keys) -> None:
        self.partners[mine] = theirs


def _cell_prints(rows: pa.Table, name: str) -> Fingerprints:
    return pd.util.hash_array(fingerprints(rows, [name]) + np.uint64(crc32(name.encode())))
