"""Rows that a program sends as JSON."""

import json
from hashlib import sha256
from typing import Any

from django.core.files.base import ContentFile
from django.db import IntegrityError

from detection.errors import InputError
from detection.tables.options import ReadOptions
from detection.tables.table import DecimalMark
from triage.domain.errors import Conflict
from triage.domain.locks import locked
from triage.domain.permissions import Permission, require
from triage.domain.uploads.receiving import queue_upload, received
from triage.models import Dataset, Upload, User

WRITTEN_BY_A_PROGRAM = ReadOptions(decimal=DecimalMark.POINT)
"""Nobody is there to be asked whether 1.001 is a thousand and one."""


def push_rows(user: User, dataset: Dataset, rows: Any, idempotency_key: str = "") -> Upload:
    """A key that has been used gives the upload that it made, and adds nothing."""
    require(user, Permission.MANAGE, dataset)
    lines = _as_lines(rows)
    key, digest = sha256(idempotency_key.encode()).hexdigest(), sha256(lines).hexdigest()
    try:
        with received(ContentFile(lines, "pushed rows.jsonl")) as fields, locked(dataset):
            upload = queue_upload(user, dataset, WRITTEN_BY_A_PROGRAM, None, **fields)
            if idempotency_key:
                dataset.pushes.create(key=key, digest=digest, upload=upload)
            return upload
    except IntegrityError:
        earlier = dataset.pushes.get(key=key)
    if earlier.digest != digest:
        raise Conflict("This Idempotency-Key was used for other rows. Give each push a key of its own.")
    return earlier.upload


def _as_lines(rows: Any) -> bytes:
    if not (isinstance(rows, list) and rows):
        raise InputError('Send a JSON array of one or more objects, such as [{"id": "P1", "amount": 12.5}].')
    for number, row in enumerate(rows, 1):
        if not (isinstance(row, dict) and row):
            raise InputError(f"Item {number:,} of the array is not an object with fields. Nothing was added.")
    return "".join(f"{json.dumps(row)}\n" for row in rows).encode()
