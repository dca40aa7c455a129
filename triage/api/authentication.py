"""`Authorization: Token ...`, checked against stored digests, and held to the token's scope."""

from typing import Any

from rest_framework import authentication, exceptions, permissions
from rest_framework.request import Request

from triage.domain.core.visits import current_visit
from triage.domain.upkeep.accounts.tokens import find_token, record_use
from triage.models import ApiToken, TokenScope, User

UPLOADING = {
    ("POST", "api-uploads"),
    ("POST", "api-push"),
    ("POST", "api-outcomes"),
    ("GET", "api-upload"),
    ("GET", "api-dataset"),
}
"""All that a token for uploading can do: send rows and outcomes, and see how that went."""


class TokenAuthentication(authentication.TokenAuthentication):
    def authenticate_credentials(self, key: str) -> tuple[User, ApiToken]:
        token = find_token(key)
        if token is None:
            raise exceptions.AuthenticationFailed("This token is unknown or revoked. Create one on your account page.")
        if token.is_expired:
            raise exceptions.AuthenticationFailed(f"This token expired on {token.expires_at:%Y-%m-%d}. Create another.")
        if token.user.has_lapsed:
            raise exceptions.AuthenticationFailed("This token has lapsed. It works again once its owner signs in.")
        record_use(token)
        visit = current_visit()
        visit.user, visit.token = token.user, token
        return token.user, token


class WithinScope(permissions.IsAuthenticated):
    """Narrows a token by address and method. `permissions_of` narrows it by dataset and by permission."""

    message = "This token's scope does not allow that. Create a token with a wider one."

    def has_permission(self, request: Request, view: Any) -> bool:
        if not isinstance(request.auth, ApiToken):
            return False
        if request.auth.scope == TokenScope.UPLOAD:
            return (request.method, getattr(request.resolver_match, "url_name", "")) in UPLOADING
        return request.auth.scope != TokenScope.READ or request.method in permissions.SAFE_METHODS
