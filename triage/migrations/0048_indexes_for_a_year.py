from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("triage", "0047_stakes_by_dataset"),
    ]

    operations = [
        migrations.AddIndex(
            model_name="alert",
            index=models.Index(
                condition=models.Q(("covers__isnull", False)), fields=["dataset"], name="alerts_of_groups"
            ),
        ),
        migrations.AddIndex(
            model_name="upload",
            index=models.Index(
                condition=models.Q(("stored_rows__gt", models.F("new_rows"))),
                fields=["dataset", "id"],
                name="updating_uploads",
            ),
        ),
        migrations.AddIndex(
            model_name="upload",
            index=models.Index(fields=["dataset", "created_at"], name="uploads_by_time"),
        ),
        migrations.AddIndex(
            model_name="upload",
            index=models.Index(fields=["digest"], name="uploads_by_digest"),
        ),
    ]
