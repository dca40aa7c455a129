"""Importing what rows turned out to be. An import is stored whole or not at all."""

import tempfile
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from django.core.files import File

from detection.errors import InputError
from detection.evaluation.outcome_file import TOO_LARGE, OutcomeFile, OutcomeLayout, ids_of, read_outcome_file
from detection.tables.names import listed, listed_cells
from detection.tables.outcomes import Outcome as Meaning
from triage.domain.core.changes import record_change
from triage.domain.core.errors import get_or_not_found
from triage.domain.core.jobs.lifecycle import enqueue
from triage.domain.core.locks import locked
from triage.domain.core.permissions import Permission, require
from triage.domain.intake.datasets.loading_rule import rule_of
from triage.domain.ranking.queues.today import request_rerank
from triage.domain.store.storage.rows import read_keys, scan_rows, storable
from triage.models import Dataset, Outcome, OutcomeImport, User
from triage.models.bulk import create_copies
from triage.models.datasets import COLUMNS

MAX_BYTES = 50 * 2**20
"""The file is read while the person waits."""

Meanings = Mapping[int, int]
"""The outcome of each row, by its key."""


@dataclass(frozen=True)
class ImportResult:
    incidents: int
    normal: int
    changed: int
    """Rows whose outcome is new, different or taken back."""
    blank: int
    unmatched: list[str]
    ambiguous: list[str]
    """Ids that several of the dataset's rows share."""
    notices: tuple[str, ...]


@dataclass(frozen=True)
class ImportPreview:
    file: OutcomeFile | None
    """None if it cannot be read."""
    result: ImportResult | None
    """What importing it would do, unless there is a problem."""
    problem: str = ""


def read_for(dataset: Dataset, path: Path, layout: OutcomeLayout) -> OutcomeFile:
    return read_outcome_file(path, dataset.roles, layout, COLUMNS.validate_python(dataset.columns), id_columns(dataset))


def id_columns(dataset: Dataset) -> tuple[str, ...]:
    """The row id, or else the key. There may be neither."""
    rule = rule_of(dataset)
    return (dataset.roles.row_id,) if dataset.roles.row_id else rule.key if rule else ()


def preview_outcomes(user: User, dataset: Dataset, file: File, **layout: Any) -> ImportPreview:
    require(user, Permission.MANAGE, dataset)
    read = None
    try:
        with _on_disk(file) as path:
            read = read_for(dataset, path, OutcomeLayout(**layout))
        return ImportPreview(read, _match(dataset, read)[1])
    except InputError as error:
        # Not masked: the preview shows its sender the same names and values, to choose among.
        return ImportPreview(read, None, str(error))


def import_outcomes(user: User, dataset: Dataset, file: File, **layout: Any) -> ImportResult:
    """Takes the fields of `OutcomeLayout`. An outcome replaces the row's earlier one, and the queue is re-ranked."""
    require(user, Permission.MANAGE, dataset)
    with _on_disk(file) as path:
        meanings, result = _match(dataset, read_for(dataset, path, OutcomeLayout(**layout)))
    _store(dataset, meanings, Path(file.name or "").name, user)
    return result


def store_outcomes(dataset: Dataset, by_id: pd.Series, name: str) -> list[str]:
    """Import what a source has brought. Returns the ids that name no row yet."""
    keys = _keys_by_id(dataset, id_columns(dataset), by_id.index)
    if meanings := _by_key(by_id, keys):
        _store(dataset, meanings, name, None)
    return by_id.index.difference(keys.index, sort=False).tolist()


def _store(dataset: Dataset, meanings: Meanings, name: str, user: User | None) -> None:
    pairs, counts = [list(pair) for pair in meanings.items()], Counter(meanings.values())
    with locked(dataset):
        # A file that changes nothing is kept too, so that its outcomes outlive an earlier file's removal.
        if pairs != dataset.outcome_imports.order_by("pk").values_list("meanings", flat=True).last():
            record = dataset.outcome_imports.create(
                user=user,
                name=storable(name)[:255],
                incidents=counts[Meaning.INCIDENT],
                normal=counts[Meaning.NORMAL],
                unknown=counts[Meaning.UNKNOWN],
                meanings=pairs,
            )
            changed = _put_in_force(dataset, meanings)
            record_change(dataset, user, f"Outcomes from {record.name}", after=f"{changed:,} new or changed")


def remove_import(user: User, dataset: Dataset, import_id: int) -> OutcomeImport:
    """Leave each of its rows with the outcome that the other imports give it."""
    require(user, Permission.MANAGE, dataset)
    with locked(dataset):
        record = get_or_not_found(dataset.outcome_imports, pk=import_id)
        record.delete()
        keys = [key for key, _ in record.meanings]
        stored = read_keys(dataset, keys, []).keys.tolist()
        changed = _put_in_force(dataset, dict.fromkeys(keys, Meaning.UNKNOWN) | _last_said(dataset, stored))
        record_change(dataset, user, f"Outcomes from {record.name}", after=f"removed; {changed:,} changed")
    return record


