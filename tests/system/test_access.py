"""Walks every address as every kind of person. A new view gets the strictest rule until it is listed here."""

import pytest
from django.db import transaction
from django.test import Client

from tests.support.factories import make_user
from tests.system.addresses import addresses, records_of
from tests.system.populated import SECRET, populate
from triage.domain.accounts.tokens import create_token
from triage.domain.datasets.settings import create_dataset
from triage.models import User

PAGE_METHODS = ("GET", "POST")
API_METHODS = (*PAGE_METHODS, "PUT", "PATCH", "DELETE")
REFUSED = (403, 404, 405)

PUBLIC = {
    *("healthz", "readyz", "api-schema", "api-docs", "join", "account_login", "account_logout", "mfa_authenticate"),
    *("account_reset_password", "account_reset_password_done", "account_reset_password_from_key"),
    *("openid_connect_login", "openid_connect_callback", "openid_connect_backchannel_logout"),
    "metrics",  # It has a token of its own.
}
# Those that any account may send to. They reach only what is its own, and nothing of a dataset.
OWN = {
    *("notifications", "api-case-read"),
    *("account", "account-email", "account_change_password", "account_reauthenticate", "token-new"),
    *("mfa_activate_totp", "mfa_reauthenticate", "mfa_generate_recovery_codes", "home", "base-rate"),
}
ADMINS_ONLY = {
    *("people", "person", "person-reset-link", "person-remedy", "person-token", "invitation-withdraw"),
    *("sign-in-policy", "service-account-new", "audit", "audit-export", "api-audit"),
    *("connections", "connection-new", "connection", "api-connection"),
}
# Members may read the rest, and only leads may change it.
LEADS_READ = {
    *("dataset-privacy", "api-erasures", "api-erasure"),
    *("dataset-words",),
    *("dataset-settings", "ranking-settings", "dataset-columns", "dataset-remove", "dataset-new", "preview"),
    *("member", "members", "api-members", "second-reviews", "api-second-reviews", "upload-remove", "study-new"),
    *("rule-new", "rule-edit", "list-new", "list", "api-list"),
    *("sources", "source-new", "source", "dataset-from-source", "webhooks", "webhook", "api-webhooks"),
    *("api-deliveries", "api-block-list", "api-block-list-text", "api-sources", "api-connections"),
}
ANALYSTS_READ = {"review", "case-new"}
FOR_ITS_HOLDER = {"api-hand-back"}
ANALYSTS_CHANGE = {
    *("review", "review-more", "decide", "alert", "alerts", "alerts-all", "alerts-unsure", "alert-entity"),
    *("api-next", "api-more", "api-claim", "api-hand-back", "api-snooze"),
    *("api-verdict", "api-verdicts", "api-undo", "api-flag", "api-related"),
    *("alert-to-case", "rows-ticked", "case", "case-new", "case-step", "api-cases", "api-case", "api-case-add"),
    *("api-case-remove", "api-case-close", "api-case-reopen", "api-case-merge", "api-case-comments"),
    "api-case-attachments",
}


@pytest.fixture
def used(run_jobs):
    return populate(run_jobs)


def walk(user, places, methods=None, *, checks_csrf=False):
    """Each request meets the same database. A view that fails gives its 500, so that one run shows them all."""
    client = Client(checks_csrf, raise_request_exception=False)
    token = {"Authorization": f"Token {create_token(user, 'walk')}"} if user else {}
    if user:
        client.force_login(user)
    session = client.cookies.output(header="", attrs=[], sep=";")
    for address in places:
        headers, body = (token, '{"name": "Walk"}') if address.is_api else ({}, "")
        for method in methods or (API_METHODS if address.is_api else PAGE_METHODS):
            client.cookies.load(session)
            with transaction.atomic():
                response = client.generic(method, address.path, body, "application/json", headers=headers)
                response.body = response.getvalue().decode(errors="replace")
                transaction.set_rollback(True)
            yield address, method, response


