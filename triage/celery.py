"""The Celery application. A message only wakes a worker: what there is to do stands in the database."""

import logging
import os
import queue
import sqlite3
import threading
from contextlib import closing, suppress
from functools import cache, partial

from celery import Celery
from django.conf import settings
from kombu.transport import sqlalchemy

from triage.infrastructure.logs import describe

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "triage.settings")
logger = logging.getLogger(__name__)

WORK_TASK = "triage.work"
FILE_BROKER = "sqla+sqlite:///"
# Wake-ups held while the broker is away. More are dropped: the sweep sends them again.
OUTBOX_SIZE = 100
# Seconds between a worker's looks at the file broker: shorter starts jobs sooner and costs more when idle.
sqlalchemy.Transport.polling_interval = 0.2

# Celery would prefer these, meant for another program on the machine, to what it is told here.
for name in [name for name in os.environ if name.startswith("CELERY_")]:
    del os.environ[name]
# Opened apart from its URL, in which a folder's "?" or ";" would have a meaning.
_open_file_broker = partial(sqlite3.connect, settings.DATA_DIR / "broker.sqlite3", check_same_thread=False)

app = Celery("triage", broker=settings.BROKER_URL, include=["triage.tasks"])
app.conf.update(
    task_ignore_result=True,
    task_publish_retry=False,
    broker_connection_max_retries=None,
    broker_connection_retry_on_startup=True,
    broker_channel_error_retry=True,
    worker_enable_remote_control=False,
    worker_prefetch_multiplier=1,
)
if settings.BROKER_URL.startswith(FILE_BROKER):
    app.conf.broker_transport_options = {"creator": _open_file_broker}
else:
    # Messages need no acknowledging, and one that fails while Redis is away would stop its worker for good.
    app.conf.broker_transport_options = {"ack_emulation": False, "socket_connect_timeout": 2, "socket_timeout": 5}


def wake(lane: str) -> None:
    """Ask a worker of this lane to look for a job. Returns at once, whatever state the broker is in."""
    with suppress(queue.Full):
        _outbox().put_nowait(lane)


@cache
def _outbox() -> queue.Queue[str]:
    outbox: queue.Queue[str] = queue.Queue(OUTBOX_SIZE)
    threading.Thread(target=_publish, args=[outbox], name="outbox", daemon=True).start()
    return outbox


def _publish(outbox: queue.Queue[str]) -> None:
    while True:
        lane = outbox.get()
        try:
            app.send_task(WORK_TASK, args=[lane], queue=lane)
        except Exception as error:
            logger.warning("The broker did not take a message (%s). Jobs wait until it is back.", describe(error))


def broker_answers() -> bool:
    with app.connection_for_write() as connection:
        try:
            connection.ensure_connection(max_retries=0)
        except Exception:
            return False
    return True


def prepare_file_broker(lanes: list[str]) -> None:
    """Create the file broker's tables before workers race to, and make it forget the messages that it delivers."""
    if not settings.BROKER_URL.startswith(FILE_BROKER):
        return
    with app.connection_for_write() as connection:
        for lane in lanes:
            connection.default_channel.queue_declare(lane)
    with closing(_open_file_broker()) as broker:
        broker.execute(
            "CREATE TRIGGER IF NOT EXISTS forget_delivered AFTER INSERT ON kombu_message "
            "BEGIN DELETE FROM kombu_message WHERE NOT visible; END"
        )
