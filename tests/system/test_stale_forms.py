"""Every form that edits something is sent from a page that is out of date. A new form fails until it is listed here."""

from dataclasses import dataclass, field
from urllib.parse import urlsplit

from django.db import transaction
from django.urls import resolve

from tests.support.accounts import set_up_second_factor, try_password
from tests.support.pages import form_with, forms_on
from tests.system.addresses import addresses
from tests.system.populated import populate
from tests.system.walking import walk
from triage.models import User

CONFLICT = "Someone else has changed this"


@dataclass(frozen=True)
class Edit:
    page: str
    control: str
    theirs: str | list[str]
    mine: str | list[str] | None
    """Another value for the same control. A single tick box has none."""
    other: dict[str, str | list[str]] = field(default_factory=dict)
    """A change to another control."""
    query: str = ""


EDITS = [
    Edit("dataset-settings", "capacity", "7", "8", {"guidelines": "Two\r\nlines"}),
    Edit("dataset-settings", "weekday_capacity_5", "0", "2", {"lease_minutes": "20"}),
    Edit("ranking-settings", "seed", "7", "8", {"zscore": "on"}),
    Edit("dataset-words", "name:amount", "sum", "total", {"unit:amount": "€"}),
    Edit("dataset-privacy", "masked_columns", ["card"], ["payment_id"], {"retention_days": "9000"}),
    Edit("member", "capacity", "7", "8", {"role": "viewer"}),
    Edit("person", "is_active", [], None, {"role": "lead"}),
    Edit("person", "email", "a@example.org", "b@example.org", {"role": "viewer"}),
    Edit("people", "requires_second_factor", "on", None),
    Edit("account", "email", "a@example.org", "b@example.org"),
    Edit("notifications", "events", ["alert.urgent"], ["feed.late"], {"with_cells": "on"}),
    Edit("case", "title", "Theirs", "Mine", {"summary": "What happened"}),
    Edit("rule-edit", "0-value", "FR", "NL", {"note": "Why"}),
    Edit("rule-edit", "name", "Theirs", "Mine", {"0-value": "FR"}),
    Edit("list", "entries", "theirs", "mine"),
    Edit("derived-columns", "formula", "lower(card)", "left(card, 2)", {"role": "category"}, "?name=short"),
    Edit("threshold", "target_precision", "0.3", "0.4", {"needs_approval": "on"}),
    Edit("dashboard", "review_cost", "3.5", "4.5", {"find_value": "90.5"}),
    Edit("source", "pattern", "*.csv", "*.json", {"name": "Nightly"}),
    Edit("connection", "name", "Theirs", "Mine"),
]
# By where they are sent, and their first control.
ADD_OR_ACT = {
    *("account_change_password oldpassword", "account_reauthenticate password", "token-new name"),
    *("people role", "service-account-new name", "members role", "members user"),
    *("dataset-new file", "upload-add file", "outcomes file", "dataset-erase column", "dataset-remove name"),
    *("case-new title", "case-step file", "case-step key", "case-step text", "alert-to-case case", "rows-ticked key"),
    *("rule-new 0-join", "list-new name", "list-join column", "list-join column", "study-new capacity"),
    *("connection-new name", "notifications url", "webhooks url"),
}
TESTED_ELSEWHERE = {
    "case-step outcome",  # In web/test_cases.py.
    *("decide reason", "alert reason", "alerts alert", "alerts-all alert"),  # In web/desk/test_stale_pages.py.
    "dataset-columns type:payment_id",  # In web/test_uploads.py, as a menu that is left alone sends a blank.
}


def test_every_editing_form_keeps_what_others_changed_and_what_was_typed(run_jobs, client, tmp_path, subtests):
    dataset = populate(run_jobs)
    dataset.derived_columns.create(name="short", formula="left(card, 1)", role="ignored")
    admin = User.objects.get(username="admin")
    places = {address.name: address for address in addresses(dataset) if not address.is_api}
    found = {_name_of(form) for _, _, page in walk(admin, places.values(), ["GET"]) for form in _fillable(page)}

    try_password("admin", client=client)
    set_up_second_factor(client)  # So that requiring one does not shut them out.
    covered = set()
    for edit in EDITS:
        with subtests.test(f"{edit.page}: {edit.control}"), transaction.atomic():
            editor = Editor(client, places[edit.page].path + edit.query, edit.control, address=str(tmp_path))
            covered.add(_name_of(editor.open()))
            _send_from_stale_pages(editor, edit)
            transaction.set_rollback(True)
    assert found - covered - ADD_OR_ACT - TESTED_ELSEWHERE == set()


class Editor:
    def __init__(self, client, page, control, **never_shown):
        self._client, self._page, self._control, self._never_shown = client, page, control, never_shown

    def open(self):
        return form_with(self._client.get(self._page), self._control)

    def save(self, form, typed):
        answer = form.send(self._client, **self._never_shown | typed)
        if 'name="previewed"' in answer.text:
            return form_with(answer, self._control).send(self._client, save="")
        return answer


def _send_from_stale_pages(editor, edit):
    stale = editor.open()
    assert editor.save(stale, {edit.control: edit.theirs}).status_code == 302
    editor.save(stale, edit.other)
    assert _holds(editor.open(), {edit.control: edit.theirs} | edit.other)
    if edit.mine is None:
        return

    refused = editor.save(stale, {edit.control: edit.mine})
    assert CONFLICT in refused.text
    assert _holds(editor.open(), {edit.control: edit.theirs})
    editor.save(form_with(refused, edit.control), {})
    assert _holds(editor.open(), {edit.control: edit.mine} | edit.other)


def _holds(form, values):
    return all(form.values[name] == (value if isinstance(value, list) else [value]) for name, value in values.items())


def _fillable(page):
    is_page = page.status_code == 200 and "text/html" in page["Content-Type"]
    return [form for form in forms_on(page) if form.controls] if is_page else []


def _name_of(form):
    return f"{resolve(urlsplit(form.address).path).url_name} {form.controls[0]}"
