from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("triage", "0045_what_a_file_holds")]

    operations = [
        migrations.RenameField("scoring", "settled_on", "rebuilt_on"),
        migrations.AddField(
            "scoring",
            "prepared_blocks",
            models.JSONField(default=list, help_text="For the next rebuild. No ranking uses them yet."),
        ),
        migrations.AlterField(
            "scoring",
            "ledger_hits",
            models.CharField(blank=True, help_text="Their file, once a ledger has been checked.", max_length=200),
        ),
    ]
