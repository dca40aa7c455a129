import json
from datetime import UTC, datetime, timedelta
from io import BytesIO

import pytest
import time_machine
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from detection.errors import InputError
from tests.support.databases import PASSWORD
from tests.support.receivers import deliver
from tests.support.sources import QUERY, add_source, connect, create_payments, payment_rows, pull
from triage.domain.core import clearance
from triage.domain.intake.sources import bookmarks, runs
from triage.domain.intake.sources.access import Access
from triage.domain.intake.sources.connections import check_connection
from triage.domain.intake.sources.setup import preview_source, save_source, start_over
from triage.domain.store.privacy.shown import Shown
from triage.domain.store.storage.rows import count_rows, read_rows
from triage.models import Connection, Dataset, Source


@pytest.fixture
def source(admin, dataset, shop):
    create_payments(shop)
    return Source(dataset=dataset, connection=connect(admin, "sql", shop.url), name="Shop", **QUERY)


@pytest.fixture
def saved(admin, lead, dataset, sqlite_shop):
    create_payments(sqlite_shop)
    sqlite_shop.insert("payments", payment_rows("2024-03-01"))
    return add_source(lead, dataset, connect(admin, "sql", sqlite_shop.url), **QUERY)


class Follower:
    """Fetches as the job does, without the uploads."""

    def __init__(self, source, most_rows=1000):
        self.source, self.most_rows, self.bookmark = source, most_rows, bookmarks.Bookmark()

    def fetch(self):
        self.bookmark, self.has_more = bookmarks.fetch_new(
            self.source, self.bookmark, lines := BytesIO(), self.most_rows
        )
        return [json.loads(line) for line in lines.getvalue().splitlines()]

    def late_ids(self):
        self.bookmark = bookmarks.fetch_late(self.source, self.bookmark, lines := BytesIO(), self.most_rows)
        return sorted(json.loads(line)["id"] for line in lines.getvalue().splitlines())

    def ids(self):
        return sorted(row["id"] for row in self.fetch())


def row(name, changed_at):
    return {"id": name, "amount": 1.5, "changed_at": changed_at}


def test_a_query_gives_new_late_and_changed_rows_and_no_others(source, shop):
    follower = Follower(source)
    shop.insert("payments", [row("old", "2024-03-01 08:00:00"), row("007", "2024-03-03 12:00:00")])
    assert follower.ids() == ["007", "old"]
    assert follower.ids() == []

    late, tied = row("late", "2024-03-02 12:00:00"), row("tied", "2024-03-03 12:00:00")
    shop.insert("payments", [late, tied, row("blank", None), row("too late", "2024-03-02 11:59:59")])
    shop.run("UPDATE payments SET amount = NULL WHERE id = '007'")
    assert {each["id"]: each["amount"] == "" for each in follower.fetch()} == {
        **dict.fromkeys(["late", "tied", "blank"], False),
        "007": True,
    }
    assert [follower.late_ids(), follower.late_ids(), follower.ids()] == [["too late"], [], []]


def test_a_stray_time_in_the_future_hides_no_later_row(source, shop):
    follower = Follower(source)
    shop.insert("payments", [row("a", "2024-03-01 08:00:00"), row("stray", "2099-01-01 00:00:00")])
    assert follower.ids() == ["a", "stray"]
    shop.insert("payments", [row("b", "2024-03-02 08:00:00")])
    assert follower.ids() == ["b"]


def test_colons_percent_signs_and_comments_mean_what_they_do_in_sql(source, shop):
    shop.insert("payments", [row("a:b %s", "2024-03-01 08:00:00"), row("other", "2024-03-01 08:00:00")])
    source.query = "SELECT id, changed_at, ' :name' AS note FROM payments WHERE id LIKE 'a:b%' -- the rest;\n;"
    follower = Follower(source)
    assert [(each["id"], each["note"]) for each in follower.fetch()] == [("a:b %s", " :name")]
    assert follower.fetch() == []


