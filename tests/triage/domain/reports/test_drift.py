from datetime import timedelta

import numpy as np
import pandas as pd
from django.core.files.uploadedfile import SimpleUploadedFile
from django.utils.timezone import now

from tests.support.factories import api_for
from tests.support.review_history import make_history
from triage.domain.reports.drift import notices_of
from triage.domain.threshold.recalibration import request_recalibration


def kinds(dataset):
    return [notice.kind for notice in notices_of(dataset)]


def test_a_moved_column_and_a_stale_reference_are_noticed(dataset, lead, run_jobs):
    rng = np.random.default_rng(0)
    for heat in (20, 30):
        rows = pd.DataFrame({"heat": rng.normal(heat, 2, 200), "speed": rng.normal(5, 1, 200)})
        file = SimpleUploadedFile("rows.csv", rows.to_csv(index=False).encode())
        api_for(lead).post(f"/api/v1/datasets/{dataset.pk}/uploads/", {"file": file}, format="multipart")
        run_jobs()
    dataset.uploads.filter(pk=dataset.uploads.live().first().pk).update(known_normal=True)
    request_recalibration(lead, dataset)
    run_jobs()
    assert kinds(dataset) == ["column", "stale_reference"]
    assert all("heat" in notice.text and "speed" not in notice.text for notice in notices_of(dataset))


def test_falling_precision_is_noticed_and_the_notice_goes_when_it_recovers(dataset, lead, run_jobs):
    make_history(dataset, lead, days=10, base_rate=0.1)
    last_days = dataset.alerts.filter(queue__date__gt=dataset.today - timedelta(5))
    for decision, expected in (("reject", ["precision"]), ("confirm", [])):
        last_days.update(decision=decision)
        request_recalibration(lead, dataset)
        run_jobs()
        assert kinds(dataset) == expected


def test_a_daily_feed_that_stopped_is_noticed(dataset):
    for days in range(7, 2, -1):
        dataset.uploads.create(name="rows.csv", is_live=True, created_at=now() - timedelta(days))
    assert kinds(dataset) == ["late_feed"]
