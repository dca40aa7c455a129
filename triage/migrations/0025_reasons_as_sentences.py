"""Stored reasons get every field that a reason has today, and a mark for each value that they quote."""

import json
import re
from typing import Any

from django.db import migrations

QUOTED = re.compile(r'"(.*?)"(?=[\s,.;:)]|$)')
BLANK: dict[str, Any] = {
    "columns": [],
    "related": [],
    **dict.fromkeys(["actual", "expected", "low", "high", "picture"]),
}


def mark(value: str, form: str, column: str | None) -> str:
    fields = {"value": value, "form": form, "column": column, "row": None}
    return "\ufdd0" + json.dumps(fields).replace("\x7f", "\\u007f") + "\ufdd1"


def markup_of(reason: dict, cells: dict, rule_names: set[str]) -> str:
    text, columns = reason["text"], reason.get("columns", [])
    if text in rule_names or text.startswith("Meets a rule: "):
        return mark(text, "typed", None)

    def quote(found: re.Match) -> str:
        # Another row's value has a known column only if the reason is about just one.
        own = next((name for name in (*columns, *cells) if cells.get(name) == found[1]), None)
        return mark(found[1], "cell" if own else "excerpt", own or (columns[0] if len(columns) == 1 else None))

    return QUOTED.sub(quote, text)


def convert(apps: Any, schema_editor: Any) -> None:
    Alert = apps.get_model("triage", "Alert")
    rule_names = set(apps.get_model("triage", "Rule").objects.values_list("name", flat=True))
    last = 0
    while alerts := list(Alert._base_manager.filter(pk__gt=last).order_by("pk").only("cells", "reasons")[:1000]):
        for alert in alerts:
            alert.reasons = [
                {name: reason.get(name, blank) for name, blank in BLANK.items()}
                | {"markup": markup_of(reason, alert.cells, rule_names)}
                for reason in alert.reasons
            ]
        Alert._base_manager.bulk_update(alerts, ["reasons"], batch_size=100)
        last = alerts[-1].pk


class Migration(migrations.Migration):
    dependencies = [("triage", "0024_late_rows_and_resting_webhooks")]

    operations = [migrations.RunPython(convert, migrations.RunPython.noop)]
