"""How often each value of a column comes in a segment. A segment never changes, so this is worked out once."""

from threading import Lock

import pyarrow as pa
import pyarrow.compute as pc
from cachetools import LRUCache, cached

from detection.tables.table import as_text
from triage.domain.store.storage.segments import OpenSegment
from triage.models import Segment

KEPT_BYTES = 256 * 2**20


def counts_in(segment: Segment, column: str, amount: str | None, containing: str) -> pa.Table:
    counts = _counts(segment, column, amount)
    if containing:
        counts = counts.filter(pc.match_substring(counts["folded"], pc.utf8_lower(containing).as_py()))
    return counts.select(["value", "rows", "amount"])


@cached(
    LRUCache(KEPT_BYTES, lambda counts: counts.nbytes + 1),
    key=lambda segment, column, amount: (segment.path, column, amount),
    lock=Lock(),
)
def _counts(segment: Segment, column: str, amount: str | None) -> pa.Table:
    rows = OpenSegment(segment).read([column, amount or column])
    blank = pa.chunked_array([pa.nulls(len(rows))])
    values, amounts = (rows[name] if name in rows.column_names else blank for name in (column, amount))
    cells = pa.table({"value": as_text(values), "amount": amounts.cast(pa.float64(), safe=False)})
    counts = cells.filter(values.is_valid()).group_by("value").aggregate([("value", "count"), ("amount", "sum")])
    return pa.table(
        {
            "value": counts["value"],
            "rows": counts["value_count"],
            "amount": counts["amount_sum"],
            "folded": pc.utf8_lower(counts["value"]),
        }
    )
