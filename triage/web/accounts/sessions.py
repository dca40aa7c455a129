"""Keeps a session alive while its person is at work, and holds it to the sign-in policy."""

import time

from allauth.usersessions.models import UserSession
from django.conf import settings
from django.contrib import messages
from django.contrib.auth import logout
from django.contrib.auth.views import redirect_to_login
from django.http import HttpResponse
from django.shortcuts import redirect
from django.utils.deprecation import MiddlewareMixin
from django_htmx.http import HttpResponseClientRedirect

from triage.domain.core.visits import current_visit
from triage.domain.upkeep.accounts.protection import has_second_factor, is_second_factor_required
from triage.web.access import Request, View

RENEWAL_SECONDS = 30
"""Renewing is a write. Doing it more rarely makes the idle limit less exact, and a new policy slower to apply."""
OPEN_WITHOUT_SECOND_FACTOR = {"mfa_activate_totp", "account_reauthenticate", "account_logout"}


class SessionPolicyMiddleware(MiddlewareMixin):
    def process_view(self, request: Request, view: View, *_: object) -> HttpResponse | None:
        if not getattr(view, "login_required", True) or not request.user.is_authenticated:
            return None
        now = time.time()
        if now - request.session.setdefault("began", now) > settings.LONGEST_SESSION.total_seconds():
            logout(request)
            return redirect_to_login(request.get_full_path())
        current_visit().user = request.user
        if now - request.session.get("renewed", 0) < RENEWAL_SECONDS:
            return None
        if is_second_factor_required() and not has_second_factor(request.user):
            return self._ask_for_second_factor(request)
        # A page that polls for a job's progress does so whether or not anyone is there.
        if not request.htmx or request.method != "GET":
            request.session["renewed"] = now
            UserSession.objects.create_from_request(request)
        return None

    def _ask_for_second_factor(self, request: Request) -> HttpResponse | None:
        if getattr(request.resolver_match, "url_name", "") in OPEN_WITHOUT_SECOND_FACTOR:
            return None
        messages.info(request, "This installation requires a second factor. Set one up to go on.")
        response = redirect("mfa_activate_totp")
        return HttpResponseClientRedirect(response.url) if request.htmx else response
