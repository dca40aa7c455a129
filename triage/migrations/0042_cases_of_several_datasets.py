from typing import Any

from django.apps.registry import Apps
from django.db import migrations, models


def give_rows_their_datasets(apps: Apps, schema_editor: object) -> None:
    own = apps.get_model("triage", "Case").objects.filter(pk=models.OuterRef("case")).values("dataset")
    apps.get_model("triage", "CaseRow").objects.update(dataset=models.Subquery(own))


def dataset_of_row(**options: Any) -> models.ForeignKey:
    return models.ForeignKey("triage.dataset", models.CASCADE, related_name="case_rows", db_index=False, **options)


class Migration(migrations.Migration):
    dependencies = [("triage", "0041_mentioned_values")]

    operations = [
        migrations.AddField("caserow", "dataset", dataset_of_row(null=True)),
        migrations.RunPython(give_rows_their_datasets, migrations.RunPython.noop),
        migrations.AlterField("caserow", "dataset", dataset_of_row()),
        migrations.AddIndex("caserow", models.Index(fields=["dataset", "case"], name="case_rows_of_dataset")),
        migrations.AddField(
            "caseentry",
            "other_dataset",
            models.ForeignKey(
                "triage.dataset",
                models.CASCADE,
                null=True,
                related_name="+",
                help_text="Whose rows it names, if not the case's own.",
            ),
        ),
    ]
