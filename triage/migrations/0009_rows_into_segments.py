"""Move each upload's own file of rows into the dataset's segments.

One transaction a dataset, after its files are written, so this can be killed and run again. It uses none of the app's
code, which will go on changing.
"""

import io
import json
from datetime import datetime
from typing import Any
from uuid import uuid4
from zoneinfo import ZoneInfo

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
from django.core.files.base import ContentFile
from django.core.files.storage import default_storage
from django.db import migrations, transaction

KEY, ORIGIN, REPLACED_BY = " key", " origin", " replaced by"
ROW, FRESH, FINGERPRINT = " row", " fresh", " fingerprint"
KEYS_AN_UPLOAD = 100_000_000
SEGMENT_ROWS, SEGMENT_CELLS, GROUP_ROWS = 250_000, 10_000_000, 8192
ROLES = ("time", "entities", "amount", "measures", "categories", "row_id", "label", "score")


def move_rows(apps: Any, schema_editor: object) -> None:
    for dataset in apps.get_model("triage", "Dataset").objects.order_by("pk"):
        move_dataset(apps, dataset)
    # Blocks are no longer assessed by jobs of their own.
    jobs = apps.get_model("triage", "Job").objects.filter(kind="assess")
    jobs.update(kind="reassess", state="done", arguments={})


def move_dataset(apps: Any, dataset: Any) -> None:
    uploads = list(dataset.uploads.filter(is_live=True).exclude(path="").order_by("pk"))
    writer = SegmentWriter(apps.get_model("triage", "Segment"), dataset)
    filled, timezone = set[str](), dataset.timezone
    time, names = dataset.stored_roles.get("time"), [column["name"] for column in dataset.columns]
    for upload, successors in zip(uploads, successors_in(uploads), strict=True):
        rows = read(upload.path)
        contents = json.loads(rows.schema.metadata[b"triage"])
        timezone, upload.absent_columns = contents["timezone"], sorted(set(names).difference(contents["columns"]))
        upload.newest = pc.max(rows[time]).as_py() if time in rows.column_names else None
        filled.update(name for name in rows.column_names if rows[name].null_count < len(rows))
        follow_rereading(upload, rows, ZoneInfo(dataset.timezone))
        is_fresh = rows[FRESH].to_numpy()
        rows = rows.append_column(ORIGIN, [upload.pk * KEYS_AN_UPLOAD + rows[ROW].to_numpy()])
        rows = rows.drop_columns([ROW, FRESH, FINGERPRINT]).replace_schema_metadata()
        versions = rows.filter(is_fresh)
        writer.add("current", versions.filter(successors == 0))
        writer.add("replaced", versions.append_column(REPLACED_BY, [successors]).filter(successors > 0))
        writer.add("repeated", rows.select([KEY, ORIGIN]).filter(~is_fresh))
    writer.flush()

    batches = apps.get_model("triage", "Batch").objects.filter(upload__dataset=dataset)
    old_files = [
        *dataset.uploads.exclude(path="").values_list("path", flat=True),
        *batches.values_list("path", flat=True),
    ]
    with transaction.atomic():
        writer.save()
        if uploads:
            uploads[-1].schema = schema_of(dataset, filled, timezone)
            dataset.chosen = choices_in(dataset, filled)
            dataset.save(update_fields=["chosen"])
        for upload in uploads:
            upload.save(update_fields=["absent_columns", "newest", "schema"])
        dataset.uploads.update(path="")
        batches.delete()
    for name in old_files:
        default_storage.delete(name)


def read(name: str, columns: list[str] | None = None) -> pa.Table:
    with default_storage.open(name) as file:
        return pq.read_table(pa.BufferReader(file.read()), columns=columns)


def follow_rereading(upload: Any, rows: pa.Table, zone: ZoneInfo) -> None:
    """A new zone or type did not reach the alerts' cells. A removal would take them for values that have gone."""
    alerts = list(upload.alerts.only("row", "cells"))
    found = rows.filter(pc.is_in(rows[ROW], pa.array([alert.row for alert in alerts], rows[ROW].type)))
    by_number, changed = {row[ROW]: row for row in found.to_pylist()}, []
    for alert in alerts:
        cells = dict(alert.cells)
        for name, shown in alert.cells.items():
            cell = by_number.get(alert.row, {}).get(name)
            if isinstance(cell, datetime):
                cells[name] = cell.astimezone(zone).isoformat()
            elif None not in (cell, shown) and isinstance(cell, str) != isinstance(shown, str):
                cells[name] = cell
        if cells != alert.cells:
            alert.cells = cells
            changed.append(alert)
    upload.alerts.bulk_update(changed, ["cells"], batch_size=200)


