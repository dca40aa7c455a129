from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("triage", "0043_related_additions"),
    ]

    operations = [
        migrations.RunSQL("DROP TABLE IF EXISTS triage_cache", migrations.RunSQL.noop),
        migrations.CreateModel(
            name="CacheEntry",
            fields=[
                ("key", models.CharField(max_length=255, primary_key=True, serialize=False)),
                ("value", models.JSONField()),
                ("expires_at", models.DateTimeField(db_index=True)),
            ],
        ),
        migrations.RenameField(
            model_name="calibration",
            old_name="settled_by",
            new_name="decided_by",
        ),
        migrations.AlterField(
            model_name="dataset",
            name="chosen",
            field=models.JSONField(blank=True, default=dict, help_text="The roles and types that a person has chosen."),
        ),
    ]
