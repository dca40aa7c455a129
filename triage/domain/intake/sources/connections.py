"""The databases, folders and buckets that may be read. Only an admin defines them."""

from django.db import transaction

from triage.domain.core.audit import audit
from triage.domain.core.clearance import is_paused, refuse_while_paused
from triage.domain.core.errors import Conflict
from triage.domain.core.permissions import require_admin
from triage.domain.intake.sources import databases, files
from triage.domain.intake.sources.access import Access
from triage.domain.store.privacy.shown import Shown
from triage.models import AuditAction, Connection, ConnectionKind, User

NO_SUCH_FILES = "triage-connection-test/"
"""Listing under it proves the right to list, without fetching a large bucket's every name."""


def save_connection(admin: User, connection: Connection, access: Access) -> None:
    """It is tested first. Its sources keep their places when its address or secret changes."""
    require_admin(admin)
    # A restored copy reaches nothing, and its connections must be put right before it resumes.
    if not is_paused():
        check_connection(admin, connection.kind, access)
    is_database = connection.kind == ConnectionKind.SQL
    connection.label = databases.label_of(access) if is_database else files.place_of(connection.kind, access).label
    as_loaded = Connection.objects.filter(pk=connection.pk or 0, sealed_access=connection.sealed_access)
    connection.sealed_access = access.sealed()
    connection.full_clean()
    with transaction.atomic():
        # The test takes too long to hold a lock over it. Each save seals anew, so the seal tells of any.
        if connection.pk and not as_loaded.select_for_update():
            raise Conflict("Someone else changed this connection while it was tested. Save again to replace that.")
        connection.save()
        audit(AuditAction.SETTING, admin, f'Connection "{connection}" leads to {connection.label}')


def check_connection(admin: User, kind: str, access: Access) -> None:
    """Raises InputError with the cause unless it can be read."""
    require_admin(admin)
    refuse_while_paused()
    if kind == ConnectionKind.SQL:
        databases.check(access)
    else:
        next(files.place_of(kind, access).entries(NO_SUCH_FILES), None)


@transaction.atomic
def remove_connection(admin: User, connection: Connection) -> None:
    require_admin(admin)
    if source := connection.sources.first():
        name = Shown(source).name
        raise Conflict(f'The source "{name}" of {source.dataset} reads this connection. Remove the source first.')
    audit(AuditAction.SETTING, admin, f'Connection "{connection}" removed')
    connection.delete()
