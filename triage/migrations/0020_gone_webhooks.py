from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("triage", "0019_episode_kind"),
    ]

    operations = [
        migrations.AddField(
            model_name="webhook",
            name="is_gone",
            field=models.BooleanField(default=False, help_text="It answered 410, and no person has resent since."),
        ),
    ]
