"""A check's record for an audit file: what was tested, on which files, and what became of each hit."""

import hashlib
from collections.abc import Iterator, Sequence

from django.core.files.storage import default_storage
from django.db.models import F, Q
from django.utils import timezone

from detection.errors import InputError
from detection.ledger.checks import Check
from detection.tables.export import Cell, ExportFormat, Moment
from triage.domain.core.errors import NotFound
from triage.domain.desk.ledger.hits import LedgerPeriod, find_check
from triage.domain.store.privacy.reader import reader_of
from triage.domain.store.privacy.shown import Shown
from triage.domain.store.storage.rows import KEYS_AN_UPLOAD, fetch_rows
from triage.models import Upload, User

HITS_AT_ONCE = 5_000
NOT_A_LEDGER = "These rows are no ledger: the checks need payments that an office has booked."


def workpaper(
    user: User, period: LedgerPeriod, slug: str, suffix: str
) -> tuple[str, ExportFormat, list[str], Iterator[Sequence[Cell]]]:
    """The file's name and format, its heading, and three tables one below the other."""
    check = find_check(slug)
    if suffix not in list(ExportFormat):
        raise NotFound("A workpaper is csv or xlsx.")
    if not period.ledger:
        raise InputError(NOT_A_LEDGER)
    name = f"{period.dataset.name} {check.name} {period.dataset.today}"
    return name, ExportFormat(suffix), ["Workpaper", check.name], _lines(user, period, check)


def _lines(user: User, period: LedgerPeriod, check: Check) -> Iterator[Sequence[Cell]]:
    dataset, ledger, findings = period.dataset, period.ledger, period.findings_of(check)
    assert ledger
    times, is_masked = ledger.rows[ledger.time], period.total is None
    hit_amounts = ledger.rows[ledger.amount].loc[[finding.key for finding in findings]]
    are_dates = (times == times.dt.normalize()).all() and ledger.time not in reader_of(dataset).columns
    yield "Test", check.description
    yield "Dataset", dataset.name
    yield "Prepared by", user.username
    yield "Prepared at", Moment.fromtimestamp(int(timezone.now().timestamp()), dataset.zone)
    yield "From", period.since or times.iloc[0].date()
    yield "To", period.until or times.iloc[-1].date()
    yield "Rows tested", len(ledger)
    yield "Total amount", period.total
    yield "Hits", len(findings)
    yield "Amount of the rows listed", None if is_masked else round(float(hit_amounts.sum()), 2)

    yield ()
    yield "upload", "file", "sha256", "rows", "new rows", "updated rows"
    first_senders = sorted(set((ledger.keys // KEYS_AN_UPLOAD).tolist()))
    for upload in dataset.uploads.live().filter(Q(pk__in=first_senders) | Q(stored_rows__gt=F("new_rows"))):
        yield upload.pk, Shown(upload).name, _sha256(upload), upload.rows, upload.new_rows, upload.updated_rows

    yield ()
    names = dataset.column_names
    yield "upload", "row", "finding", "verdict", "decided by", "related rows", *names
    for start in range(0, len(findings), HITS_AT_ONCE):
        hits = period.hits(user, findings[start : start + HITS_AT_ONCE])
        related = fetch_rows(dataset, [key for hit in hits for key in hit.related])
        for hit in hits:
            others = [related[key] for key in hit.related if key in related]
            places = "; ".join(f"upload {other.upload_id} row {other.row}" for other in others)
            cells: dict[str, Cell] = dict(hit.cells)
            if are_dates:
                cells[ledger.time] = times[hit.key].date()
            yield hit.upload, hit.row, hit.text, hit.verdict, hit.decided_by, places, *map(cells.get, names)


def _sha256(upload: Upload) -> str:
    if not upload.source:
        return "the file is no longer kept"
    with default_storage.open(upload.source) as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