def test_a_query_cannot_write(source, shop, lead):
    shop.insert("payments", [row("a", "2024-03-01 08:00:00")])
    attempts = ["DELETE FROM payments", "SELECT * FROM payments) AS a; DELETE FROM payments; SELECT * FROM (SELECT 1"]
    if shop.dialect != "sqlite":
        shop.run("CREATE SEQUENCE counter")
        name = "'counter'" if shop.dialect == "postgresql" else "counter"
        attempts.append(f"SELECT nextval({name}) AS changed_at, 1 AS id")
    if shop.dialect == "postgresql":
        attempts.append("SELECT * FROM payments) AS a; COMMIT; DELETE FROM payments; COMMIT; SELECT * FROM (SELECT 1")
    for source.query in attempts:
        with pytest.raises(InputError, match="The database said"):
            preview_source(lead, source)
    assert shop.run("SELECT count(*) FROM payments") == [(1,)]


def test_a_query_is_stopped_at_its_time_limit(source, shop):
    source.time_limit, source.id_column = 1, ""
    source.query = {
        "sqlite": "WITH RECURSIVE n(i) AS (SELECT 1 UNION SELECT i + 1 FROM n) SELECT max(i) AS changed_at FROM n",
        "postgresql": "SELECT 1 AS changed_at FROM pg_sleep(60)",
        "mysql": "SELECT sleep(60) AS changed_at",
    }[shop.dialect]
    with pytest.raises(InputError, match="time limit of 1 s"):
        Follower(source).fetch()


def test_mistakes_are_named(source, shop, lead):
    shop.insert("payments", [row("a", "2024-03-01 08:00:00")])
    for source.cursor_column, cause in {"changed": 'no column "changed"', "id": "times or numbers"}.items():
        with pytest.raises(InputError, match=cause):
            preview_source(lead, source)


def test_a_preview_names_an_id_column_that_does_not_exist(source, lead):
    source.id_column = "number"
    with pytest.raises(InputError, match='no column "number"'):
        preview_source(lead, source)


@pytest.mark.parametrize("shop", ["postgresql", "mariadb"], indirect=True)
def test_a_server_is_called_only_if_allowed_and_its_password_is_never_shown(admin, source, shop, settings):
    assert PASSWORD not in str(Connection.objects.values().get())
    check_connection(admin, "sql", Access(shop.url))
    with pytest.raises(InputError, match=r"authentication failed|Access denied") as refusal:
        check_connection(admin, "sql", Access(shop.url.replace(PASSWORD, "wrong-hush")))
    assert "hush" not in str(refusal.value)
    settings.OUTBOUND_ALLOW = []
    with pytest.raises(InputError, match="TRIAGE_OUTBOUND_ALLOW"):
        Follower(source).fetch()


@pytest.mark.parametrize(
    "url", ["oracle://shop.test/a", "postgresql:///shop", "mysql://shop.test/a?local_infile=1", "sqlite:///shop.db"]
)
def test_an_address_that_could_lead_elsewhere_is_refused(admin, network, url):
    with pytest.raises(InputError, match=r"Write the address like|whole path"):
        check_connection(admin, "sql", Access(url))


def test_a_mistake_in_the_tls_options_is_named(admin, network, tmp_path):
    for option, cause in {"sslmode=require": "for mysql ssl_ca", f"ssl_ca={tmp_path}/none.pem": "No such file"}.items():
        with pytest.raises(InputError, match=cause):
            check_connection(admin, "sql", Access(f"mysql://shop.test/a?{option}"))


def test_triage_does_not_read_its_own_data(admin, settings):
    for kind, address in {"sql": f"sqlite:///{settings.DATA_DIR}/test.sqlite3", "folder": settings.DATA_DIR}.items():
        with pytest.raises(InputError, match="own data"):
            check_connection(admin, kind, Access(str(address)))


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture, HealthCheck.too_slow])
@given(batches=st.lists(st.lists(st.integers(-9, 3), max_size=6), max_size=4), most_rows=st.integers(1, 4))
def test_each_row_comes_once_however_late_and_whatever_the_ties_and_the_size_of_a_pull(sqlite_shop, batches, most_rows):
    sqlite_shop.run("DROP TABLE IF EXISTS events")
    sqlite_shop.run("CREATE TABLE events (id INTEGER PRIMARY KEY, place INTEGER)")
    connection = Connection(kind="sql", sealed_access=Access(sqlite_shop.url).sealed())
    fields = {"query": "SELECT * FROM events", "cursor_column": "place", "look_back": 3}
    follower, fetched, highest = Follower(Source(dataset=Dataset(), connection=connection, **fields), most_rows), [], 0
    for offsets in filter(None, batches):
        sqlite_shop.insert("events", [{"place": highest + offset} for offset in offsets])
        highest += max(0, *offsets)
        fetched += follower.ids()
        while follower.has_more:
            fetched += follower.ids()
        while late := follower.late_ids():
            fetched += late
    assert sorted(fetched) == [name for (name,) in sqlite_shop.run("SELECT id FROM events ORDER BY id")]


