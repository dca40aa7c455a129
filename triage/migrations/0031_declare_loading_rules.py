"""Give each dataset the loading rule that keeps its behaviour, and each upload all that it takes to read it again.

It can be killed and run again: each step overwrites what it wrote, and the old fields go only in the next migration.
"""

import hashlib
import io
import json
from contextlib import suppress
from typing import Any
from uuid import uuid4

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from django.core.files.base import ContentFile
from django.core.files.storage import default_storage
from django.db import migrations, transaction

KEY, ORIGIN, UNSENT = " key", " origin", " unsent"
KEYS_AN_UPLOAD = 100_000_000
WITHDRAWN = "No longer counts: "


def declare_rules(apps: Any, schema_editor: object) -> None:
    for dataset in apps.get_model("triage", "Dataset").objects.order_by("pk"):
        mark_lines(dataset)
        schema = describe_uploads(dataset)
        with transaction.atomic():
            convert_jobs(dataset, schema.get("timezone", dataset.timezone))
            dataset.column_notes = {kind: schema.get(kind, []) for kind in ("blank", "set_aside")}
            dataset.stored_rule = rule_of(dataset)
            dataset.timezone = schema.get("timezone", dataset.timezone)
            dataset.save(update_fields=["column_notes", "stored_rule", "timezone"])
            record_withdrawals(apps, dataset)


def rule_of(dataset: Any) -> dict[str, Any]:
    """A row id whose numbers started again with each file never matched anything."""
    row_id = dataset.stored_roles.get("row_id")
    notices = (notice for notices in dataset.uploads.values_list("notices", flat=True) for notice in notices)
    if row_id and not any("names other rows in this file" in str(notice) for notice in notices):
        return {"mode": "key", "key": [row_id], "is_chosen": row_id in dataset.chosen.get("columns", [])}
    return {"mode": "overlap", "key": [], "is_chosen": False} if dataset.columns else {}


def describe_uploads(dataset: Any) -> dict[str, Any]:
    """Returns the last schema. A file took its layout and its conventions from the dataset as it then was."""
    schema: dict[str, Any] = {}
    for upload in dataset.uploads.order_by("pk"):
        before, schema = schema, (upload.is_live and upload.schema) or schema
        is_pushed = upload.name == "pushed rows.jsonl"
        if is_pushed or (upload.name.endswith(".jsonl") and upload.pulls.filter(name="").exists()):
            upload.options |= {"records": True}
        if any(str(notice).startswith("Read like this dataset's") for notice in upload.notices):
            upload.options = before.get("read_options", {}) | upload.options
        for name in ("decimal", "date_order") if upload.is_live else ():
            if len(found := {column.get(name) for column in schema.get("columns", dataset.columns)} - {None}) == 1:
                upload.options.setdefault(name, found.pop())
        upload.is_pushed = is_pushed
        if upload.source:
            with suppress(FileNotFoundError), default_storage.open(upload.source) as file:
                upload.digest = hashlib.file_digest(file, "sha256").hexdigest()
        upload.save(update_fields=["options", "is_pushed", "digest"])
    return schema


def mark_lines(dataset: Any) -> None:
    """Each line now says which columns it left out. A repeat whose version has passed the retention period goes."""
    lacking = dict(dataset.uploads.filter(is_live=True).exclude(absent_columns=[]).values_list("pk", "absent_columns"))
    has_expired = dataset.uploads.filter(is_live=True, source="").exists()
    first_origins = first_versions(dataset) if has_expired else None
    for segment in dataset.segments.all() if lacking or has_expired else ():
        rows = before = read(segment.path)
        if first_origins is not None and segment.log == "repeated":
            firsts = rows.join(first_origins, KEY).sort_by(ORIGIN)
            rows = firsts.filter(firsts[ORIGIN].to_numpy() > firsts["first"].to_numpy()).drop_columns("first")
        senders, codes = np.unique(rows[ORIGIN].to_numpy() // KEYS_AN_UPLOAD, return_inverse=True)
        if UNSENT not in rows.column_names and lacking.keys() & set(senders.tolist()):
            spelled = pa.array([json.dumps(lacking.get(sender, [])) for sender in senders.tolist()])
            rows = rows.append_column(UNSENT, [spelled.take(codes).dictionary_encode()])
        if rows.shape != before.shape:
            replace_segment(segment, rows)


def first_versions(dataset: Any) -> pa.Table:
    none = pa.table({KEY: pa.array([], pa.int64()), ORIGIN: pa.array([], pa.int64())})
    parts = [read(segment.path).select([KEY, ORIGIN]) for segment in dataset.segments.exclude(log="repeated")]
    firsts = pa.concat_tables([none, *parts]).group_by(KEY).aggregate([(ORIGIN, "min")])
    return firsts.select([KEY, f"{ORIGIN}_min"]).rename_columns([KEY, "first"])


def read(name: str) -> pa.Table:
    with default_storage.open(name) as file:
        return pq.read_table(pa.BufferReader(file.read()))


def replace_segment(segment: Any, rows: pa.Table) -> None:
    old, file = segment.path, io.BytesIO()
    if len(rows):
        pq.write_table(rows, file, row_group_size=8192, compression="lz4", use_dictionary=[UNSENT])
        name = f"datasets/{segment.dataset_id}/rows/{uuid4().hex}.parquet"
        segment.path, segment.rows = default_storage.save(name, ContentFile(file.getvalue())), len(rows)
        segment.save(update_fields=["path", "rows"])
    else:
        segment.delete()
    default_storage.delete(old)


def convert_jobs(dataset: Any, zone_read_in: str) -> None:
    """Those that were asked for before the upgrade, and may yet run."""
    for job in dataset.jobs.filter(kind__in=["reread", "remove_upload", "take_back"]).exclude(
        arguments__has_key="change"
    ):
        old, change = job.arguments, dict[str, Any]()
        if job.kind != "reread":
            old["status"] = "failed" if job.kind == "take_back" else "done"
            job.kind, change = "remove_upload", {"without": old["upload"]}
        elif "types" in old:
            change = {"types": old["types"], "roles": [old.get("before", dataset.stored_roles), old["roles"]]}
        elif zone_read_in != dataset.timezone:
            change = {"timezone": dataset.timezone}
        kept = {name: old[name] for name in ("upload", "status", "user") if name in old}
        job.arguments = {"change": change, "accepted": "any", **kept}
        job.save(update_fields=["kind", "arguments"])


def record_withdrawals(apps: Any, dataset: Any) -> None:
    for alert in apps.get_model("triage", "Alert")._base_manager.filter(dataset=dataset, withdrawn=True):
        latest = list(alert.verdicts.order_by("-pk")[:2])
        if len(latest) == 2 and latest[0].note.startswith(WITHDRAWN) and latest[1].decision:
            place = None if alert.slot in ("audit", "second", "flagged") else alert.position
            defaults = {"verdict": latest[1], "place": place}
            apps.get_model("triage", "Withdrawal").objects.get_or_create(alert=alert, defaults=defaults)


class Migration(migrations.Migration):
    atomic = False
    dependencies = [("triage", "0030_loading_rules")]
    operations = [migrations.RunPython(declare_rules, migrations.RunPython.noop)]
