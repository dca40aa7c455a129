import io
import json
from dataclasses import asdict
from zipfile import ZipFile

import pandas as pd
import pytest
from django.core.files.base import ContentFile
from django.core.files.storage import default_storage

from detection.reasons import Reason
from detection.sentences import cell
from detection.tables.roles import Role
from tests.detection.records import payments
from tests.support.factories import api_for
from tests.support.traces import traces_of
from tests.support.uploads import counts, stored
from triage.domain.core.errors import Conflict
from triage.domain.desk.cases import attachments, comments, lifecycle
from triage.domain.desk.deciding import verdicts
from triage.domain.desk.review import claims
from triage.domain.intake.datasets.settings import update_dataset
from triage.domain.intake.uploads import rereading
from triage.domain.intake.uploads.drafts import reopen_as_draft
from triage.domain.intake.uploads.receiving import add_upload
from triage.domain.ranking.queues import named_lists, rulebook
from triage.domain.ranking.queues.deriving import save_derived
from triage.domain.store.privacy.shown import Shown
from triage.domain.store.storage.rows import count_rows
from triage.domain.upkeep.backups.zip_files import back_up
from triage.domain.upkeep.erasure import erased_files
from triage.domain.upkeep.erasure.erasures import request_erasure
from triage.models import NamedList, Rule

# Files are deleted on commit, so these tests must commit.
pytestmark = [pytest.mark.usefixtures("any_storage"), pytest.mark.django_db(transaction=True)]

PERSON, CARD, STREET = "Zebulon.Quist", "4485270000000005", "Quistgatan 9"


def rows(first=0, last=120, *, with_ids=True):
    """Every tenth row is the person's, and far dearer. One of someone else's names them."""
    numbers = pd.Series(range(first, last))
    is_theirs = numbers % 10 == 3
    table = pd.DataFrame(
        {
            "payment_id": numbers.map("P{:04}".format),
            "time": pd.Timestamp("2024-03-13") + pd.to_timedelta(numbers * 7, "min"),
            "user": (numbers % 10).map("user{}".format).mask(is_theirs, PERSON),
            "card": (numbers % 10).map("card{}".format).mask(is_theirs, CARD),
            "street": (numbers % 10).map("Street {}".format).mask(is_theirs, STREET),
            "country": (numbers % 3).map({0: "DE", 1: "FR", 2: "SE"}),
            "memo": pd.Series("", numbers.index).mask(numbers % 60 == 5, f"gift for {PERSON.upper()}, again"),
            "amount": (20.5 + numbers % 7).mask(numbers % 30 == 3, 900.25 + numbers),
        }
    )
    return table if with_ids else table.drop(columns="payment_id")


def traces(marks=(PERSON, CARD, STREET)):
    return traces_of(*marks)


@pytest.fixture
def erase(lead, dataset, run_jobs):
    def erase(column="user", value=PERSON):
        erasure = request_erasure(lead, dataset, column, value)
        assert [job.error for job in run_jobs() if job.state != "done"] == []
        erasure.refresh_from_db()
        dataset.refresh_from_db()
        return erasure

    return erase


