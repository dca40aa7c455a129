import pytest
from django.urls import reverse

from tests.support.feeds import payments, upload


@pytest.fixture
def fed(dataset, lead, run_jobs):
    """The dataset, with generated payments and today's queue."""
    dataset.verdict_reasons = ["Stolen card", "Known customer"]
    dataset.guidelines = "Call the <b>holder</b> first."
    dataset.save()
    upload(lead, dataset, payments(), run_jobs)
    return dataset


@pytest.fixture
def url(dataset):
    return lambda name, *arguments: reverse(name, args=[dataset.pk, *arguments])
