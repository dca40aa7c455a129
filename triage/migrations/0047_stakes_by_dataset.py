from typing import Any

from django.db import migrations, models


def put_under_own_dataset(apps: Any, schema_editor: Any) -> None:
    cases = apps.get_model("triage", "Case").objects
    closed = cases.filter(closing_stakes__isnull=False)
    for pk, dataset, stakes in closed.values_list("pk", "dataset", "closing_stakes"):
        cases.filter(pk=pk).update(closing_stakes={str(dataset): stakes})


class Migration(migrations.Migration):
    dependencies = [
        ("triage", "0046_prepared_blocks"),
    ]

    operations = [
        migrations.AlterField(
            model_name="case",
            name="closing_stakes",
            field=models.JSONField(blank=True, help_text="At its closing, by dataset and currency.", null=True),
        ),
        migrations.RunPython(put_under_own_dataset, migrations.RunPython.noop),
    ]
