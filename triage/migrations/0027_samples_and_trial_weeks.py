from typing import Any

import django.core.validators
import django.db.models.deletion
from django.apps.registry import Apps
from django.db import migrations, models


def complete_pools(apps: Apps, schema_editor: object) -> None:
    """The first release kept no oldest key, and neither release kept the rows that got no slot."""
    for queue in apps.get_model("triage", "Queue").objects.filter(pool__isnull=False).iterator():
        pool = dict(queue.pool or {})
        pool.pop("flagged", None)
        left = max(pool["size"] - queue.capacity - queue.extra, 0)
        queue.pool = {"oldest_key": 0, "arrived": None, "left": left} | pool
        queue.save(update_fields=["pool"])


def complete_setups(apps: Apps, schema_editor: object) -> None:
    """An entrant that named no detectors ran Triage's own ranking."""
    study: Any
    for study in apps.get_model("triage", "Study").objects.filter(kind="comparison", findings__isnull=False):
        for standing in study.findings["comparison"]["standings"]:
            if setup := standing.get("setup"):
                setup["detectors"] = setup.get("detectors") or {}
        study.save(update_fields=["findings"])


class Migration(migrations.Migration):
    dependencies = [
        ("triage", "0026_job_turns"),
    ]

    operations = [
        migrations.AddField(
            model_name="queue",
            name="sample",
            field=models.PositiveIntegerField(default=0, help_text="Those of the extra slots that are random audits."),
        ),
        migrations.AlterField(
            model_name="study",
            name="kind",
            field=models.CharField(
                choices=[
                    ("report", "Full-label report"),
                    ("comparison", "Comparison"),
                    ("replay", "Replay"),
                    ("plan", "Capacity plan"),
                ],
                max_length=10,
            ),
        ),
        migrations.AlterField(
            model_name="thresholdpolicy",
            name="find_value",
            field=models.FloatField(
                blank=True,
                help_text="If blank, its amount.",
                null=True,
                validators=[
                    django.core.validators.MinValueValidator(0.01),
                    django.core.validators.MaxValueValidator(1000000000000),
                ],
                verbose_name="value of a find",
            ),
        ),
        migrations.CreateModel(
            name="TrialWeek",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("extra", models.PositiveIntegerField(help_text="Reviews a day beyond the capacity.")),
                ("until", models.DateField()),
                (
                    "dataset",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to="triage.dataset"
                    ),
                ),
            ],
        ),
        migrations.RunPython(complete_pools, migrations.RunPython.noop),
        migrations.RunPython(complete_setups, migrations.RunPython.noop),
    ]
