"""Lookups: joined to the rows, refreshed, shared and erased, and the money that they convert."""

import numpy as np
import pandas as pd
import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from detection.tables.formulas import Formula
from tests.support.factories import api_for
from tests.support.feeds import upload
from tests.support.sources import add_source, connect, pull
from triage.domain.desk.cases.lifecycle import open_case
from triage.domain.desk.deciding.flags import flag_rows
from triage.domain.intake.datasets.settings import create_dataset
from triage.domain.intake.uploads.removal import remove_upload
from triage.domain.ranking.queues.named_lists import entries_typed
from triage.domain.ranking.scoring.assessments import current_scoring
from triage.domain.store.privacy.shown import Shown
from triage.domain.store.storage.lookups import read_lines
from triage.domain.store.storage.rows import read_rows
from triage.models import NamedList

CUSTOMERS = "customer,name,tier\n" + "".join(f"C{n},Person {n}x,{'home' if n < 20 else 'firm'}\n" for n in range(38))


def payments(day, count=200):
    """Customers C0 to C9 pay in forints. C1 pays 400,000 once."""
    customer = np.arange(count) % 40
    amount = np.where(customer < 10, 4000.0, 10.0) + np.arange(count) % 7
    amount[1] = 400_000
    times = pd.Timestamp(f"2026-03-{day:02}") + pd.to_timedelta(np.arange(count) ** 2, "s")
    currency = np.where(customer < 10, "HUF", "EUR")
    return pd.DataFrame(
        {"time": times, "customer": [f"C{n}" for n in customer], "amount": amount, "currency": currency}
    )


@pytest.fixture
def api(dataset, lead, run_jobs):
    upload(lead, dataset, payments(1), run_jobs)

    def call(path, body=None, method="post", to=dataset, **options):
        answer = getattr(api_for(lead), method)(f"/api/v1/datasets/{to.pk}/{path}", body, **options)
        run_jobs()
        dataset.refresh_from_db()
        return answer

    return call


def send(api, text, name="Customers", **terms):
    return api(
        "lists/", {"name": name, "file": SimpleUploadedFile("a.csv", text.encode()), **terms}, format="multipart"
    )


def join(api, text=CUSTOMERS, name="Customers", key="customer", **body):
    return api(f"lists/{send(api, text, name, key=key).json()['id']}/join/", {"column": key, **body}).json()


def tiers_of(dataset, customer):
    rows = read_rows(dataset, ["customer", "tier"]).values.to_pandas()
    return rows.tier[rows.customer == customer].fillna("-").drop_duplicates().tolist()


def confirm(dataset, lead, *places):
    keys = read_rows(dataset, []).keys[list(places)].tolist()
    flag_rows(lead, dataset, keys)
    return keys


def test_a_joined_lookups_columns_serve_wherever_a_column_does(dataset, api, client, lead):
    joined = join(api)
    rule = {"kind": "mute", "conditions": [{"column": "tier", "operator": "is", "value": "firm"}]}
    alert = api("next/").json()
    client.force_login(lead)
    key = read_rows(dataset, []).keys[1]

    assert (joined["columns"], joined["share_matched"]) == (["name", "tier"], 0.95)
    assert "tier" in dataset.roles.categories
    assert (alert["row"], alert["cells"]["tier"]) == (2, "home")
    assert api("rules/preview/", rule).json()["matching_rows"] == 90
    assert b"In the lookups today" in client.get(f"/datasets/{dataset.pk}/entities/{key}/").content
    assert b"95" in client.get(f"/datasets/{dataset.pk}/rules/lists/").content
    assert api(f"lists/{NamedList.objects.get().pk}/", method="delete").status_code == 409


def test_a_refresh_stores_what_changed_and_holds_only_for_later_rows(dataset, api, lead, run_jobs):
    join(api)
    scoring = current_scoring(dataset).basis
    changed = CUSTOMERS.replace("1x,home", "1x,staff", 1).replace("C2,Person 2x,home\n", "") + "C39,New,home\n"

    send(api, changed)
    send(api, changed)
    assert current_scoring(dataset).basis == scoring
    upload(lead, dataset, payments(2), run_jobs)
    send(api, "customer,name,tier\nC1,Person 1x,gone\n", is_part=True)

    named = NamedList.objects.get()
    assert ([len(read_lines([path])) for path in named.paths], named.size) == ([38, 3, 1], 38)
    assert [tiers_of(dataset, each) for each in ("C1", "C2", "C39")] == [
        ["home", "staff"],
        ["home", "-"],
        ["-", "home"],
    ]


def test_the_last_refresh_holds_after_the_newest_upload_is_removed(dataset, api, lead, run_jobs):
    join(api)
    removed = upload(lead, dataset, payments(2), run_jobs)
    send(api, CUSTOMERS.replace("home", "old"))
    remove_upload(lead, removed)
    run_jobs()

    send(api, CUSTOMERS.replace("home", "new"))
    upload(lead, dataset, payments(3), run_jobs)

    assert tiers_of(dataset, "C1") == ["home", "new"]


def test_a_formula_knows_every_key_by_which_it_reads_a_lookup():
    formula = Formula('lookup(payer, "People", "town") == lookup(payee, "People", "town")')

    assert formula.lookups == {"People": ["payer", "payee"]}


def test_a_correction_reaches_stored_rows_and_their_alerts(dataset, api):
    join(api)
    served = api("next/").json()["id"]

    send(api, CUSTOMERS.replace("home", "private"), corrects=True)

    assert (tiers_of(dataset, "C1"), dataset.alerts.get(pk=served).cells["tier"]) == (["private"], "private")
    assert send(api, "customer,name\nC1,Ann\n", corrects=True).status_code == 409
    assert tiers_of(dataset, "C1") == ["private"]


