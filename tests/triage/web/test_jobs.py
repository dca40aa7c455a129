from django.urls import reverse
from django.utils import timezone
from playwright.sync_api import expect

from detection.errors import InputError
from triage.domain.core.jobs.health import record_heartbeat
from triage.domain.core.jobs.lifecycle import enqueue
from triage.models.jobs import SILENCE_LIMIT, Lane, Worker


def test_a_lead_cancels_and_retries_a_job_and_sees_how_it_ends(
    live_server, page, sign_in, check_accessibility, dataset, lead, handlers, run_jobs
):
    def fail(job):
        raise InputError('Column "<b>x</b>" is missing.')

    handlers.run = fail
    enqueue("free", dataset)
    sign_in(lead)
    page.goto(live_server.url + reverse("jobs", args=[dataset.pk]))
    row = page.get_by_role("row", name="A free job")

    row.get_by_role("button", name="Cancel").click()
    expect(row).to_contain_text("Cancelled")
    row.get_by_role("button", name="Retry").click()
    expect(row).to_contain_text("Queued")
    run_jobs()
    expect(row).to_contain_text('Column "<b>x</b>" is missing.')
    check_accessibility(page)


def test_pages_say_when_a_lane_has_no_worker(client, dataset, viewer):
    def text():
        return client.get(reverse("jobs", args=[dataset.pk])).text

    client.force_login(viewer)
    record_heartbeat("one", Lane.QUICK)
    assert "No worker is running for long and pull jobs." in text()
    record_heartbeat("two", Lane.LONG)
    record_heartbeat("three", Lane.PULL)
    assert "No worker" not in text()
    Worker.objects.update(heartbeat=timezone.now() - SILENCE_LIMIT)
    assert "No worker is running." in text()
