from datetime import timedelta

from django.utils import timezone

from tests.support.feeds import payments, upload
from triage.domain.desk.deciding.verdicts import record_verdict
from triage.domain.desk.review.claims import claim_next
from triage.domain.ranking.scoring.feedback import gather_feedback


def test_an_earlier_days_verdict_that_is_corrected_or_withdrawn_counts_at_once(dataset, lead, run_jobs, time_machine):
    upload(lead, dataset, payments(30), run_jobs)
    alert = record_verdict(lead, claim_next(lead, dataset), "reject")
    time_machine.move_to(timezone.now() + timedelta(days=1))
    assert gather_feedback(dataset).confirmed.tolist() == [False]

    record_verdict(lead, alert, "confirm")
    assert gather_feedback(dataset).confirmed.tolist() == [True]
    dataset.alerts.update(withdrawn=True)
    assert gather_feedback(dataset).confirmed.tolist() == []
