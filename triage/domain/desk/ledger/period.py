"""A ledger's rows from one local date to another, with the stored hits among them."""

from datetime import date, datetime, timedelta
from functools import cached_property

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import ArrayLike

from detection.errors import InputError
from detection.ledger.benford import FirstDigits
from detection.ledger.checks import CHECKS, Check
from detection.money import Money
from detection.tables.frames import to_frame
from triage.domain.core.errors import Conflict, NotFound
from triage.domain.desk.review.amounts import money_columns
from triage.domain.ranking.scoring.assessments import current_scoring, outdate_scoring, request_reassessment
from triage.domain.ranking.scoring.ledger_hits import HITS, load_hits
from triage.domain.store.storage.rows import read_span
from triage.models import Dataset


class NotChecked(Conflict):
    def __init__(self) -> None:
        super().__init__("The checks are being run on the latest rows and settings. Try again in a moment.")


class LedgerPeriod:
    def __init__(self, dataset: Dataset, since: date | None = None, until: date | None = None) -> None:
        if since and until and since > until:
            raise InputError("The period ends before it starts.")
        self.dataset, self.since, self.until = dataset, since, until
        roles = dataset.roles.as_booked
        self.roles = roles.only({roles.time or "", roles.amount or "", roles.currency or ""})

    @cached_property
    def rows(self) -> pd.DataFrame:
        """Their times, amounts and currencies."""
        span = self._midnight(self.since, 0), self._midnight(self.until, 1)
        stored = read_span(self.dataset, *span, self.roles.ranked_columns)
        return to_frame(stored.values, self.roles, stored.keys)

    @property
    def payee(self) -> str:
        """Its column. Blank unless the rows are a ledger."""
        return (self._all_hits.schema.metadata or {}).get(b"payee", b"").decode()

    @property
    def counts(self) -> dict[Check, int]:
        return {check: len(self.findings_of(check)) for check in CHECKS} if self.payee else {}

    def findings_of(self, check: Check) -> pa.Table:
        """The strongest first. A hit is in the period of its last row."""
        hits = self._all_hits.filter(pc.field("check") == check.slug)
        return hits.filter(pc.is_in(hits["key"], pa.array(self.rows.index))) if len(hits) else hits

    @property
    def total(self) -> Money | None:
        return self.total_of(self.rows.index, self.rows[self.roles.amount].to_numpy())

    def total_of(self, keys: ArrayLike, amounts: ArrayLike) -> Money | None:
        """Of amounts in these rows' currencies. None if they are masked."""
        if not money_columns(self.dataset):
            return None
        currency = self.roles.currency
        return Money.total(amounts, self.rows[currency].loc[keys].to_numpy() if currency else None)

    @property
    def first_digits(self) -> FirstDigits | None:
        if not self.payee or not money_columns(self.dataset):
            return None
        currency = self.roles.currency
        return FirstDigits.of(self.rows[self.roles.amount].to_numpy(), self.rows[currency] if currency else None)

    @cached_property
    def _all_hits(self) -> pa.Table:
        if not (self.dataset.roles.is_ledger and self.dataset.segments.exists()):
            return HITS.empty_table()
        if (scoring := current_scoring(self.dataset)) and scoring.ledger_hits:
            try:
                return load_hits(scoring.ledger_hits)
            except (FileNotFoundError, pa.ArrowInvalid):
                outdate_scoring(self.dataset)
        request_reassessment(self.dataset)
        raise NotChecked

    def _midnight(self, day: date | None, days_later: int) -> datetime | None:
        if day is None or not 1 < day.year < date.max.year:
            return None
        return self.dataset.start_of(day + timedelta(days=days_later))


def find_check(slug: str) -> Check:
    for check in CHECKS:
        if check.slug == slug:
            return check
    raise NotFound("There is no such check.")
