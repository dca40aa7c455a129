"""What the OpenID Connect provider's word about a person means here."""

import re
from collections.abc import Mapping
from itertools import count
from typing import Any

from django.conf import settings
from django.core.exceptions import ValidationError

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


def are_groups_withheld(claims: Mapping[str, Any]) -> bool:
    """For someone in more than 200 groups, Entra sends only a sign that there are some. They may give any role."""
    name = settings.OIDC_GROUPS_CLAIM
    is_elsewhere = name in claims.get("_claim_names", {}) or (name == "groups" and "hasgroups" in claims)
    return is_elsewhere and name not in claims and set(settings.OIDC_ROLES) != {EVERYONE}


def email_from(claims: Mapping[str, Any]) -> str:
    """Entra never sends `email_verified`. An address identifies nobody here, so only a denial rules it out."""
    email = str(claims.get("email") or "")
    try:
        User._meta.get_field("email").run_validators(email)
    except ValidationError:
        return ""
    return "" if str(claims.get("email_verified")).lower() == "false" else email


def add_user_from(claims: Mapping[str, Any], role: str) -> User:
    """Always a new account: a name or an address that matches an existing one proves nothing."""
    email = email_from(claims)
    wanted = str(claims.get("preferred_username") or email.partition("@")[0] or claims.get("name") or "user")
    name = re.sub(r"[^\w.@+-]+", "-", User.normalize_username(wanted))[:LONGEST_NAME]
    names = (f"{name}-{number}" if number > 1 else name for number in count(1))
    free = next(each for each in names if not User.objects.filter(username__iexact=each).exists())
    return add_user(free, role, email=email)
