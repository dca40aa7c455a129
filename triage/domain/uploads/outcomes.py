"""Importing what rows turned out to be, by row id. An import is stored whole or not at all."""

import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from django.core.files import File

from detection.errors import InputError
from detection.evaluation.outcome_file import TOO_LARGE, OutcomeLayout, read_outcome_file
from detection.tables.names import listed
from triage.domain.changes import record_change
from triage.domain.locks import locked
from triage.domain.permissions import Permission, require
from triage.domain.queues.today import request_rerank
from triage.domain.storage.rows import read_rows
from triage.models import Dataset, Outcome, User

MAX_BYTES = 50 * 2**20
"""The file is read while the person waits."""


@dataclass(frozen=True)
class ImportResult:
    incidents: int
    normal: int
    changed: int
    """Those of the two above that were new or different."""
    blank: int
    unmatched: list[str]
    ambiguous: list[str]
    """Ids that several of the dataset's rows share."""
    notices: tuple[str, ...]


def import_outcomes(user: User, dataset: Dataset, file: File, **layout: Any) -> ImportResult:
    """Takes the fields of `OutcomeLayout`. An outcome replaces the row's earlier one, and the queue is re-ranked."""
    require(user, Permission.MANAGE, dataset)
    if file.size > MAX_BYTES:
        raise InputError(f"The file is larger than the limit of {MAX_BYTES // 2**20} MiB. {TOO_LARGE}")
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        path = Path(folder, "outcomes")
        path.write_bytes(file.read())
        said = read_outcome_file(path, dataset.roles, OutcomeLayout(**layout))
    ids = said.incident.index
    keys = _keys_by_id(dataset, ids)
    is_shared = keys.index.duplicated(keep=False)
    incident = said.incident[keys.index[~is_shared]].set_axis(keys[~is_shared].to_numpy())
    if incident.empty:
        raise InputError(
            f"None of the file's ids ({listed(ids.tolist(), most=3)}) names exactly one row of the dataset. "
            "Ids are matched as written: check the column, and that no leading zeros were lost."
        )
    return ImportResult(
        incidents=int(incident.sum()),
        normal=int((~incident).sum()),
        changed=_store(user, dataset, incident),
        blank=said.blank,
        unmatched=ids.difference(keys.index, sort=False).tolist(),
        ambiguous=keys.index[is_shared].unique().tolist(),
        notices=said.notices,
    )


def remove_outcomes(user: User, dataset: Dataset) -> None:
    """Forget every imported outcome. Verdicts and the known-label column count again in their place."""
    require(user, Permission.MANAGE, dataset)
    with locked(dataset):
        if removed := dataset.outcomes.all().delete()[0]:
            record_change(dataset, user, "Imported outcomes", f"{removed:,}", "none")
            request_rerank(dataset)


def _keys_by_id(dataset: Dataset, ids: pd.Index) -> pd.Series:
    stored = read_rows(dataset, [str(dataset.roles.row_id)])
    stored_ids = stored.values[0].cast(pa.string())
    wanted = pc.is_in(stored_ids, pa.array(ids, pa.string()))
    return pd.Series(stored.keys[wanted.to_numpy()], stored_ids.filter(wanted).to_pandas())


def _store(user: User, dataset: Dataset, incident: pd.Series) -> int:
    before = dict(dataset.outcomes.values_list("key", "incident"))
    changed = [
        Outcome(dataset=dataset, key=key, incident=value) for key, value in incident.items() if before.get(key) != value
    ]
    if changed:
        with locked(dataset):
            Outcome.objects.bulk_create(
                changed,
                batch_size=5000,
                update_conflicts=True,
                unique_fields=["dataset", "key"],
                update_fields=["incident", "imported_at"],
            )
            record_change(dataset, user, "Imported outcomes", after=f"{len(changed):,} new or changed")
            request_rerank(dataset)
    return len(changed)
