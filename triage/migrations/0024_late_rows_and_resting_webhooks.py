import math
from contextlib import suppress
from datetime import datetime, timedelta
from decimal import Decimal
from typing import Any

import django.utils.timezone
from django.core.management import call_command
from django.db import migrations, models


def start_spans_at_the_look_back(apps: Any, schema_editor: Any) -> None:
    """Nothing says which older rows were read, so only those from here on can be counted."""
    for pull in apps.get_model("triage", "Pull").objects.exclude(cursor="").select_related("source"):
        look_back = pull.source.look_back
        with suppress(OverflowError):
            if ":" in pull.cursor:
                since = datetime.fromisoformat(pull.cursor) - timedelta(minutes=look_back)
            else:
                since = math.floor(Decimal(pull.cursor)) - look_back
            pull.span_start = pull.span_end = str(since)
            pull.save()


def tell_of_webhooks_those_who_hear_of_pulls(apps: Any, schema_editor: Any) -> None:
    for subscription in apps.get_model("triage", "Subscription").objects.all():
        if "pull.failed" in subscription.events:
            subscription.events = sorted([*subscription.events, "webhook.failing"])
            subscription.save()


def create_cache_table(apps: Any, schema_editor: Any) -> None:
    call_command("createcachetable", "triage_cache", verbosity=0)


class Migration(migrations.Migration):
    dependencies = [
        ("triage", "0023_ledger_setting"),
    ]

    operations = [
        migrations.AddField(
            model_name="pull",
            name="counted_at",
            field=models.DateTimeField(
                default=django.utils.timezone.now, help_text="When the source last counted the span's rows."
            ),
        ),
        migrations.AddField(
            model_name="pull",
            name="span",
            field=models.PositiveIntegerField(
                default=0, help_text="Numbers a range of cursor values behind the look-back."
            ),
        ),
        migrations.AddField(
            model_name="pull",
            name="span_end",
            field=models.CharField(
                blank=True, help_text="In the last span, where the look-back starts.", max_length=100
            ),
        ),
        migrations.AddField(
            model_name="pull",
            name="span_seen",
            field=models.TextField(blank=True, help_text="Digests of the span's rows."),
        ),
        migrations.AddField(
            model_name="pull",
            name="span_start",
            field=models.CharField(blank=True, max_length=100),
        ),
        migrations.AddField(
            model_name="webhook",
            name="held_until",
            field=models.DateTimeField(help_text="The receiver has asked for a rest.", null=True),
        ),
        migrations.AddField(
            model_name="webhook",
            name="name",
            field=models.CharField(blank=True, max_length=100),
        ),
        migrations.AlterField(
            model_name="event",
            name="type",
            field=models.CharField(
                choices=[
                    ("verdict.created", "A verdict, a correction or an undo"),
                    ("alert.urgent", "An urgent alert"),
                    ("case.created", "A case is opened"),
                    ("case.updated", "A case is changed, merged or reopened"),
                    ("case.closed", "A case is closed"),
                    ("upload.finished", "An upload is finished"),
                    ("upload.failed", "An upload fails"),
                    ("pull.failed", "A pull from a source fails"),
                    ("webhook.failing", "A webhook keeps failing"),
                    ("feed.late", "A feed is late"),
                    ("queue.ready", "Today's queue is ready"),
                    ("work.assigned", "Alerts or a case are assigned to me"),
                    ("person.mentioned", "Someone mentions me"),
                    ("case.due", "A case of mine is due"),
                    ("drift.noticed", "The data or the precision drifts"),
                    ("threshold.proposed", "A threshold awaits approval"),
                    ("summary.weekly", "The weekly summary"),
                ],
                max_length=30,
            ),
        ),
        migrations.RunPython(create_cache_table, migrations.RunPython.noop),
        migrations.RunPython(start_spans_at_the_look_back, migrations.RunPython.noop),
        migrations.RunPython(tell_of_webhooks_those_who_hear_of_pulls, migrations.RunPython.noop),
    ]