def test_an_erased_person_is_nowhere_and_no_figure_changes(add, lead, dataset, run_jobs, remove):
    add(rows())
    add(rows(100, 150).assign(amount=lambda table: table["amount"] + 1))
    add(f"not,this,table\n{PERSON},1,2\n")
    for _ in range(8):
        alert = claims.claim_next(lead, dataset)
        is_theirs = alert.cells["user"] == PERSON
        note = "Rang them at home" if is_theirs else f"Knows {PERSON}, and used 4485 2700 0000 0005"
        verdicts.record_verdict(lead, alert, "confirm" if is_theirs else "reject", note=note)
    theirs = dataset.alerts.filter(decision="confirm").first()
    condition = {"column": "card", "operator": "is", "value": CARD}
    rulebook.add_rule(lead, Rule(dataset=dataset, kind="watchlist", stored_conditions=[condition], note=PERSON))
    named_lists.save_list(lead, dataset, f"Friends of {PERSON}", [PERSON, "user1"])
    condition = {"column": "user", "operator": "is_one_of", "list_name": f"Friends of {PERSON}"}
    listed = Rule(dataset=dataset, kind="watchlist", stored_conditions=[condition])
    rulebook.add_rule(lead, listed)
    save_derived(lead, dataset, "gift", f'after(memo, "{PERSON}")', "ignored")
    case = lifecycle.open_case(lead, dataset, title=f"Ring around {PERSON}", keys=[theirs.key])
    comments.add_comment(lead, case, f"Lives at {STREET}")
    attachments.attach(lead, case, ContentFile(b"a picture of them", "passport.png"))
    run_jobs()
    api, address = api_for(lead), f"/api/v1/datasets/{dataset.pk}/"
    report = api.get(f"{address}report/").json()
    assert len(traces()) > 10

    asked = api.post(f"{address}erasures/", {"column": "User", "value": PERSON.lower()})
    assert (asked.status_code, {job.state for job in run_jobs()}) == (202, {"done"})

    assert traces((PERSON, CARD, "4485 2700", STREET, "Rang them", "picture of them")) == []
    assert Rule.objects.get(pk=listed.pk).conditions[0].list_name == NamedList.objects.get().name
    done = api.get(f"{address}erasures/{asked.json()['id']}/").json()
    assert (done["status"], done["rows"]) == ("done", 15)
    assert (api.get(f"{address}report/").json(), api.get(address).json()["rows"]) == (report, 150)
    assert api.get(f"{address}entities/", {"q": PERSON}).json()["results"] == []
    assert stored(dataset, "memo")[5] == "gift for (erased), again"
    assert dataset.lists.get().entries == ["(erased)", "user1"]

    remove(dataset.uploads.live().last())
    assert (traces(), count_rows(dataset), dataset.alerts.filter(pk=theirs.pk).get().decision) == ([], 120, "confirm")


@pytest.mark.parametrize("erased_after", [600, 1200])
def test_the_blanks_of_an_erasure_make_no_alerts_and_other_oddities_still_do(add, erase, dataset, erased_after):
    table = payments(1200, cards=100).sort_values("time", ignore_index=True)
    ordinary, dear, without_device = [100, 500, 700, 900], 1100, 1000
    table.loc[[*ordinary, dear], ["card", "device", "amount"]] = PERSON, "their phone", table["amount"].median()
    table.loc[dear, "amount"] = 1e6
    table.loc[without_device, "device"] = None
    table.insert(0, "payment_id", table.index.map("P{:04}".format))

    add(table[:erased_after])
    erase("card")
    add(table)

    queued = {int(alert.cells["payment_id"][1:]) for alert in dataset.alerts.all()}
    assert queued & {*ordinary, dear, without_device} == {dear, without_device}


@pytest.mark.parametrize("with_ids", [True, False])
def test_a_later_upload_brings_nothing_back_and_doubles_nothing(add, erase, dataset, with_ids):
    add(rows(with_ids=with_ids))
    erase()
    assert counts(add(rows(0, 150, with_ids=with_ids))) == (30, 0, 120)
    assert add(rows(150, 170).drop(columns="amount")).status == "failed"
    assert traces() == []
    assert stored(dataset, "country").count(None) == 0


def test_a_file_that_waits_behind_an_erasure_is_judged_as_it_was_sent(add, lead, dataset):
    add(rows(0, 40))
    request_erasure(lead, dataset, "user", PERSON)
    failed = add(rows(40, 80).drop(columns="amount"))
    assert (failed.status, "amount" in failed.error, count_rows(dataset), traces()) == ("failed", True, 40, [])
    with pytest.raises(Conflict, match="no longer kept"):
        reopen_as_draft(lead, failed)


def test_a_person_named_like_a_field_leaves_other_records_whole(add, erase, lead, dataset):
    add(rows().replace(PERSON, "text"))
    erase("user", "text")
    assert all(reason.text for alert in dataset.alerts.all() for reason in Shown(alert).reasons)


def test_the_cleaned_files_can_be_read_again_in_another_zone(add, erase, lead, dataset, run_jobs):
    text = rows().to_csv(index=False, sep=";", decimal=",", date_format="%d.%m.%Y %H:%M").splitlines()
    add("\n".join([f"Export for {PERSON}", "", *text[:20], "a;broken;line", *text[20:]]))
    workbook = io.BytesIO()
    with pd.ExcelWriter(workbook) as writer:
        rows(120, 140).to_excel(writer, index=False)
        pd.DataFrame({"asked by": [PERSON]}).to_excel(writer, sheet_name="About", index=False)
    add_upload(lead, dataset, ContentFile(workbook.getvalue(), "more.xlsx"))
    run_jobs()
    erase()
    names = [" key", "time", "user", "amount"]
    before = [stored(dataset, name) for name in names]
    before[1] = [time - pd.Timedelta(hours=9) for time in before[1]]
    update_dataset(lead, dataset, timezone="Asia/Tokyo")
    run_jobs()
    assert [stored(dataset, name) for name in names] == before
    assert (len(before[0]), traces()) == (140, [])


