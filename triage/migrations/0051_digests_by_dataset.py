from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("triage", "0050_fold_earlier_records"),
    ]

    operations = [
        migrations.RemoveIndex(
            model_name="upload",
            name="uploads_by_digest",
        ),
        migrations.AddIndex(
            model_name="upload",
            index=models.Index(fields=["dataset", "digest"], name="uploads_by_digest"),
        ),
    ]
