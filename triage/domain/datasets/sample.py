"""The sample dataset that an empty installation offers."""

from django.core.files.base import ContentFile
from django.db import transaction
from django.utils import timezone

from detection.tables.synthetic import INCIDENT, card_payments
from triage.domain.datasets.settings import create_dataset
from triage.domain.uploads.receiving import add_upload
from triage.models import Upload, User

GUIDELINES = f"""These payments are synthetic: no card, merchant or person in them exists.
Three kinds of fraud were planted: spending sprees abroad, runs of tiny payments that test a card, and one dishonest \
merchant.
The column {INCIDENT} gives the answer, so that you can check your verdicts. The ranking never sees it."""


def create_sample(user: User) -> Upload:
    file = ContentFile(card_payments(end=timezone.now()).to_csv(index=False).encode(), "synthetic-payments.csv")
    with transaction.atomic():
        dataset = create_dataset(
            user, name="Card payments (synthetic)", capacity=25, guidelines=GUIDELINES, settling_days=0
        )
        return add_upload(user, dataset, file)
