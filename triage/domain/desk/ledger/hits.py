"""The hits of a ledger's checks, whether or not they reached a queue, and what became of their rows."""

from dataclasses import dataclass

import pyarrow as pa
import pyarrow.compute as pc

from detection.ledger.checks import Check
from detection.reasons import Reason
from triage.domain.core.errors import NotFound
from triage.domain.desk.deciding.flags import flag_rows
from triage.domain.desk.ledger.period import LedgerPeriod
from triage.domain.desk.review.bulk import BulkResult
from triage.domain.desk.review.standing import ListedRow, list_rows
from triage.domain.store.privacy.reader import reader_of
from triage.models import NO_DECISION, Alert, Dataset, Decision, User

VERDICTS_BY_WEIGHT = (Decision.CONFIRM, Decision.UNSURE, Decision.REJECT, NO_DECISION)
"""One confirmed part confirms a split, whatever is said of the others."""


@dataclass(frozen=True)
class Hit:
    text: str
    """Masked."""
    rows: list[ListedRow]
    """The one that it is listed under, and then any other parts."""
    related: tuple[int, ...]
    """Keys of those parts, or of the rows that it is a hit because of."""

    @property
    def listed(self) -> ListedRow:
        return self.rows[0]

    @property
    def alert(self) -> Alert | None:
        """The one whose verdict stands for the hit, or else one that is in the queue."""
        alerts = [row.standing.alert for row in self.rows if row.standing.alert]
        return min(alerts, key=lambda alert: VERDICTS_BY_WEIGHT.index(alert.decision), default=None)

    @property
    def verdict(self) -> str:
        return self.alert.decision if self.alert else NO_DECISION

    @property
    def is_open(self) -> bool:
        return any(not row.standing.obstacle for row in self.rows)


def list_hits(user: User, dataset: Dataset, check: Check, findings: pa.Table) -> list[Hit]:
    stored, reader = findings.to_pylist(), reader_of(dataset)
    parts = [[each["key"], *each["related"] * check.is_joint] for each in stored]
    rows = {row.key: row for row in list_rows(user, dataset, [key for keys in parts for key in keys])}
    return [
        Hit(
            reader.reason(Reason(finding["markup"], finding["columns"])).text,
            [rows[key] for key in keys if key in rows],
            tuple(finding["related"]),
        )
        for finding, keys in zip(stored, parts, strict=True)
        if finding["key"] in rows  # Unless it was removed a moment ago.
    ]


def get_hit(user: User, dataset: Dataset, check: Check, key: int) -> Hit:
    findings = LedgerPeriod(dataset).findings_of(check).filter(pc.field("key") == key)
    if hits := list_hits(user, dataset, check, findings):
        return hits[0]
    raise NotFound("This row is no hit of that check, or no longer.")


def decide_hit(user: User, dataset: Dataset, check: Check, key: int, verdict: str, note: str = "") -> BulkResult:
    """Confirm or reject those of its rows that have no verdict yet. It takes no slot of the queue."""
    keys = [row.key for row in get_hit(user, dataset, check, key).rows]
    return flag_rows(user, dataset, keys, note, Decision(verdict))
