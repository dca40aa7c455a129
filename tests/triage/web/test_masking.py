import re
from datetime import timedelta
from html import unescape

import pandas as pd
import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.urls import reverse
from django.utils import timezone

from tests.support.accounts import client_of
from tests.support.factories import api_for, make_queue
from tests.support.feeds import payments
from tests.support.pages import form_with
from triage.domain.core.jobs.lifecycle import enqueue
from triage.domain.desk.cases.lifecycle import open_case
from triage.domain.desk.deciding.verdicts import record_verdict
from triage.domain.desk.review.claims import claim_next
from triage.domain.desk.review.pictures import MAX_PICTURES
from triage.domain.intake.datasets.settings import update_dataset
from triage.domain.ranking.queues.deriving import remove_derived, save_derived
from triage.domain.ranking.queues.named_lists import save_list
from triage.domain.ranking.queues.rulebook import add_rule
from triage.domain.store.privacy.reader import Reader
from triage.domain.store.privacy.shown import Shown
from triage.domain.store.storage.rows import count_rows
from triage.domain.upkeep.accounts.members import set_member
from triage.domain.upkeep.erasure.erasures import request_erasure
from triage.models import AuditEvent, Case, Rule

CARD = "4485270000000005"


@pytest.fixture
def staff(add, dataset):
    numbers = pd.Series(range(60))
    salary = (76_543_200 + numbers % 9).mask(numbers == 7, 76_543_299)
    add(pd.DataFrame({"card": CARD, "desk": (numbers % 3).map("hush {}".format), "salary": salary}))
    return dataset


def logged(action):
    return list(AuditEvent.objects.filter(action=action).order_by("pk").values_list("detail", flat=True))


def test_revealing_needs_the_permission_and_is_logged(staff, lead, analyst):
    client, rows = client_of(analyst), reverse("rows", args=[staff.pk])
    assert client.get(rows, {"reveal": "true"}).status_code == 403
    set_member(lead, staff, analyst, may_reveal=True)
    assert (CARD in client.get(rows).text, logged("reveal")) == (False, [])
    assert (CARD in client.get(rows, {"reveal": "true"}).text, logged("reveal")) == (True, [rows])


def test_masking_and_retention_are_logged_and_a_misspelt_column_is_refused(staff, lead):
    api, address = api_for(lead), f"/api/v1/datasets/{staff.pk}/"
    assert api.patch(address, {"masked_columns": ["salery"]}, format="json").status_code == 400
    saved = api.patch(address, {"masked_columns": ["Salary"], "retention_days": 30}, format="json")
    assert saved.json()["masked_columns"] == ["salary"]
    assert logged("setting") == ["Masked columns: none to ['salary']", "Days that rows are kept: none to 30"]


def test_a_masked_time_is_in_no_picture(add, dataset, lead):
    add(payments(60))
    alert = claim_next(lead, dataset)

    def plots_times():
        picture = f"/datasets/{dataset.pk}/alerts/{alert.pk}/picture/"
        return any('"kind": "time"' in client_of(lead).get(picture, {"tab": tab}).text for tab in range(MAX_PICTURES))

    assert plots_times()
    update_dataset(lead, dataset, masked_columns=["time"])
    assert not plots_times()


def test_pictures_and_examples_show_no_masked_value(staff, lead):
    client, alert = client_of(lead), claim_next(lead, staff)

    def shown():
        picture = f"/datasets/{staff.pk}/alerts/{alert.pk}/picture/"
        pages = [client.get(picture, {"tab": tab}) for tab in range(MAX_PICTURES)]
        pages.append(client.get(reverse("dataset-columns", args=[staff.pk])))
        text = "".join(page.text for page in pages).replace(",", "")
        return "hush" in text, "765432" in text

    assert shown() == (True, True)
    update_dataset(lead, staff, masked_columns=["desk", "salary"])
    assert shown() == (False, False)


@pytest.mark.parametrize(
    "lines",
    [
        pytest.param([f"{CARD},desk,765432 gross"], id="an unreadable cell"),
        pytest.param([f"{CARD},desk,about 765432 or so"] * 70, id="a column that fails the file"),
        pytest.param([f'{CARD},"desk",765432,"and more"'], id="a line that is too long"),
    ],
)
def test_what_is_said_of_a_file_quotes_no_masked_cell(staff, add, lead, analyst, lines):
    upload = add(
        "\n".join(["card,desk,salary", *(f"{CARD},desk,{pay}" for pay in range(60)), *lines, f"{CARD},desk,1"])
    )
    addresses = [reverse("upload", args=[staff.pk, upload.pk]), f"/api/v1/uploads/{upload.pk}/"]

    def shown(user, **query):
        answers = [client_of(user).get(addresses[0], query), api_for(user).get(addresses[1], query)]
        return ["765432" in answer.text for answer in answers]

    assert shown(analyst) == [True, True]
    update_dataset(lead, staff, masked_columns=["salary"])
    assert (shown(analyst), shown(lead, reveal="true")) == ([False, False], [True, True])
    assert "765432" not in client_of(lead).get(reverse("jobs", args=[staff.pk])).text