def test_pulls_add_and_update_rows_and_an_idle_one_adds_no_upload(saved, sqlite_shop, run_jobs):
    assert [upload.new_rows for upload in pull(saved, run_jobs)] == [40]
    assert pull(saved, run_jobs) == []
    sqlite_shop.insert("payments", payment_rows("2024-03-02", 5))
    sqlite_shop.run("UPDATE payments SET amount = 1.001, changed_at = '2024-03-02T23:00' WHERE id = 'P2024-03-01-000'")
    [upload] = pull(saved, run_jobs)
    assert (upload.rows, upload.new_rows, upload.updated_rows, count_rows(saved.dataset)) == (6, 5, 1, 45)
    assert 1.001 in read_rows(saved.dataset, ["amount"]).values["amount"].to_pylist()


def test_a_row_later_than_the_look_back_is_found_by_counting_and_sent_alone(saved, sqlite_shop, run_jobs, monkeypatch):
    monkeypatch.setattr(bookmarks, "SPAN_ROWS", 30)
    for day in ("2024-03-04", "2024-03-07"):
        sqlite_shop.insert("payments", payment_rows(day))
        pull(saved, run_jobs)
    sqlite_shop.insert("payments", payment_rows("2024-02-20", 3))
    sqlite_shop.run("DELETE FROM payments WHERE id IN ('P2024-03-01-000', 'P2024-03-04-001')")
    assert (saved.pulls.count(), pull(saved, run_jobs)) == (2, [])

    sqlite_shop.insert("payments", payment_rows("2024-03-08", 2))
    with time_machine.travel(datetime.now(UTC) + runs.RECOUNT_INTERVAL):
        assert [(upload.rows, upload.new_rows) for upload in pull(saved, run_jobs)] == [(5, 5)]
        assert (pull(saved, run_jobs), count_rows(saved.dataset)) == ([], 125)


def test_rows_whose_upload_failed_are_pulled_again(saved, sqlite_shop, run_jobs):
    pull(saved, run_jobs)
    sqlite_shop.insert("payments", payment_rows("2024-03-05"))
    sqlite_shop.run("UPDATE payments SET amount = 'unpaid' WHERE paid_at > '2024-03-05'")
    for _ in range(2):
        assert [upload.status for upload in pull(saved, run_jobs)] == ["failed"]
    assert (saved.failures, saved.dataset.uploads.filter(status="failed").count()) == (2, 1)
    sqlite_shop.run("UPDATE payments SET amount = 5 WHERE amount = 'unpaid'")
    pull(saved, run_jobs)
    assert (count_rows(saved.dataset), saved.error) == (80, "")


def test_a_column_that_the_database_renames_stops_the_pull(saved, sqlite_shop, run_jobs):
    pull(saved, run_jobs)
    sqlite_shop.run("ALTER TABLE payments RENAME amount TO total")
    assert (pull(saved, run_jobs), 'no column "amount"' in Shown(saved).error) == ([], True)


def test_a_failing_pull_is_retried_soon_and_the_lead_is_told_its_cause_once(
    saved, sqlite_shop, lead, mailbox, run_jobs
):
    lead.email = "lead@example.test"
    lead.save()
    sqlite_shop.run("DROP TABLE payments")
    pull(saved, run_jobs)
    assert saved.next_run_at <= datetime.now(UTC) + timedelta(minutes=1)
    pull(saved, run_jobs)
    deliver()
    [mail] = mailbox
    assert "no such table: payments" in mail.get_content()


def test_a_changed_query_starts_over_and_doubles_nothing(saved, sqlite_shop, lead, run_jobs):
    pull(saved, run_jobs)
    sqlite_shop.insert("payments", payment_rows("2024-01-15", 3))
    saved.query += " WHERE amount > 0"
    save_source(lead, saved)
    assert [(upload.rows, upload.new_rows) for upload in pull(saved, run_jobs)] == [(43, 3)]


