"""Where a dataset's rows come from when nobody uploads them, and how far each source has been read."""

from datetime import datetime, time, timedelta

from django.core.validators import MaxValueValidator, MinValueValidator
from django.db import models
from django.utils.timezone import now

from triage.models.datasets import Dataset

MINUTES_A_DAY = 24 * 60


class ConnectionKind(models.TextChoices):
    SQL = "sql", "Database"
    FOLDER = "folder", "Folder"
    S3 = "s3", "S3 bucket"


class Connection(models.Model):
    """A database, folder or bucket that an admin lets leads read."""

    name = models.CharField(max_length=100, unique=True)
    kind = models.CharField(max_length=10, choices=ConnectionKind)
    label = models.TextField(help_text="Where it leads, without any secret.")
    sealed_access = models.TextField()

    class Meta:
        ordering = ["name"]

    def __str__(self) -> str:
        return self.name

    @property
    def holds_files(self) -> bool:
        return self.kind != ConnectionKind.SQL


class Feeds(models.TextChoices):
    ROWS = "rows"
    OUTCOMES = "outcomes"
    LOOKUP = "lookup", "A lookup or list of the same name"


class Interval(models.IntegerChoices):
    """Each divides a day, so that pulls come at the same local times every day."""

    MINUTE = 1, "Every minute"
    FIVE_MINUTES = 5, "Every 5 minutes"
    QUARTER_HOUR = 15, "Every 15 minutes"
    HOUR = 60, "Every hour"
    SIX_HOURS = 360, "Every 6 hours"
    DAY = MINUTES_A_DAY, "Every day"


class Source(models.Model):
    dataset = models.ForeignKey(Dataset, models.CASCADE, related_name="sources")
    connection = models.ForeignKey(Connection, models.PROTECT, related_name="sources")
    name = models.CharField(max_length=100)
    feeds = models.CharField(max_length=10, choices=Feeds, default=Feeds.ROWS)
    id_column = models.CharField(
        max_length=200,
        blank=True,
        help_text="Names a row for good, so that a changed row updates the stored one. By default, the dataset's. "
        "For a lookup, its key.",
    )
    outcome_column = models.CharField(
        max_length=200, blank=True, help_text="For outcomes. By default, the column that looks like one."
    )
    all_incidents = models.BooleanField(
        "every row is an incident", default=False, help_text="For outcomes, such as a list of chargebacks."
    )

    query = models.TextField(blank=True, max_length=20_000, help_text="One SELECT. It runs read-only.")
    cursor_column = models.CharField(
        max_length=200, blank=True, help_text="A time or a number that rises when a row is added or changed."
    )
    look_back = models.PositiveIntegerField(
        "look-back",
        default=MINUTES_A_DAY,
        validators=[MaxValueValidator(10**8)],
        help_text="How far behind the cursor to look for late and changed rows: minutes for a time, else a number.",
    )
    time_limit = models.PositiveIntegerField(
        "time limit in seconds", default=300, validators=[MinValueValidator(1), MaxValueValidator(3600)]
    )
    pattern = models.CharField(
        "files", max_length=200, default="*", help_text="Such as *.csv or exports/*.parquet. A * matches folders too."
    )
    quiet_minutes = models.PositiveIntegerField(
        "minutes until a file is complete",
        default=2,
        validators=[MaxValueValidator(MINUTES_A_DAY)],
        help_text="A file in a folder is taken once nothing has written to it for this long.",
    )

    every_minutes = models.PositiveIntegerField("pull", choices=Interval, default=Interval.HOUR)
    counted_from = models.TimeField(default=time(6), help_text="One of the day's pulls, in the dataset's zone.")
    is_active = models.BooleanField("pull on this schedule", default=True)

    started_at = models.DateTimeField(default=now, help_text="When it last began to read from the beginning.")
    next_run_at = models.DateTimeField(default=now)
    last_run_at = models.DateTimeField(null=True)
    last_success_at = models.DateTimeField(null=True)
    failures = models.PositiveIntegerField(default=0, help_text="In a row.")
    error = models.TextField(blank=True)
    unmatched = models.JSONField(default=dict, help_text="Outcomes that came before their rows, by row id.")

    def scheduled_after(self, moment: datetime) -> datetime:
        """Counted on the local clock, so that a daily pull keeps its hour through a clock change."""
        local, interval = moment.astimezone(self.dataset.zone), timedelta(minutes=self.every_minutes)
        anchor = datetime.combine(local.date(), self.counted_from, local.tzinfo)
        scheduled = anchor + ((local - anchor) // interval + 1) * interval
        # In the hour that comes twice, the first reading of the clock may already be past.
        return scheduled if scheduled.timestamp() > moment.timestamp() else scheduled.replace(fold=1)


class PullState(models.TextChoices):
    READING = "reading"
    STORED = "stored"
    FAILED = "failed"


class Pull(models.Model):
    """One file, or one answer of a query, taken from a source. It counts only once its rows are stored."""

    State = PullState

    source = models.ForeignKey(Source, models.CASCADE, related_name="pulls")
    upload = models.ForeignKey("Upload", models.SET_NULL, null=True, related_name="pulls")
    state = models.CharField(max_length=10, choices=PullState, default=PullState.READING)
    error = models.TextField(blank=True, help_text="Why it failed, unless its upload says so.")
    created_at = models.DateTimeField(default=now)

    name = models.TextField(blank=True, help_text="The file's path in its folder or bucket.")
    version = models.CharField(max_length=200, blank=True, help_text="Changes whenever the file does.")
    digest = models.CharField(max_length=64, blank=True, db_index=True)
    tries = models.PositiveIntegerField(default=1)

    cursor = models.CharField(max_length=100, blank=True, help_text="The highest value of the cursor column so far.")
    seen = models.TextField(blank=True, help_text="Digests of the rows that the next look-back will meet again.")
    span = models.PositiveIntegerField(default=0, help_text="Numbers a range of cursor values behind the look-back.")
    span_start = models.CharField(max_length=100, blank=True)
    span_end = models.CharField(max_length=100, blank=True, help_text="In the last span, where the look-back starts.")
    span_seen = models.TextField(blank=True, help_text="Digests of the span's rows.")
    counted_at = models.DateTimeField(default=now, help_text="When the source last counted the span's rows.")

    class Meta:
        indexes = [models.Index(fields=["state", "source"])]

    @property
    def cause(self) -> str:
        return self.upload.error if self.upload else self.error


class Push(models.Model):
    """Remembers an Idempotency-Key for as long as its upload lasts."""

    dataset = models.ForeignKey(Dataset, models.CASCADE, related_name="pushes")
    upload = models.ForeignKey("Upload", models.CASCADE, related_name="+")
    key = models.CharField(max_length=64, help_text="A digest, since a sender may build its key from a cell.")
    digest = models.CharField(max_length=64)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["dataset", "key"], name="one_push_a_key")]