def test_broken_json_is_not_quoted_up_to_the_middle_of_a_card(add):
    error = add(f'[{{"a": 1 "card": "{CARD}"}}, {{"a": 2}}]').error
    assert ("JSON is broken" in error, CARD[:7] in error) == (True, False)


@pytest.fixture
def masked(ring):
    ring.change(masked_columns=["user"])
    return ring


def test_an_error_keeps_its_own_words_once_a_column_is_masked(staff, add, lead):
    update_dataset(lead, staff, masked_columns=["salary"])
    error = Shown(add("\n".join(["card,desk,salary", *["a,b,1"] * 200, *["a,b,765432,more"] * 5, "a,b,1"]))).error
    assert ('"••••"' in error, 'option "unreadable"' in error, "765432" in error) == (True, True, False)


def test_an_error_names_columns_but_no_row_that_was_taken_for_a_header(staff, add, lead):
    update_dataset(lead, staff, masked_columns=["desk"])
    error = Shown(add("card,hush 9\n" + f"{CARD},hush 1\n" * 9)).error
    assert ('"salary"' in error, 'columns are "card", "••••"' in error, "hush" in error) == (True, True, False), error


def test_a_refused_filter_quotes_no_masked_value(staff, lead, analyst):
    update_dataset(lead, staff, masked_columns=["desk"])
    save_list(lead, staff, "Desks", ["hush 1", "(hush 2"])
    reference = Reader(staff).reference("desk", "hush 1")

    def refusal(**condition):
        query = {f"0-{name}": value for name, value in condition.items()}
        page = client_of(analyst).get(reverse("rows", args=[staff.pk]), query)
        return unescape(page.text)

    by_list = {"operand": "list_name", "list_name": "Desks"}
    for expected, page in {
        'entry 1 of the list "Desks" is not a number': refusal(column="salary", operator="is", **by_list),
        "cannot be used: missing )": refusal(column="card", operator="matches_pattern", **by_list),
        '"desk" is masked': refusal(column="desk", operator="is_in_subnet", value=reference),
        '"lots" is not a number': refusal(column="salary", operator="is", value="lots"),
    }.items():
        assert (expected in page, "hush" in page) == (True, False), expected


def test_a_refusal_tells_neither_a_masked_bound_nor_its_size(staff, lead, analyst):
    update_dataset(lead, staff, masked_columns=["salary"])
    reference = Reader(staff).reference("salary", 76_543_299)
    between = {"0-column": "salary", "0-operator": "is_between", "0-value": f"{reference}, 5"}
    page = unescape(client_of(analyst).get(reverse("rows", args=[staff.pk]), between).text)
    assert ('"salary" is masked' in page, "lower value first" in page) == (True, False)

    rule = {"kind": "mute", "conditions": [{"column": "salary", "operator": "is", "value": "76543299 net"}]}
    refused = api_for(lead).post(f"/api/v1/datasets/{staff.pk}/rules/", rule, format="json")
    assert '"••••" is not a number' in refused.json()["detail"]


def test_a_refused_file_quotes_no_masked_cell(staff, lead):
    update_dataset(lead, staff, masked_columns=["desk"])
    file = SimpleUploadedFile("desks.csv", b"hush 1,north\nhush 2,south\n")
    lookup = {"name": "Desks", "key": "desk", "file": file}
    detail = api_for(lead).post(f"/api/v1/datasets/{staff.pk}/lists/", lookup, format="multipart").json()["detail"]
    assert ('no column "desk"' in detail, "hush" in detail) == (True, False), detail


def test_a_panel_is_revealed_with_its_page(masked, lead):
    page = masked.page("alert", masked.alert(1).pk)
    panels = [
        client_of(lead).get(f"{page}cited/", headers={"HX-Request": "true", "HX-Current-URL": address}).text
        for address in (page, f"{page}?reveal=true")
    ]
    assert ["mallory" in panel for panel in panels] == [False, True]


def test_typed_text_is_searched_for_the_masked_values_of_any_row(masked, lead):
    case = open_case(lead, masked.dataset, title="A ring", summary="Trudy knows bob, but not bobby")
    assert re.fullmatch(r"•••• \w{6} knows •••• \w{6}, but not bobby", Shown(case).summary)


