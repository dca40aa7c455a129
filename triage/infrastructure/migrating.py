"""Upgrading the database, in steps that can be killed at any moment and run again."""

from contextlib import nullcontext
from typing import Any

from django.core.management import call_command
from django.db import connection, transaction
from django.db.migrations import Migration
from django.db.migrations.executor import MigrationExecutor
from django.db.migrations.state import ProjectState


class _Executor(MigrationExecutor):
    """Django records most migrations only after their commit. Killed in between, one would fail from then on."""

    def apply_migration(self, state: ProjectState, migration: Migration, *args: Any, **options: Any) -> ProjectState:
        # SQLite can alter a table only with its checks off, and cannot turn them off within a transaction.
        with connection.constraint_checks_disabled(), transaction.atomic() if migration.atomic else nullcontext():
            return super().apply_migration(state, migration, *args, **options)


def migrate_to_latest() -> None:
    executor = _Executor(connection)
    executor.migrate(executor.loader.graph.leaf_nodes())
    call_command("migrate", verbosity=0)  # Nothing is left to apply, but Django's own apps add their records here.
