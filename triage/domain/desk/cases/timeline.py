"""A case's rows in the order of their times, with like rows folded into one line."""

from dataclasses import dataclass
from datetime import datetime, timedelta

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from detection.arrays import Codes, Keys, among
from detection.money import Money
from detection.signals.text.corpus import Corpus
from detection.signals.text.templates import Templates
from detection.tables.table import as_text
from triage.domain.desk.review.amounts import money_columns, shown_role, total_of
from triage.domain.desk.review.standing import confirmed_keys
from triage.domain.store.privacy.reader import reader_of
from triage.domain.store.storage.rows import Cell, read_keys
from triage.models import Dataset, User

MOST_LINES = 60
"""For one dataset. More would tell more rows apart, and be read by nobody."""
MOST_COLUMNS = 12
FEW_VALUES, ROWS_A_VALUE = 8, 10
"""A column tells rows apart if it has few values among them, or repeats them. A scan's 400 paths do neither."""
PAUSE = timedelta(hours=1)


@dataclass(frozen=True)
class Line:
    dataset: Dataset
    keys: list[int]
    start: datetime | None
    end: datetime | None
    amount: Money | None
    confirmed: int
    cells: dict[str, Cell]
    """Of its first row. What all of the dataset's rows in the case share is only on the first line."""
    varying: dict[str, int]
    """How many values a column has in these rows, where it has several."""
    firsts: list[str]
    """The columns whose value, or kind of text, the case has not had before."""


def lines_of(user: User, dataset: Dataset, keys: Keys) -> list[Line]:
    """`keys` are stored rows, oldest first."""
    if not len(keys):
        return []
    roles, time = dataset.roles, shown_role(dataset, dataset.roles.time)
    names = list(dict.fromkeys([*roles.entities, *roles.texts, *roles.categories]))[:MOST_COLUMNS]
    stored = read_keys(dataset, keys, [*names, *money_columns(dataset), *([time] if time else [])])
    keys = keys[among(keys, stored.keys)]
    rows = stored.values.take(stored.keys.searchsorted(keys)) if stored.values.num_columns else stored.values
    values = pd.DataFrame({name: _codes(rows[name]) for name in names}, range(len(keys)))
    kinds = values.assign(**{name: _templates(rows[name]) for name in names if name in roles.texts})
    groups = _folded(kinds, rows[time].to_pandas() if time else None)

    places_of_lines = [np.flatnonzero(groups == group) for group in pd.unique(groups)]
    leading = reader_of(dataset).rows([keys[places[0]] for places in places_of_lines])
    is_confirmed = among(keys, confirmed_keys(user, dataset))
    changing = [name for name in names if values[name].nunique() > 1]
    is_new = {name: ~kinds[name].duplicated().to_numpy() for name in changing}

    def line(places: Keys) -> Line:
        first, own = places[0], rows.take(places) if rows.num_columns else rows
        counts, kind_counts = values.iloc[places].nunique(), kinds.iloc[places].nunique()
        cells = leading[keys[first]].cells
        return Line(
            dataset,
            keys[places].tolist(),
            start=pc.min(own[time]).as_py() if time else None,
            end=pc.max(own[time]).as_py() if time else None,
            amount=total_of(own, dataset),
            confirmed=int(is_confirmed[places].sum()),
            cells={name: cells[name] for name in (changing if first else names)},
            varying={name: int(counts[name]) for name in names if counts[name] > 1},
            firsts=[name for name in is_new if first and is_new[name][first] and kind_counts[name] == 1],
        )

    return [line(places) for places in places_of_lines if keys[places[0]] in leading]


def _folded(kinds: pd.DataFrame, times: pd.Series | None) -> Codes:
    """Each row's line. Rows start as one, and are split by the coarsest columns first, and last by pauses."""
    groups = np.zeros(len(kinds), np.int64)
    for name in kinds.nunique().sort_values(kind="stable").index:
        within = kinds[name].groupby(groups)
        most_values = np.maximum(FEW_VALUES, within.transform("size") / ROWS_A_VALUE)
        groups = _split(groups, kinds[name].where(within.transform("nunique") <= most_values, -1))
    if times is None:
        return groups
    follows_pause = times.groupby(groups).diff() > PAUSE
    return _split(groups, follows_pause.groupby(groups).cumsum())


def _split(groups: Codes, by: pd.Series) -> Codes:
    finer = by.groupby([groups, by]).ngroup().to_numpy()
    return finer if finer.max() < MOST_LINES else groups


def _codes(cells: pa.ChunkedArray) -> Codes:
    return pd.factorize(cells.to_pandas(), use_na_sentinel=False)[0]


def _templates(texts: pa.ChunkedArray) -> Codes:
    return Templates.of(Corpus.of(as_text(texts))).of_row
