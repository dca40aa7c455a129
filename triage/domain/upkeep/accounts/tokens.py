"""API tokens. A secret is shown once, and only its digest is kept."""

import hashlib
import secrets
from datetime import timedelta

from django.core.exceptions import PermissionDenied
from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from triage.domain.core.audit import audit
from triage.domain.core.errors import get_or_not_found
from triage.domain.core.permissions import require_admin
from triage.models import ApiToken, AuditAction, Dataset, TokenScope, User

USE_PRECISION = timedelta(minutes=1)
"""A finer record of a token's last use would make every request write."""


def new_secret() -> str:
    # Hexadecimal never starts with a dash, which a command line would take for an option.
    return secrets.token_hex(24)


def digest_of(secret: str) -> str:
    """A fast hash is enough, since the secret is long and random."""
    return hashlib.sha256(secret.encode()).hexdigest()


@transaction.atomic
def create_token(
    owner: User,
    name: str,
    *,
    scope: str = TokenScope.ALL,
    dataset: Dataset | None = None,
    days: int | None = None,
    by: User | None = None,
) -> str:
    """People make their own tokens, and an admin those of service accounts. Without `days` it never expires."""
    if by and by != owner:
        require_admin(by)
        if not owner.is_service:
            raise PermissionDenied("A person makes their own tokens, so that what is done in their name is theirs.")
    secret = new_secret()
    expires_at = timezone.now() + timedelta(days=days) if days else None
    token = owner.tokens.create(
        name=name, digest=digest_of(secret), scope=scope, dataset=dataset, expires_at=expires_at
    )
    audit(AuditAction.TOKEN, by, f"Created {_described(token)}, with the scope {scope}", dataset)
    return secret


def find_token(secret: str) -> ApiToken | None:
    return ApiToken.objects.select_related("user").filter(digest=digest_of(secret), user__is_active=True).first()


def record_use(token: ApiToken) -> None:
    now = timezone.now()
    if token.last_used_at is None or now - token.last_used_at >= USE_PRECISION:
        ApiToken.objects.filter(pk=token.pk).update(last_used_at=now)


def revoke_token(user: User, token_id: int) -> ApiToken:
    """An admin can revoke anyone's."""
    token = get_or_not_found(ApiToken.objects.all() if user.is_admin else user.tokens, pk=token_id)
    revoke_tokens(ApiToken.objects.filter(pk=token.pk), by=user)
    return token


@transaction.atomic
def revoke_tokens(tokens: QuerySet[ApiToken], by: User | None) -> None:
    for token in tokens.select_related("user"):
        audit(AuditAction.TOKEN, by, f"Revoked {_described(token)}")
        token.delete()


def _described(token: ApiToken) -> str:
    return f'token {token.pk} of {token.user}, "{token.name}"'
