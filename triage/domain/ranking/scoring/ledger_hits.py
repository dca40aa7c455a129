"""Every hit of a ledger's checks, worked out with its assessment and stored beside it."""

from functools import partial
from uuid import uuid4

import pyarrow as pa
import pyarrow.parquet as pq

from detection.ledger.checks import CHECKS
from detection.ledger.ledger import Ledger
from detection.tables.frames import to_frame
from triage.domain.store.storage.files import CACHE, open_stored, store_written
from triage.domain.store.storage.rows import read_rows
from triage.models import Dataset

HITS = pa.schema(
    {
        "check": pa.string(),
        "key": pa.int64(),
        "related": pa.list_(pa.int64()),
        "amount": pa.float64(),
        "markup": pa.string(),
        "columns": pa.list_(pa.string()),
    }
)


def store_hits(dataset: Dataset) -> str:
    """Returns the file's name. Each row is compared with all others, whatever its period."""
    roles = dataset.roles.only({*dataset.roles.ranked_columns} - {*dataset.roles.texts})
    stored = read_rows(dataset, roles.ranked_columns)
    ledger = Ledger.of(to_frame(stored.values, roles, stored.keys), dataset.ranking.glossary(roles))
    table = HITS.empty_table()
    if ledger is not None:
        hits = [vars(finding) | {"check": check.slug} for check in CHECKS for finding in check.findings(ledger)]
        table = pa.Table.from_pylist(hits, HITS.with_metadata({"payee": ledger.payee}))
    return store_written(f"datasets/{dataset.pk}/{CACHE}/{uuid4().hex}.parquet", partial(pq.write_table, table))


def load_hits(path: str) -> pa.Table:
    """Check after check, the strongest first. The payee's column is named in the metadata."""
    return pq.read_table(pa.BufferReader(open_stored(path)))
