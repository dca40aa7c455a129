"""Labelled payments as a dataset in the app."""

from django.core.files.base import ContentFile

from detection.tables.roles import Roles
from triage.domain.intake.datasets.choices import Chosen, choose
from triage.domain.intake.uploads.receiving import add_upload


def as_file(frame):
    return ContentFile(frame.to_csv(index=False).encode(), "payments.csv")


def load(lead, dataset, run_jobs, frame, **more_roles):
    """Upload the payments, with `fraud` as the known label unless another is named."""
    usual = {"time": "time", "amount": "amount", "measures": ("noise",), "row_id": "payment_id", "label": "fraud"}
    dataset.roles = Roles(**usual | more_roles)
    choose(dataset, Chosen(tuple(frame.columns)))
    dataset.save()
    add_upload(lead, dataset, as_file(frame))
    assert not any(job.error for job in run_jobs())
    dataset.refresh_from_db()
    return dataset
