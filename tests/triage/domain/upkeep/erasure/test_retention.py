from datetime import timedelta

import pytest
from django.db import connection
from django.utils import timezone

from detection.tables.roles import Role
from detection.tables.table import ColumnType
from tests.support.factories import api_for
from tests.support.feeds import payments
from tests.support.uploads import counts, stored, stored_files
from triage.domain.core.jobs.lifecycle import enqueue
from triage.domain.desk.cases.dossier import Dossier
from triage.domain.desk.cases.lifecycle import close_case, open_case
from triage.domain.desk.deciding import verdicts
from triage.domain.desk.review import claims
from triage.domain.intake.datasets.settings import update_dataset
from triage.domain.intake.uploads.columns import change_columns
from triage.domain.outgoing.block_list import block_list
from triage.domain.store.storage.rows import count_rows
from triage.domain.upkeep.erasure.erasures import request_erasure
from triage.domain.upkeep.erasure.retention import expire
from triage.domain.upkeep.schedule import tick
from triage.models import AuditEvent, Dataset

# Files are deleted on commit, so these tests must commit.
pytestmark = [pytest.mark.usefixtures("any_storage"), pytest.mark.django_db(transaction=True)]


def day(number):
    rows = payments(100, start=f"2024-03-{number:02}", seed=number)
    return rows.assign(
        payment_id=[f"D{number}-{row}" for row in rows.index], fraud=rows["fraud"].where(rows.index > 70)
    )


@pytest.fixture
def pass_days(time_machine, run_jobs, dataset):
    def pass_days(days):
        time_machine.move_to(timezone.now() + timedelta(days=days))
        tick()
        assert [job.error for job in run_jobs() if job.state != "done"] == []
        dataset.refresh_from_db()

    return pass_days


def test_old_rows_and_their_files_go_and_the_figures_stay(add, lead, dataset, pass_days):
    def figures():
        api, address = api_for(lead), f"/api/v1/datasets/{dataset.pk}/report/"
        report = api.get(address).json()
        return report["reviewed"], report["precision"], api.get(f"{address}figures/").json()["known_misses"]

    old = add(day(1).assign(fraud=[None] * 90 + [1] * 4 + [0] * 6))
    update_dataset(lead, dataset, retention_days=30, roles=dataset.roles.with_role("fraud", Role.LABEL))
    pass_days(0)
    for decision in ("confirm", "reject", "reject", "reject"):
        alert = verdicts.record_verdict(lead, claims.claim_next(lead, dataset), decision)
    pass_days(20)
    add(day(2).assign(fraud=None))
    pass_days(9)
    assert (count_rows(dataset), figures()) == (200, (4, 0.25, 4))

    pass_days(2)
    alert.refresh_from_db()
    assert (count_rows(dataset), figures(), alert.cells) == (100, (4, 0.25, 4), {})
    assert old.source not in stored_files()
    assert {name[:2] for name in stored(dataset, "payment_id")} == {"D2"}

    pass_days(30)
    assert (count_rows(dataset), figures(), stored_files()) == (0, (4, 0.25, 4), [])
    assert counts(add(day(3).assign(fraud=None))) == (100, 0, 0)
    assert claims.claim_next(lead, dataset).cells["payment_id"].startswith("D3")


def test_uploads_that_expired_earlier_are_not_written_again(add, lead, dataset, pass_days):
    written = []

    def count(execute, sql, parameters, many, context):
        result = execute(sql, parameters, many, context)
        if sql.startswith('UPDATE "triage_upload" SET "source"'):
            written.append(context["cursor"].rowcount)
        return result

    update_dataset(lead, dataset, retention_days=30)
    with connection.execute_wrapper(count):
        for number in (1, 2):
            add(day(number).assign(fraud=None))
            pass_days(31)

    assert written == [1, 1]


def test_a_row_that_was_sent_again_stays_as_long_as_that_upload(add, lead, dataset, pass_days):
    add(day(1))
    update_dataset(lead, dataset, retention_days=30)
    pass_days(20)
    add(day(1).head(40))
    pass_days(11)
    assert count_rows(dataset) == 40
    pass_days(20)
    assert count_rows(dataset) == 0


def test_a_new_type_after_retention_doubles_no_shared_row(add, lead, dataset, pass_days):
    rows = payments(90).assign(code="1.10")
    add(rows[:60])
    update_dataset(lead, dataset, retention_days=30)
    pass_days(20)
    add(rows[40:])
    pass_days(11)
    change_columns(lead, dataset, dataset.roles.with_role("code", Role.IGNORED), {"code": ColumnType.TEXT})
    pass_days(0)
    assert stored(dataset, "code") == ["1.10"] * 50


def test_the_audit_entry_and_the_next_ranking_are_saved_with_the_deletion(add, lead, dataset):
    add(day(1))
    dataset.uploads.update(created_at=timezone.now() - timedelta(days=31))
    add(day(2))
    Dataset.objects.update(retention_days=30)
    expire(enqueue("expire", Dataset.objects.get()))
    assert AuditEvent.objects.latest("pk").detail == "Deleted 100 rows and 1 files"
    assert dataset.jobs.unfinished().filter(kind="reassess").exists()


def test_an_open_case_and_the_block_list_keep_what_they_need(add, lead, dataset, pass_days, run_jobs):
    def blocked():
        return [entity.value for entity in block_list(lead, dataset, column="card")]

    add(day(1))
    update_dataset(lead, dataset, retention_days=30)
    confirmed = verdicts.record_verdict(lead, claims.claim_next(lead, dataset), "confirm")
    unsure = verdicts.record_verdict(lead, claims.claim_next(lead, dataset), "unsure")
    case = open_case(lead, dataset, [unsure.key], title="Still going on")

    pass_days(31)
    dossier = Dossier(lead, case)
    assert (count_rows(dataset), blocked()) == (1, [confirmed.cells["card"]])
    assert (dossier.amount_at_stake.single, [alert.cells for alert in dossier.part().raised]) == (
        unsure.amount,
        [unsure.cells],
    )

    close_case(lead, case, "harmless")
    pass_days(1)
    assert (count_rows(dataset), blocked()) == (0, [confirmed.cells["card"]])
    request_erasure(lead, dataset, "card", confirmed.cells["card"])
    run_jobs()
    assert blocked() == []
