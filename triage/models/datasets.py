"""A feed of rows, its team, and the record of changes to its settings."""

import json
from dataclasses import asdict, replace
from datetime import date, datetime, time, timedelta
from functools import lru_cache
from zoneinfo import ZoneInfo

from django.core.validators import MaxLengthValidator, MaxValueValidator, MinValueValidator
from django.db import models
from django.utils.timezone import localdate, now
from pydantic import TypeAdapter

from detection.ranking.settings import RankingSettings
from detection.tables.added_columns import AddedColumns, Definitions
from detection.tables.roles import Roles
from detection.tables.table import Column, ColumnType
from triage.models.accounts import User
from triage.models.validators import MAX_CAPACITY, validate_dates, validate_texts, validate_timezone, validate_week

ROLES = TypeAdapter(Roles)
COLUMNS = TypeAdapter(tuple[Column, ...])
DEFINITIONS = TypeAdapter(Definitions)
RANKING = TypeAdapter(RankingSettings)
SHARE = [MinValueValidator(0), MaxValueValidator(0.5)]
PERIOD = MaxValueValidator(30_000)
"""SQLite stores any number, and a period that leaves the calendar would stop every ranking."""


_NOTHING_ADDED = AddedColumns(Definitions(), {}, None)


def _types_of(columns: list[dict[str, str]]) -> dict[str, ColumnType]:
    return {column["name"]: ColumnType(column["type"]) for column in columns}


@lru_cache(maxsize=64)
def _added(stored: str, label: str | None) -> AddedColumns:
    definitions, columns = json.loads(stored)
    return AddedColumns(DEFINITIONS.validate_python(definitions), _types_of(columns), label)


class Rota(models.Model):
    """How many reviews a team or a person has time for, by date."""

    capacity = models.PositiveIntegerField("reviews a day", default=50, validators=[MaxValueValidator(MAX_CAPACITY)])
    weekday_capacity = models.JSONField(
        default=list,
        blank=True,
        validators=[validate_week],
        help_text="Seven numbers from Monday. A blank one means the usual capacity.",
    )
    days_off = models.JSONField(default=list, blank=True, validators=[validate_dates])

    class Meta:
        abstract = True

    def capacity_on(self, day: date) -> int:
        if day.isoformat() in self.days_off:
            return 0
        special = self.weekday_capacity[day.weekday()] if self.weekday_capacity else None
        return self.capacity if special is None else special