@pytest.mark.parametrize("cause", ["removal", "retention"])
def test_typed_text_stays_masked_once_its_rows_are_gone_until_it_is_erased(staff, lead, remove, run_jobs, cause):
    update_dataset(lead, staff, masked_columns=["desk", "salary"], retention_days=30)
    case = open_case(lead, staff, title="A ring", summary="Hush 1 earns 76,543,299.00")
    shown = Shown(case).summary
    if cause == "removal":
        remove(staff.uploads.get())
    else:
        staff.uploads.update(created_at=timezone.now() - timedelta(days=31))
        enqueue("expire", staff)
        run_jobs()
    assert (count_rows(staff), Shown(Case.objects.get()).summary, shown.count("••••")) == (0, shown, 2)
    assert sorted(staff.mentioned_values.values_list("value", flat=True)) == ["76543299", "hush 1"]

    if cause == "retention":
        request_erasure(lead, staff, "desk", "hush 1")
        run_jobs()
        assert list(staff.mentioned_values.values_list("value", flat=True)) == ["76543299"]


def test_typed_text_stays_masked_once_its_derived_column_is_gone(staff, lead):
    update_dataset(lead, staff, masked_columns=["salary"])
    doubled = save_derived(lead, staff, "doubled", "salary * 2", "ignored")
    open_case(lead, staff, title="A ring", summary="Twice that is 153086598")
    remove_derived(lead, doubled)
    assert re.fullmatch(r"Twice that is •••• \w{6}", Shown(Case.objects.get()).summary)


def test_an_edit_never_saves_a_mask_over_the_real_text(masked, lead):
    case = open_case(lead, masked.dataset, title="A ring", summary=f"trudy paid with {CARD}")
    shown = masked.api(lead, "get", f"cases/{case.pk}/").json()["summary"]
    masked.api(lead, "patch", f"cases/{case.pk}/", {"summary": f"At noon, {shown}."})
    case.refresh_from_db()
    assert (shown.count("••••"), case.summary) == (2, f"At noon, trudy paid with {CARD}.")


def test_a_text_that_was_revealed_for_editing_is_in_conflict_with_nobody(masked, lead):
    case = open_case(lead, masked.dataset, title="A ring", summary=f"trudy paid with {CARD}")
    client = client_of(lead)
    form = form_with(client.get(masked.page("case", case.pk), {"reveal": "true"}), "summary")
    form.send(client, summary=f"bob paid with {CARD}")
    case.refresh_from_db()
    assert case.summary == f"bob paid with {CARD}"


def test_a_list_shows_its_entries_masked_and_an_edit_tells_like_ones_apart(masked, lead):
    twin = "4485270000180005"
    named = save_list(lead, masked.dataset, "Watched", [CARD, twin, "trudy", "nobody"])
    first, second, user, other = Shown(named).entries
    assert (first, second, user[:4], other) == ("•••• 0005", "•••• 0005 (2)", "••••", "nobody")
    assert save_list(lead, masked.dataset, "Watched", [user, second]).entries == ["trudy", twin]


def test_an_unnamed_rule_is_titled_without_its_masked_value(ring, lead):
    condition = {"column": "user", "operator": "is", "value": "mallory"}
    rule = add_rule(lead, Rule(dataset=ring.dataset, kind="mute", stored_conditions=[condition]))
    ring.change(masked_columns=["user"])
    make_queue(ring.dataset)
    ring.dataset.queues.update(hidden={rule.pk: 4})
    pages = [client_of(lead).get(ring.page(name)).text for name in ("breakdown", "history-changes", "rules")]
    assert [("user is ••••" in page, "mallory" in page) for page in pages] == [(True, False)] * 3


def test_a_corrected_note_keeps_the_number_that_was_masked_in_it(ring, lead):
    alert = record_verdict(lead, ring.alert(1), "unsure", note=f"Seen on {CARD}")
    record_verdict(lead, alert, "confirm", note="Seen on •••• 0005, twice")
    assert alert.verdicts.latest("pk").note == f"Seen on {CARD}, twice"


def test_a_reason_says_so_once_an_upload_that_it_may_count_is_removed(staff, add, remove, lead):
    wrong = add(pd.DataFrame({"card": CARD, "desk": "hush 1", "salary": range(30)}))
    while (alert := claim_next(lead, staff)).upload == wrong:
        record_verdict(lead, alert, "reject")
    record_verdict(lead, alert, "reject")
    before = Shown(alert).reasons[0].text
    remove(wrong)
    alert.refresh_from_db()
    assert Shown(alert).reasons[0].text == f"{before} (as the rows stood before an upload was removed)"
