"""Looking for typed text in cells. It is read as the pages write values, so that what is shown can be found."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping
from contextlib import suppress
from datetime import UTC, datetime, timedelta

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from detection.account_numbers import SHORTEST
from detection.arrays import Keys
from detection.arrays import Mask as Hits
from detection.tables.table import ColumnType
from triage.domain.store.privacy.reader import Reader, reader_of
from triage.domain.store.storage.rows import Cell, StoredRows
from triage.models import Dataset

SHOWN_DIGITS = 12
"""Beyond these, a float shows only how it was rounded."""

_NUMBER = re.compile(r"-?[0-9][0-9,]*(\.[0-9]*)?(e[+-]?[0-9]+)?")
_AROUND_A_TIME = re.compile(r"^(mon|tue|wed|thu|fri|sat|sun) |,|(?<=[0-9])t(?=[0-9])")
_DATES = ("%Y-%m-%d", "%d %b %Y")
_CLOCKS = {"": timedelta(days=1), " %H:%M": timedelta(minutes=1), " %H:%M:%S": timedelta(seconds=1)}


class Needle:
    """Part of a text in any case, a number with or without its commas and zeros, or a day, minute or second."""

    def __init__(self, text: str, dataset: Dataset) -> None:
        self._text, self._folded = text, text.casefold()
        self._digits = text.replace(",", "") if _NUMBER.fullmatch(text) else None
        self._period = _period(self._folded, dataset)
        self._times = set(dataset.columns_of_type(ColumnType.TIME))
        self._reader = reader_of(dataset)

    def is_in(self, shown: str) -> bool:
        """Give it a text as it is shown. What a mask hides is not found, or it could be spelled out."""
        return self._folded in shown.casefold()

    def find_rows(self, rows: StoredRows) -> Keys:
        hits = np.zeros(len(rows.keys), bool)
        for name in rows.values.column_names:
            hits |= self._hits(name, rows.values[name])
        return rows.keys[hits]

    def find_cells(self, cells_by_id: Iterable[tuple[int, Mapping[str, Cell]]]) -> set[int]:
        """For rows as alerts keep them, in which a column's type may have changed from one to the next."""
        columns: dict[tuple[str, type], dict[int, Cell]] = defaultdict(dict)
        for pk, cells in cells_by_id:
            for name, cell in cells.items():
                columns[name, type(cell)][pk] = cell
        found: set[int] = set()
        for (name, kind), column in columns.items():
            values = list(column.values())
            if name in self._times and kind is str:
                values = pd.to_datetime(values, errors="coerce", utc=True, format="ISO8601")
            found.update(np.array(list(column))[self._hits(name, pa.chunked_array([values]))].tolist())
        return found

    def _hits(self, name: str, column: pa.ChunkedArray) -> Hits:
        hits = self._matches(column)
        if hits is None or not pc.any(hits).as_py():
            return np.zeros(len(column), bool)
        found = hits.fill_null(False).to_numpy().copy()
        found[found] = ~spells_out(self._reader, name, column.filter(hits), self._text)
        return found

    def _matches(self, column: pa.ChunkedArray) -> pa.ChunkedArray | None:
        kind = column.type
        if pa.types.is_null(kind):
            return None
        if pa.types.is_timestamp(kind):
            return self._period and pc.and_(pc.greater_equal(column, self._period[0]), pc.less(column, self._period[1]))
        if pa.types.is_boolean(kind):
            return pc.equal(column.cast(pa.string()), self._folded)
        if not (pa.types.is_integer(kind) or pa.types.is_floating(kind)):
            return pc.match_substring(column, self._text, ignore_case=True)
        if self._digits is None:
            return None
        has_digits = pc.match_substring(column.cast(pa.string()), self._digits)
        if pa.types.is_integer(kind) and "." not in self._digits:
            return has_digits
        number = float(self._digits)
        distance = pc.abs(pc.subtract(column.cast(pa.float64(), safe=False), number))
        return pc.or_(has_digits, pc.less_equal(distance, min(abs(number), 1e300) * 10.0 ** (1 - SHOWN_DIGITS)))


def spells_out(reader: Reader, name: str, column: pa.ChunkedArray, text: str) -> Hits:
    """The masked values that this text may not find, since it is neither the whole of them nor a part that shows."""
    values = pc.unique(column)
    if not reader.columns:
        values = values.filter(pc.greater_equal(pc.binary_length(values.cast(pa.string())), SHORTEST))
    barred = [value for value in values.to_pylist() if not reader.may_match(name, value, text)]
    return pc.is_in(column, pa.array(barred, column.type)).to_numpy()


def _period(text: str, dataset: Dataset) -> tuple[datetime, datetime] | None:
    bare = _AROUND_A_TIME.sub(" ", text).strip()
    for date in _DATES:
        for clock, length in _CLOCKS.items():
            with suppress(ValueError, OverflowError):
                start = datetime.strptime(bare, date + clock).replace(tzinfo=dataset.zone)
                return start.astimezone(UTC), (start + length).astimezone(UTC)
    return None
