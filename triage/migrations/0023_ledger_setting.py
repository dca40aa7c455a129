"""The checks ran on any payments with dates. A dataset stays a ledger if it has references or a named payee."""

import re
from typing import Any

from django.db import migrations

PAYEE = re.compile("vendor|supplier|payee|creditor|beneficiary|lieferant|fournisseur|proveedor", re.IGNORECASE)


def mark_ledgers(apps: Any, schema_editor: Any) -> None:
    for dataset in apps.get_model("triage", "Dataset").objects.all():
        roles = dataset.stored_roles
        labels = [*roles.get("entities", ()), *roles.get("categories", ())]
        are_payments = roles.get("time") and roles.get("amount") and labels and not roles.get("series")
        if are_payments and (roles.get("reference") or any(map(PAYEE.search, labels))):
            dataset.stored_roles["ledger"] = dataset.chosen["ledger"] = True
            dataset.save(update_fields=["stored_roles", "chosen"])


class Migration(migrations.Migration):
    dependencies = [("triage", "0022_webhook_owners")]

    operations = [migrations.RunPython(mark_ledgers, migrations.RunPython.noop)]
