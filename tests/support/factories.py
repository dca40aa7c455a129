"""Small records for tests that do not need the ranking."""

import time
from itertools import count

import pytest
from django.contrib.auth.signals import user_logged_in
from django.utils import timezone
from rest_framework.test import APIClient

from triage.domain.upkeep.accounts.tokens import create_token
from triage.models import Alert, Dataset, Queue, Upload, User

_numbers = count(1)


def make_user(role="analyst", dataset=None, name=None):
    user = User.objects.create(username=name or f"{role}{next(_numbers)}", role=role)
    if dataset:
        dataset.memberships.create(user=user, role=role)
    return user


def make_queue(dataset, date=None, capacity=None):
    defaults = {
        "capacity": dataset.capacity if capacity is None else capacity,
        "is_filled": True,
        "ranking_applied": 1,
        "rankings_started": 1,
    }
    return Queue.objects.get_or_create(dataset=dataset, date=date or dataset.today, defaults=defaults)[0]


def make_alert(queue, decision="", by=None, **fields):
    """The queue's next alert: waiting, or served and decided when a decision is given."""
    dataset, number, position = queue.dataset, next(_numbers), queue.alerts.count() + 1
    upload = dataset.uploads.first() or Upload.objects.create(dataset=dataset, name="rows.csv")
    usual = {"key": number, "row": number, "cells": {}, "score": 1 / position, "slot": "ranked", "source": "zscore"}
    if decision:
        now, rank = timezone.now(), queue.alerts.served().count() + 1
        usual |= {"rank": rank, "served_at": now, "decision": decision, "decided_by": by, "decided_at": now}
        if fields.get("slot") not in ("audit", "second"):
            usual["place"] = queue.alerts.filter(place__isnull=False).count() + 1
    alert = Alert.objects.create(dataset=dataset, queue=queue, upload=upload, position=position, **usual | fields)
    if decision and by:
        alert.verdicts.create(user=by, decision=decision)
    return alert


def api_for(user):
    return APIClient(headers={"Authorization": f"Token {create_token(user, 'test')}"})


@pytest.fixture(autouse=True)
def _forced_sessions_are_under_way():
    """So that a test which counts a page's queries does not count those of a session's first request."""

    def mark(request, **_):
        if request.method is None:
            request.session.update({"began": time.time(), "renewed": time.time()})

    user_logged_in.connect(mark)
    yield
    user_logged_in.disconnect(mark)


@pytest.fixture
def dataset(db):
    return Dataset.objects.create(name="Payments", capacity=10, follow_days=0)


@pytest.fixture
def admin(db):
    return make_user("admin")


@pytest.fixture
def lead(dataset):
    return make_user("lead", dataset)


@pytest.fixture
def analyst(dataset):
    return make_user("analyst", dataset)


@pytest.fixture
def viewer(dataset):
    return make_user("viewer", dataset)


@pytest.fixture
def queue(dataset):
    return make_queue(dataset)
