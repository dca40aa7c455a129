from typing import Any

import django.db.models.deletion
from django.db import migrations, models


def carry_over(apps: Any, schema_editor: Any) -> None:
    """Alerts get their derived cells and currencies when their rows are next assessed."""
    cases = apps.get_model("triage", "Case").objects
    for pk, stake in cases.exclude(closing_stake=None).values_list("pk", "closing_stake"):
        cases.filter(pk=pk).update(closing_stakes={"": stake} if stake else {})
    for dataset in apps.get_model("triage", "Dataset").objects.filter(derived_columns__isnull=False).distinct():
        columns = {each.name: {"formula": each.formula, "role": each.role} for each in dataset.derived_columns.all()}
        dataset.added_columns = {"columns": columns}
        dataset.save(update_fields=["added_columns"])


class Migration(migrations.Migration):
    dependencies = [
        ("triage", "0038_shortlist"),
    ]

    operations = [
        migrations.AddField(
            model_name="alert",
            name="currency",
            field=models.TextField(blank=True),
        ),
        migrations.AddField(
            model_name="case",
            name="closing_stakes",
            field=models.JSONField(blank=True, help_text="What was at stake at its closing, by currency.", null=True),
        ),
        migrations.AddField(
            model_name="case",
            name="currency",
            field=models.CharField(blank=True, help_text="Of these two amounts. If blank, its rows'.", max_length=100),
        ),
        migrations.AddField(
            model_name="dataset",
            name="added_columns",
            field=models.JSONField(
                blank=True,
                default=dict,
                help_text="A copy of its derived columns, so that reading its roles costs no query.",
            ),
        ),
        migrations.AddField(
            model_name="namedlist",
            name="columns",
            field=models.JSONField(default=list, help_text="The name and type of each of its other columns."),
        ),
        migrations.AddField(
            model_name="namedlist",
            name="corrections",
            field=models.PositiveIntegerField(default=0),
        ),
        migrations.AddField(
            model_name="namedlist",
            name="key",
            field=models.CharField(
                blank=True, help_text="The column of a lookup's files that has the keys.", max_length=200
            ),
        ),
        migrations.AddField(
            model_name="namedlist",
            name="paths",
            field=models.JSONField(default=list, help_text="Its first rows, then what each refresh changed."),
        ),
        migrations.AddField(
            model_name="namedlist",
            name="rows",
            field=models.PositiveIntegerField(default=0),
        ),
        migrations.AlterField(
            model_name="derivedcolumn",
            name="role",
            field=models.CharField(help_text="How the ranker reads it.", max_length=20),
        ),
        migrations.AlterField(
            model_name="namedlist",
            name="entries",
            field=models.JSONField(help_text="The keys of a plain list. A lookup's are in its files."),
        ),
        migrations.AlterField(
            model_name="source",
            name="feeds",
            field=models.CharField(
                choices=[("rows", "Rows"), ("outcomes", "Outcomes"), ("lookup", "A lookup or list of the same name")],
                default="rows",
                max_length=10,
            ),
        ),
        migrations.AlterField(
            model_name="source",
            name="id_column",
            field=models.CharField(
                blank=True,
                help_text="Names a row for good, so that a changed row updates the stored one. By default, the dataset's. For a lookup, its key.",
                max_length=200,
            ),
        ),
        migrations.CreateModel(
            name="SharedList",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "dataset",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="shared_lists", to="triage.dataset"
                    ),
                ),
                (
                    "named",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="shares", to="triage.namedlist"
                    ),
                ),
            ],
            options={
                "constraints": [models.UniqueConstraint(fields=("named", "dataset"), name="one_share")],
            },
        ),
        migrations.RunPython(carry_over, migrations.RunPython.noop),
        migrations.RemoveField(
            model_name="case",
            name="closing_stake",
        ),
    ]
