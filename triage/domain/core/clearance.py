"""A restored or copied installation pulls and sends nothing until an admin says so. The original may still run."""

from django.db import connection, transaction

from triage.domain.core.audit import audit
from triage.domain.core.errors import Conflict
from triage.domain.core.permissions import require_admin
from triage.models import AuditAction, Clearance, Delivery, User

ONLY_RECORD = 1


def is_paused() -> bool:
    clearance, _ = Clearance.objects.get_or_create(pk=ONLY_RECORD, defaults={"database": _this_database()})
    return clearance.database != _this_database()


def refuse_while_paused() -> None:
    if is_paused():
        raise Conflict("This is a restored copy, which pulls and sends nothing. An admin can resume on Connections.")


def pause() -> None:
    Clearance.objects.update_or_create(pk=ONLY_RECORD, defaults={"database": ""})


@transaction.atomic
def resume(user: User, *, send_waiting: bool) -> None:
    """Messages that are not sent count as failed, so that a lead can still send those of a webhook."""
    require_admin(user)
    audit(AuditAction.SETTING, user, "Pulling and sending resumed")
    if is_paused() and not send_waiting:
        Delivery.objects.filter(state=Delivery.State.WAITING).update(state=Delivery.State.FAILED)
    Clearance.objects.update_or_create(pk=ONLY_RECORD, defaults={"database": _this_database()})


def _this_database() -> str:
    """The SQLite file's path, or the PostgreSQL database's name. A server may go by several names, so it is no part."""
    return str(connection.settings_dict["NAME"])
