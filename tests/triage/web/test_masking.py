import pandas as pd
import pytest
from django.urls import reverse

from tests.support.accounts import client_of
from tests.support.factories import api_for
from triage.domain.desk.review.claims import claim_next
from triage.domain.desk.review.pictures import MAX_PICTURES
from triage.domain.intake.datasets.settings import update_dataset
from triage.domain.upkeep.accounts.members import set_member
from triage.models import AuditEvent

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
