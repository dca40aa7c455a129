"""The records that a long time of use leaves, copied from those that an installation has."""

from datetime import timedelta

from django.db import connection, transaction
from django.utils import timezone

from triage.models import Change, Verdict

DAYS_OF_JOBS = 30


@transaction.atomic
def add_past(dataset, days, uploads_a_day, verdicts_a_day):
    """Its rows are taken to have expired, so only records are added."""
    upload, alert = dataset.uploads.live().last(), dataset.alerts.decided().served().earliest("pk")
    change, verdict = Change.objects.filter(dataset=dataset).last(), Verdict.objects.filter(alert=alert).last()
    queue = alert.queue
    for age in range(days, 0, -1):
        moment = timezone.now() - timedelta(days=age)
        _copy(upload, uploads_a_day, created_at=moment, source="", job=None)
        _copy(change, uploads_a_day, created_at=moment)
        if age <= DAYS_OF_JOBS:
            _copy(upload.job, uploads_a_day, created_at=moment, started_at=moment, finished_at=moment)
        past = dataset.queues.create(date=queue.date - timedelta(days=age), capacity=verdicts_a_day, pool=queue.pool)
        counted = dict.fromkeys(["rank", "place", "position"], "n") | {"key": f"{age * verdicts_a_day} + n"}
        counted["upload"] = str(dataset.uploads.latest("pk").pk)
        _copy(alert, verdicts_a_day, counted, queue=past.pk, served_at=moment, decided_at=moment)
        before = past.alerts.earliest("pk").pk - 1
        _copy(verdict, verdicts_a_day, {"alert": f"{before} + n"}, created_at=moment)


def _copy(record, count, counted=None, **changed):
    """In one statement. `counted` holds SQL in which `n` numbers the copies from 1."""
    quote, columns, values, parameters = connection.ops.quote_name, [], [], []
    for field in (field for field in record._meta.concrete_fields if not field.primary_key):
        columns.append(quote(field.column))
        if field.name in changed:
            values.append("%s")
            parameters.append(field.get_db_prep_value(changed[field.name], connection))
        else:
            values.append((counted or {}).get(field.name, quote(field.column)))
    table = quote(record._meta.db_table)
    numbers = f"WITH RECURSIVE numbers(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM numbers WHERE n < {count})"
    with connection.cursor() as cursor:
        cursor.execute(
            f"INSERT INTO {table} ({', '.join(columns)}) {numbers} "
            f"SELECT {', '.join(values)} FROM {table}, numbers WHERE id = {record.pk} ORDER BY n",
            parameters,
        )
