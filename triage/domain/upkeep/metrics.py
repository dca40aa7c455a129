"""The installation's state for Prometheus. All of it is read from the database, so any web server gives the same."""

from collections.abc import Iterator, Mapping
from datetime import datetime
from typing import Any

from django.db.models import Count, Min
from django.utils.timezone import now
from prometheus_client import CollectorRegistry, generate_latest
from prometheus_client.core import GaugeMetricFamily
from prometheus_client.registry import Collector

from triage.domain.core.clearance import is_paused
from triage.domain.core.jobs.health import lanes_without_worker
from triage.models import Dataset, Delivery, Job, Source
from triage.models.jobs import Lane

Samples = Mapping[Any, float]
"""By the values of their labels, as a tuple."""


def exposition() -> bytes:
    registry = CollectorRegistry()
    registry.register(_Installation())
    return generate_latest(registry)


class _Installation(Collector):
    def collect(self) -> Iterator[GaugeMetricFamily]:
        yield _gauge("paused", "1 in a restored copy that pulls and sends nothing.", [], {(): is_paused()})
        yield from _jobs()
        yield from _datasets()
        yield from _sources()
        yield from _deliveries()


def _jobs() -> Iterator[GaugeMetricFamily]:
    queued, idle = Job.objects.filter(state=Job.State.QUEUED), lanes_without_worker()
    lanes = {(lane,): queued.filter(lane=lane).aggregate(count=Count("pk"), at=Min("created_at")) for lane in Lane}
    yield _gauge("jobs_waiting", "Jobs that wait.", ["lane"], {key: found["count"] for key, found in lanes.items()})
    ages = {key: _age(found["at"]) for key, found in lanes.items()}
    yield _gauge("oldest_job_age_seconds", "How long the oldest job has waited.", ["lane"], ages)
    yield _gauge(
        "worker_up", "1 if the lane has a live worker.", ["lane"], {(lane,): lane not in idle for lane in Lane}
    )


def _datasets() -> Iterator[GaugeMetricFamily]:
    depths, ages = {}, {}
    for dataset in Dataset.objects.all():
        labels = (str(dataset.pk), dataset.name)
        depths[labels] = dataset.alerts.in_slots().open().filter(queue__date=dataset.today).count()
        arrivals = dataset.uploads.live().filter(stored_rows__gt=0).values_list("created_at", flat=True)
        ages[labels] = _age(arrivals.last() or dataset.created_at)
    yield _gauge("queue_depth", "Today's alerts that have no verdict.", ["dataset", "name"], depths)
    yield _gauge("feed_age_seconds", "Time since rows were last added or changed.", ["dataset", "name"], ages)


def _sources() -> Iterator[GaugeMetricFamily]:
    names = ["dataset", "source", "name"]
    active = Source.objects.filter(is_active=True).defer("unmatched")
    sources = {(str(source.dataset_id), str(source.pk), source.name): source for source in active}
    ages = {key: _age(source.last_success_at or source.started_at) for key, source in sources.items()}
    yield _gauge("source_age_seconds", "Time since the last pull that worked.", names, ages)
    failures = {key: source.failures for key, source in sources.items()}
    yield _gauge("source_failures", "Pulls that have failed in a row.", names, failures)


def _deliveries() -> Iterator[GaugeMetricFamily]:
    kinds = {
        (kind,): Delivery.objects.filter(webhook__isnull=kind != "webhook") for kind in ("webhook", "notification")
    }
    waiting = {key: found.filter(state=Delivery.State.WAITING) for key, found in kinds.items()}
    counts = {key: found.count() for key, found in waiting.items()}
    yield _gauge("deliveries_waiting", "Messages that are not delivered yet.", ["kind"], counts)
    counts = {key: found.filter(attempts__isnull=False).distinct().count() for key, found in waiting.items()}
    yield _gauge("deliveries_retrying", "Those of them that have failed at least once.", ["kind"], counts)
    counts = {key: found.filter(state=Delivery.State.FAILED).count() for key, found in kinds.items()}
    yield _gauge("deliveries_failed", "Messages of the last 30 days that were given up.", ["kind"], counts)


def _gauge(name: str, meaning: str, labels: list[str], samples: Samples) -> GaugeMetricFamily:
    gauge = GaugeMetricFamily(f"triage_{name}", meaning, labels=labels)
    for values, value in samples.items():
        gauge.add_metric(values, value)
    return gauge


def _age(moment: datetime | None) -> float:
    return (now() - moment).total_seconds() if moment else 0