def test_starting_over_during_a_pull_is_not_undone_by_it(saved, sqlite_shop, lead, run_jobs, monkeypatch):
    pull(saved, run_jobs)
    sqlite_shop.insert("payments", payment_rows("2024-01-15", 3) + payment_rows("2024-03-02", 5))
    fetch = bookmarks.fetch_new

    def fetch_while_the_lead_starts_over(*arguments):
        monkeypatch.setattr(bookmarks, "fetch_new", fetch)
        start_over(lead, saved)
        return fetch(*arguments)

    monkeypatch.setattr(bookmarks, "fetch_new", fetch_while_the_lead_starts_over)
    pull(saved, run_jobs)
    pull(saved, run_jobs)
    assert count_rows(saved.dataset) == 48


def test_a_restored_copy_pulls_nothing(saved, admin, run_jobs):
    clearance.pause()
    assert pull(saved, run_jobs) == []
    clearance.resume(admin, send_waiting=True)
    Source.objects.update(next_run_at=datetime.now(UTC))
    runs.start_due_pulls()
    run_jobs()
    assert count_rows(Dataset.objects.get()) == 40


def test_an_outcome_that_comes_before_its_row_waits_for_it(saved, sqlite_shop, lead, run_jobs):
    pull(saved, run_jobs)
    sqlite_shop.run("CREATE TABLE chargebacks (number INTEGER PRIMARY KEY, payment TEXT)")
    sqlite_shop.insert("chargebacks", [{"payment": "P2024-03-01-007"}, {"payment": "P2024-03-02-001"}])
    fields = {"query": "SELECT * FROM chargebacks", "cursor_column": "number", "id_column": "payment"}
    chargebacks = add_source(lead, saved.dataset, saved.connection, feeds="outcomes", all_incidents=True, **fields)
    pull(chargebacks, run_jobs)
    assert (saved.dataset.outcomes.count(), list(chargebacks.unmatched)) == (1, ["P2024-03-02-001"])
    sqlite_shop.insert("payments", payment_rows("2024-03-02", 5))
    pull(saved, run_jobs)
    pull(chargebacks, run_jobs)
    assert (saved.dataset.outcomes.filter(incident=True).count(), chargebacks.unmatched) == (2, {})


def test_a_table_of_outcomes_may_reverse_one_or_leave_it_open(saved, sqlite_shop, lead, run_jobs):
    pull(saved, run_jobs)
    sqlite_shop.run("CREATE TABLE disputes (number INTEGER PRIMARY KEY, id TEXT, is_fraud INTEGER, won INTEGER)")
    fields = {"feeds": "outcomes", "query": "SELECT * FROM disputes", "cursor_column": "number"}
    disputes = add_source(lead, saved.dataset, saved.connection, **fields)

    def incidents_after(*news):
        for number, is_fraud in news:
            sqlite_shop.insert("disputes", [{"id": f"P2024-03-01-00{number}", "is_fraud": is_fraud, "won": 1}])
        pull(disputes, run_jobs)
        assert [each.error for each in disputes.pulls.all()] == [""]
        return list(saved.dataset.outcomes.order_by("key").values_list("incident", flat=True))

    assert incidents_after((1, 1), (2, 1), (1, 0)) == [False, True]
    assert incidents_after((3, None)) == [False, True]
    disputes.outcome_column = "won"
    save_source(lead, disputes)
    assert incidents_after() == [True, True, True]


@pytest.mark.parametrize(
    ("minutes", "moment", "expected"),
    [
        (1440, "2024-03-30T06:00+01:00", "2024-03-31T06:00+02:00"),
        (1440, "2024-03-30T05:59+01:00", "2024-03-30T06:00+01:00"),
        (15, "2024-10-27T02:20+01:00", "2024-10-27T02:30+01:00"),
    ],
)
def test_the_schedule_follows_the_local_clock(minutes, moment, expected):
    source = Source(dataset=Dataset(timezone="Europe/Paris"), every_minutes=minutes)
    assert source.scheduled_after(datetime.fromisoformat(moment)).isoformat(timespec="minutes") == expected


def test_a_failed_pulls_message_holds_no_cell_that_the_database_quoted(saved, sqlite_shop, lead, mailbox, run_jobs):
    lead.email = "lead@example.test"
    lead.save()
    sqlite_shop.run("UPDATE payments SET card = 'Zebulon 4111111111111111 ' || CAST(x'ff' AS TEXT)")
    pull(saved, run_jobs)
    deliver()
    [mail] = mailbox
    assert ("Could not decode" in mail.get_content(), "Zebulon" in mail.get_content()) == (True, False)
    assert "Zebulon •••• 1111" in Shown(saved).error
