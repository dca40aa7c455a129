from django.db import migrations


class Migration(migrations.Migration):
    dependencies = [("triage", "0009_rows_into_segments")]

    operations = [
        migrations.RemoveField(
            model_name="upload",
            name="lowest_key",
        ),
        migrations.RemoveField(
            model_name="upload",
            name="path",
        ),
        migrations.DeleteModel(
            name="Batch",
        ),
    ]