def breaches(visits, is_right):
    return [
        f"{method} {address.path} ({address.name}): {response.status_code}"
        for address, method, response in visits
        if response.status_code == 500 or not is_right(address, method, response)
    ]


def test_only_those_with_the_right_to_it_get_anything(used):
    """One test, because filling the installation takes longer than walking it."""
    assert None not in records_of(used).values()
    everywhere = list(addresses(used))
    assert (PUBLIC | OWN | ADMINS_ONLY | LEADS_READ | ANALYSTS_CHANGE) - {
        address.name for address in everywhere
    } == set()
    admin, lead, analyst, viewer = (User.objects.get(username=name) for name in ("admin", "lead", "analyst", "viewer"))
    outsider = make_user("lead")
    theirs = create_dataset(outsider, name="Theirs")
    through_theirs = [address for address in addresses(used, dataset_id=theirs.pk) if address.records > {"dataset_id"}]

    as_lead = list(walk(lead, everywhere))
    served = {(address, method) for address, method, response in as_lead if response.status_code < 400}
    assert len(served) > len(everywhere) / 3

    found = {
        "anonymous": breaches(walk(None, everywhere), is_sent_to_sign_in),
        "outsider": breaches(walk(outsider, everywhere), is_kept_out),
        "outsider, through their own dataset": breaches(walk(outsider, through_theirs), is_kept_out),
        "viewer": breaches(walk(viewer, everywhere), may_do_only(served, set(), set())),
        "analyst": breaches(walk(analyst, everywhere), may_do_only(served, ANALYSTS_READ, ANALYSTS_CHANGE)),
        "lead": breaches(as_lead, is_served_safely_but_for(ADMINS_ONLY)),
        "admin": breaches(walk(admin, everywhere, ["GET"]), is_served_safely_but_for(set())),
        "another site": breaches(walk(admin, everywhere, ["POST"], checks_csrf=True), is_refused_as_forged),
    }
    report = "\n".join(f"{who}: {line}" for who, lines in found.items() for line in lines)
    if report:
        pytest.fail(report)


def is_sent_to_sign_in(address, method, response):
    if address.name in PUBLIC:
        return SECRET not in response.body
    if address.is_api:
        return response.status_code == 401
    return response.status_code == 302 and response.url.startswith("/login/")


def is_kept_out(address, method, response):
    is_closed = address.records or address.name in ADMINS_ONLY
    return SECRET not in response.body and (response.status_code in REFUSED or not is_closed)


def may_do_only(served_to_lead, also_reads, changes):
    """They are refused what is closed to them, and get as much of the rest as a lead does."""
    unreadable = (ADMINS_ONLY | LEADS_READ | ANALYSTS_READ) - also_reads

    def is_right(address, method, response):
        is_open = address.name not in unreadable if method == "GET" else address.name in PUBLIC | OWN | changes
        if response.status_code in REFUSED:
            return not (is_open and (address, method) in served_to_lead) or address.name in FOR_ITS_HOLDER
        return is_open and is_safe_to_show(address, response)

    return is_right


def is_served_safely_but_for(names):
    def is_right(address, method, response):
        if address.name in names:
            return response.status_code in REFUSED
        return response.status_code != 403 and is_safe_to_show(address, response)

    return is_right


def is_safe_to_show(address, response):
    policy = response["Content-Security-Policy"]
    is_page = response.get("Content-Type", "").startswith("text/html")
    return (
        "default-src 'self'" in policy
        and ("unsafe" not in policy or address.name == "api-docs")
        and response["X-Content-Type-Options"] == "nosniff"
        and not (is_page and f"<{SECRET}" in response.body)
        and not any(f"<{SECRET}" in value for value in response.headers.values())
    )


def is_refused_as_forged(address, method, response):
    """The API takes no cookies, so another site cannot send a request in someone's name. Nor does the provider."""
    return address.is_api or response.status_code == 403 or address.name == "openid_connect_backchannel_logout"
