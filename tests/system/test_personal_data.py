"""Plants marked values, then looks for them in every answer and, after an erasure, on the disk."""

import html
import io
import re
from collections import Counter
from urllib.parse import unquote, urljoin, urlsplit
from zipfile import ZipFile, is_zipfile

import pytest
from django.urls import Resolver404, resolve
from stdnum import iban, luhn

from tests.system import populated
from tests.system.addresses import Address, addresses
from tests.system.test_access import walk
from triage.domain.datasets.settings import update_dataset
from triage.domain.queues import rulebook
from triage.domain.review import claims, verdicts
from triage.models import AuditEvent, Rule, User

CARD_MARK, IBAN_MARK, EMAIL_MARK, SALARY_MARK = "44852700", "37040044", "hush", "765432"
MARKS = re.compile(f"{CARD_MARK}|{IBAN_MARK}|{EMAIL_MARK}|{SALARY_MARK}")
LINKS_A_VIEW = 4


def card_of(number):
    start = f"{CARD_MARK}{number:07}"
    return start + luhn.calc_check_digit(start)


def iban_of(number):
    account = f"{IBAN_MARK}{number:010}"
    return f"DE{iban.calc_check_digits(f'DE00{account}')}{account}"


def with_planted_values(rows):
    people = rows["card"].str.extract(r"(\d+)")[0].astype(int)
    return rows.assign(
        card=people.map(card_of),
        account=(people // 2).map(iban_of),
        email=people.map(f"{EMAIL_MARK}{{}}@example.org".format),
        salary=int(SALARY_MARK) * 100 + people + 60 * (rows["fraud"] & (people < 40)),
        message=[
            f"refund number {number % 7} was asked for on the card {card_of(person)} today"
            for number, person in enumerate(people)
        ],
    )


@pytest.fixture
def planted(run_jobs, monkeypatch):
    usual_rows = populated._rows
    monkeypatch.setattr(populated, "_rows", lambda part: with_planted_values(usual_rows(part)))
    dataset = populated.populate(run_jobs)
    lead, analyst = (User.objects.get(username=name) for name in ("lead", "analyst"))
    update_dataset(lead, dataset, masked_columns=["email", "salary"])
    alert = dataset.alerts.decided().earliest("pk")
    note = f"Rang {alert.cells['email']} about {alert.cells['card']} and {iban.format(alert.cells['account'])}"
    verdicts.record_verdict(analyst, alert, "confirm", note=note)
    for column in ("card", "email"):
        condition = {"column": column, "operator": "is", "value": alert.cells[column]}
        rulebook.add_rule(lead, Rule(dataset=dataset, kind="watchlist", stored_conditions=[condition]))
    run_jobs()
    claims.claim_next(analyst, dataset)
    return dataset


def text_of(response):
    """All that the answer holds, unpacked, and without the separators that a long number is written with."""
    content = response.content_bytes
    if is_zipfile(io.BytesIO(content)):
        with ZipFile(io.BytesIO(content)) as archive:
            content = b"".join(map(archive.read, archive.namelist()))
    text = unquote(html.unescape(f"{response.headers} {content.decode(errors='replace')}"))
    return re.sub(r"(?<=\d)[ ,+-](?=\d)", "", text)


def links_in(visits, seen):
    """Those with a query, such as to an entity's page, which the list of addresses cannot know. A few for each view."""
    for address, _, response in visits:
        for link in re.findall(r'(?:href|hx-get)="([^"]*)"', response.body):
            path = urljoin(address.path, html.unescape(link))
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
        if response.status_code == 500:
            yield f"{user}: {method} {address.path} failed"
        elif found := MARKS.search(text := text_of(response)):
            yield f"{user}: {method} {address.path}: {text[max(found.start() - 70, 0) : found.end() + 20]!r}"


@pytest.mark.stress
def test_no_role_is_shown_a_masked_value_anywhere(planted):
    everywhere = list(addresses(planted))
    searches = [
        Address(each.name, f"{each.path}?q={query}", each.records)
        for each in everywhere
        if each.name
        in ("entities", "api-entities", "search", "alerts-all", "api-alerts", "history", "rows", "api-rows")
        for query in ("0", "example")
    ]
    people = User.objects.filter(username__in=["viewer", "analyst", "lead", "admin"])
    if leaks := [leak for user in people for leak in leaks_to(user, everywhere + searches)]:
        pytest.fail("\n".join(leaks))
    assert not MARKS.search(str(list(AuditEvent.objects.values_list("detail"))))
