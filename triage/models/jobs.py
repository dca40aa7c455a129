"""Background work, and the workers that do it."""

from datetime import timedelta

from django.db import models
from django.db.models import Q

HEARTBEAT_INTERVAL = timedelta(seconds=5)
# Silent for this long is taken for dead: shorter recovers sooner, and mistakes a starved worker more easily.
SILENCE_LIMIT = timedelta(seconds=30)


class Lane(models.TextChoices):
    """Each lane has workers of its own, so that a long job never holds up a quick one, or a feed's next rows."""

    QUICK = "quick"
    LONG = "long"
    PULL = "pull"


class JobState(models.TextChoices):
    QUEUED = "queued"
    RUNNING = "running"
    DONE = "done"
    FAILED = "failed"
    CANCELLED = "cancelled"


UNFINISHED = (JobState.QUEUED, JobState.RUNNING)


class JobQuerySet(models.QuerySet["Job"]):
    def unfinished(self) -> "JobQuerySet":
        return self.filter(state__in=UNFINISHED)


class Job(models.Model):
    """A unit of background work. This record is the truth; the broker only wakes a worker."""

    State = JobState

    dataset = models.ForeignKey("triage.Dataset", models.CASCADE, related_name="jobs")
    kind = models.CharField(max_length=40)
    arguments = models.JSONField(default=dict)
    fingerprint = models.CharField(max_length=64, help_text="A digest of the kind and the arguments.")
    lane = models.CharField(max_length=10, choices=Lane)
    sequence = models.CharField(max_length=40, blank=True, help_text="A dataset's jobs that share it run in order.")

    state = models.CharField(max_length=10, choices=JobState, default=JobState.QUEUED)
    progress = models.FloatField(default=0)
    error = models.TextField(blank=True)
    cancel_requested = models.BooleanField(default=False)

    attempt = models.PositiveIntegerField(default=0, help_text="Only the latest attempt may write to the job.")
    crashes = models.PositiveIntegerField(default=0)
    worker = models.CharField(max_length=300, blank=True)
    heartbeat = models.DateTimeField(null=True, blank=True)

    created_at = models.DateTimeField(auto_now_add=True)
    started_at = models.DateTimeField(null=True, blank=True)
    finished_at = models.DateTimeField(null=True, blank=True)

    objects = JobQuerySet.as_manager()

    class Meta:
        indexes = [
            models.Index(fields=["state", "lane"]),
            models.Index(fields=["dataset", "sequence", "state"]),
            models.Index(fields=["dataset", "started_at"]),
        ]
        constraints = [
            models.UniqueConstraint(
                fields=["dataset", "fingerprint"],
                condition=Q(state=JobState.QUEUED, attempt=0),
                name="one_identical_job_waiting",
            ),
            models.UniqueConstraint(
                fields=["dataset", "sequence"],
                condition=Q(state=JobState.RUNNING) & ~Q(sequence=""),
                name="one_job_running_per_sequence",
            ),
        ]

    def __str__(self) -> str:
        return f"Job {self.pk} ({self.kind}, dataset {self.dataset_id})"

    @property
    def is_finished(self) -> bool:
        return self.state not in UNFINISHED

    @property
    def seconds(self) -> float | None:
        return (self.finished_at - self.started_at).total_seconds() if self.started_at and self.finished_at else None

    @property
    def can_retry(self) -> bool:
        return self.state in (JobState.FAILED, JobState.CANCELLED)


class Worker(models.Model):
    """A worker process, for as long as it sends heartbeats."""

    name = models.CharField(max_length=300, unique=True)
    lane = models.CharField(max_length=10, choices=Lane)
    heartbeat = models.DateTimeField()
