import pytest
from playwright.sync_api import expect

from tests.support.factories import make_user
from triage.domain.desk.cases.comments import add_comment
from triage.domain.desk.cases.lifecycle import open_case, update_case

DAILY = ["Alerts", "Cases", "Rows", "Dashboard"]


@pytest.mark.parametrize(
    ("role", "labels"),
    [
        ("viewer", [*DAILY, "Settings"]),
        ("analyst", ["Review", *DAILY, "Settings"]),
        ("lead", ["Review", *DAILY, "Uploads", "Rules", "Settings"]),
    ],
)
def test_each_role_has_few_sections_and_can_open_every_tab_of_them(ring, client, role, labels):
    client.force_login(make_user(role, ring.dataset))
    sections = client.get(ring.page("cases")).context["navigation"].sections
    assert [section.label for section in sections] == labels
    for section in sections:
        for tab in client.get(section.url).context["navigation"].tabs:
            navigation = client.get(tab.url).context["navigation"]
            current = [link.label for link in (*navigation.sections, *navigation.tabs) if link.is_current]
            assert current == [section.label, tab.label]


def test_a_phone_shows_the_inboxs_count_and_all_of_a_row(ring, page, live_server, sign_in, analyst, lead):
    add_comment(lead, open_case(lead, ring.dataset, title="Ring"), f"@{analyst}")
    ring.alert(3)
    sign_in(analyst)
    page.set_viewport_size({"width": 390, "height": 800})
    for name in ("alerts", "rows"):
        page.goto(live_server.url + ring.page(name))
        expect(page.get_by_role("link", name="Inbox 1")).to_be_visible()
        expect(page.locator("td[data-label=State]").first).to_be_attached()
        assert page.locator(".table-responsive").evaluate("table => table.scrollWidth <= table.clientWidth")
        assert page.evaluate("document.documentElement.scrollWidth") == 390

    page.keyboard.press("/")
    page.keyboard.press("Escape")
    expect(page.locator("#find")).not_to_be_focused()


def test_what_is_typed_outlasts_another_form_and_a_refusal_is_in_view(ring, page, live_server, sign_in, analyst, lead):
    case = open_case(lead, ring.dataset, ring.keys(*range(1, 11)), title="Ring")
    sign_in(analyst)
    page.goto(live_server.url + ring.page("case", case.pk))
    page.get_by_label("Comment", exact=True).fill("Half a thought")
    page.get_by_text("Edit the details").click()
    page.get_by_label("Title").fill("Mine")
    update_case(lead, case, title="Theirs")
    page.locator("#file").set_input_files({"name": "receipt.txt", "mimeType": "text/plain", "buffer": b"x"})
    page.get_by_role("button", name="Attach").click()
    expect(page.get_by_text("The file is attached")).to_be_visible()

    expect(page.get_by_label("Title")).to_have_value("Mine")
    page.get_by_role("button", name="Save").click()
    expect(page.locator(".errorlist")).to_contain_text("Theirs")
    expect(page.locator(".errorlist")).to_be_in_viewport()
    expect(page.get_by_label("Comment", exact=True)).to_have_value("Half a thought")
    page.get_by_role("button", name="Add the comment").click()
    expect(page.get_by_text("Your comment was added")).to_be_visible()
    expect(page.get_by_label("Comment", exact=True)).to_have_value("")