def follow_rows(dataset: Dataset, gone: Iterable[int], returned: Iterable[int]) -> None:
    """An outcome counts for as long as its row is there. Call it under the dataset's lock."""
    dataset.outcomes.filter(key__among=gone).delete()
    _put_in_force(dataset, _last_said(dataset, returned))


def _last_said(dataset: Dataset, keys: Iterable[int]) -> dict[int, int]:
    wanted, imports = set(keys), dataset.outcome_imports.order_by("pk").values_list("meanings", flat=True)
    pairs = (pair for meanings in (imports.iterator(chunk_size=10) if wanted else ()) for pair in meanings)
    return {key: meaning for key, meaning in pairs if key in wanted}


def remove_outcomes(user: User, dataset: Dataset) -> None:
    """Forget every imported outcome. Verdicts and the known-label column count again in their place."""
    require(user, Permission.MANAGE, dataset)
    with locked(dataset):
        dataset.outcome_imports.only("pk").delete()
        if removed := dataset.outcomes.all().delete()[0]:
            record_change(dataset, user, "Imported outcomes", f"{removed:,}", "none")
            _follow_outcomes(dataset)


@contextmanager
def _on_disk(file: File) -> Iterator[Path]:
    if file.size > MAX_BYTES:
        raise InputError(f"The file is larger than the limit of {MAX_BYTES // 2**20} MiB. {TOO_LARGE}")
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        path = Path(folder, "outcomes")
        path.write_bytes(b"".join(file.chunks()))
        yield path


def _match(dataset: Dataset, file: OutcomeFile) -> tuple[dict[int, int], ImportResult]:
    by_id = file.outcomes()
    keys = _keys_by_id(dataset, file.matched_by, by_id.index)
    is_shared = keys.index.duplicated(keep=False)
    if not (meanings := _by_key(by_id, keys)):
        ids = listed_cells(by_id.index.tolist(), most=3)
        raise InputError(
            f"None of the file's ids ({ids}) names exactly one row of the dataset. "
            f"They are matched exactly, by {listed(file.matched_by)}: check that no seconds or leading zeros were lost."
        )
    counts = Counter(meanings.values())
    return meanings, ImportResult(
        incidents=counts[Meaning.INCIDENT],
        normal=counts[Meaning.NORMAL],
        changed=len(_differences(dataset, meanings)),
        blank=file.count_blank(),
        unmatched=by_id.index.difference(keys.index, sort=False).tolist(),
        ambiguous=keys.index[is_shared].unique().tolist(),
        notices=file.table.notices,
    )


def _by_key(by_id: pd.Series, keys: pd.Series) -> dict[int, int]:
    """Leaves out an id that several rows share."""
    single = keys[~keys.index.duplicated(keep=False)]
    return dict(zip(single.tolist(), by_id[single.index].tolist(), strict=True))


def _keys_by_id(dataset: Dataset, columns: Sequence[str], ids: pd.Index) -> pd.Series:
    found, wanted_ids = [], pa.array(ids, pa.string())
    for part in scan_rows(dataset, columns) if columns else ():
        stored_ids = ids_of(part.values, columns)
        wanted = pc.is_in(stored_ids, wanted_ids)
        found.append(pd.Series(part.keys[wanted.to_numpy()], stored_ids.filter(wanted).to_pandas()))
    return pd.concat(found).sort_values() if found else pd.Series([], dtype=int)


def _differences(dataset: Dataset, meanings: Meanings) -> Meanings:
    stored = dataset.outcomes.filter(key__range=(min(meanings, default=0), max(meanings, default=0)))
    before = dict(stored.values_list("key", "incident"))
    return {key: meaning for key, meaning in meanings.items() if before.get(key, Meaning.UNKNOWN) != meaning}


def _put_in_force(dataset: Dataset, meanings: Meanings) -> int:
    changed = _differences(dataset, meanings)
    dataset.outcomes.filter(key__among=changed).delete()
    for known in (Meaning.INCIDENT, Meaning.NORMAL):
        keys = [key for key, meaning in changed.items() if meaning == known]
        create_copies(Outcome(dataset=dataset, incident=known == Meaning.INCIDENT), "key", keys)
    if changed:
        _follow_outcomes(dataset)
    return len(changed)


def _follow_outcomes(dataset: Dataset) -> None:
    request_rerank(dataset)
    enqueue("recalibrate", dataset)
