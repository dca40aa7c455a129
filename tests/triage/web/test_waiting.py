"""A page that waits for a job stops asking once the job has ended, so it must show what the job left."""

import re

import pytest
from django.core.files.base import ContentFile
from django.db import connection
from django.urls import reverse

from detection.tables.options import ReadOptions
from tests.support.feeds import payments
from tests.support.review_history import make_history
from tests.support.sources import add_source, connect
from triage.domain.figures.threshold.recalibration import request_recalibration
from triage.domain.intake.sources.runs import request_pull
from triage.domain.intake.uploads.receiving import add_upload


@pytest.fixture
def get_as_jobs_end(client, lead, run_jobs):
    """Get a page, and let the waiting jobs run just before it asks about them."""
    client.force_login(lead)

    def get(name, *arguments, headers=None):
        depth, moments = len(connection.savepoint_ids), []

        def run_jobs_first(execute, sql, *rest):
            is_locked = len(connection.savepoint_ids) > depth
            if 'FROM "triage_job"' in sql and not is_locked and not moments:
                moments.append(sql)
                assert run_jobs()
            return execute(sql, *rest)

        with connection.execute_wrapper(run_jobs_first):
            text = client.get(reverse(name, args=arguments), headers=headers).text
        assert moments
        return text

    return get


def test_the_threshold_shows_the_version_of_a_recalibration_that_ends_meanwhile(get_as_jobs_end, dataset, lead):
    make_history(dataset, lead)
    request_recalibration(lead, dataset)

    assert "Version 1, since" in get_as_jobs_end("threshold", dataset.pk)


@pytest.mark.parametrize("is_across", [False, True])
def test_the_desk_shows_an_alert_of_a_queue_that_is_filled_meanwhile(get_as_jobs_end, add, dataset, lead, is_across):
    rows = payments(120).drop(columns="fraud")
    add(rows[:60], known_normal=True)
    file = ContentFile(rows[60:].to_csv(index=False).encode(), "rows.csv")
    add_upload(lead, dataset, file, ReadOptions())

    address = ["review-all"] if is_across else ["review", dataset.pk]
    text = get_as_jobs_end(*address, headers={"HX-Request": "true"})

    assert "Why it stands out" in text
    assert dataset.alerts.held_by(lead).count() == 1


def test_a_source_shows_the_run_that_ends_meanwhile(get_as_jobs_end, dataset, lead, admin, tmp_path):
    source = add_source(lead, dataset, connect(admin, "folder", str(tmp_path)))
    request_pull(source)

    assert re.search(r"Last run</dt><dd>\d", get_as_jobs_end("source", dataset.pk, source.pk))
