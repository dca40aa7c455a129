"""Reasons as an alert stores them."""

from dataclasses import asdict
from typing import Any

from detection.reasons import Reason
from detection.sentences import Sentence
from triage.domain.store.storage.rows import storable
from triage.models import Upload
from triage.models.bulk import save_fields

OUTDATED = " (as the rows stood before an upload was removed)"


def stored_reason(reason: Reason) -> dict[str, Any]:
    return asdict(reason) | {"markup": storable(reason.markup)}


def mark_as_outdated(upload: Upload) -> None:
    """Call it as the upload is removed. The reasons of an alert that was served are frozen, and may count its rows."""
    alerts = list(upload.dataset.alerts.filter(served_at__gte=upload.created_at).only("dataset", "reasons"))
    for alert in alerts:
        alert.reasons = [each | {"markup": _outdated(each["markup"])} for each in alert.reasons]
    save_fields(alerts, ["reasons"])


def _outdated(markup: str) -> str:
    """A rule's name rests on no row. Nor may a reason be left over whose words are all hidden."""
    parts = Sentence.parse(markup).parts
    return (
        markup if markup.endswith(OUTDATED) or not any(isinstance(part, str) for part in parts) else markup + OUTDATED
    )
