"""What is kept of rows and verdicts that have gone, so that they count again if they come back."""

from django.db import models
from django.utils.timezone import now

from triage.models.alerts import Alert, Verdict
from triage.models.datasets import Dataset


class RemovedRow(models.Model):
    """A row that an alert, case, note or outcome still names."""

    dataset = models.ForeignKey(Dataset, models.CASCADE, related_name="removed_rows")
    key = models.BigIntegerField()
    columns = models.JSONField(help_text="Those that it is known again by.")
    fingerprint = models.BigIntegerField(help_text="Of its values in those columns.")
    removed_at = models.DateTimeField(default=now)


class Withdrawal(models.Model):
    """How a decided alert stood when it was withdrawn."""

    alert = models.OneToOneField(Alert, models.CASCADE, related_name="withdrawal")
    verdict = models.ForeignKey(Verdict, models.CASCADE, related_name="+")
    place = models.PositiveIntegerField(null=True)
    review_seconds = models.FloatField(null=True)
