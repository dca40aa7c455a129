from datetime import timedelta

import pytest
from django.core.files.base import ContentFile
from django.urls import reverse
from playwright.sync_api import expect

from tests.support.factories import make_user
from tests.support.feeds import payments, upload
from tests.support.pages import form_with
from triage.domain.intake.uploads.drafts import discard_stale_drafts
from triage.domain.intake.uploads.receiving import add_upload
from triage.models import Dataset, Draft

FILE = "Sales\n\nday;<b>shop</b>;amount;checked\n" + "".join(
    f"0{1 + n % 9}/05/2024;{n % 4};{n + 1}.001;{['A', 'B', ''][n % 3]}\n" for n in range(30)
)
NEW = {"name": "Sales", "capacity": 5, "timezone": "UTC", "confirm": ""}
ANSWERS = {"decimal": "comma", "date_order": "day-first"}


@pytest.fixture
def preview(client, admin):
    """Choose a file for a new dataset, and return the address of its preview."""
    client.force_login(admin)
    return lambda text: client.post(reverse("dataset-new"), {"file": ContentFile(text.encode(), "sales.csv")}).url


def test_a_file_is_previewed_corrected_and_added(page, sign_in, live_server, admin, run_jobs, check_accessibility):
    sign_in(admin)
    page.goto(live_server.url + reverse("dataset-new"))
    page.get_by_label("File").set_input_files({"name": "sales.csv", "mimeType": "text/csv", "buffer": FILE.encode()})
    page.get_by_role("button", name="Preview").click()
    page.get_by_label("1001").click()
    expect(page.get_by_text("2,001")).to_be_visible()
    page.get_by_label("1 May").click()
    expect(page.get_by_label("Dates")).to_have_value("day-first")
    page.get_by_label("Role of checked").select_option("Known label")
    expect(page.get_by_text("It is not clear which")).to_be_visible()
    check_accessibility(page)
    page.get_by_label("Meaning of A").select_option("Normal")
    expect(page.get_by_text('("B") mean an incident')).to_be_visible()
    page.get_by_label("Meaning of B").select_option("Incident")
    expect(page.get_by_text("It is not clear which")).to_be_hidden()
    page.get_by_label("Role of <b>shop</b>").select_option("Entity")
    page.get_by_label("Reviews a day").fill("7")
    page.get_by_role("button", name="Create the dataset").click()
    expect(page.get_by_text("Waiting for a worker")).to_be_visible()
    run_jobs()
    expect(page.get_by_text("of 30 in the file")).to_be_visible()

    dataset = Dataset.objects.get()
    roles = dataset.roles
    assert (dataset.name, roles.entities, roles.label, roles.incident_values) == (
        "Sales",
        ("<b>shop</b>",),
        "checked",
        ("B",),
    )
    assert [(alert.cells["checked"], alert.amount % 1000) for alert in dataset.alerts.all()] == [(None, 1)] * 7


@pytest.mark.parametrize(
    ("fields", "shown"),
    [
        ({}, "what does 1.001 mean?"),
        (ANSWERS | {"type:checked": "number"}, "is not a number"),
        (ANSWERS | {"role:amount": "label", "role:checked": "label"}, "Only one column"),
        (ANSWERS | {"capacity": "many"}, "Enter a whole number"),
        (ANSWERS | {"encoding": "klingon"}, "is not an encoding"),
    ],
)
def test_nothing_is_created_while_something_is_wrong(client, preview, fields, shown):
    assert shown in client.post(preview(FILE), NEW | fields).text
    assert not Dataset.objects.exists()


def test_a_wide_file_shows_some_columns_and_keeps_choices_about_the_others(client, preview):
    address = preview("\n".join(",".join(f"{cell}{n}" for n in range(150)) for cell in ("x", "1.5", "2.5")))
    shown = client.post(address, {"find": "X14", "role:x3": "ignored"}).text
    assert "11 of 150 columns" in shown
    assert '<input type="hidden" name="role:x3" value="ignored">' in shown


