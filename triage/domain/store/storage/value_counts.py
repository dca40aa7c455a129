"""How often each value of a column comes. A segment never changes, so it is counted once."""

from threading import Lock

import pyarrow as pa
import pyarrow.compute as pc
from cachetools import LRUCache, cached

from detection.currencies import unit_of
from detection.tables.table import as_text
from triage.domain.store.storage.rows import as_stored_rows, at_one_moment
from triage.domain.store.storage.segments import OpenSegment
from triage.models import Dataset, Segment

KEPT_BYTES = 256 * 2**20
_COUNTS = pa.schema(
    {"value": pa.string(), "currency": pa.string(), "rows": pa.int64(), "amount": pa.float64(), "folded": pa.string()}
)


def count_by_value(dataset: Dataset, column: str, containing: str) -> pa.Table:
    """Each `value` of the column that contains this text in any case, and its number of `rows`."""
    counts = _all_counts(dataset, column)
    return _by_value(counts.filter(pc.match_substring(counts["folded"], pc.utf8_lower(containing).as_py())), "rows")


def sum_by_value(dataset: Dataset, column: str, currency: str) -> pa.Table:
    """Each `value` of the column, with its `rows` in this currency and their `amount`."""
    counts = _all_counts(dataset, column)
    if dataset.roles.currency:
        spellings = [each for each in pc.unique(counts["currency"]).to_pylist() if unit_of(each) == currency]
        counts = counts.filter(pc.is_in(counts["currency"], pa.array(spellings, pa.string())))
    return _by_value(counts, "rows", "amount")


def _by_value(counts: pa.Table, *names: str) -> pa.Table:
    sums = counts.group_by("value").aggregate([(name, "sum") for name in names])
    return sums.rename_columns({f"{name}_sum": name for name in names})


def _all_counts(dataset: Dataset, column: str) -> pa.Table:
    columns = (column, dataset.roles.currency, dataset.roles.amount)
    parts = at_one_moment(dataset, lambda stored: [_counts(dataset, each, columns) for each in stored])
    return pa.concat_tables([_COUNTS.empty_table(), *parts])


@cached(
    LRUCache(KEPT_BYTES, lambda counts: counts.nbytes + 1),
    key=lambda dataset, segment, columns: (segment.path, columns, *dataset.added.bases(filter(None, columns))),
    lock=Lock(),
)
def _counts(dataset: Dataset, segment: Segment, columns: tuple[str, str | None, str | None]) -> pa.Table:
    names = [name for name in columns if name]
    rows = as_stored_rows(OpenSegment(segment).read(dataset.added.own_columns(names)), names, dataset).values
    values, currencies, amounts = (rows[name] if name else pa.nulls(len(rows)) for name in columns)
    amounts = amounts.cast(pa.float64(), safe=False)
    cells = pa.table({"value": as_text(values), "currency": as_text(currencies), "amount": amounts})
    groups = cells.filter(values.is_valid()).group_by(["value", "currency"])
    counts = groups.aggregate([("value", "count"), ("amount", "sum")])
    return pa.table([*counts.columns, pc.utf8_lower(counts["value"])], schema=_COUNTS)
