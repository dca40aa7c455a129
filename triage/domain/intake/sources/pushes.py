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
from triage.domain.intake.datasets.choices import chosen_in
from triage.domain.intake.uploads.merging import Answers
from triage.domain.intake.uploads.receiving import queue_upload, received
from triage.models import Dataset, Upload, User


def push_rows(user: User, dataset: Dataset, rows: Any, idempotency_key: str = "") -> Upload:
    """A key that has been used gives the upload that it made, and adds nothing."""
    require(user, Permission.MANAGE, dataset)
    lines = _as_lines(rows)
    key, digest = sha256(idempotency_key.encode()).hexdigest(), sha256(lines).hexdigest()
    try:
        with received(ContentFile(lines, "pushed rows.jsonl")) as fields, locked(dataset):
            upload = queue_records(user, dataset, fields)
            if idempotency_key:
                dataset.pushes.create(key=key, digest=digest, upload=upload)
            return upload
    except IntegrityError:
        earlier = dataset.pushes.get(key=key)
    if earlier.digest != digest:
        raise Conflict("This Idempotency-Key was used for other rows. Give each push a key of its own.")
    return earlier.upload


def queue_records(user: User | None, dataset: Dataset, fields: dict[str, Any]) -> Upload:
    """Add rows that come straight from a system, with nobody there to answer a question.

    Its numbers have a decimal point, and what it says now is its latest word.
    """
    answers = Answers(same_rows=_are_doubtful_rows_the_same(dataset), replace_outcomes=True)
    return queue_upload(user, dataset, ReadOptions(decimal=DecimalMark.POINT), None, answers=asdict(answers), **fields)


def _are_doubtful_rows_the_same(dataset: Dataset) -> bool | None:
    """An id that a person chose names one row for good. Without an id, values that differ were not rounded."""
    if row_id := dataset.roles.row_id:
        return True if row_id in chosen_in(dataset).columns else None
    return False if dataset.columns else None


def _as_lines(rows: Any) -> bytes:
    if not (isinstance(rows, list) and rows):
        raise InputError('Send a JSON array of one or more objects, such as [{"id": "P1", "amount": 12.5}].')
    for number, row in enumerate(rows, 1):
        if not (isinstance(row, dict) and row):
            raise InputError(f"Item {number:,} of the array is not an object with fields. Nothing was added.")
    return "".join(f"{json.dumps(row)}\n" for row in rows).encode()
