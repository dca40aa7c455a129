"""Ten payments with a ring in them, stored without being ranked, so that every figure can be counted by hand."""

from datetime import UTC, datetime

import pyarrow as pa
import pytest
from django.urls import reverse

from detection.tables.roles import Roles
from tests.support.factories import api_for, make_queue
from triage.domain.ranking.queues.slots import alert_for_row
from triage.domain.store.storage.rows import fetch_rows
from triage.domain.store.storage.segments import KEY, KEYS_AN_UPLOAD, ORIGIN, write_segments
from triage.models import Segment

COLUMNS = {"time": "time", "user": "text", "device": "text", "shop": "text", "amount": "number", "city": "text"}
ROWS = [
    ("2024-03-01 10:00", "mallory", "dev-1", "north", 100.0, "Москва"),
    ("2024-03-01 10:05", "mallory", "dev-1", "north", 200.0, "Oslo"),
    ("2024-03-01 10:10", "mallory", "dev-2", "south", 300.5, "Oslo"),
    ("2024-03-01 11:00", "trudy", "dev-2", "south", 400.0, "=1+1"),
    ("2024-01-01 09:00", "mallory", "dev-3", "south", 2.0, "Oslo"),
    ("2024-03-01 12:00", "alice", "dev-4", "north", 10.0, "Oslo"),
    ("2024-03-01 13:00", "bob", "dev-5", "north", 20.0, None),
    ("2024-03-01 14:00", "mal", "dev-6", "south", 30.0, "Oslo"),
    ("2024-03-01 15:00", "carol", None, "south", None, "Oslo"),
    ("2024-03-01 16:00", "dave", "dev-7", "south", 50.0, "Oslo"),
]


class Ring:
    """Rows are named by their numbers, from 1."""

    def __init__(self, dataset):
        self.dataset = dataset
        dataset.columns = [{"name": name, "type": kind} for name, kind in COLUMNS.items()]
        dataset.roles = Roles(time="time", entities=("user", "device", "shop"), amount="amount", categories=("city",))
        dataset.save()
        self._upload = dataset.uploads.create(name="ring.csv", is_live=True)
        cells = dict(zip(COLUMNS, zip(*ROWS, strict=True), strict=True))
        cells["time"] = [datetime.fromisoformat(text).replace(tzinfo=UTC) for text in cells["time"]]
        keys = self.keys(*range(1, len(ROWS) + 1))
        rows = pa.table({KEY: keys, ORIGIN: keys, **cells})
        for part in (rows[:2], rows[2:8], rows[8:9], rows[9:]):
            Segment.objects.bulk_create(write_segments(dataset.pk, Segment.Log.CURRENT, part, dataset.roles))

    def key(self, number):
        return self._upload.pk * KEYS_AN_UPLOAD + number

    def keys(self, *numbers):
        return [self.key(number) for number in numbers]

    def alert(self, number):
        """Put the row last in today's queue."""
        queue, key = make_queue(self.dataset), self.key(number)
        row = fetch_rows(self.dataset, [key])[key]
        alert = alert_for_row(queue, key, row, slot="ranked", score=1 / number, position=queue.alerts.count() + 1)
        alert.save()
        return alert

    def page(self, name, *arguments):
        return reverse(name, args=[self.dataset.pk, *arguments])

    def api(self, user, method, path, body=None, format="json"):
        """A path is under the dataset, unless it starts with a slash."""
        address = f"/api/v1{path}" if path.startswith("/") else f"/api/v1/datasets/{self.dataset.pk}/{path}"
        send = getattr(api_for(user), method)
        return send(address, body) if method == "get" else send(address, body, format=format)

    def change(self, **settings):
        vars(self.dataset).update(settings)
        self.dataset.save()


@pytest.fixture
def ring(dataset):
    return Ring(dataset)
