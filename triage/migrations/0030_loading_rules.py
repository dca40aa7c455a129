import django.db.models.deletion
import django.utils.timezone
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("triage", "0029_erased_values"),
    ]

    operations = [
        migrations.CreateModel(
            name="RemovedRow",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("key", models.BigIntegerField()),
                ("columns", models.JSONField(help_text="Those that it is known again by.")),
                ("fingerprint", models.BigIntegerField(help_text="Of its values in those columns.")),
                ("removed_at", models.DateTimeField(default=django.utils.timezone.now)),
            ],
        ),
        migrations.CreateModel(
            name="Withdrawal",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("place", models.PositiveIntegerField(null=True)),
                ("review_seconds", models.FloatField(null=True)),
            ],
        ),
        migrations.AddField(
            model_name="dataset",
            name="column_notes",
            field=models.JSONField(blank=True, default=dict, help_text="Which columns are blank so far, or set aside."),
        ),
        migrations.AddField(
            model_name="dataset",
            name="stored_rule",
            field=models.JSONField(blank=True, default=dict, help_text="Which rows are the same."),
        ),
        migrations.AddField(
            model_name="upload",
            name="digest",
            field=models.CharField(blank=True, help_text="The SHA-256 of the file as it was sent.", max_length=64),
        ),
        migrations.AddField(
            model_name="upload",
            name="is_pushed",
            field=models.BooleanField(default=False),
        ),
        migrations.AddField(
            model_name="upload",
            name="style",
            field=models.CharField(blank=True, help_text="Shared by files that are written alike.", max_length=64),
        ),
        migrations.AddField(
            model_name="removedrow",
            name="dataset",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE, related_name="removed_rows", to="triage.dataset"
            ),
        ),
        migrations.AddField(
            model_name="withdrawal",
            name="alert",
            field=models.OneToOneField(
                on_delete=django.db.models.deletion.CASCADE, related_name="withdrawal", to="triage.alert"
            ),
        ),
        migrations.AddField(
            model_name="withdrawal",
            name="verdict",
            field=models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name="+", to="triage.verdict"),
        ),
    ]
