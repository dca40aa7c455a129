"""Rows of a table or of events that make one alert."""

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from detection.arrays import Codes, Keys, Mask, among, codes_of, count_equal
from detection.clock import local_days
from detection.ranking.assessment import Assessment
from detection.ranking.context import RankingContext
from detection.ranking.settings import RankingSettings
from detection.signals.signal import RUN, SESSION, TEXT_IDENTITY, Signal

ALONE = 0
"""The group of a row that has none."""
LEAST_FLOOD = 100
"""Equal numbers may be chance, and each equal payment is money of its own. Only so many equal rows are one event."""

_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)


def open_groups(context: RankingContext) -> tuple[Codes, Keys]:
    """Each row's group, and the open rows whose group has had no alert yet."""
    assessment, settings, rows = context.assessment, context.settings, context.open
    numbers = record_groups(assessment, settings)
    # An entity's later rows are new events. Copies that come after their alert are not.
    served = context.pending if settings.grouped_entity else context.served
    served = served[numbers[served] != ALONE]
    if not len(served):
        return numbers, rows
    events = hashed([numbers, *_dates(assessment)], len(numbers)) if settings.follow else numbers
    is_asked_for = among(assessment.keys[rows], context.state.watchlist)
    return numbers, rows[~np.isin(events[rows], events[served]) | is_asked_for]


def record_groups(assessment: Assessment, settings: RankingSettings) -> Codes:
    """An actor has one group, so that it gets one slot in a queue. Only it and a session span two local dates."""
    roles, rows = assessment.roles, assessment.rows
    if settings.grouped_entity in roles.entities:
        labels = rows[settings.grouped_entity]
        # Unlike its code, a label's hash is the same in every batch.
        cells = [pd.util.hash_pandas_object(labels, index=False).to_numpy()]
        cells += [] if settings.follow else _dates(assessment)
        return np.where(labels.notna(), hashed(cells, len(rows)), ALONE)
    if not roles.time:
        return np.full(len(rows), ALONE)

    cells = [codes_of(rows[name]) for name in (*roles.entities, *roles.categories)]
    cells += [as_codes(rows[name]) for name in roles.numbers]
    cells += text_identities(assessment.details)
    dates = _dates(assessment)
    copies = hashed([*cells, *dates], len(rows))
    groups = np.where(_comes_often(copies, LEAST_FLOOD if roles.numbers else 2) & bool(cells), copies, ALONE)
    for signal, bounds in ((RUN.of(), dates), (SESSION.of(), [])):
        if signal in assessment.details:
            ids = assessment.detail(signal)
            groups = np.where(ids != 0, hashed([as_codes(ids), *bounds], len(rows)), groups)
    return groups


def text_identities(details: pd.DataFrame) -> list[Codes]:
    signals = [name for name in details if isinstance(name, Signal) and name.kind == TEXT_IDENTITY]
    return [as_codes(details[signal]) for signal in sorted(signals)]


def as_codes(numbers: ArrayLike) -> Codes:
    return np.asarray(numbers, float).view(np.int64)


def hashed(columns: list[Codes], rows: int) -> Codes:
    """A positive number for each row, shared by those that are equal in all columns."""
    hashes = np.ones(rows, np.uint64)
    for column in columns:
        hashes ^= column.view(np.uint64)
        hashes *= _MULTIPLIER
        hashes ^= hashes >> np.uint64(32)
    return (hashes >> np.uint64(1)).view(np.int64)


def _dates(assessment: Assessment) -> list[Codes]:
    time = assessment.roles.time
    return [local_days(assessment.rows[time])] if time else []


def _comes_often(hashes: Codes, least: int) -> Mask:
    # Counting in buckets spares nearly all rows the exact count.
    buckets = hashes & (2 ** len(hashes).bit_length() - 1)
    is_often = np.bincount(buckets)[buckets] >= least
    is_often[is_often] = count_equal(hashes[is_often]) >= least
    return is_often
