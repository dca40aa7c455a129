from django.db import migrations


class Migration(migrations.Migration):
    dependencies = [("triage", "0031_declare_loading_rules")]

    operations = [
        migrations.RemoveIndex(
            model_name="upload",
            name="uploads_with_a_schema",
        ),
        migrations.RemoveField(
            model_name="upload",
            name="absent_columns",
        ),
        migrations.RemoveField(
            model_name="upload",
            name="schema",
        ),
    ]
