"""Which columns are distributed differently in new rows than in a reference."""

from itertools import pairwise

import numpy as np
import pandas as pd
from scipy.special import chdtri

from detection.evaluation.drift import Drift, Notice
from detection.tables.roles import Roles
from detection.wording import number

LEAST_ROWS = 50
LARGE_SHIFT = 0.25
"""The population stability index that is commonly read as a major change. Lower gives more notices."""
FALSE_NOTICE_CHANCE = 0.001
"""For each column. It raises the bar for small samples."""
COMMON_CATEGORIES = 20
NAMED_COLUMNS = 5


def column_drift(recent: pd.DataFrame, earlier: pd.DataFrame, roles: Roles) -> list[Notice]:
    moves = _moves(recent, earlier, roles)
    notices = [Notice(Drift.COLUMN, f'Column "{name}" moved: {move}.') for name, move in moves[:NAMED_COLUMNS]]
    if others := len(moves[NAMED_COLUMNS:]):
        notices.append(Notice(Drift.COLUMN, f"Other columns that moved, but less: {others}."))
    return notices


def stale_reference(recent: pd.DataFrame, normal: pd.DataFrame, roles: Roles) -> Notice | None:
    moves = _moves(recent, normal, roles)
    if not moves:
        return None
    named = "; ".join(f'in "{name}" {move}' for name, move in moves[:NAMED_COLUMNS])
    return Notice(
        Drift.STALE_REFERENCE,
        f"The known-normal rows no longer resemble new ones: {named}. Mark a more recent period as normal.",
    )


def _moves(recent: pd.DataFrame, reference: pd.DataFrame, roles: Roles) -> list[tuple[str, str]]:
    """Each column that moved, the furthest first, with what changed in it."""
    if min(len(recent), len(reference)) < LEAST_ROWS:
        return []
    moves = []
    for name in (*roles.numbers, *roles.categories):
        now, before = recent[name], reference[name]
        bands = _number_bands(now, before) if name in roles.numbers else _category_bands(now, before)
        shares = pd.concat([band.value_counts(normalize=True) for band in bands], axis=1, keys=["now", "before"])
        shares = shares.fillna(0)
        chance = chdtri(max(len(shares) - 1, 1), FALSE_NOTICE_CHANCE) * (1 / len(now) + 1 / len(before))
        if (shift := _stability_index(shares, len(now), len(before))) > LARGE_SHIFT + chance:
            moves.append((shift, name, _describe(shares)))
    return [(name, move) for _, name, move in sorted(moves, reverse=True)]


def _number_bands(now: pd.Series, before: pd.Series) -> list[pd.Series]:
    """Name each value's band, cut at the reference's deciles. A value that fills a decile is a band of its own."""
    deciles = before.quantile(np.arange(1, 10) / 10, interpolation="lower").dropna()
    edges = deciles.unique()
    if not len(edges):
        return [column.isna().map({True: "blank", False: "filled"}) for column in (now, before)]
    shown = [number(edge) for edge in edges]
    between = [f"between {low} and {high}" for low, high in pairwise(shown)]
    names = np.array([f"below {shown[0]}", *between, f"{shown[-1]} or more"], dtype=object)
    common = {value: f"exactly {number(value)}" for value in deciles[deciles.duplicated()]}
    return [
        pd.Series(names[np.searchsorted(edges, column, side="right")], column.index)
        .mask(column.isin(list(common)), column.map(common))
        .mask(column.isna(), "blank")
        for column in (now, before)
    ]


def _category_bands(now: pd.Series, before: pd.Series) -> list[pd.Series]:
    columns = [('"' + column.astype("string") + '"').fillna("blank") for column in (now, before)]
    shares = pd.concat([column.value_counts(normalize=True) for column in columns]).groupby(level=0).sum()
    common = shares.nlargest(COMMON_CATEGORIES).index
    return [column.where(column.isin(common), "a rarer value") for column in columns]


def _stability_index(shares: pd.DataFrame, rows_now: int, rows_before: int) -> float:
    # Half a row keeps an empty band finite.
    now, before = shares["now"] + 0.5 / rows_now, shares["before"] + 0.5 / rows_before
    return float(((now - before) * np.log(now / before)).sum())


def _describe(shares: pd.DataFrame) -> str:
    band = (shares["now"] - shares["before"]).idxmax()
    return f"{shares['now'][band]:.0%} of new rows are {band}, against {shares['before'][band]:.0%} before"
