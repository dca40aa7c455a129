"""Reasons as an alert stores them."""

from dataclasses import asdict
from typing import Any

from detection.reasons import Reason
from triage.domain.store.storage.rows import storable


def stored_reason(reason: Reason) -> dict[str, Any]:
    return asdict(reason) | {"markup": storable(reason.markup)}
