"""Writes to very many records. Django's own build a clause or an object for each, which takes minutes at a million."""

from collections.abc import Iterable, Sequence
from typing import Any

from django.db import connection, transaction
from django.db.models import Model, QuerySet

from triage.models.lookups import each_number


def save_fields(records: Sequence[Model], names: Sequence[str]) -> None:
    """As `bulk_update` does, with one statement that is run for each record."""
    if not records:
        return
    table, quote = records[0]._meta, connection.ops.quote_name
    fields: list[Any] = [table.get_field(name) for name in names]
    assignments = ", ".join(f"{quote(field.column)} = %s" for field in fields)
    with transaction.atomic(savepoint=False), connection.cursor() as cursor:
        values = [
            [*(field.get_db_prep_save(getattr(record, field.attname), cursor.db) for field in fields), record.pk]
            for record in records
        ]
        cursor.executemany(f"UPDATE {quote(table.db_table)} SET {assignments} WHERE id = %s", values)


def create_copies(record: Model, name: str, numbers: Iterable[int]) -> None:
    """In one statement, a copy of the unsaved record for each of these values of one field."""
    table, quote = record._meta, connection.ops.quote_name
    same = [field for field in table.concrete_fields if not field.primary_key and field.name != name]
    columns = ", ".join(quote(column) for column in [*(str(field.column) for field in same), name])
    source, listed = each_number(numbers, connection.vendor)
    with connection.cursor() as cursor:
        values = [field.get_db_prep_save(getattr(record, field.attname), cursor.db) for field in same]
        copies = f"SELECT {'%s, ' * len(same)} number FROM ({source}) AS numbers"
        cursor.execute(f"INSERT INTO {quote(table.db_table)} ({columns}) {copies}", [*values, listed])


def delete_unread(records: QuerySet) -> None:
    """With no signal and no cascade, so whatever points at them must go in the same transaction."""
    records._raw_delete(records.db)
