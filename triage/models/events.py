"""What happened in a dataset, who wants to hear of it, and how each message to them fared."""

from uuid import uuid4

from django.db import models
from django.db.models import Q
from django.utils.timezone import now

from triage.models.accounts import User
from triage.models.datasets import Dataset


class EventType(models.TextChoices):
    VERDICT_CREATED = "verdict.created", "A verdict, a correction or an undo"
    ALERT_URGENT = "alert.urgent", "An urgent alert"
    CASE_CREATED = "case.created", "A case is opened"
    CASE_UPDATED = "case.updated", "A case is changed, merged or reopened"
    CASE_CLOSED = "case.closed", "A case is closed"
    UPLOAD_FINISHED = "upload.finished", "An upload is finished"
    UPLOAD_FAILED = "upload.failed", "An upload fails"
    PULL_FAILED = "pull.failed", "A pull from a source fails"
    WEBHOOK_FAILING = "webhook.failing", "A webhook keeps failing"
    FEED_LATE = "feed.late", "A feed is late"
    QUEUE_READY = "queue.ready", "Today's queue is ready"
    ASSIGNED = "work.assigned", "Alerts or a case are assigned to me"
    MENTIONED = "person.mentioned", "Someone mentions me"
    CASE_DUE = "case.due", "A case of mine is due"
    ACTOR_ACTIVE = "actor.active", "An actor that I follow has new rows"
    DRIFT_NOTICED = "drift.noticed", "The data or the precision drifts"
    THRESHOLD_PROPOSED = "threshold.proposed", "A threshold awaits approval"
    WEEKLY_SUMMARY = "summary.weekly", "The weekly summary"
    ACCESS_LAPSING = "access.lapsing", "My tokens and notifications are about to lapse"


class Event(models.Model):
    """Holds ids and counts, and never a cell: a message that shows cells reads them as it is sent."""

    dataset = models.ForeignKey(Dataset, models.CASCADE, related_name="events")
    type = models.CharField(max_length=30, choices=EventType)
    data = models.JSONField(default=dict)
    link = models.CharField(max_length=200, help_text="The path of the page that shows it.")
    once = models.CharField(max_length=100, blank=True, help_text="Keeps one occasion from being recorded twice.")
    created_at = models.DateTimeField(default=now, db_index=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["dataset", "type", "once"], condition=~Q(once=""), name="one_event_an_occasion"
            )
        ]


class Webhook(models.Model):
    dataset = models.ForeignKey(Dataset, models.CASCADE, related_name="webhooks")
    name = models.CharField(max_length=100, blank=True)
    label = models.TextField(help_text="The scheme, host and port of the URL.")
    sealed_url = models.TextField()
    sealed_secret = models.TextField()
    events = models.JSONField()
    with_cells = models.BooleanField(default=False)
    is_gone = models.BooleanField(default=False, help_text="It answered 410, and no person has resent since.")
    held_until = models.DateTimeField(null=True, help_text="The receiver has asked for a rest.")
    owner = models.ForeignKey(
        User, models.SET_NULL, null=True, related_name="+", help_text="The lead who answers for its address."
    )
    created_at = models.DateTimeField(default=now)

    def __str__(self) -> str:
        return self.name or f"Webhook {self.pk}"

    @property
    def is_paused(self) -> bool:
        return self.is_gone or self.owner_id is None

    @property
    def is_held(self) -> bool:
        return self.held_until is not None and self.held_until > now()


class Subscription(models.Model):
    """What one person wants to hear of a dataset, by mail or at one other address."""

    dataset = models.ForeignKey(Dataset, models.CASCADE, related_name="subscriptions")
    user = models.ForeignKey(User, models.CASCADE, related_name="subscriptions")
    service = models.CharField(max_length=100, blank=True, help_text="Apprise's name for it. Blank for mail.")
    sealed_url = models.TextField(blank=True)
    events = models.JSONField()
    with_cells = models.BooleanField(default=False)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["dataset", "user"], condition=Q(service=""), name="one_mail_subscription")
        ]

    def __str__(self) -> str:
        return self.service or "Mail"

    @property
    def is_mail(self) -> bool:
        return not self.service


class DeliveryState(models.TextChoices):
    WAITING = "waiting"
    DELIVERED = "delivered"
    FAILED = "failed"


class Delivery(models.Model):
    """One event on its way to one webhook or subscription."""

    State = DeliveryState

    event = models.ForeignKey(Event, models.CASCADE, related_name="deliveries")
    webhook = models.ForeignKey(Webhook, models.CASCADE, null=True, related_name="deliveries")
    subscription = models.ForeignKey(Subscription, models.CASCADE, null=True, related_name="deliveries")
    message_id = models.UUIDField(default=uuid4, help_text="The same at every attempt.")
    others = models.PositiveIntegerField(default=0, help_text="Later alerts or uploads of a storm that it stands for.")

    state = models.CharField(max_length=10, choices=DeliveryState, default=DeliveryState.WAITING)
    due_at = models.DateTimeField(default=now, help_text="During an attempt, when to take that attempt for lost.")
    tries = models.PositiveIntegerField(default=0, help_text="Since it was written, or last sent again by a person.")

    class Meta:
        indexes = [models.Index(fields=["state", "due_at"])]
        constraints = [
            models.CheckConstraint(condition=Q(webhook=None) ^ Q(subscription=None), name="one_receiver_a_delivery")
        ]


class Attempt(models.Model):
    delivery = models.ForeignKey(Delivery, models.CASCADE, related_name="attempts")
    started_at = models.DateTimeField()
    seconds = models.FloatField()
    error = models.TextField(blank=True, help_text="Blank if the receiver took the message.")

    class Meta:
        ordering = ["pk"]


class Clearance(models.Model):
    """The one record that says where this installation may pull and send from. A copy finds another name here."""

    database = models.TextField(blank=True)
