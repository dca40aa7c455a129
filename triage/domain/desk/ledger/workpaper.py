"""A check's record for an audit file: what was tested, on which files, and what became of each hit."""

from collections.abc import Iterator, Sequence

from django.db.models import F, Q
from django.utils import timezone

from detection.errors import InputError
from detection.ledger.checks import Check
from detection.money import Money
from detection.tables.export import Cell, ExportFormat, Moment
from triage.domain.core.errors import NotFound
from triage.domain.desk.ledger.hits import Hit, list_hits
from triage.domain.desk.ledger.period import LedgerPeriod, find_check
from triage.domain.desk.review.amounts import shown_role
from triage.domain.store.privacy.shown import Shown
from triage.domain.store.storage.rows import KEYS_AN_UPLOAD, fetch_rows
from triage.models import Dataset, User, Verdict

HITS_AT_ONCE = 5_000
HIT_HEADER = ("upload", "row", "finding", "verdict", "decided by", "related rows", "hit", "reason", "note")

Lines = Iterator[Sequence[Cell]]


def workpaper(user: User, period: LedgerPeriod, slug: str, suffix: str) -> tuple[str, ExportFormat, list[str], Lines]:
    """The file's name and format, its heading, and three tables one below the other."""
    check = find_check(slug)
    if suffix not in list(ExportFormat):
        raise NotFound("A workpaper is csv or xlsx.")
    if not period.payee or period.rows.empty:
        raise InputError("There is no ledger to check in this period.")
    name = f"{period.dataset.name} {check.name} {period.dataset.today}"
    return name, ExportFormat(suffix), ["Workpaper", check.name], _lines(user, period, check)


def _lines(user: User, period: LedgerPeriod, check: Check) -> Lines:
    dataset, findings, times = period.dataset, period.findings_of(check), period.rows[period.roles.time]
    yield "Test", check.description
    yield "Dataset", dataset.name
    yield "Prepared by", user.username
    yield "Prepared at", Moment.fromtimestamp(int(timezone.now().timestamp()), dataset.zone)
    yield "From", period.since or times.min().date()
    yield "To", period.until or times.max().date()
    yield "Rows tested", len(period.rows)
    keys, amounts = period.rows.index, period.rows[period.roles.amount].to_numpy()
    yield from _totals("Total amount", period.total)
    if (amounts < 0).any():  # The two sides of a journal cancel out.
        yield from _totals("Total of positive amounts", period.total_of(keys, amounts.clip(min=0)))
        yield from _totals("Total of negative amounts", period.total_of(keys, amounts.clip(max=0)))
    yield "Hits", len(findings)
    at_stake = period.total_of(findings["key"].to_numpy(), findings["amount"].to_numpy())
    yield from _totals("Amount of the rows listed", at_stake)

    yield ()
    yield "upload", "file", "sha256", "rows", "new rows", "updated rows"
    first_senders = (period.rows.index // KEYS_AN_UPLOAD).unique().tolist()
    for upload in dataset.uploads.live().filter(Q(pk__in=first_senders) | Q(stored_rows__gt=F("new_rows"))):
        yield upload.pk, Shown(upload).name, upload.digest, upload.rows, upload.new_rows, upload.updated_rows

    yield ()
    yield *HIT_HEADER, *dataset.column_types
    are_dates = (times == times.dt.normalize()).all() and bool(shown_role(dataset, period.roles.time))
    for start in range(0, len(findings), HITS_AT_ONCE):
        hits = list_hits(user, dataset, check, findings.slice(start, HITS_AT_ONCE))
        yield from _rows_of(hits, dataset, first_number=start + 1, are_dates=are_dates)


def _totals(title: str, total: Money | None) -> Lines:
    for currency, amount in () if total is None else (total.by_currency or {"": 0}).items():
        yield f"{title} in {currency}" if currency else title, round(amount, 4)


def _rows_of(hits: list[Hit], dataset: Dataset, first_number: int, *, are_dates: bool) -> Lines:
    """A line for each row of each hit, with that row's own verdict."""
    names, time = list(dataset.column_types), str(dataset.roles.time)
    alerts = [row.standing.alert.pk for hit in hits for row in hit.rows if row.standing.alert]
    verdicts = Verdict.objects.filter(alert__pk__among=alerts).select_related("user", "alert").order_by("pk")
    latest = {verdict.alert_id: Shown(verdict) for verdict in verdicts}
    places = fetch_rows(dataset, [key for hit in hits for key in (hit.listed.key, *hit.related)])
    for number, hit in enumerate(hits, first_number):
        for listed in hit.rows:
            others = [places[key] for key in (hit.listed.key, *hit.related) if key != listed.key and key in places]
            related = "; ".join(f"upload {other.upload_id} row {other.row}" for other in others)
            decision, by, reason, note = "", "", "", ""
            if (alert := listed.standing.alert) and alert.decision:
                verdict = latest[alert.pk]
                decision, by, reason, note = verdict.decision, verdict.user.username, verdict.reason, verdict.note
            cells: dict[str, Cell] = dict(listed.row.cells)
            if are_dates:
                cells[time] = Moment.fromisoformat(str(cells[time])).date()
            row = listed.row
            yield row.upload_id, row.row, hit.text, decision, by, related, number, reason, note, *map(cells.get, names)
