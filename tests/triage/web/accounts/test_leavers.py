import pytest
from django.urls import reverse

from detection.errors import InputError
from tests.support.accounts import PASSWORD, client_of, is_signed_in, signs_in
from tests.support.factories import api_for, make_alert, make_user
from triage.domain.desk.review.claims import claim
from triage.domain.outgoing.notifications import subscribe
from triage.domain.upkeep.accounts.members import remove_member, set_member
from triage.domain.upkeep.accounts.tokens import create_token
from triage.domain.upkeep.accounts.users import add_user, change_account
from triage.models import Alert


def test_reactivating_revives_no_session_or_token(admin):
    user = add_user("leaver", "analyst", PASSWORD)
    session, api = client_of(user), api_for(user)
    assert is_signed_in(session)
    client_of(admin).post(reverse("person", args=[user.pk]), {"role": "analyst"})
    assert not signs_in("leaver")
    change_account(admin, user, role="analyst", is_active=True)
    assert (is_signed_in(session), api.get("/api/v1/datasets/").status_code, signs_in("leaver")) == (False, 401, True)


@pytest.mark.parametrize("role", ["analyst", "admin"])
@pytest.mark.parametrize("change", [{"is_active": False}, {"role": "viewer"}], ids=["deactivated", "demoted"])
def test_a_leavers_alerts_are_freed_and_their_verdicts_stay(admin, dataset, queue, role, change):
    leaver = make_user(role, dataset if role == "analyst" else None)
    decided = make_alert(queue, "confirm", by=leaver)
    claim(leaver, make_alert(queue))
    make_alert(queue, assignee=leaver)
    change_account(admin, leaver, **{"role": role, "is_active": True} | change)
    assert set(Alert.objects.values_list("holder", "assignee")) == {(None, None)}
    assert decided.verdicts.get().user == leaver


def test_removing_a_member_ends_their_subscriptions_cases_and_tokens_for_that_dataset(dataset, lead, analyst):
    subscribe(analyst, dataset, ["alert.urgent"])
    create_token(analyst, "here", dataset=dataset)
    create_token(analyst, "anywhere")
    case = dataset.cases.create(title="Theirs", owner=analyst)
    remove_member(lead, dataset, analyst)
    case.refresh_from_db()
    assert (dataset.subscriptions.count(), case.owner, analyst.tokens.get().name) == (0, None, "anywhere")


def test_a_lead_demoted_on_people_no_longer_leads_and_the_page_says_so(admin, dataset, lead):
    client = client_of(admin)
    assert "Lead of" in client.get(reverse("people")).text
    page = client.post(reverse("person", args=[lead.pk]), {"role": "analyst", "is_active": "on"}, follow=True).text
    assert ("Analyst of" in page, "No active person leads" in page) == (True, True)
    assert api_for(lead).patch(f"/api/v1/datasets/{dataset.pk}/", {"capacity": 1}).status_code == 403


def test_the_last_lead_who_can_sign_in_cannot_leave(admin, dataset, lead):
    change_account(admin, make_user("lead", dataset), role="lead", is_active=False)
    set_member(lead, dataset, add_user("feed", "viewer", is_service=True), role="lead")
    with pytest.raises(InputError, match="needs a lead"):
        remove_member(lead, dataset, lead)


def test_an_admin_cannot_lock_themselves_out(admin):
    client_of(admin).post(reverse("person", args=[admin.pk]), {"role": "viewer"})
    admin.refresh_from_db()
    assert (admin.role, admin.is_active) == ("admin", True)
