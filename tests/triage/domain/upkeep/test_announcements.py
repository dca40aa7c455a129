from datetime import UTC, datetime, timedelta

import time_machine
from django.utils.timezone import now

from tests.support.factories import make_alert, make_queue
from triage.domain.upkeep.announcements import announce_routine
from triage.models import Upload

FRIDAY = datetime(2024, 3, 1, 9, tzinfo=UTC)


def recorded(dataset, type):
    return list(dataset.events.filter(type=type).order_by("pk").values_list("data", flat=True))


def test_each_queue_silence_and_week_is_announced_once(dataset, analyst):
    with time_machine.travel(FRIDAY) as clock:
        for day in range(10):
            dataset.uploads.create(is_live=True, created_at=now() - timedelta(days=9 - day))
        queue = make_queue(dataset)
        make_alert(queue, "confirm", analyst)
        make_alert(queue)
        for _ in range(6 * 4):
            announce_routine(dataset)
            clock.shift(timedelta(hours=6))
    assert recorded(dataset, "queue.ready") == [{"date": "2024-03-01", "count": 1}]
    [late], [summary] = recorded(dataset, "feed.late"), recorded(dataset, "summary.weekly")
    assert late["text"].startswith("The feed is late")
    assert summary["text"].startswith("From 26 Feb 2024 to 3 Mar 2024, 1 review found 1 incident. ")


def test_a_feed_that_delivers_every_few_minutes_is_late_within_hours(dataset):
    moments = [FRIDAY - timedelta(minutes=minutes) for minutes in range(5 * 24 * 60, -1, -10)]
    Upload.objects.bulk_create(Upload(dataset=dataset, is_live=True, created_at=moment) for moment in moments)
    for minutes, announced in ((80, 0), (120, 1)):
        with time_machine.travel(FRIDAY + timedelta(minutes=minutes)):
            announce_routine(dataset)
        assert len(recorded(dataset, "feed.late")) == announced