@pytest.mark.parametrize("is_pushed", [True, False])
def test_only_their_deliveries_are_read_and_those_as_one_file(add, push, erase, lead, dataset, monkeypatch, is_pushed):
    table = rows().astype({"time": str})
    for part in (table[:40], table[40:43], table[43:80], table[80:]):
        (push if is_pushed else add)(part)
    sources = list(dataset.uploads.live().values_list("source", flat=True))
    runs, read_as_one = [], rereading._read_as_one
    monkeypatch.setattr(rereading, "_read_as_one", lambda run, *given: runs.append(run) or read_as_one(run, *given))

    erase()
    assert [[upload.source for upload in run] for run in runs] == [[sources[0], *sources[2:]]]
    update_dataset(lead, dataset, timezone="Asia/Tokyo")
    erase("street", "Street 4")

    assert (len(runs), traces(), traces(["Street 4"]), stored(dataset, "user").count(None)) == (3, [], [], 24)
    assert stored(dataset, "time") == list(rows()["time"].dt.tz_localize("Asia/Tokyo"))


def test_what_a_file_holds_beyond_its_stored_cells_is_erased_too(add, push, erase, dataset):
    add(rows())
    push([{"payment_id": "P0003", "street": "Quistgatan 11"}])
    others = rows(120, 160).query("user != @PERSON").assign(memo="")
    add(others[:18].to_csv(index=False) + f"a line for {PERSON}\n")
    add(others[18:].astype({"amount": str}).replace({"amount": {"25.5": PERSON}}), unreadable="skip")
    assert count_rows(dataset) == 156
    erase()
    assert traces([PERSON, "Quistgatan"]) == []


def test_a_name_beside_a_file_s_table_is_erased_too(add, erase, lead, dataset):
    add(rows(0, 40))
    others = rows(40, 100).query("user != @PERSON").assign(memo="").astype({"time": str})
    with ZipFile(archive := io.BytesIO(), "w") as packed:
        packed.writestr("rows.csv", others[:18].to_csv(index=False))
        packed.comment = PERSON.encode()
    add_upload(lead, dataset, ContentFile(archive.getvalue(), "rows.zip"))
    as_many_lines_as_rows = "\n" * 18
    add(json.dumps({"exported_by": PERSON, "data": others[18:36].to_dict("records")}) + as_many_lines_as_rows)
    add(f"# For {PERSON}\n{others[36:].to_json(orient='records', lines=True)}")
    erase()
    assert (count_rows(dataset), traces()) == (94, [])


def test_a_large_push_that_was_cleaned_is_read_again_beside_later_ones(push, erase, lead, dataset, monkeypatch):
    monkeypatch.setattr(erased_files, "SMALL_BYTES", 0)
    table = rows(0, 43).astype({"time": str})
    push(table[:40])
    erase()
    push(table[40:])
    erase("street", "Street 1")
    assert (count_rows(dataset), traces([PERSON, "Street 1"])) == (43, [])


def test_an_erasure_reaches_the_versions_that_a_removal_brings_back(add, erase, remove, dataset):
    add(rows())
    update = add(rows(0, 5).assign(amount=1))
    erase()
    remove(update)
    assert (traces(), stored(dataset)) == ([], rows()["amount"].tolist())


def test_a_card_is_erased_however_it_is_grouped(add, erase):
    add(rows().assign(memo=lambda table: table["memo"].mask(table.index == 0, "as on 4485-2700-0000-0005")))
    assert erase("card", "4485 2700 0000 0005").rows == 12
    assert traces((CARD, "4485-2700", STREET)) == []


def test_a_plain_number_is_erased_in_its_own_column_alone(add, erase, dataset):
    add(rows().assign(user=lambda table: table.index % 20, memo="table 17"))
    assert erase("user", "17").rows == 6
    assert ("17" in stored(dataset, "user"), stored(dataset, "memo").count("table 17")) == (False, 120)


