"""Second factors are encrypted, and those who sign in through the provider get a day on which their tokens lapse."""

from base64 import urlsafe_b64encode
from datetime import timedelta
from typing import Any

from cryptography.fernet import Fernet
from django.conf import settings
from django.db import migrations
from django.utils import timezone
from django.utils.crypto import salted_hmac


def seal_second_factors(apps: Any, schema_editor: Any) -> None:
    key = salted_hmac("triage.infrastructure.sealing", "", algorithm="sha256").digest()
    cipher = Fernet(urlsafe_b64encode(key))
    for authenticator in apps.get_model("mfa", "Authenticator").objects.all():
        for name in authenticator.data.keys() & {"secret", "seed"}:
            authenticator.data[name] = cipher.encrypt(authenticator.data[name].encode()).decode()
        authenticator.save(update_fields=["data"])


def set_lapses(apps: Any, schema_editor: Any) -> None:
    """Everyone gets the week of warning, however long ago they signed in."""
    if not settings.OIDC_ROLES:
        return
    earliest = timezone.now() + timedelta(days=7)
    connected = apps.get_model("socialaccount", "SocialAccount").objects.values("user")
    for user in apps.get_model("triage", "User").objects.filter(pk__in=connected):
        user.lapses_at = max((user.last_login or user.date_joined) + timedelta(days=30), earliest)
        user.save(update_fields=["lapses_at"])


class Migration(migrations.Migration):
    dependencies = [
        ("triage", "0033_lapses_snoozes_and_related_rows"),
        ("mfa", "0003_authenticator_type_uniq"),
        ("socialaccount", "0006_alter_socialaccount_extra_data"),
    ]

    operations = [
        migrations.RunPython(seal_second_factors, migrations.RunPython.noop),
        migrations.RunPython(set_lapses, migrations.RunPython.noop),
    ]
