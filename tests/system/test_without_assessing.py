"""No request assesses rows or waits for a job that does."""

from datetime import timedelta

import pytest
from django.utils import timezone

from detection.ranking import assessment
from tests.system.addresses import addresses
from tests.system.populated import populate
from tests.system.test_access import walk
from triage.domain.ranking.scoring import recipes
from triage.models import User

pytestmark = pytest.mark.stress


def test_every_address_answers_after_an_upgrade_although_nothing_can_be_assessed(run_jobs, monkeypatch, time_machine):
    dataset, admin = populate(run_jobs), User.objects.get(username="admin")
    attempts = []
    monkeypatch.setattr(recipes, "_code", lambda: "a later version")
    monkeypatch.setattr(assessment, "describe_records", lambda *_: attempts.append(1) or 1 / 0)

    for days in (0, 1):
        time_machine.move_to(timezone.now() + timedelta(days=days))
        statuses = {
            (method, address.path): response.status_code
            for address, method, response in walk(admin, list(addresses(dataset)), ["GET", "POST"])
            if address.name != "readyz"  # No worker runs.
        }
        assert {request: status for request, status in statuses.items() if status >= 500} == {}
        assert statuses["GET", f"/datasets/{dataset.pk}/review/"] == 200
    assert attempts == []