def test_a_row_id_that_is_erased_still_matches_its_row(add, erase):
    add(rows())
    erase("payment_id", "P0003")
    assert (counts(add(rows())), traces(["P0003"])) == ((0, 0, 120), [])


@pytest.mark.parametrize(
    "body", [{"column": "nothing", "value": "x"}, {"column": "amount", "value": "1"}, {"column": "user", "value": " "}]
)
def test_what_cannot_name_a_person_is_refused(add, lead, dataset, body):
    add(rows(0, 30))
    assert api_for(lead).post(f"/api/v1/datasets/{dataset.pk}/erasures/", body).status_code == 400


def test_a_short_id_goes_wherever_it_means_the_person_and_nowhere_else(add, erase, lead, dataset):
    table = rows().replace({PERSON: "11750", "card1": "11750"}).rename(columns={"user": "user_id"})
    table.loc[0, "memo"], table.loc[2, "memo"] = "sent on to 11750 today", "a fee of 11750.25 was paid"
    add(table)
    theirs = {"column": "user_id", "operator": "is_one_of", "value": "11750, user2"}
    large = {"column": "amount", "operator": "is_above", "value": "11750"}
    rule = rulebook.add_rule(
        lead, Rule(dataset=dataset, kind="hint", stored_conditions=[theirs, large], name="As 11750")
    )
    named_lists.save_list(lead, dataset, "Watched", ["11750", "117501"])
    case = lifecycle.open_case(lead, dataset, title="user_id 11750")
    comments.add_comment(lead, case, "Ask 11750, then 11751")
    other = claims.claim_next(lead, dataset)
    markup = f"New, where 11750 rows had {cell('user_id', '11750')} and {cell('card', '11750')}"
    dataset.alerts.filter(pk=other.pk).update(key=0, cells={}, reasons=[asdict(Reason(markup))])

    erase("user_id", "11750")

    for record in (rule, case, other):
        record.refresh_from_db()
    assert Shown(rule).title == 'Hint "As (erased)": user_id is one of (erased), user2 and amount is above 11750'
    assert Shown(dataset.changes.get(subject="Rule added")).after == Shown(rule).title
    assert dataset.lists.get().entries == ["(erased)", "117501"]
    assert [case.title, *case.entries.order_by("pk").values_list("text", flat=True)] == [
        *["user_id (erased)"] * 2,
        "Ask (erased), then 11751",
    ]
    assert Shown(other).reasons[0].text == 'New, where 11750 rows had "(erased)" and "11750"'
    assert stored(dataset, "memo")[:3:2] == ["sent on to (erased) today", "a fee of 11750.25 was paid"]
    assert stored(dataset, "card").count("11750") == 12


def test_a_value_that_two_columns_hold_goes_from_a_rule_on_either(add, erase, lead, dataset):
    addresses = rows()["user"] + "@example.org"
    add(rows().assign(account=addresses, payee=addresses))
    roles = dataset.roles.with_role("account", Role.ENTITY).with_role("payee", Role.ENTITY)
    update_dataset(lead, dataset, roles=roles)
    conditions = [{"column": name, "operator": "is", "value": f"{PERSON}@example.org"} for name in ("account", "payee")]
    rulebook.add_rule(lead, Rule(dataset=dataset, kind="hint", stored_conditions=conditions))
    erase("card", CARD)
    assert traces([f"{PERSON}@"]) == []


def test_their_card_goes_from_the_memos_of_others_now_and_later(add, erase):
    def with_memo(table):
        return table.assign(memo=table["memo"].mask(table.index == 0, f"paid with {CARD}"))

    add(with_memo(rows()))
    erase()
    assert counts(add(with_memo(rows(0, 150)))) == (30, 0, 120)
    assert traces() == []


def test_a_file_that_a_killed_job_left_is_in_no_backup_and_goes_with_an_erasure(add, erase, dataset, tmp_path):
    add(rows())
    left = [f"datasets/{dataset.pk}/rows/left", "sources/left"]
    for name in left:
        default_storage.save(name, ContentFile(PERSON))

    back_up(tmp_path / "backup.zip")
    erase()

    with ZipFile(tmp_path / "backup.zip") as archive:
        assert [name for name in archive.namelist() if name.endswith("left")] == []
    assert not default_storage.exists(left[0])
