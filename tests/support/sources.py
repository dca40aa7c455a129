"""A table of payments that grows, and sources that read it."""

from tests.support.feeds import payments
from triage.domain.intake.sources import runs
from triage.domain.intake.sources.access import Access
from triage.domain.intake.sources.connections import save_connection
from triage.domain.intake.sources.setup import save_source
from triage.models import Connection, Source

TABLE = """CREATE TABLE payments (
    id VARCHAR(20), paid_at {time}, card VARCHAR(20), country VARCHAR(5), amount DECIMAL(10, 2), changed_at {time} NULL
)"""
QUERY = {"query": "SELECT * FROM payments", "cursor_column": "changed_at", "id_column": "id"}


def create_payments(shop):
    shop.run(TABLE.format(time="DATETIME" if shop.dialect == "mysql" else "TIMESTAMP"))


def payment_rows(day, count=40):
    frame = payments(count, start=str(day), seed=int(str(day)[-2:])).drop(columns="fraud")
    times = frame.pop("time").astype(str)
    ids = [f"P{day}-{number:03}" for number in range(count)]
    return frame.assign(id=ids, paid_at=times, changed_at=times).to_dict("records")


def connect(admin, kind, address, **access):
    connection = Connection(name=f"Shop {Connection.objects.count() + 1}", kind=kind)
    save_connection(admin, connection, Access(str(address), **access))
    return connection


def add_source(lead, dataset, connection, **fields):
    source = Source(dataset=dataset, connection=connection, name="Shop", **fields)
    save_source(lead, source)
    return source


def pull(source, run_jobs):
    """One scheduled pull, with all that follows from it. Returns the uploads that it made."""
    before = list(source.dataset.uploads.values_list("pk", flat=True))
    runs.request_pull(source)
    run_jobs()
    runs.check_uploads(source)
    source.refresh_from_db()
    source.dataset.refresh_from_db()
    return list(source.dataset.uploads.exclude(pk__in=before).order_by("pk"))
