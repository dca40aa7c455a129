"""Stored errors and notices get a mark around whatever may be a cell."""

import json
import re
from collections.abc import Callable
from functools import partial
from typing import Any

from django.db import migrations

MESSAGES = {
    "Upload": ("dataset", ["error", "notices"]),
    "Job": ("dataset", ["error"]),
    "Source": ("dataset", ["error"]),
    "Pull": ("source__dataset", ["error"]),
}
# A quoted line has quotes of its own, so what is no name runs to the last one.
MAY_BE_CELLS = r'(?P<cells>"(?:(?!option ").)*"|(?<=is ambiguous: ).*?(?=\. Set the|$))'


def mark(value: str, form: str, column: str | None) -> str:
    fields = {"value": value, "form": form, "column": column, "row": None}
    return "\ufdd0" + json.dumps(fields).replace("\x7f", "\\u007f") + "\ufdd1"


def in_message(pattern: re.Pattern, text: str) -> str:
    return pattern.sub(lambda found: mark(found[0], "figure", None) if found["cells"] else found[0], text)


def in_drift_notice(column: str, text: str) -> str:
    return re.sub(r'"(.*?)"', lambda found: found[0] if found[1] == column else mark(found[1], "cell", column), text)


def rewrite(record: Any, fields: list[str], change: Callable[[str], str]) -> None:
    def changed(value: Any) -> Any:
        if isinstance(value, list):
            return [changed(each) for each in value]
        return value if "\ufdd0" in value else change(value)

    if changes := {name: new for name in fields if (new := changed(getattr(record, name))) != getattr(record, name)}:
        type(record)._base_manager.filter(pk=record.pk).update(**changes)


def convert(apps: Any, schema_editor: Any) -> None:
    for dataset in apps.get_model("triage", "Dataset").objects.all():
        names = [re.escape(f'"{column["name"]}"') for column in dataset.columns]
        pattern = re.compile("|".join([*names, r'option "\w+"', MAY_BE_CELLS]))
        for model, (way, fields) in MESSAGES.items():
            for record in apps.get_model("triage", model)._base_manager.filter(**{way: dataset}).only(*fields):
                rewrite(record, fields, partial(in_message, pattern))
    for notice in apps.get_model("triage", "DriftNotice").objects.filter(kind="column").exclude(column=""):
        rewrite(notice, ["text", "figures"], partial(in_drift_notice, notice.column))


class Migration(migrations.Migration):
    dependencies = [("triage", "0035_blocked_rows")]

    operations = [migrations.RunPython(convert, migrations.RunPython.noop)]
