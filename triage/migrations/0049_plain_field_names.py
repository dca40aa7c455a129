from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("triage", "0048_indexes_for_a_year"),
    ]

    operations = [
        migrations.RenameField("alert", "settled_with", "confirmed_with"),
        migrations.RenameField("outcomeimport", "said", "meanings"),
        migrations.AlterField("cacheentry", "key", models.TextField(primary_key=True, serialize=False)),
    ]
