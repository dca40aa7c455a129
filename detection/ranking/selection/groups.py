"""Rows that make one alert: the copies of an event, or all of an entity's rows of one day when a lead asks for that."""

from typing import Self

import numpy as np
import pandas as pd

from detection import tuning
from detection.arrays import Codes, Keys, Scores, codes_of
from detection.clock import local_days
from detection.ranking.assessment import Assessment
from detection.signals.signal import RUN, SESSION, TEXT_IDENTITY, Signal

ALONE = 0
"""The group of a row that has none."""

_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)


def group_numbers(assessment: Assessment, group_by: str | None) -> Codes:
    """For each assessed row, a number that the rows of its group share. Only a session spans two local dates."""
    roles, rows = assessment.roles, assessment.rows
    dates = [local_days(rows[roles.time])] if roles.time else []
    if group_by in roles.entities:
        codes = codes_of(rows[group_by])
        return np.where(codes > 0, hashed([codes, *dates], len(rows)), ALONE)

    if not roles.time:
        return np.broadcast_to(np.int64(ALONE), len(rows))
    labels = [codes_of(rows[name]) for name in (*roles.entities, *roles.categories)]
    numbers = [_as_codes(rows[name]) for name in roles.numbers]
    texts = text_identities(assessment.details)
    cells = [*labels, *numbers, *texts]
    hashes = hashed([*cells, *dates], len(rows))
    # Equal numbers may be chance, and each equal payment is money of its own, so there only a flood is one event.
    least = tuning.queue.least_flood if roles.numbers else 2
    groups = np.where(_comes_often(hashes, least) & bool(cells), hashes, ALONE)
    for signal, bounds in ((RUN.of(), dates), (SESSION.of(), [])):
        if signal in assessment.details:
            ids = assessment.details[signal].fillna(0)
            groups = np.where(ids != 0, hashed([_as_codes(ids), *bounds], len(rows)), groups)
    return groups


def text_identities(details: pd.DataFrame) -> list[Codes]:
    signals = [name for name in details if isinstance(name, Signal) and name.kind == TEXT_IDENTITY]
    return [_as_codes(details[signal]) for signal in sorted(signals)]


def _as_codes(numbers: pd.Series) -> Codes:
    return numbers.to_numpy(float).view(np.int64)


def hashed(columns: list[Codes], rows: int) -> Codes:
    hashes = np.ones(rows, np.uint64)
    for column in columns:
        hashes = (hashes ^ column.view(np.uint64)) * _MULTIPLIER
        hashes ^= hashes >> np.uint64(32)
    return (hashes >> np.uint64(1)).view(np.int64)


def _comes_often(hashes: Codes, least: int) -> np.ndarray:
    # Counting in buckets spares nearly all rows the exact count.
    buckets = hashes & (2 ** len(hashes).bit_length() - 1)
    is_often = np.bincount(buckets)[buckets] >= least
    codes = pd.factorize(hashes[is_often])[0]
    is_often[is_often] = np.bincount(codes)[codes] >= least
    return is_often


class Groups:
    """Each group stands under its highest-scoring row. Rows are counted among those given."""

    def __init__(self, leader_of: Keys) -> None:
        self._leader_of = leader_of
        is_leader = leader_of == np.arange(len(leader_of))
        self.leaders: Keys = np.flatnonzero(is_leader)
        self._followers = np.flatnonzero(~is_leader)

    @classmethod
    def of(cls, numbers: Codes, scores: Scores) -> Self:
        leader_of, grouped = np.arange(len(numbers)), np.flatnonzero(numbers != ALONE)
        if len(grouped):
            leader_of[grouped] = pd.Series(scores[grouped], grouped).groupby(numbers[grouped]).transform("idxmax")
        return cls(leader_of)

    def places_of(self, rows: Keys) -> Keys:
        return np.searchsorted(self.leaders, np.unique(self._leader_of[rows]))

    def members(self, place: int) -> Keys:
        leader = self.leaders[place]
        return np.sort(np.append(self._followers[self._leader_of[self._followers] == leader], leader))