def successors_in(uploads: list[Any]) -> list[np.ndarray]:
    """For each version that each upload brought, the id of the upload that replaced it, or 0."""
    marks = (read(upload.path, [KEY, FRESH]) for upload in uploads)
    keys = [table[KEY].to_numpy()[table[FRESH].to_numpy()] for table in marks]
    if not keys:
        return []
    senders = np.repeat([upload.pk for upload in uploads], [len(part) for part in keys])
    all_keys = np.concatenate(keys)
    order = np.argsort(all_keys, kind="stable")
    is_replaced = all_keys[order[1:]] == all_keys[order[:-1]]
    successors = np.zeros(len(all_keys), np.int64)
    successors[order[:-1][is_replaced]] = senders[order[1:][is_replaced]]
    return np.split(successors, np.cumsum([len(part) for part in keys])[:-1])


def schema_of(dataset: Any, filled: set[str], timezone: str) -> dict[str, Any]:
    names = [column["name"] for column in dataset.columns]
    given = [dataset.stored_roles.get(role) or [] for role in ROLES]
    with_role = {name for held in given for name in ([held] if isinstance(held, str) else held)}
    return {
        "timezone": timezone,
        "columns": dataset.columns,
        "read_options": dataset.read_options,
        "roles": dataset.stored_roles,
        "blank": sorted(set(names) - filled - with_role),
        "set_aside": sorted(filled.intersection(names) - with_role),
    }


def choices_in(dataset: Any, filled: set[str]) -> dict[str, Any]:
    """Types stay as they are. So do the roles, if a person has ever seen to them."""
    types = {column["name"]: column["type"] for column in dataset.columns if column["name"] in filled}
    was_previewed = dataset.uploads.filter(roles__isnull=False).exists()
    if not (was_previewed or dataset.changes.filter(subject__startswith="Roles").exists()):
        return {"types": types}
    names = [column["name"] for column in dataset.columns]
    return {"types": types, "columns": names, "series": dataset.stored_roles.get("series", False)}


class SegmentWriter:
    def __init__(self, model: Any, dataset: Any) -> None:
        self.model, self.dataset, self.segments = model, dataset, list[Any]()
        self.most_rows = max(min(SEGMENT_ROWS, SEGMENT_CELLS // (len(dataset.columns) + 3)), 1)
        self.held: dict[str, list[pa.Table]] = {"current": [], "replaced": [], "repeated": []}

    def add(self, log: str, rows: pa.Table) -> None:
        if len(rows):
            self.held[log].append(without_blank_columns(rows))
        if sum(map(len, self.held[log])) >= self.most_rows:
            self.write(log)

    def flush(self) -> None:
        for log in self.held:
            self.write(log)

    def save(self) -> None:
        self.model.objects.bulk_create(self.segments)

    def write(self, log: str) -> None:
        tables, self.held[log] = self.held[log], []
        rows = pa.concat_tables(tables, promote_options="permissive") if tables else []
        for start in range(0, len(rows), self.most_rows):
            part, file = without_blank_columns(rows[start : start + self.most_rows]), io.BytesIO()
            pq.write_table(part, file, row_group_size=GROUP_ROWS, compression="lz4", use_dictionary=False)
            name = f"datasets/{self.dataset.pk}/rows/{uuid4().hex}.parquet"
            path = default_storage.save(name, ContentFile(file.getvalue()))
            self.segments.append(
                self.model(dataset=self.dataset, log=log, path=path, rows=len(part), bounds=bounds(part))
            )


def without_blank_columns(rows: pa.Table) -> pa.Table:
    return rows.select([name for name in rows.column_names if rows[name].null_count < len(rows)])


def bounds(rows: pa.Table) -> dict[str, list[int]]:
    times = [field.name for field in rows.schema if pa.types.is_timestamp(field.type)]
    names = [name for name in (KEY, ORIGIN, REPLACED_BY, *times) if name in rows.column_names]
    return {name: [bound.as_py() for bound in pc.min_max(rows[name].cast(pa.int64())).values()] for name in names}


class Migration(migrations.Migration):
    atomic = False
    dependencies = [("triage", "0008_segments")]
    # Going back is only ever asked of an empty database, by a restore.
    operations = [migrations.RunPython(move_rows, migrations.RunPython.noop)]
