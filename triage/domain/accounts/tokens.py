"""API tokens. A secret is shown once, and only its digest is kept."""

import hashlib
import secrets

from django.shortcuts import get_object_or_404

from triage.models import ApiToken, User


def new_secret() -> str:
    # Hexadecimal never starts with a dash, which a command line would take for an option.
    return secrets.token_hex(24)


def digest_of(secret: str) -> str:
    """A fast hash is enough, since the secret is long and random."""
    return hashlib.sha256(secret.encode()).hexdigest()


def create_token(user: User, name: str) -> str:
    secret = new_secret()
    user.tokens.create(name=name, digest=digest_of(secret))
    return secret


def find_token(secret: str) -> ApiToken | None:
    return ApiToken.objects.select_related("user").filter(digest=digest_of(secret), user__is_active=True).first()


def revoke_token(user: User, token_id: int) -> None:
    get_object_or_404(user.tokens, pk=token_id).delete()
