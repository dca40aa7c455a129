"""Derived columns: read by the ranker and by rules, and never stale."""

import numpy as np
import pandas as pd
import pytest

from detection.reasons import Reason
from detection.sentences import cell
from tests.support.factories import api_for
from tests.support.feeds import upload
from triage.domain.desk.review.exports import export_alerts
from triage.domain.desk.review.search import Search
from triage.domain.store.privacy.reader import Reader
from triage.domain.store.privacy.shown import Shown


@pytest.fixture
def api(dataset, lead, run_jobs):
    """One machine in 400 has an ordinary torque and speed, and a power that no other has."""
    random = np.random.default_rng(0)
    speed = random.uniform(100, 1000, 400).round()
    torque = (10_000 / speed * random.normal(1, 0.01, 400)).round(2)
    speed[200], torque[200] = 500, 23
    serial = [f"{'AB' if row % 50 else 'ZZ'}-{row % 7}" for row in range(400)]
    upload(lead, dataset, pd.DataFrame({"speed": speed, "torque [Nm]": torque, "serial": serial}), run_jobs)

    def call(path, body=None, method="post"):
        answer = getattr(api_for(lead), method)(f"/api/v1/datasets/{dataset.pk}/{path}", body)
        run_jobs()
        dataset.refresh_from_db()
        return answer

    return call


def derive(api, name, formula, role="ignored"):
    return api("derived-columns/", {"name": name, "formula": formula, "role": role})


def first_alert(dataset):
    return dataset.alerts.waiting().exclude(slot="audit").order_by("position").first()


def reasons(dataset):
    return [reason.text for alert in dataset.alerts.waiting() for reason in Shown(alert).reasons]


def test_the_ranker_reads_a_derived_measure_until_it_is_removed(dataset, api, client, lead):
    column = derive(api, "power", "speed * `torque [Nm]`", "measure").json()
    alert = dataset.alerts.waiting().get(row=201)
    assert Shown(alert).reasons[0].text.startswith("power is 11,500")
    client.force_login(lead)
    assert b"power" in client.get(f"/datasets/{dataset.pk}/alerts/{alert.pk}/picture/").content

    api(f"derived-columns/{column['id']}/", method="delete")
    assert not any("power" in text for text in reasons(dataset))
    assert client.get(f"/datasets/{dataset.pk}/alerts/{first_alert(dataset).pk}/picture/").status_code == 200


def test_a_rule_tests_a_derived_column_and_keeps_it_from_going(dataset, api):
    column = derive(api, "maker", "left(serial, 2)").json()
    rule = {
        "kind": "watchlist",
        "name": "Maker ZZ",
        "conditions": [{"column": "maker", "operator": "is", "value": "ZZ"}],
    }
    assert api("rules/preview/", rule).json()["matching_rows"] == 8
    api("rules/", rule)
    assert first_alert(dataset).cells["serial"].startswith("ZZ")
    assert api(f"derived-columns/{column['id']}/", method="delete").status_code == 409
    assert derive(api, "maker", "speed * 2").status_code == 409
    assert dataset.derived_columns.get().formula == "left(serial, 2)"


@pytest.mark.parametrize(
    ("name", "formula", "role", "refusal"),
    [
        ("speed", "speed * 2", "measure", "Choose another name"),
        ("twice", "sped * 2", "measure", 'There is no column "sped"'),
        ("maker", "left(serial, 2)", "measure", "must be a number"),
    ],
)
def test_a_formula_that_does_not_fit_is_refused(dataset, lead, name, formula, role, refusal):
    dataset.columns = [{"name": "speed", "type": "number"}, {"name": "serial", "type": "text"}]
    dataset.save()
    body = {"name": name, "formula": formula, "role": role}
    answer = api_for(lead).post(f"/api/v1/datasets/{dataset.pk}/derived-columns/", body)
    assert answer.status_code == 400
    assert refusal in answer.json()["detail"]


def test_what_is_derived_from_a_masked_column_is_masked(dataset, api, client, lead):
    derive(api, "maker", "lower(serial)")
    client.force_login(lead)
    page = f"/datasets/{dataset.pk}/rules/columns/"
    assert b"ab-0" in client.get(page).content
    type(dataset).objects.update(masked_columns=["serial"])
    assert b"ab-0" not in client.get(page).content


def test_derived_cells_are_shown_and_exported_while_their_column_lasts(dataset, api, client, lead):
    column = derive(api, "maker", "lower(serial)").json()
    alert = first_alert(dataset)
    client.force_login(lead)
    api("next/")

    def places():
        maker = alert.cells["serial"].lower()
        cells = api_for(lead).get(f"/api/v1/alerts/{alert.pk}/").json()["cells"]
        page = client.get(f"/datasets/{dataset.pk}/alerts/{alert.pk}/").content.decode()
        exported = [cell for row in export_alerts(lead, dataset, Search()).rows for cell in row]
        return [cells.get("maker") == maker, maker in page, maker in exported]

    assert places() == [True] * 3
    dataset.masked_columns = ["serial"]
    dataset.save(update_fields=["masked_columns"])
    assert places() == [False] * 3
    dataset.masked_columns = []
    dataset.save(update_fields=["masked_columns"])
    api(f"derived-columns/{column['id']}/", method="delete")
    assert places() == [False] * 3


def test_a_derived_column_may_rest_on_another_and_take_any_role(dataset, api):
    derive(api, "maker", "left(serial, 2)", "entity")
    derive(api, "load", 'when(maker == "ZZ" and speed > 0, 1, 0)', "amount")

    found = api("entities/?q=ZZ", method="get").json()["results"]
    assert [(each["rows"], each["amount"]) for each in found if each["column"] == "maker"] == [(8, 8)]
    assert derive(api, "maker", "left(load, 1)", "entity").status_code == 400
    assert derive(api, "other", "speed * 2", "amount").status_code == 400


def test_a_reason_stays_masked_after_its_derived_column_is_removed(dataset):
    dataset.columns = [{"name": "email", "type": "text"}, {"name": "shop", "type": "text"}]
    dataset.masked_columns = ["email"]

    def shown(column):
        return Reader(dataset).reason(Reason(f"{column} is {cell(column, 'ada')}", (column,))).text

    assert "ada" not in shown("mailbox")
    assert "ada" in shown("shop")
