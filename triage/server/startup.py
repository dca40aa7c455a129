"""What every command that uses the database does first."""

import os

import django
from django.core.exceptions import ImproperlyConfigured
from django.db import DatabaseError, connection
from django.db.migrations.executor import MigrationExecutor

from detection.errors import InputError
from triage.infrastructure.migrating import migrate_to_latest


def set_up_django() -> None:
    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "triage.settings")
    try:
        django.setup()
    except ImproperlyConfigured as error:
        raise InputError(str(error)) from error


def open_installation(*, migrate: bool = True) -> None:
    """Check the settings and the database. Processes that run in several copies must leave migrating to another."""
    set_up_django()
    try:
        executor = MigrationExecutor(connection)
    except (DatabaseError, ImproperlyConfigured) as error:
        raise InputError(f"Cannot open the database: {error}\nCheck DATABASE_URL, and that its server runs.") from error

    from triage.infrastructure.bucket import check_bucket

    check_bucket()
    unknown = executor.loader.applied_migrations.keys() - executor.loader.graph.nodes.keys()
    if any(app == "triage" for app, _ in unknown):
        raise InputError("The database was last used by a newer version of Triage. Install that version.")
    if executor.migration_plan(executor.loader.graph.leaf_nodes()):
        if not migrate:
            raise InputError("The database is not ready for this version of Triage. Run `triage migrate` first.")
        migrate_to_latest()

    from triage.celery import prepare_file_broker
    from triage.models.jobs import Lane

    prepare_file_broker(Lane.values)
