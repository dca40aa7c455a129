"""The state in which someone saw an alert. An action carries it, so that it cannot undo what its author never saw."""

import re
from collections.abc import Sized
from dataclasses import astuple, dataclass
from typing import Self

from django.utils.timezone import localtime

from detection.errors import InputError
from triage.domain.core.errors import Conflict
from triage.models import Alert

RELATED_CHANGED = "The rows confirmed with this alert have changed since you looked. Look at them again."


@dataclass(frozen=True)
class Version:
    """Each part is 0 while there is none. An action checks only the parts that it would overwrite."""

    verdict: int = 0
    """When the verdict that counts was given, in microseconds."""
    holder: int = 0
    assignee: int = 0
    related: int = 0
    """How often rows have been confirmed with it."""

    def __str__(self) -> str:
        return "-".join(map(str, astuple(self)))

    @classmethod
    def of(cls, alert: Alert) -> Self:
        verdict = round(alert.decided_at.timestamp() * 1e6) if alert.decided_at else 0
        return cls(verdict, alert.holder_id or 0, alert.assignee_id or 0, alert.related_additions)

    @classmethod
    def parse(cls, text: str) -> Self:
        if not re.fullmatch(r"[0-9]{1,19}(-[0-9]{1,19}){3}", text):
            raise InputError("This is not a version. Send the alert's version as you were given it.")
        return cls(*map(int, text.split("-")))

    def has_verdict_of(self, alert: Alert) -> bool:
        return self.verdict == self.of(alert).verdict

    def has_holders_of(self, alert: Alert) -> bool:
        current = self.of(alert)
        return (self.holder, self.assignee) == (current.holder, current.assignee)


def check_related(related: Sized, seen: int | None) -> None:
    """Before taking back the rows that were confirmed with an alert, of which the user has `seen` so many."""
    if related and seen not in (None, len(related)):
        raise Conflict(RELATED_CHANGED)


def already_decided(alert: Alert) -> str:
    moment = localtime(alert.decided_at, alert.dataset.zone)
    decision = alert.get_decision_display().lower()
    return f"This alert is already decided: {alert.decided_by} marked it {decision} on {moment:%d %b at %H:%M}."
