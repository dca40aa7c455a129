"""The sample datasets that a new user can start from."""

from django.core.files.base import ContentFile
from django.db import transaction
from django.utils import timezone

from detection.samples.catalogue import find_sample
from triage.domain.intake.datasets.settings import create_dataset
from triage.domain.intake.uploads.receiving import add_upload
from triage.models import Upload, User


def create_sample(user: User, kind: str) -> Upload:
    sample = find_sample(kind)
    file = ContentFile(sample.write(timezone.now()).encode(), f"synthetic-{kind}.{sample.suffix}")
    guidelines = f"These rows are synthetic: nobody and nothing in them exists.\nPlanted: {sample.planted}"
    with transaction.atomic():
        dataset = create_dataset(
            user, name=f"{sample.title} (synthetic)", capacity=25, guidelines=guidelines, settling_days=0
        )
        return add_upload(user, dataset, file)
