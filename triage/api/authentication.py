"""`Authorization: Token ...`, checked against stored digests."""

from rest_framework import authentication, exceptions

from triage.domain.accounts.tokens import find_token
from triage.models import ApiToken, User


class TokenAuthentication(authentication.TokenAuthentication):
    def authenticate_credentials(self, key: str) -> tuple[User, ApiToken]:
        token = find_token(key)
        if token is None:
            raise exceptions.AuthenticationFailed("This token is unknown or revoked. Create one on your account page.")
        return token.user, token
