from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("triage", "0039_lookups_and_currencies"),
    ]

    operations = [
        migrations.AlterField(
            model_name="job",
            name="lane",
            field=models.CharField(choices=[("quick", "Quick"), ("long", "Long"), ("pull", "Pull")], max_length=10),
        ),
        migrations.AlterField(
            model_name="worker",
            name="lane",
            field=models.CharField(choices=[("quick", "Quick"), ("long", "Long"), ("pull", "Pull")], max_length=10),
        ),
    ]