def test_a_draft_is_its_owner_s_alone_and_does_not_last(client, preview):
    address = preview(FILE)
    client.force_login(make_user("admin"))
    assert client.get(address).status_code == 404
    Draft.objects.update(created_at=Draft.objects.get().created_at - timedelta(days=2))
    discard_stale_drafts()
    assert not Draft.objects.exists()


def test_a_later_file_is_checked_against_the_dataset_before_it_is_added(client, lead, dataset, run_jobs):
    upload(lead, dataset, payments(40), run_jobs)
    client.force_login(lead)

    def add(frame):
        file = ContentFile(frame.to_csv(index=False).encode(), "later.csv")
        return client.post(client.post(reverse("upload-add", args=[dataset.pk]), {"file": file}).url, {"confirm": ""})

    assert "no column &quot;card&quot;" in add(payments(40).drop(columns="card")).text
    address = add(payments(25, seed=1)).url
    run_jobs()
    assert "of 25 in the file" in client.get(address).text


def test_a_failed_upload_can_be_previewed_again(client, lead, dataset, run_jobs):
    client.force_login(lead)
    add_upload(lead, dataset, ContentFile(FILE.encode(), "sales.csv"))
    run_jobs()
    address = client.post(reverse("upload-reopen", args=[dataset.pk, dataset.uploads.get().pk])).url
    client.post(address, ANSWERS | {"confirm": ""})
    run_jobs()
    assert list(dataset.uploads.values_list("status", "rows")) == [("done", 30)]


def test_roles_are_changed_on_the_columns_page(client, lead, dataset, run_jobs):
    upload(lead, dataset, payments(40), run_jobs)
    client.force_login(lead)
    address = reverse("dataset-columns", args=[dataset.pk])
    assert "Make it a number" in client.post(address, {"role:country": "measure", "confirm": ""}).text
    client.post(address, {"role:fraud": "label", "role:country": "ignored", "confirm": ""})
    dataset.refresh_from_db()
    assert (dataset.roles.label, dataset.roles.categories) == ("fraud", ())


def test_an_old_columns_page_keeps_what_others_changed_and_shows_a_conflict(client, lead, dataset, run_jobs):
    def page():
        return form_with(client.get(reverse("dataset-columns", args=[dataset.pk])), "role:country")

    def ok_is(meaning):
        return {"meaning:state": [f"{meaning}:ok", "INCIDENT:bad"]}

    def save(form, typed):
        answer = form.send(client, confirm="", **typed)
        dataset.refresh_from_db()
        return answer

    upload(lead, dataset, payments(40).assign(fee=range(40), net=range(3, 43), state=["ok", "bad"] * 20), run_jobs)
    client.force_login(lead)
    save(page(), {"role:state": "label"} | ok_is("NORMAL"))
    stale = page()
    stale.values |= ok_is("NORMAL")
    save(stale, {"role:country": "ignored", "role:fee": "amount"} | ok_is("UNKNOWN"))

    assert save(stale, {"role:card": "ignored"}).status_code == 302
    assert (dataset.roles.amount, dataset.roles.unknown_values, dataset.roles.entities) == ("fee", ("ok",), ())
    for mine in (ok_is("INCIDENT"), {"role:country": "entity"}, {"role:net": "amount"}):
        refused = save(stale, mine)
        assert "Someone else has changed this" in refused.text
    assert dataset.roles.amount == "fee"
    save(form_with(refused, "role:country"), {})
    assert dataset.roles.amount == "net"


def test_the_sample_is_said_to_be_synthetic_and_its_first_queue_holds_planted_fraud(client, admin, run_jobs):
    client.force_login(admin)
    client.post(reverse("dataset-sample"))
    run_jobs()
    dataset = Dataset.objects.get()
    assert "synthetic" in dataset.name
    assert "planted_fraud" not in dataset.roles.ranked_columns
    assert sum(alert.cells["planted_fraud"] for alert in dataset.alerts.all()) >= 5
