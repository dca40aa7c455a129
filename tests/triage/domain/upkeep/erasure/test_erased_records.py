from concurrent.futures import ThreadPoolExecutor, wait

import pytest
from django.db import connection

from tests.support.traces import traces_of
from triage.domain.core.changes import record_change
from triage.domain.upkeep.backups.records import snapshot
from triage.domain.upkeep.erasure.erased_records import wipe_free_space
from triage.models import Change

pytestmark = pytest.mark.django_db(transaction=True)

MARK = "Ottoline.Vexley"


def is_on_disk():
    if connection.vendor == "sqlite":
        return bool(traces_of(MARK))
    with connection.cursor() as cursor:
        cursor.execute("CHECKPOINT")
        cursor.execute("SELECT pg_read_binary_file(pg_relation_filepath(%s))", [Change._meta.db_table])
        return MARK.encode() in cursor.fetchone()[0]


def erase_and_wipe():
    try:
        Change.objects.update(subject="")
        wipe_free_space()
    finally:
        connection.close()


def test_what_a_backup_could_still_read_is_wiped_once_it_ends(lead, dataset):
    record_change(dataset, lead, MARK)
    assert is_on_disk()

    with ThreadPoolExecutor() as pool, snapshot():
        wiping = pool.submit(erase_and_wipe)
        wait([wiping], timeout=1)
    wiping.result()

    assert not is_on_disk()
