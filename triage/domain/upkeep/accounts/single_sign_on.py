"""What the OpenID Connect provider's word about a person means here."""

import re
from collections.abc import Mapping
from itertools import count
from typing import Any

from django.conf import settings

from triage.domain.upkeep.accounts.users import RISING_ROLES, add_user
from triage.models import User

EVERYONE = "*"
LONGEST_NAME = 140  # Leaves room for a number.


def role_from(claims: Mapping[str, Any]) -> str | None:
    """The highest role that the person's groups map to."""
    claimed = claims.get(settings.OIDC_GROUPS_CLAIM) or []
    groups = {EVERYONE, *map(str, claimed if isinstance(claimed, list) else [claimed])}
    roles = {role for group, role in settings.OIDC_ROLES.items() if group in groups}
    return next((role for role in reversed(RISING_ROLES) if role in roles), None)


def add_user_from(claims: Mapping[str, Any], role: str, verified_email: str) -> User:
    """Always a new account: a name or an address that matches an existing one proves nothing."""
    wanted = str(claims.get("preferred_username") or verified_email.partition("@")[0] or claims.get("name") or "user")
    name = re.sub(r"[^\w.@+-]+", "-", User.normalize_username(wanted))[:LONGEST_NAME]
    names = (f"{name}-{number}" if number > 1 else name for number in count(1))
    free = next(each for each in names if not User.objects.filter(username__iexact=each).exists())
    return add_user(free, role, email=verified_email)
