"""How often each value of a column comes. A segment never changes, so it is counted once."""

from threading import Lock

import pyarrow as pa
import pyarrow.compute as pc
from cachetools import LRUCache, cached
from django.db.models import Max

from detection.currencies import unit_of
from detection.tables.table import as_text
from triage.domain.store.storage.kept_columns import ENTRY_BYTES, kept_table, read_kept
from triage.domain.store.storage.rows import as_stored_rows, at_one_moment, count_rows
from triage.models import Dataset, Segment

KEPT_BYTES = 256 * 2**20
ROWS_COUNTED_AHEAD = 10_000_000
"""More would no longer all stay in memory."""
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


def count_ahead() -> None:
    """For the datasets that were used last, so that the first search after a start waits for no file."""
    rows = 0
    for dataset in Dataset.objects.alias(used=Max("queues__date")).exclude(used=None).order_by("-used"):
        rows += count_rows(dataset)
        if rows > ROWS_COUNTED_AHEAD:
            return
        for column in dataset.roles.entities:
            _all_counts(dataset, column)


def _by_value(counts: pa.Table, *names: str) -> pa.Table:
    sums = counts.group_by("value").aggregate([(name, "sum") for name in names])
    return sums.rename_columns({f"{name}_sum": name for name in names})


def _all_counts(dataset: Dataset, column: str) -> pa.Table:
    columns = (column, dataset.roles.currency, dataset.roles.amount)
    parts = at_one_moment(dataset, lambda stored: [_counts(dataset, each, columns) for each in stored])
    return pa.concat_tables([_COUNTS.empty_table(), *parts])


@cached(
    LRUCache(KEPT_BYTES, lambda counts: counts.nbytes + ENTRY_BYTES),
    key=lambda dataset, segment, columns: (segment.path, columns, *dataset.added.bases(filter(None, columns))),
    lock=Lock(),
)
def _counts(dataset: Dataset, segment: Segment, columns: tuple[str, str | None, str | None]) -> pa.Table:
    names = [name for name in columns if name]
    own = dataset.added.own_columns(names)
    # Codes are grouped several times faster than texts, but formulas need the texts.
    kept = kept_table(segment, own) if set(names) <= set(own) else read_kept(segment, own, None)
    rows = as_stored_rows(kept, names, dataset).values
    column, currency, amount = columns
    keys = {"value": rows[column]} | ({"currency": rows[currency]} if currency else {})
    amounts = (rows[amount] if amount else pa.nulls(len(rows))).cast(pa.float64(), safe=False)
    groups = pa.table(keys | {"amount": amounts}).group_by(list(keys), use_threads=False)
    counts = groups.aggregate([([], "count_all"), ("amount", "sum")])
    values = as_text(counts["value"])
    currencies = as_text(counts["currency"]) if currency else pa.nulls(len(counts), pa.string())
    table = [values, currencies, counts["count_all"], counts["amount_sum"], pc.utf8_lower(values)]
    return pa.table(table, schema=_COUNTS).filter(values.is_valid())
