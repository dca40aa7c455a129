"""One file added to a dataset."""

from django.db import models

from triage.models.datasets import Dataset


class Upload(models.Model):
    dataset = models.ForeignKey(Dataset, models.CASCADE, related_name="uploads")
    name = models.CharField(max_length=255)
    known_normal = models.BooleanField(default=False)

    def __str__(self) -> str:
        return self.name
