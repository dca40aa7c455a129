"""Takes erased values out of the database."""

import time
from collections.abc import Callable, Container, Iterator
from dataclasses import replace
from functools import lru_cache, partial

from django.core.files.storage import default_storage
from django.db import connection, transaction
from django.db.backends.utils import CursorWrapper
from django.db.models import Model, QuerySet

from detection.arrays import Keys
from detection.reasons import Reason
from triage.domain.core.locks import locked
from triage.domain.store.derived_columns import note_definitions
from triage.domain.store.privacy.eraser import ERASED, Eraser
from triage.domain.store.privacy.fields import TEXTS, each_text, records_with_texts
from triage.domain.store.privacy.reasons import stored_reason
from triage.models import (
    Alert,
    Attachment,
    BlockedRow,
    Case,
    Dataset,
    Job,
    MentionedValue,
    NamedList,
    Rule,
    Scoring,
    Segment,
    Upload,
    Verdict,
)

RECORDS_AT_ONCE = 5000
TEXTS_REMEMBERED = 10_000
CHECKPOINT_TRIES = 10
PATIENCE_SECONDS = 300
OPEN_SINCE = """
    SELECT pid FROM pg_stat_activity
    WHERE datname = current_database() AND pid <> pg_backend_pid() AND usesysid IS NOT NULL
    AND GREATEST(age(backend_xmin), age(backend_xid)) >= age(%s::xid)
"""
"""The connections whose transaction is as old as a given one. PostgreSQL's own have no user, and give way."""


def erase_from_records(dataset: Dataset, eraser: Eraser, keys: Keys, found_clean: set[int]) -> None:
    """`keys` are the person's own rows. What was written about those goes whole, since it need not name them.

    `found_clean` gathers hashes of the alerts' contents that need no change, which a further call then skips.
    """
    _erase_attachments(dataset, eraser, keys)
    alerts = Alert.with_withdrawn.filter(dataset=dataset)
    own = set(alerts.filter(key__among=keys).values_list("pk", flat=True))
    own_rows = set(keys.tolist())
    for pk, cells, reasons in _each(alerts, "cells", "reasons"):
        if (contents := hash(repr((cells, reasons)))) in found_clean:
            continue
        clean_cells = eraser.cells(cells)
        clean_reasons = [reason | {"markup": eraser.sentence(reason["markup"], own_rows)} for reason in reasons]
        if (clean_cells, clean_reasons) == (cells, reasons):
            found_clean.add(contents)
            continue
        alerts.filter(pk=pk).update(cells=clean_cells, reasons=clean_reasons)
        # Its row may have been removed, or corrected to someone else's.
        own |= {pk} if any(eraser.is_erased(*cell) for cell in cells.items()) else set()
    alerts.filter(id__among=list(own)).update(
        reasons=[stored_reason(Reason("Its reasons were erased with its values"))]
    )
    Verdict.objects.filter(alert__id__among=list(own)).exclude(note="").update(note=ERASED)
    dataset.notes.filter(key__among=keys).exclude(note="").update(note=ERASED)
    _erase_conditions(dataset, eraser)
    _erase_blocked_rows(dataset, eraser)
    _erase_waiting_outcomes(dataset, eraser)
    for records in records_with_texts(dataset):
        _erase_fields(records, eraser, own_rows)
    _erase_fields(NamedList.objects.filter(shares__dataset=dataset), eraser)
    with locked(dataset):
        note_definitions(dataset)


def erase_from_upload(upload: Upload, eraser: Eraser) -> None:
    _erase_fields(Upload.objects.filter(pk=upload.pk), eraser)
    _erase_fields(Job.objects.filter(pk=upload.job_id or 0), eraser)


def wipe_free_space() -> None:
    """A database keeps what was overwritten in its free pages, and in its log of writes."""
    if connection.in_atomic_block:
        return
    with connection.cursor() as cursor:
        if connection.vendor == "sqlite":
            _wipe_sqlite(cursor)
        else:
            _wipe_postgresql(cursor)


def _wipe_sqlite(cursor: CursorWrapper) -> None:
    cursor.execute("VACUUM")
    for _ in range(CHECKPOINT_TRIES):
        is_busy, *_ = cursor.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()
        if not is_busy:
            return
        time.sleep(1)
    raise TimeoutError(0, "A long read, such as a backup, keeps the database's log from being emptied")


def _wipe_postgresql(cursor: CursorWrapper) -> None:
    models: list[type[Model]] = [*TEXTS, Segment, Scoring, BlockedRow, MentionedValue]
    for model in models:
        _outwait_open_transactions(cursor)
        cursor.execute(f"VACUUM (FULL, ANALYZE) {model._meta.db_table}")