def test_a_key_whose_rows_differ_gets_a_question(api):
    twice = CUSTOMERS + "C1,Person 1x,staff\n"

    assert "repeated_keys" in send(api, twice, key="customer").json()["detail"]
    assert send(api, twice, key="customer", repeated_keys="last").json()["size"] == 38


def test_a_shared_lookup_serves_another_dataset_and_forgets_who_is_erased_there(dataset, api, lead, run_jobs):
    other, pk = create_dataset(lead, name="Refunds"), send(api, CUSTOMERS, key="customer").json()["id"]
    upload(lead, other, payments(1), run_jobs)
    assert api(f"lists/{pk}/join/", {"column": "customer"}, to=other).status_code == 404
    api(f"lists/{pk}/sharing/", {"datasets": [other.pk]}, "put")
    api(f"lists/{pk}/join/", {"column": "customer"}, to=other)

    api("erasures/", {"column": "customer", "value": "C1"}, to=other)
    send(api, CUSTOMERS)

    other.refresh_from_db()
    assert tiers_of(other, "C25") == ["firm"]
    assert "Person 1x" not in read_lines(NamedList.objects.get().paths)["name"].to_pylist()
    assert "Person 1x" not in str(list(other.alerts.values("cells", "reasons")))
    assert api(f"lists/{pk}/sharing/", {"datasets": []}, "put").status_code == 409


def test_a_looked_up_column_can_be_masked(dataset, api):
    join(api)
    api("", {"masked_columns": ["name"]}, "patch")

    cells = api("next/").json()["cells"]

    assert (cells["name"][:4], cells["tier"]) == ("••••", "home")


def test_no_total_adds_two_currencies_until_rates_convert_them(dataset, api, lead):
    case = open_case(lead, dataset, confirm(dataset, lead, 1, 14), title="Two payments")

    def totals():
        worth, dossier = api("report/figures/", method="get").json()["worth"], api(f"cases/{case.pk}/", method="get")
        assert dossier.json()["total_at_stake_by_currency"] == worth["stopped_by_currency"]
        return worth["stopped"], worth["stopped_by_currency"]

    assert totals() == (None, {"EUR": 10, "HUF": 400_000})
    assert api(f"cases/{case.pk}/", {"amount_recovered": 5}, "patch").status_code == 400
    join(api, "currency,rate\nHUF,0.0025\n", "Rates", "currency", into_currency="eur")
    assert totals() == (1010, {"EUR": 1010})
    assert api("entities/?q=C1", method="get").json()["results"][0]["amount_by_currency"] == {"EUR": 1040.03}
    api(f"derived-columns/{dataset.derived_columns.get(role='currency').pk}/", method="delete")
    assert totals() == (None, {"EUR": 10, "HUF": 400_000})


def test_amounts_in_minor_units_are_converted_as_whole_ones(dataset, api):
    api("derived-columns/", {"name": "whole", "formula": "from_minor(amount, currency)", "role": "amount"})
    join(api, "currency,rate\nHUF,0.0025\n", "Rates", "currency", into_currency="EUR")

    assert read_rows(dataset, [dataset.roles.amount]).values[0][1].as_py() == 10


def test_a_rules_sum_stays_within_a_currency(api):
    total = {"subject": "sum", "column": "amount", "within": "1 day", "operator": "is_above", "value": "400000"}

    # The payments in forints, but for the one before the large one.
    assert api("rules/preview/", {"kind": "hint", "conditions": [total]}).json()["matching_rows"] == 49


def test_a_source_keeps_a_lookup_fresh(dataset, admin, lead, run_jobs, tmp_path):
    (folder := tmp_path / "drop").mkdir()
    connection = connect(admin, "folder", folder)
    source = add_source(lead, dataset, connection, feeds="lookup", id_column="customer", quiet_minutes=0)
    sizes = []
    for number, text in enumerate([CUSTOMERS, "customer,name,tier\nC1,Ann,home\n", "customer,name\nC1,Ann\nC2,Bo\n"]):
        (folder / f"{number}.csv").write_text(text)
        pull(source, run_jobs)
        sizes.append(dataset.lists.get(name=source.name).size)

    assert sizes == [38, 1, 1]
    assert 'lacks "tier"' in Shown(source.pulls.get(state="failed")).error


@pytest.mark.parametrize(
    ("text", "entries"),
    [
        ("Ann Lee\nSmith, John\nBo\n", ["Ann Lee", "Smith, John", "Bo"]),
        ("Ann Lee\nSmith,John\nBo\n", ["Ann Lee", "Smith,John", "Bo"]),
        ('Ann Lee,left\n"Smith, John",moved\n', ["Ann Lee", "Smith, John"]),
        ("11750\n96025, stolen in May\n007;test\n", ["11750", "96025", "007"]),
    ],
)
@pytest.mark.parametrize("header", ["", "name\n"])
def test_a_lists_file_loses_no_value(dataset, lead, header, text, entries):
    body = {"name": "Names", "file": SimpleUploadedFile("a.csv", (header + text).encode()), "has_header": bool(header)}
    api_for(lead).post(f"/api/v1/datasets/{dataset.pk}/lists/", body, format="multipart")

    assert dataset.lists.get().entries == entries


def test_pasted_ids_are_split_at_commas_and_names_are_not():
    assert entries_typed("11750, 96025\nSmith, John\n1,2", shown={"1,2"}) == ["11750", "96025", "Smith, John", "1,2"]
