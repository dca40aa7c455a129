"""A table as a file to download, for the pages and the API alike."""

import codecs
import re
import tempfile
from collections.abc import Iterable, Sequence

from django.core.files import File
from django.http import FileResponse, Http404
from django.utils.text import slugify

from detection.tables.export import Cell, ExportFormat, write_table
from triage.domain.core.audit import audit
from triage.domain.core.visits import current_visit
from triage.domain.desk.review.exports import EXPORTS, Export
from triage.domain.desk.review.search import Search
from triage.models import AuditAction, Dataset, User


def table_response(
    name: str, format: ExportFormat, header: Sequence[str], rows: Iterable[Sequence[Cell]]
) -> FileResponse:
    """Written whole before it is sent, so that a failure is an error and never a file cut short."""
    file = tempfile.TemporaryFile()  # noqa: SIM115 (the response closes it)
    if format is ExportFormat.CSV:
        file.write(codecs.BOM_UTF8)  # Without it, Excel reads UTF-8 as the local code page.
    write_table(file, format, header, rows)
    file.seek(0)
    filename = f"{slugify(name, allow_unicode=True)}.{format}"
    visit = current_visit()
    audit(AuditAction.EXPORT, visit.user, f"{filename} from {visit.path}")
    return FileResponse(file, as_attachment=True, filename=filename, content_type=format.content_type)


def export_response(user: User, dataset: Dataset, table: str, suffix: str, search: Search) -> FileResponse:
    if table not in EXPORTS:
        raise Http404
    return file_response(dataset, table, suffix, EXPORTS[table](user, dataset, search))


def file_response(dataset: Dataset, table: str, suffix: str, export: Export) -> FileResponse:
    if suffix not in list(ExportFormat):
        raise Http404
    return table_response(f"{dataset.name} {table} {dataset.today}", ExportFormat(suffix), export.header, export.rows)


def attachment_response(file: File) -> FileResponse:
    """Never under the type that its name suggests, so that no browser shows or runs it."""
    plain_name = re.sub(r'[<>"]', "_", str(file.name))
    return FileResponse(file, as_attachment=True, filename=plain_name, content_type="application/octet-stream")