def _outwait_open_transactions(cursor: CursorWrapper) -> None:
    """A rewrite keeps what one of them may still read. And while it waits for their locks, everyone waits behind it."""
    (present,) = cursor.execute("SELECT txid_current() % 4294967296").fetchone()
    deadline = time.monotonic() + PATIENCE_SECONDS
    while cursor.execute(OPEN_SINCE, [str(present)]).fetchone():
        if time.monotonic() > deadline:
            raise TimeoutError(0, "A long read, such as a backup, keeps the database from being rewritten")
        time.sleep(0.1)


def _each(records: QuerySet, *names: str) -> Iterator[tuple]:
    """Each one's id and these fields. In short reads, since they are written to meanwhile."""
    ids = list(records.order_by("pk").values_list("pk", flat=True))
    for start in range(0, len(ids), RECORDS_AT_ONCE):
        batch = records.model._base_manager.filter(id__among=ids[start : start + RECORDS_AT_ONCE])
        yield from list(batch.values_list("pk", *names))


def _erase_fields(records: QuerySet, eraser: Eraser, own_rows: Container[int | None] = ()) -> None:
    texts = TEXTS[records.model]
    for name in texts.stored:
        clean = (
            partial(eraser.text, is_prose=True) if name in texts.prose else partial(eraser.sentence, own_rows=own_rows)
        )
        _erase_field(records, name, lru_cache(TEXTS_REMEMBERED)(clean))


def _erase_field(records: QuerySet, name: str, clean: Callable[[str], str]) -> None:
    """A feed's million records repeat a few texts, so they are gone through only if one of those must change."""
    distinct = records.order_by().values_list(name, flat=True).distinct()
    if all(each_text(value, clean) == value for value in distinct.iterator()):
        return
    longest = records.model._meta.get_field(name).max_length
    for pk, value in _each(records, name):
        if (cleaned := each_text(value, clean)) != value:
            records.model._base_manager.filter(pk=pk).update(**{name: cleaned[:longest] if longest else cleaned})


@transaction.atomic
def _erase_conditions(dataset: Dataset, eraser: Eraser) -> None:
    renamed = _rename_lists(dataset, eraser)
    for rule in Rule.objects.filter(dataset=dataset):
        conditions = [each.with_texts(eraser.value) for each in rule.conditions]
        conditions = [replace(each, list_name=renamed.get(each.list_name, each.list_name)) for each in conditions]
        if conditions != rule.conditions:
            rule.conditions = conditions
            rule.save(update_fields=["stored_conditions"])


def _rename_lists(dataset: Dataset, eraser: Eraser) -> dict[str, str]:
    """Rules find a list by its name, so each gets a new one of its own. Returns the new names by the old."""
    lists = NamedList.objects.filter(dataset=dataset)
    renamed = {
        name: f"{ERASED} {pk}"
        for pk, name in lists.values_list("pk", "name")
        if eraser.text(name, is_prose=True) != name
    }
    for old, new in renamed.items():
        lists.filter(name=old).update(name=new)
    return renamed


def _erase_blocked_rows(dataset: Dataset, eraser: Eraser) -> None:
    for pk, entities in _each(dataset.blocked_rows.all(), "entities"):
        cells = eraser.cells(entities).items()
        kept = {name: value for name, value in cells if value is not None and eraser.value(name, value) == value}
        if kept != entities:
            dataset.blocked_rows.filter(pk=pk).update(entities=kept)


def _erase_waiting_outcomes(dataset: Dataset, eraser: Eraser) -> None:
    for source in dataset.sources.exclude(unmatched={}):
        kept = {
            row_id: outcome
            for row_id, outcome in source.unmatched.items()
            if eraser.value(dataset.roles.row_id or "", row_id) == row_id
        }
        if kept != source.unmatched:
            dataset.sources.filter(pk=source.pk).update(unmatched=kept)


def _erase_attachments(dataset: Dataset, eraser: Eraser, keys: Keys) -> None:
    """A picture or a PDF cannot be searched, so all go from a case that holds one of the person's rows."""
    cases = Case.objects.filter(dataset=dataset) | Case.objects.having_borrowed_from(dataset)
    attachments = Attachment.objects.filter(case__in=cases)
    attachments.filter(case__in=cases.filter(rows__key__among=keys)).delete()
    for attachment in attachments:
        with default_storage.open(attachment.path) as file:
            text = file.read().decode(errors="replace")
        # Among the bytes of a picture, any short number turns up.
        if eraser.text(text, is_prose="\ufffd" not in text) != text:
            attachment.delete()
