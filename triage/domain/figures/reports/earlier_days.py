"""What the days before today come to. No verdict on today's queue changes it, so it outlasts a report."""

from collections.abc import Callable, Hashable
from typing import Any, TypeVar

from triage.models import Dataset
from triage.models.alerts import AlertQuerySet

T = TypeVar("T")


class EarlierDays:
    """Of one period. `kept.py` decides for how long."""

    def __init__(self, dataset: Dataset) -> None:
        self._today = list(dataset.queues.filter(date=dataset.today).values_list("pk", flat=True))
        self._kept: dict[Hashable, Any] = {}

    def keep(self, name: Hashable, work: Callable[[], T]) -> T:
        if name not in self._kept:
            self._kept[name] = work()
        return self._kept[name]

    def and_today(self, count: Callable[..., T], alerts: AlertQuerySet, *arguments: Hashable) -> tuple[T, T]:
        """The count of the earlier days' alerts, which is made once, and a fresh one of today's."""
        earlier = alerts.exclude(queue__in=self._today)
        kept = self.keep((count, str(earlier.query), arguments), lambda: count(earlier, *arguments))
        return kept, count(alerts.filter(queue__in=self._today), *arguments)