class Dataset(Rota):
    name = models.CharField(max_length=200)
    created_at = models.DateTimeField(default=now)
    timezone = models.CharField("time zone", max_length=64, default="UTC", validators=[validate_timezone])
    guidelines = models.TextField(
        "review guidelines", blank=True, validators=[MaxLengthValidator(10_000)], help_text="Shown beside every alert."
    )
    verdict_reasons = models.JSONField(default=list, blank=True, validators=[validate_texts])

    columns = models.JSONField(default=list, blank=True)
    added_columns = models.JSONField(
        default=dict, blank=True, help_text="A copy of its derived columns, so that reading its roles costs no query."
    )
    read_options = models.JSONField(default=dict, blank=True)
    column_notes = models.JSONField(default=dict, blank=True, help_text="Which columns are blank so far, or set aside.")
    stored_rule = models.JSONField(default=dict, blank=True, help_text="Which rows are the same.")
    stored_roles = models.JSONField(default=dict, blank=True)
    stored_ranking = models.JSONField(default=dict, blank=True)
    chosen = models.JSONField(default=dict, blank=True, help_text="The roles and types that a person has chosen.")
    rows_version = models.PositiveBigIntegerField(default=0, help_text="Rises whenever the stored rows change.")
    earliest_today = models.DateField(null=True, blank=True, help_text="The date when the time zone last changed.")

    capacity_per_analyst = models.BooleanField(
        "add up the members' own capacities", default=False, help_text="Each member's is set on the members page."
    )
    eligible_days = models.PositiveSmallIntegerField(
        "days that a row stays eligible",
        default=30,
        validators=[MinValueValidator(1), PERIOD],
        help_text="Counted back from the newest row. Rows without a time stay eligible until they are reviewed.",
    )
    first_upload_whole = models.BooleanField(
        "the first upload is eligible whole", default=True, help_text="Its rows count as being as new as its newest."
    )
    settling_days = models.PositiveSmallIntegerField(
        "days for an outcome to settle",
        default=30,
        validators=[PERIOD],
        help_text="A row labelled as no incident counts as unknown until it is this old.",
    )
    follow_days = models.PositiveSmallIntegerField(
        "days that a confirmed actor is followed",
        default=30,
        validators=[PERIOD],
        help_text="Meanwhile its rows gather under its incident, and use no slot. With 0, nobody is followed.",
    )
    audit_share = models.FloatField(
        default=0.05, validators=SHARE, help_text="Slots given to a random audit, which measures what is missed."
    )
    second_review_share = models.FloatField(
        default=0, validators=SHARE, help_text="Decided alerts that a second person reviews blind."
    )
    lease_minutes = models.PositiveSmallIntegerField(
        "minutes until a claim expires", default=15, validators=[MinValueValidator(1), PERIOD]
    )
    stop_at_line = models.BooleanField(
        "stop at the threshold", default=False, help_text="Otherwise spare slots are filled from below it."
    )
    urgent_chance = models.FloatField(
        "urgent above this chance",
        null=True,
        blank=True,
        validators=[MinValueValidator(0.01), MaxValueValidator(1)],
        help_text="Such as 0.9. A row that is this likely to be real is announced at once, and heads the queue. "
        "Chances are known once the threshold has enough verdicts.",
    )
    normal_from = models.DateField("known normal from", null=True, blank=True)
    normal_until = models.DateField("known normal until", null=True, blank=True)

    masked_columns = models.JSONField(
        default=list, blank=True, validators=[validate_texts], help_text="Card numbers and IBANs are always masked."
    )
    retention_days = models.PositiveSmallIntegerField(
        "days that rows are kept",
        null=True,
        blank=True,
        validators=[MinValueValidator(1), PERIOD],
        help_text="Counted from a row's arrival. Then it goes, with its file, and the figures stay. Blank keeps all.",
    )

    class Meta:
        ordering = ["name", "id"]

    def __str__(self) -> str:
        return self.name

    @property
    def zone(self) -> ZoneInfo:
        return ZoneInfo(self.timezone)

    @property
    def today(self) -> date:
        """It never goes back, even in a new zone where it is still yesterday."""
        return max(localdate(timezone=self.zone), self.earliest_today or date.min)

    def start_of(self, day: date) -> datetime:
        return datetime.combine(day, time.min, self.zone)

    def end_of(self, day: date) -> datetime:
        """The local date's last instant."""
        return datetime.combine(day, time.max, self.zone)

    @property
    def column_names(self) -> list[str]:
        """Of its files."""
        return [column["name"] for column in self.columns]

    @property
    def added(self) -> AddedColumns:
        if not self.added_columns:
            return _NOTHING_ADDED
        return _added(json.dumps([self.added_columns, self.columns]), self.stored_roles.get("label"))

    @property
    def column_types(self) -> dict[str, ColumnType]:
        """Of its files' columns, then the added ones."""
        return _types_of(self.columns) | self.added.types

    def columns_of_type(self, *types: ColumnType) -> list[str]:
        return [name for name, kind in self.column_types.items() if kind in types]

    @property
    def stray_gap(self) -> timedelta:
        """A few rows this long after all the others must not turn them into history."""
        return timedelta(days=self.eligible_days / 2)

    @property
    def file_roles(self) -> Roles:
        return replace(ROLES.validate_python(self.stored_roles), timezone=self.timezone)

    @property
    def roles(self) -> Roles:
        """With those of the added columns. Setting it sets those of the files' columns."""
        return self.added.applied_to(self.file_roles)

    @roles.setter
    def roles(self, roles: Roles) -> None:
        self.stored_roles = ROLES.dump_python(roles, mode="json", exclude={"timezone", "booked"})

    @property
    def ranking(self) -> RankingSettings:
        return RANKING.validate_python(self.stored_ranking)

    @ranking.setter
    def ranking(self, ranking: RankingSettings) -> None:
        self.stored_ranking = asdict(ranking)


class MemberRole(models.TextChoices):
    LEAD = "lead"
    ANALYST = "analyst"
    VIEWER = "viewer"


class Membership(Rota):
    dataset = models.ForeignKey(Dataset, models.CASCADE, related_name="memberships")
    user = models.ForeignKey(User, models.CASCADE, related_name="memberships")
    role = models.CharField(max_length=10, choices=MemberRole)
    may_reveal = models.BooleanField("may reveal masked values", default=False, help_text="A lead always may.")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["dataset", "user"], name="one_membership")]


class Change(models.Model):
    """One line of a dataset's history. Changes that the scheduler makes have no user."""

    dataset = models.ForeignKey(Dataset, models.CASCADE, related_name="changes")
    user = models.ForeignKey(User, models.PROTECT, null=True, related_name="changes")
    created_at = models.DateTimeField(default=now)
    subject = models.TextField()
    before = models.TextField(blank=True)
    after = models.TextField(blank=True)
