"""Rows that a program sends as JSON."""

import json
from dataclasses import asdict
from hashlib import sha256
from typing import Any

from django.core.files.base import ContentFile
from django.db import IntegrityError

from detection.errors import InputError
from detection.tables.options import ReadOptions
from detection.tables.table import DecimalMark
from triage.domain.core.errors import Conflict
from triage.domain.core.locks import locked
from triage.domain.core.permissions import Permission, require
from triage.domain.intake.uploads.arrivals import Answers
from triage.domain.intake.uploads.receiving import queue_upload, received
from triage.models import Dataset, Upload, User


def push_rows(
    user: User, dataset: Dataset, rows: Any, idempotency_key: str = "", answers: Answers | None = None
) -> Upload:
    """A key that has been used gives the upload that it made, and adds nothing."""
    require(user, Permission.MANAGE, dataset)
    lines = _as_lines(rows)
    key, digest = sha256(idempotency_key.encode()).hexdigest(), sha256(lines).hexdigest()
    try:
        with received(ContentFile(lines, "pushed rows.jsonl")) as fields, locked(dataset):
            upload = queue_records(user, dataset, fields | {"is_pushed": True, "answers": asdict(answers or Answers())})
            if idempotency_key:
                dataset.pushes.create(key=key, digest=digest, upload=upload)
            return upload
    except IntegrityError:
        earlier = dataset.pushes.get(key=key)
    if earlier.digest != digest:
        raise Conflict("This Idempotency-Key was used for other rows. Give each push a key of its own.")
    return earlier.upload


def queue_records(user: User | None, dataset: Dataset, fields: dict[str, Any]) -> Upload:
    """Add rows that come straight from a system, as one JSON object a line."""
    return queue_upload(user, dataset, ReadOptions(records=True, decimal=DecimalMark.POINT), None, **fields)


def _as_lines(rows: Any) -> bytes:
    if not (isinstance(rows, list) and rows):
        raise InputError('Send a JSON array of one or more objects, such as [{"id": "P1", "amount": 12.5}].')
    for number, row in enumerate(rows, 1):
        if not (isinstance(row, dict) and row):
            raise InputError(f"Item {number:,} of the array is not an object with fields. Nothing was added.")
    return "".join(f"{json.dumps(row)}\n" for row in rows).encode()
