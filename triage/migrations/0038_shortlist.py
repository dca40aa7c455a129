from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("triage", "0037_following"),
    ]

    operations = [
        migrations.AddField(
            model_name="scoring",
            name="is_shortlist_stale",
            field=models.BooleanField(default=False, help_text="Rows or verdicts have come since."),
        ),
        migrations.AddField(
            model_name="scoring",
            name="shortlist",
            field=models.JSONField(help_text="The best rows of the last ranking of a whole, large pool.", null=True),
        ),
    ]
