"""The one lock under which a dataset's queues, alerts and settings change."""

from collections.abc import Iterator
from contextlib import contextmanager

from django.db import transaction

from triage.domain.core.errors import get_or_not_found
from triage.models import Dataset


@contextmanager
def locked(dataset: Dataset) -> Iterator[None]:
    """A transaction that others on this dataset wait for, so keep it short. SQLite locks at BEGIN IMMEDIATE instead."""
    with transaction.atomic():
        # no_key lets PostgreSQL go on inserting rows that point at the dataset.
        get_or_not_found(Dataset.objects.select_for_update(no_key=True).only("pk"), pk=dataset.pk)
        yield
