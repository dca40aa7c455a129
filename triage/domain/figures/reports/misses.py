"""The rows that are known to be incidents and that nobody confirmed or rejected."""

from dataclasses import dataclass
from datetime import date

import pandas as pd

from triage.domain.store.privacy.masks import mask_of
from triage.domain.store.storage.rows import Cell, fetch_rows
from triage.models import Dataset


@dataclass(frozen=True)
class KnownMiss:
    key: int
    upload: int
    row: int
    cells: dict[str, Cell]
    place: int | None
    """Its best in any of the period's rankings. None if it came with its label, or never stood among the best."""
    date: date | None


def describe_misses(dataset: Dataset, misses: pd.DataFrame) -> list[KnownMiss]:
    """`misses` are some of `PeriodRows.known_misses`."""
    rows, mask = fetch_rows(dataset, misses.index), mask_of(dataset)
    places = {key: (int(place), day) for key, place, day in misses[["place", "date"]].dropna().itertuples()}
    return [
        KnownMiss(key, row.upload_id, row.row, mask.cells(row.cells), *places.get(key, (None, None)))
        for key in misses.index.tolist()
        if (row := rows.get(key))
    ]
