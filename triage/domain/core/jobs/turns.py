"""Which waiting job runs next."""

from django.db.models import Case, Exists, F, OuterRef, Q, Subquery, When

from triage.domain.core.jobs.kinds import KINDS, Priority
from triage.models import Dataset
from triage.models.jobs import Job, JobQuerySet, Worker


def runnable_jobs() -> JobQuerySet:
    """Queued jobs with nothing ahead of them in their sequence.

    One that waits holds up none of a higher priority, unless a worker of another lane is free to start it at once.
    """
    jobs = Job.objects.annotate(priority=_priority())
    free_workers = Worker.objects.exclude(name__in=Job.objects.filter(state=Job.State.RUNNING).values("worker"))
    starts_elsewhere = Q(lane__in=free_workers.values("lane")) & ~Q(lane=OuterRef("lane"))
    goes_first = Q(priority__gte=OuterRef("priority")) | starts_elsewhere
    is_earlier = goes_first & Q(state=Job.State.QUEUED, pk__lt=OuterRef("pk"))
    same_sequence = jobs.filter(dataset=OuterRef("dataset"), sequence=OuterRef("sequence"))
    is_free = ~Exists(same_sequence.filter(state=Job.State.RUNNING)) & ~Exists(same_sequence.filter(is_earlier))
    return jobs.filter(Q(sequence="") | is_free, state=Job.State.QUEUED)


def are_rows_waiting(dataset: Dataset) -> bool:
    return dataset.jobs.unfinished().filter(sequence="rows", kind="ingest").exists()


def in_turn(jobs: JobQuerySet) -> JobQuerySet:
    """By priority, then the dataset that has waited longest since its last job, then by age."""
    started = Job.objects.filter(dataset=OuterRef("dataset"), started_at__isnull=False).order_by("-started_at")
    last_start = Subquery(started.values("started_at")[:1])
    return jobs.alias(last_start=last_start).order_by(F("priority").desc(), F("last_start").asc(nulls_first=True), "pk")


def _priority() -> Case:
    kinds = {priority: [name for name, kind in KINDS.items() if kind.priority is priority] for priority in Priority}
    return Case(*(When(kind__in=names, then=priority.value) for priority, names in kinds.items()))
