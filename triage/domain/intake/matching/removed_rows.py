"""Rows that have gone while a verdict, case, note or outcome names them. One that comes back gets its key again."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
import pyarrow as pa

from detection.arrays import Keys, Mask, among
from detection.tables.fingerprints import fingerprints, pair_by_count
from triage.domain.store.storage.segments import KEY
from triage.models import Alert, Dataset, RemovedRow


def remember(dataset: Dataset, rows: pa.Table, columns: Sequence[str]) -> None:
    """They will be known again by these columns."""
    alerts = Alert.with_withdrawn.filter(dataset=dataset, served_at__isnull=False)
    naming = (alerts, dataset.notes, dataset.outcomes, dataset.case_rows)
    named = [key for records in naming for key in records.values_list("key", flat=True)]
    named += [key for keys in alerts.values_list("covers", flat=True) for key in keys or ()]
    rows = rows.filter(among(rows[KEY].to_numpy(), named))
    pairs = zip(rows[KEY].to_pylist(), fingerprints(rows, columns).view(np.int64).tolist(), strict=True)
    records = [RemovedRow(dataset=dataset, key=key, columns=list(columns), fingerprint=each) for key, each in pairs]
    RemovedRow.objects.bulk_create(records, batch_size=1000)


def former_keys(dataset: Dataset, lines: pa.Table, keys: Keys, is_new: Mask) -> tuple[Keys, Keys]:
    """The lines' keys, with those of the new rows that were here before in their place; and those former keys."""
    new, former = np.flatnonzero(is_new), dict[int, int]()
    for columns in dataset.removed_rows.values_list("columns", flat=True).distinct():
        if set(columns).issubset(lines.column_names):
            removed = dataset.removed_rows.filter(columns=columns).order_by("key").values_list("key", "fingerprint")
            removed_keys, prints = np.array(removed, np.int64).T
            here, there = pair_by_count(fingerprints(lines, columns)[new], prints.astype(np.uint64))
            former |= dict(zip(keys[new[here]].tolist(), removed_keys[there].tolist(), strict=True))
    is_back = among(keys, list(former))
    keys = keys.copy()
    keys[is_back] = pd.Series(former, dtype=np.int64).loc[keys[is_back]]
    return keys, np.array(sorted(former.values()), np.int64)


def forget(dataset: Dataset, returned: Keys) -> None:
    dataset.removed_rows.filter(key__among=returned).delete()
