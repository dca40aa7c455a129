"""Looking for typed text in cells. It is read as the pages write values, so that what is shown can be found."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping
from contextlib import suppress
from datetime import UTC, datetime
from functools import lru_cache
from itertools import product
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from django.db.models import QuerySet

from detection.account_numbers import SHORTEST
from detection.arrays import Keys
from detection.arrays import Mask as Hits
from detection.tables.table import ColumnType
from triage.domain.core.errors import Record
from triage.domain.store.privacy.reader import reader_of
from triage.domain.store.privacy.shown import Shown
from triage.domain.store.storage.rows import Cell, StoredRows
from triage.models import Dataset

SHOWN_DIGITS = 12
"""Beyond these, a float shows only how it was rounded."""
TEXTS_REMEMBERED = 10_000
"""A feed's million records repeat a few texts."""

_NUMBER = re.compile(r"-?[0-9][0-9,]*(\.[0-9]*)?(e[+-]?[0-9]+)?")
_AROUND_A_TIME = re.compile(r"^(mon|tue|wed|thu|fri|sat|sun) |,|(?<=[0-9])t(?=[0-9])")
_DATES = ("%Y-%m-%d", "%Y-%m", "%d %b %Y", "%d %B %Y", "%b %Y", "%B %Y", "%d %b", "")
_CLOCKS = ("%H:%M:%S", "%H:%M", "")
_PARTS = {"year": "%Y", "month": "%m|%b|%B", "day": "%d", "hour": "%H", "minute": "%M", "second": "%S"}
_LEAP_YEAR = 2000


class TypedSearch:
    """Part of a text in any case, a number with or without its commas and zeros, or parts of a time."""

    def __init__(self, text: str, dataset: Dataset) -> None:
        self._text, self._folded = text, text.casefold()
        self._digits = text.replace(",", "") if _NUMBER.fullmatch(text) else None
        self._time_parts, self._zone = _time_parts(self._folded), dataset.zone
        self._times = set(dataset.columns_of_type(ColumnType.TIME))
        self._reader = reader_of(dataset)

    def find_records(self, records: QuerySet[Record], *fields: str) -> QuerySet[Record]:
        """Those that show it in one of these fields. What a mask hides is not found, or it could be spelled out."""

        @lru_cache(TEXTS_REMEMBERED)
        def shows_it(field: str, text: str) -> bool:
            shown = Shown(records.model(**{field: text}), self._reader)
            return self._folded in getattr(shown, field).casefold()

        texts_by_id = records.values_list("pk", *fields).iterator()
        return records.filter(pk__among=[pk for pk, *texts in texts_by_id if any(map(shows_it, fields, texts))])

    def is_in_reasons(self, stored: list[Mapping[str, Any]]) -> bool:
        return self._folded in self._reader.explanation(stored).casefold()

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

    def spells_out(self, name: str, column: pa.ChunkedArray) -> Hits:
        """The masked values that it may not find, since it is neither the whole of them nor a part that shows."""
        values = pc.unique(column)
        if not self._reader.columns:
            values = values.filter(pc.greater_equal(pc.binary_length(values.cast(pa.string())), SHORTEST))
        barred = [value for value in values.to_pylist() if not self._reader.may_match(name, value, self._text)]
        return pc.is_in(column, pa.array(barred, column.type)).to_numpy()

    def _hits(self, name: str, column: pa.ChunkedArray) -> Hits:
        hits = self._matches(column)
        if hits is None or not pc.any(hits).as_py():
            return np.zeros(len(column), bool)
        found = hits.fill_null(False).to_numpy().copy()
        found[found] = ~self.spells_out(name, column.filter(hits))
        return found

    def _matches(self, column: pa.ChunkedArray) -> pa.ChunkedArray | None:
        kind = column.type
        if pa.types.is_null(kind):
            return None
        if pa.types.is_timestamp(kind):
            return self._has_time_parts(column) if self._time_parts else None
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

    def _has_time_parts(self, column: pa.ChunkedArray) -> pa.ChunkedArray:
        local = column.to_pandas().dt.tz_convert(self._zone).dt
        hits = [getattr(local, part) == value for part, value in self._time_parts.items()]
        return pa.chunked_array([np.logical_and.reduce(hits)])


def _time_parts(text: str) -> dict[str, int]:
    """Those that it gives: "nov 2019" is a year and a month."""
    bare = _AROUND_A_TIME.sub(" ", text).strip()
    for date, clock in product(_DATES, _CLOCKS):
        pattern = f"{date} {clock}".strip()
        with suppress(ValueError):
            year, year_pattern = ("", "") if "%Y" in pattern else (f"{_LEAP_YEAR} ", "%Y ")
            moment = datetime.strptime(year + bare, year_pattern + pattern).replace(tzinfo=UTC)
            return {part: getattr(moment, part) for part, code in _PARTS.items() if re.search(code, pattern)}
    return {}
