"""What is timed. Each figure is the median of a few rounds, in which the two datasets take turns."""

import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from statistics import median
from uuid import uuid4

import psutil
from django.core.files.base import ContentFile
from django.test import Client

from benchmarks.feed import past
from benchmarks.speed.timing import Result, Timing
from detection.tables.roles import Roles
from triage.domain.core.jobs import runs
from triage.domain.intake.datasets.settings import create_dataset, update_dataset
from triage.domain.intake.uploads.receiving import add_upload
from triage.domain.upkeep.accounts.tokens import create_token
from triage.domain.upkeep.accounts.users import add_user
from triage.models import User
from triage.models.jobs import Lane

EARLY, LATE = 20, 2_000
UNTIMED_ROUNDS, TIMED_ROUNDS = 3, 5
PAYMENT_ROLES = Roles(time="time", entities=("card", "terminal"), amount="amount", categories=("channel",))
READING_ROLES = Roles(time="time", entities=("host",), measures=("load",), series=True)


class Feed:
    """A dataset with its lead, and the times of what was done to it."""

    def __init__(self, capacity: int = 50) -> None:
        self.lead = add_user(uuid4().hex, "lead")
        self.dataset = create_dataset(self.lead, name="Timed", capacity=capacity)
        self.headers = _headers_of(self.lead)
        self.client = Client(headers=self.headers, SERVER_NAME="127.0.0.1")
        self.client.force_login(self.lead)
        self.seconds = defaultdict[str, list[float]](list)

    def add_analyst(self) -> dict[str, str]:
        """Returns the headers that sign their requests."""
        analyst = add_user(uuid4().hex, "analyst")
        self.dataset.memberships.create(user=analyst, role="analyst")
        return _headers_of(analyst)

    @contextmanager
    def timing(self, work: str) -> Iterator[None]:
        start = _cpu_seconds()
        yield
        self.seconds[work].append(_cpu_seconds() - start)

    def send(self, content: bytes) -> None:
        with self.timing("Upload to a ready queue"):
            upload = add_upload(self.lead, self.dataset, ContentFile(content, "rows.csv"))
            run_next_job()
        upload.refresh_from_db()
        assert upload.status == "done", upload.error
        run_jobs()
        self.dataset.refresh_from_db()

    def post(self, address: str, body: object = None) -> dict:
        response = self.client.post(f"/api/v1/datasets/{self.dataset.pk}/{address}", body, "application/json")
        assert response.status_code in (200, 202), response.content
        return response.json()

    def decide(self, verdict: str) -> None:
        alert = self.post("next/")
        self.client.post(f"/api/v1/alerts/{alert['id']}/verdict/", {"verdict": verdict}, "application/json")

    def usual(self, work: str) -> Timing:
        return Timing(median(self.seconds[work][-TIMED_ROUNDS:]))

    def review_one(self) -> None:
        pages = f"/datasets/{self.dataset.pk}"
        with self.timing("The next alert"):
            alert = self.client.post(f"/api/v1{pages}/next/").json()
        with self.timing("Its pictures"):
            assert self.client.get(f"{pages}/alerts/{alert['id']}/picture/").status_code == 200
        verdict = "reject" if alert["rank"] % 3 else "confirm"
        self.client.post(f"/api/v1/alerts/{alert['id']}/verdict/", {"verdict": verdict}, "application/json")
        with self.timing("Re-ranking"):
            assert run_jobs()
        with self.timing("The dashboard"):
            assert self.client.get(f"{pages}/dashboard/").status_code == 200


def hourly(kind: str) -> Iterator[Result]:
    """The timed uploads are those around the 20th and the 2,000th."""
    rows_at, roles = (past.readings, READING_ROLES) if kind == "series" else (past.payments, PAYMENT_ROLES)
    feeds = {number - UNTIMED_ROUNDS - TIMED_ROUNDS // 2: Feed() for number in (EARLY, LATE)}
    for first, feed in feeds.items():
        feed.send(rows_at(1).to_csv(index=False).encode())
        ranking = replace(feed.dataset.ranking, group_by="card" if kind == "grouped" else None)
        update_dataset(feed.lead, feed.dataset, roles=roles, ranking=ranking)
        past.fast_forward(feed.dataset, [rows_at(hour) for hour in range(2, first)])
        run_jobs()
    for step in range(UNTIMED_ROUNDS + TIMED_ROUNDS):
        for first, feed in feeds.items():
            feed.send(rows_at(first + step).to_csv(index=False).encode())
            feed.review_one()
    early, late = feeds.values()
    for work in late.seconds:
        yield Result(f"{work}, {kind}", late.usual(work), f"At upload {EARLY}", early.usual(work))


def run_next_job() -> bool:
    if job := runs.claim_next(Lane.QUICK, "timed") or runs.claim_next(Lane.LONG, "timed"):
        runs.run(job)
    return bool(job)


def run_jobs() -> int:
    return sum(iter(run_next_job, False))


def _headers_of(user: User) -> dict[str, str]:
    return {"Authorization": f"Token {create_token(user, 'timed')}"}


def _cpu_seconds() -> float:
    """With the children that parse files."""
    return time.process_time() + sum(sum(child.cpu_times()[:4]) for child in psutil.Process().children())
