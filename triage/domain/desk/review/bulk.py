"""Acting on many alerts at once, each of which may have moved on."""

from collections.abc import Container, Sequence
from dataclasses import dataclass, field

from triage.domain.store.privacy.blindness import alerts_for
from triage.models import Alert, Dataset, User

NOT_THERE = "No alert with this id is on show in this dataset."
GONE = "This alert is no longer on show: a new ranking gave its slot to another, or it is being reviewed again."


@dataclass
class BulkResult:
    changed: list[int] = field(default_factory=list)
    unchanged: list[int] = field(default_factory=list)
    """These were already as asked."""
    skipped: dict[int, str] = field(default_factory=dict)
    """Why each of these was left as it was."""

    @property
    def done(self) -> int:
        return len(self.changed) + len(self.unchanged)


def find_many(
    user: User, dataset: Dataset, alert_ids: Sequence[int], seen: Container[int], result: BulkResult
) -> list[Alert]:
    """The alerts in their order of serving. Those that the user cannot see go into the result as skipped."""
    found = alerts_for(user, dataset).filter(pk__in=alert_ids)
    alerts = list(found.defer("cells", "reasons").with_queue().order_by("position"))
    missing = set(alert_ids) - {alert.pk for alert in alerts}
    result.skipped |= {pk: GONE if pk in seen else NOT_THERE for pk in missing}
    return alerts
