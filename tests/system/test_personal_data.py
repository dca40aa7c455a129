"""Plants marked values, then looks for them in every answer and, after an erasure, on the disk."""

import html
import io
import re
from collections import Counter
from urllib.parse import unquote, urljoin, urlsplit
from zipfile import ZipFile, is_zipfile

import pytest
from django.urls import Resolver404, resolve

from tests.support.factories import api_for
from tests.support.receivers import deliver
from tests.support.traces import traces_of
from tests.system.addresses import Address, addresses
from tests.system.planted import ACCOUNT_MARKS, BLIND_MARK, MARKS, hide_a_verdict, plant
from tests.system.walking import walk
from triage.domain.desk.review.pictures import MAX_PICTURES
from triage.models import Attachment, AuditEvent, Draft, User

pytestmark = [pytest.mark.stress, pytest.mark.django_db(transaction=True)]

LINKS_A_VIEW, ALERTS_PICTURED = 2, 3
SEARCHES = ("entities", "api-entities", "search", "alerts-all", "api-alerts", "history", "rows", "api-rows", "cases")


def text_of(response):
    """All that the answer holds, unpacked, and without the separators that a long number is written with."""
    content = response.data
    if is_zipfile(io.BytesIO(content)):
        with ZipFile(io.BytesIO(content)) as archive:
            content = b"".join(map(archive.read, archive.namelist()))
    # A page's length can be a member's number.
    headers = [value for name, value in response.headers.items() if name != "Content-Length"]
    text = unquote(html.unescape(f"{headers} {content.decode(errors='replace')}"))
    return re.sub(r"(?<=\d)[ ,+-](?=\d)", "", text)


def links_in(visits, seen):
    """Those with a query, such as to an entity's page, which the list of addresses cannot know. A few for each view."""
    for address, _, response in visits:
        for link in re.findall(r'(?:href|hx-get)="([^"]*)"', response.body):
            path = urljoin(address.path, html.unescape(link).partition("#")[0])
            try:
                name = resolve(urlsplit(path).path).url_name
            except Resolver404:
                continue
            kind = name, tuple(re.findall(r"[?&](\w+)=", path)), tuple(re.findall(r"column=(\w+)", path))
            if "reveal=" not in path and path not in seen and seen[kind] < LINKS_A_VIEW:
                seen.update([path, kind])
                yield Address(name, path, frozenset())


def leaks_to(user, places):
    seen = Counter(address.path for address in places)
    visits = latest = list(walk(user, places))
    for _ in range(2):
        latest = list(walk(user, list(links_in(latest, seen)), ["GET"]))
        visits = visits + latest
    assert sum("••••" in response.body for _, _, response in visits) > 20
    for address, method, response in visits:
        marks = ACCOUNT_MARKS if address.name == "first-preview" else MARKS  # A new dataset has no masked columns.
        if response.status_code == 500:
            yield f"{user}: {method} {address.path} failed"
        elif BLIND_MARK in text_of(response):
            yield f"{user}: {method} {address.path} tells of a verdict that is being reviewed blind"
        elif found := marks.search(text := text_of(response)):
            yield f"{user}: {method} {address.path}: {text[max(found.start() - 70, 0) : found.end() + 20]!r}"


def everywhere_in(dataset):
    """The planted case, list and rule come after the first of their kind, and so does the failed upload."""
    planted = {
        "attachment_id": Attachment.objects.latest("pk").pk,
        "case_id": dataset.cases.latest("pk").pk,
        "list_id": dataset.lists.latest("pk").pk,
        "rule_id": dataset.rules.latest("pk").pk,
        "source_id": dataset.sources.latest("pk").pk,
        "upload_id": dataset.uploads.filter(status="failed").earliest("pk").pk,
    }
    places = list(dict.fromkeys([*addresses(dataset), *addresses(dataset, **planted)]))
    searches = [
        Address(each.name, f"{each.path}?q={query}", each.records)
        for each in places
        if each.name in SEARCHES
        for query in ("0", "example")
    ]
    pictures = [
        Address(each.name, f"{each.path}?tab={tab}", each.records)
        for alert in dataset.alerts.decided().order_by("pk")[:ALERTS_PICTURED]
        for each in addresses(dataset, alert_id=alert.pk)
        if each.path.endswith("/picture/")
        for tab in range(MAX_PICTURES)
    ]
    return places + searches + pictures


def test_a_masked_value_is_shown_and_sent_to_nobody_and_an_erased_one_is_gone(run_jobs, receiver, mailbox, tmp_path):
    dataset, person = plant(run_jobs, receiver, tmp_path)
    people = {role: User.objects.get(username=role) for role in ("viewer", "analyst", "lead", "admin")}

    deliver()
    posted = [each.body.decode() for each in receiver.received]
    mailed = [f"{each['Subject']} {each.get_content()}" for each in mailbox]
    assert "u2022" in "".join(posted) or "••••" in "".join(posted)
    assert "••••" in "".join(mailed)
    leaks = [f"Sent: {text}" for text in posted + mailed if MARKS.search(text)]
    blind = [each for alert in hide_a_verdict(dataset) for each in addresses(dataset, alert_id=alert.pk)]
    everywhere = list(dict.fromkeys(everywhere_in(dataset) + blind))
    leaks += [leak for user in people.values() for leak in leaks_to(user, everywhere)]
    leaks += [
        f"Audit log: {text}" for text in AuditEvent.objects.values_list("detail", flat=True) if MARKS.search(text)
    ]

    Draft.objects.filter(dataset=None).delete()  # It is for another dataset, and an erasure is for one.
    assert len(traces_of(person["card"])) > 15
    erasure = {"column": "card", "value": person["card"]}
    assert api_for(people["lead"]).post(f"/api/v1/datasets/{dataset.pk}/erasures/", erasure).status_code == 202
    assert {job.state for job in run_jobs()} == {"done"}
    leaks += [f"Not erased: {place}" for place in traces_of(person["card"], person["email"])]
    after = walk(people["lead"], list(addresses(dataset)), ["GET"])
    leaks += [f"Fails once erased: {address.path}" for address, _, response in after if response.status_code == 500]
    if leaks:
        pytest.fail("\n".join(leaks))
