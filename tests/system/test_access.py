"""Walks every address as every kind of person. A new view gets the strictest rule until it is listed here."""

import pytest

from tests.support.factories import make_user
from tests.system.addresses import addresses, records_of
from tests.system.populated import SECRET, populate
from tests.system.walking import walk
from triage.domain.intake.datasets.settings import create_dataset
from triage.models import User

ROLES = ["viewer", "analyst", "lead", "admin"]
REFUSED = (403, 404, 405)

PUBLIC = {
    *("healthz", "readyz", "api-schema", "api-docs", "join", "account_login", "account_logout", "mfa_authenticate"),
    *("account_reset_password", "account_reset_password_done", "account_reset_password_from_key"),
    *("openid_connect_login", "openid_connect_callback", "openid_connect_backchannel_logout"),
    "metrics",  # It has a token of its own.
}
# Those that any account may send to. They reach only what is its own, and nothing of a dataset.
OWN = {
    *("notifications", "api-notifications", "api-notification", "api-notification-test", "api-case-read"),
    *("account", "account-email", "account_change_password", "account_reauthenticate", "token-new"),
    *("mfa_activate_totp", "mfa_reauthenticate", "mfa_generate_recovery_codes", "home", "base-rate"),
    *("review-all", "api-next-of-any"),
}
ADMINS_ONLY = {
    *("people", "person", "person-reset-link", "person-remedy", "person-token", "invitation-withdraw"),
    *("sign-in-policy", "service-account-new", "audit", "audit-export", "api-audit"),
    *("connections", "connection-new", "connection", "api-connection"),
}
ADMINS_CHANGE = {"api-connections"}
# Members may read the rest, and only leads may change it.
LEADS_READ = {
    *("dataset-privacy", "api-erasures", "api-erasure"),
    *("dataset-words", "threshold-policy"),
    *("dataset-settings", "ranking-settings", "dataset-columns", "dataset-remove", "dataset-new"),
    *("preview", "first-preview"),
    *("member", "members", "api-members", "second-reviews", "api-second-reviews", "upload-remove", "study-new"),
    *("rule-new", "rule-edit", "list-new", "list", "list-join", "api-list"),
    *("sources", "source-new", "source", "dataset-from-source", "webhooks", "webhook", "api-webhooks"),
    *("suggested-rules", "worth", "api-upload-removal"),
    *("api-deliveries", "api-block-list", "api-block-list-text", "api-sources", "api-connections"),
}
ANALYSTS_READ = {"review", "case-new", "case-step"}
ANALYSTS_CHANGE = {
    *("review", "review-more", "decide", "alert", "alerts", "alerts-all", "alerts-unsure", "alert-entity"),
    *("api-next", "api-more", "api-claim", "api-hand-back", "api-snooze"),
    *("api-verdict", "api-verdicts", "api-undo", "api-flag", "api-related", "check-verdict", "api-check-verdict"),
    *("alert-to-case", "rows-ticked", "case", "case-new", "case-step", "api-cases", "api-case", "api-case-add"),
    *("api-case-remove", "api-case-close", "api-case-reopen", "api-case-merge", "api-case-comments"),
    *("api-case-attachments", "api-following"),
}
# Those that name one person's record, which others with the same role do not get.
FOR_ITS_OWNER = {"api-hand-back", "api-notification", "api-notification-test", "preview", "first-preview"}
# The walk has no second factor, provider or secret link. The tests of accounts and of metrics go there.
NEED_A_SECRET_OR_A_STATE = {
    *("join", "metrics", "mfa_deactivate_totp", "mfa_download_recovery_codes", "mfa_view_recovery_codes"),
    *("openid_connect_login", "openid_connect_callback", "openid_connect_backchannel_logout"),
}


@pytest.fixture
def used(run_jobs):
    return populate(run_jobs)


def breaches(visits, is_right):
    return [
        f"{method} {address.path} ({address.name}): {response.status_code}"
        for address, method, response in visits
        if response.status_code == 500 or not is_right(address, method, response)
    ]


def test_only_those_with_the_right_to_it_get_anything(used):
    """One test, because filling the installation takes longer than walking it."""
    assert [name for name, record in records_of(used).items() if record is None] == []
    everywhere = list(addresses(used))
    listed = PUBLIC | OWN | ADMINS_ONLY | LEADS_READ | ANALYSTS_CHANGE
    assert listed - {address.name for address in everywhere} == set()
    people = {role: User.objects.get(username=role) for role in ROLES}
    outsider = make_user("lead")
    theirs = create_dataset(outsider, name="Theirs")
    through_theirs = [address for address in addresses(used, dataset_id=theirs.pk) if address.records > {"dataset_id"}]

    visits = {role: list(walk(user, everywhere)) for role, user in people.items()}
    offered = {
        (address, method): response.status_code
        for address, method, response in visits["lead"] + visits["admin"]
        if not is_refused(response)
    }
    never_served = {address.name for address in everywhere} - {address.name for address, _ in offered}

    found = {
        "nobody is served": sorted(never_served ^ NEED_A_SECRET_OR_A_STATE),
        "anonymous": breaches(walk(None, everywhere), is_sent_to_sign_in),
        "outsider": breaches(walk(outsider, everywhere), is_kept_out),
        "outsider, through their own dataset": breaches(walk(outsider, through_theirs), is_kept_out),
        "another site": breaches(walk(people["admin"], everywhere, ["POST"], checks_csrf=True), is_refused_as_forged),
        **{role: breaches(visits[role], gets_all_and_only_what_is_open(role, offered)) for role in ROLES},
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


def is_refused(response):
    return response.status_code in (401, *REFUSED) or response.get("Location", "").startswith("/login/?next=")


def least_role(name, method):
    if name in ADMINS_ONLY or (name in ADMINS_CHANGE and method != "GET"):
        return "admin"
    if method == "GET":
        return "lead" if name in LEADS_READ else "analyst" if name in ANALYSTS_READ else "viewer"
    return "viewer" if name in PUBLIC | OWN else "analyst" if name in ANALYSTS_CHANGE else "lead"


def gets_all_and_only_what_is_open(role, offered):
    """`offered` has the status of each request that a lead or an admin was not refused."""

    def is_right(address, method, response):
        if ROLES.index(role) < ROLES.index(least_role(address.name, method)):
            return is_refused(response)
        if (address, method) not in offered or address.name in FOR_ITS_OWNER:
            return is_safe_to_show(address, response)
        is_as_theirs = method != "GET" or response.status_code == offered[address, method]
        return is_as_theirs and not is_refused(response) and is_safe_to_show(address, response)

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
