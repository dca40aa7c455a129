"""Earlier pushes and pulls can be read as one file too, unless an erasure may have turned some into Parquet."""

from typing import Any

from django.db import migrations


def fold_records(apps: Any, schema_editor: Any) -> None:
    records = apps.get_model("triage", "Upload").objects.filter(options__has_key="records", fold_key="")
    records.filter(dataset__erasures__isnull=True).update(fold_key="records")


class Migration(migrations.Migration):
    dependencies = [("triage", "0049_plain_field_names")]

    operations = [migrations.RunPython(fold_records, migrations.RunPython.noop)]
