"""Looking for values in all that an installation stores."""

import io
from pathlib import Path

import pandas as pd
from django.apps import apps
from django.core.files.storage import default_storage
from django.db import connection

from tests.support.uploads import stored_files


def traces_of(*marks):
    """Where the marks can still be read: in a record, in a stored file, packed or not, or in the database's files."""
    places = {model.__name__: str(list(model._base_manager.values())) for model in apps.get_models()}
    for name in stored_files():
        with default_storage.open(name) as file:
            content = file.read()
        places[name] = str(pd.read_parquet(io.BytesIO(content)).to_csv() if content.startswith(b"PAR1") else content)
    if connection.vendor == "sqlite":
        database = Path(connection.settings_dict["NAME"])
        places |= {path.name: str(path.read_bytes()) for path in database.parent.glob(f"{database.name}*")}
    return sorted(name for name, text in places.items() if any(mark.lower() in text.lower() for mark in marks))
