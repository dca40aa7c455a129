"""Every hit of the ledger checks in a period, whether or not it reached a queue."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, datetime, timedelta
from functools import cached_property

import pandas as pd

from detection.errors import InputError
from detection.ledger.benford import FirstDigits
from detection.ledger.checks import CHECKS, Check
from detection.ledger.ledger import Ledger, LedgerFinding
from detection.reasons import Reason
from detection.tables.frames import to_frame
from triage.domain.core.errors import NotFound
from triage.domain.store.privacy.reader import reader_of
from triage.domain.store.storage.rows import Cell, count_rows, read_span
from triage.models import Alert, Dataset, User

MOST_ROWS = 500_000
"""A longer period is refused, since the checks run while the page is made."""


@dataclass(frozen=True)
class Hit:
    """Masked, and ready to be shown."""

    key: int
    upload: int
    row: int
    text: str
    cells: dict[str, Cell]
    related: tuple[int, ...]
    alert: int | None
    verdict: str
    decided_by: str


class LedgerPeriod:
    """The rows from one local date to another. A hit compares rows of the period alone."""

    def __init__(self, dataset: Dataset, since: date | None = None, until: date | None = None) -> None:
        if since and until and since > until:
            raise InputError("The period ends before it starts.")
        self.dataset, self.since, self.until = dataset, since, until

    @cached_property
    def rows(self) -> pd.DataFrame | None:
        """None unless the dataset is a ledger."""
        dataset, roles = self.dataset, self.dataset.roles
        if not roles.is_ledger:
            return None
        span = self._midnight(self.since, 0), self._midnight(self.until, 1)
        if count_rows(dataset) > MOST_ROWS and len(read_span(dataset, *span, []).keys) > MOST_ROWS:
            raise InputError(f"The checks take up to {MOST_ROWS:,} rows at a time. Choose a shorter period.")
        stored_names = set(dataset.column_names)
        roles = roles.only(stored_names - set(roles.measures))
        stored = read_span(dataset, *span, roles.ranked_columns)
        return to_frame(stored.values, roles, stored.keys)

    @cached_property
    def ledger(self) -> Ledger | None:
        """None unless the rows are payments that an office has booked."""
        if self.rows is None:
            return None
        return Ledger.of(self.rows, self.dataset.ranking.glossary(self.dataset.roles.only(set(self.rows))))

    @cached_property
    def findings(self) -> dict[Check, list[LedgerFinding]]:
        return {check: self.findings_of(check) for check in CHECKS} if self.ledger else {}

    def findings_of(self, check: Check) -> list[LedgerFinding]:
        return check.findings(self.ledger) if self.ledger else []

    @property
    def payee_name(self) -> str:
        return self.ledger.glossary.name(self.ledger.payee) if self.ledger else ""

    @property
    def total(self) -> float | None:
        """Of the amounts, unless they are masked."""
        return None if self._amounts is None else round(float(self._amounts.sum()), 2)

    @property
    def first_digits(self) -> FirstDigits | None:
        return None if self._amounts is None else FirstDigits.of(self._amounts.to_numpy())

    def hits(self, user: User, findings: Sequence[LedgerFinding]) -> list[Hit]:
        keys, reader = [finding.key for finding in findings], reader_of(self.dataset)
        rows = reader.rows(keys)
        seen = self.dataset.alerts.first_reviews().blind_for(user).filter(served_at__isnull=False)
        seen = seen.filter(key__among=[*keys, *(key for finding in findings for key in finding.related)])
        # A row that came back to the pool has several alerts, and the one with a verdict counts.
        ordered = sorted(seen.select_related("decided_by"), key=lambda alert: (bool(alert.decision), alert.pk))
        alerts = {alert.key: alert for alert in ordered}
        hits = []
        for finding in findings:
            if (row := rows.get(finding.key)) is None:
                continue  # Removed a moment ago.
            alert = _alert_on(finding, alerts)
            hits.append(
                Hit(
                    finding.key,
                    row.upload_id,
                    row.row,
                    reader.reason(Reason(finding.markup, finding.columns)).text,
                    row.cells,
                    finding.related,
                    alert.pk if alert else None,
                    alert.decision if alert else "",
                    alert.decided_by.username if alert and alert.decision and alert.decided_by else "",
                )
            )
        return hits

    @property
    def _amounts(self) -> pd.Series | None:
        amount = self.dataset.roles.amount
        return None if self.rows is None or amount in reader_of(self.dataset).columns else self.rows[amount]

    def _midnight(self, day: date | None, days_later: int) -> datetime | None:
        if day is None or not 1 < day.year < date.max.year:
            return None
        return self.dataset.start_of(day + timedelta(days=days_later))


def _alert_on(finding: LedgerFinding, alerts: dict[int, Alert]) -> Alert | None:
    """Of one day's rows, the queue may have raised another, with this one beside it."""
    if finding.key in alerts:
        return alerts[finding.key]
    others = (alerts[key] for key in finding.related if key in alerts)
    return next((alert for alert in others if _tells(alert, finding)), None)


def _tells(alert: Alert, finding: LedgerFinding) -> bool:
    about_it = (reason for reason in alert.reasons if finding.key in reason["related"])
    return any(tuple(reason["columns"]) == finding.columns for reason in about_it)


def find_check(slug: str) -> Check:
    for check in CHECKS:
        if check.slug == slug:
            return check
    raise NotFound("There is no such check.")
