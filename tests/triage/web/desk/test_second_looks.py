import pytest

from tests.support.feeds import payments, upload
from triage.domain.desk.deciding.verdicts import record_verdict
from triage.domain.desk.review.claims import claim_next
from triage.domain.desk.review.second_looks import second_looks
from triage.domain.intake.datasets.settings import update_dataset


@pytest.fixture
def slip(dataset, lead, analyst, run_jobs):
    """Of 40 verdicts one is wrong: the third incident was rejected."""
    update_dataset(lead, dataset, capacity=40, audit_share=0)
    upload(lead, dataset, payments(400), run_jobs)
    incidents = []
    while alert := claim_next(analyst, dataset):
        incidents += [alert] * alert.cells["fraud"]
        record_verdict(analyst, alert, "confirm" if alert.cells["fraud"] and len(incidents) != 3 else "reject")
    return incidents[2]


def test_the_lead_is_offered_a_slip_first_until_it_has_been_looked_at(client, url, dataset, lead, slip):
    client.force_login(lead)
    assert second_looks(lead, dataset)[0].alert == slip
    assert "of 7 confirmed" in client.get(url("second-reviews")).text

    record_verdict(lead, slip, "reject", note="The holder knew of it")

    assert slip not in [look.alert for look in second_looks(lead, dataset)]


def test_a_verdict_that_an_outcome_settles_is_not_offered(dataset, lead, slip):
    dataset.outcomes.create(key=slip.key, incident=True)

    assert slip not in [look.alert for look in second_looks(lead, dataset)]
