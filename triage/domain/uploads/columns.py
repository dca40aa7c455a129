"""Changing the roles and types of a dataset's columns after its rows are stored."""

from collections.abc import Mapping
from contextlib import ExitStack
from dataclasses import asdict, replace
from functools import partial

import numpy as np
import pyarrow as pa
from django.core.files.storage import default_storage
from django.db import transaction
from django.db.models import Sum

from detection.errors import InputError
from detection.tables.outcomes import known_outcomes
from detection.tables.reading import read_table
from detection.tables.role_checks import match_roles
from detection.tables.roles import Roles
from detection.tables.table import ARROW_TYPES, Column, ColumnType, take_rows
from triage.domain.changes import record_change
from triage.domain.datasets.settings import update_dataset
from triage.domain.jobs.lifecycle import enqueue, lane_for, report_progress
from triage.domain.locks import locked
from triage.domain.permissions import Permission, require
from triage.domain.queues.today import follow_settings
from triage.domain.storage.row_files import ROW, RowFile, local_path, write_rows
from triage.domain.storage.rows import read_rows
from triage.domain.uploads.reading import COLUMNS, OPTIONS, check_columns, columns_of
from triage.models import Batch, Dataset, Job, Upload, User
from triage.models.datasets import ROLES

SAMPLE_CELLS = 500_000


def change_columns(user: User, dataset: Dataset, roles: Roles, types: Mapping[str, ColumnType]) -> Job | None:
    """Set the roles, and any columns' types. New types need every file read again, by the job that is returned."""
    require(user, Permission.MANAGE, dataset)
    before = {column.name: column.type for column in columns_of(dataset)}
    roles = match_roles(roles, list(before))
    changed = {name: kind for name, kind in types.items() if before.get(name, kind) is not kind}
    labels = read_rows(dataset, [roles.label] if roles.label and roles.label not in changed else []).values
    check_columns(roles, before | changed, labels)
    if changed:
        size = dataset.uploads.live().aggregate(size=Sum("size", default=0))["size"]
        arguments = {"user": user.pk, "roles": ROLES.dump_python(roles, mode="json"), "types": changed}
        return enqueue("reread", dataset, lane=lane_for(size), **arguments)
    update_dataset(user, dataset, roles=roles)
    return None


def sample_of(dataset: Dataset) -> pa.Table:
    """The newest rows, to show what each column holds."""
    names = [column.name for column in columns_of(dataset)]
    return read_rows(dataset, names, newest=SAMPLE_CELLS // max(len(names), 10)).values


def forget_columns(dataset: Dataset) -> None:
    """For a dataset that has no rows left, so that its next file may have any columns."""
    dataset.ranking = replace(dataset.ranking, group_by=None, outside_score_only=False)
    dataset.columns, dataset.read_options, dataset.stored_roles = [], {}, {}
    dataset.save(update_fields=["columns", "read_options", "stored_roles", "stored_ranking"])


def reread(job: Job) -> None:
    if reread_uploads(job) or "roles" in job.arguments:
        follow_settings(job.dataset)


def reread_uploads(job: Job) -> bool:
    """Bring the stored rows in line with the dataset's time zone and the job's types, all at once or not at all."""
    dataset, types = job.dataset, job.arguments.get("types", {})
    columns = tuple(Column(c.name, ColumnType(types[c.name])) if c.name in types else c for c in columns_of(dataset))
    uploads, paths = list(dataset.uploads.live()), dict[Upload, str]()
    with ExitStack() as unless_saved:
        for done, upload in enumerate(uploads):
            if outdated := _outdated_columns(RowFile(upload.path), columns, dataset.timezone):
                paths[upload] = _rewrite(upload, columns, outdated)
                unless_saved.callback(default_storage.delete, paths[upload])
                report_progress(job, done / len(uploads))
        with locked(dataset):
            for upload, path in paths.items():
                transaction.on_commit(partial(default_storage.delete, upload.path))
                Upload.objects.filter(pk=upload.pk).update(path=path)
            Batch.objects.filter(upload__in=paths).delete()
            if types:
                _adopt(job, columns)
            unless_saved.pop_all()
    return bool(paths)


def _adopt(job: Job, columns: tuple[Column, ...]) -> None:
    dataset, user = job.dataset, User.objects.get(pk=job.arguments["user"])
    for old, new in zip(columns_of(dataset), columns, strict=True):
        if old.type is not new.type:
            record_change(dataset, user, f"Type of {new.name}", old.type, new.type)
    Dataset.objects.filter(pk=dataset.pk).update(columns=COLUMNS.dump_python(columns, mode="json"))
    roles = ROLES.validate_python(job.arguments["roles"])
    if roles.label:
        known_outcomes(read_rows(dataset, [roles.label]).values[0], roles.incident_values)
    update_dataset(user, dataset, roles=roles)


def _outdated_columns(file: RowFile, columns: tuple[Column, ...], timezone: str) -> list[str]:
    stored = {field.name: pa.float64() if field.type == pa.int64() else field.type for field in file.schema}
    moved = file.contents.timezone != timezone
    return [
        column.name
        for column in columns
        if column.name in stored
        and (stored[column.name] != ARROW_TYPES[column.type] or (moved and column.type is ColumnType.TIME))
    ]


def _rewrite(upload: Upload, columns: tuple[Column, ...], outdated: list[str]) -> str:
    """A new row file with these columns read again from the upload's source. Rows keep their keys."""
    file, timezone = RowFile(upload.path), upload.dataset.timezone
    found = {name: value for name, value in asdict(file.contents.layout).items() if name != "sheets"}
    options = replace(OPTIONS.validate_python(upload.options), **found, types={}, known=columns, timezone=timezone)
    try:
        table = read_table(local_path(upload.source), options)
    except InputError as error:
        raise InputError(f"{upload.name}: {error}") from None
    rows = file.read()
    numbers = rows[ROW].to_numpy()
    if not np.isin(numbers, table.rows).all():
        raise InputError(f"{upload.name}: with these types, some of its rows read as totals. Keep the old types.")
    again = take_rows(table.values, np.searchsorted(table.rows, numbers))
    for name in outdated:
        index = rows.schema.get_field_index(name)
        rows = rows.set_column(index, name, again[name]) if name in table.names else rows.remove_column(index)
    stale = set(outdated).intersection(file.contents.fingerprinted)
    contents = replace(file.contents, timezone=timezone, fingerprinted=[] if stale else file.contents.fingerprinted)
    return write_rows(upload.dataset_id, rows, contents)
