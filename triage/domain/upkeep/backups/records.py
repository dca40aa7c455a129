"""Every record of the app as lines of JSON that either database can load."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import islice
from typing import IO

from django.apps.registry import Apps
from django.core.management.color import no_style
from django.db import connection, transaction
from django.db.models import Model

from triage.models import User

APP = "triage"
SIGN_IN_MODELS = {"mfa": "authenticator", "socialaccount": "socialaccount"}
"""allauth's records that last: second factors, and who is who at the provider. Sessions are left out."""
APPS = [APP, *SIGN_IN_MODELS]
CACHES = {"Scoring", "CacheEntry"}
RECORDS_AT_ONCE = 2000  # Bounds memory.


def models_of(apps: Apps) -> list[type[Model]]:
    labels = {config.label for config in apps.get_app_configs()}
    others = [apps.get_model(app, name) for app, name in SIGN_IN_MODELS.items() if app in labels]
    return [*(model for model in apps.get_app_config(APP).get_models() if model.__name__ not in CACHES), *others]


@contextmanager
def snapshot() -> Iterator[None]:
    """Read the database as of one moment, without making anyone wait. `atomic` would take SQLite's write lock."""
    with connection.cursor() as cursor:
        cursor.execute("BEGIN" if connection.vendor == "sqlite" else "BEGIN ISOLATION LEVEL REPEATABLE READ")
        try:
            User.objects.exists()  # The first read fixes the moment.
            yield
        finally:
            cursor.execute("ROLLBACK")


def dump(model: type[Model], file: IO[bytes]) -> None:
    # Django's own serializers round times to milliseconds, and cannot load into an earlier schema.
    for record in model._base_manager.order_by("pk").values().iterator(RECORDS_AT_ONCE):
        file.write(json.dumps(record, default=str).encode() + b"\n")


@contextmanager
def replacing(models: list[type[Model]]) -> Iterator[None]:
    """One transaction in which to load these tables afresh. References are checked at its end."""
    with transaction.atomic(), connection.cursor() as cursor:
        for model in models:
            cursor.execute(f"DELETE FROM {connection.ops.quote_name(model._meta.db_table)}")
        yield
        for statement in connection.ops.sequence_reset_sql(no_style(), models):
            cursor.execute(statement)


def load(model: type[Model], file: IO[bytes]) -> None:
    """`model` must be a migration's throwaway copy, since its automatic times are switched off."""
    fields = {field.attname: field for field in model._meta.concrete_fields}
    for field in fields.values():
        vars(field).update(auto_now=False, auto_now_add=False)
    records = (
        model(**{name: fields[name].to_python(value) for name, value in json.loads(line).items()}) for line in file
    )
    while batch := list(islice(records, RECORDS_AT_ONCE)):
        model._base_manager.bulk_create(batch)
