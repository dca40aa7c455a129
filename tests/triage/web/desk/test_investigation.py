import pytest
from playwright.sync_api import expect

from tests.support.desk import press_when_ready
from triage.domain.desk.cases.contents import keys_in


def expect_usable(page, check_accessibility):
    expect(page.locator(".loading")).to_have_count(0)
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
    check_accessibility(page)


@pytest.mark.parametrize(
    ("width", "scheme"), [(375, "dark"), pytest.param(1280, "light", marks=pytest.mark.stress)], ids=["phone", "desk"]
)
def test_one_alert_leads_through_its_user_and_device_to_a_printed_case(
    live_server, ring, analyst, sign_in, page, check_accessibility, width, scheme
):
    ring.alert(1)
    ring.alert(6)
    sign_in(analyst)
    page.set_viewport_size({"width": width, "height": 800})
    page.emulate_media(color_scheme=scheme)
    page.goto(live_server.url + ring.page("review"))
    expect(page.locator(".loading")).to_have_count(0)

    press_when_ready(page, "a")
    expect(page.get_by_text("In an open case")).to_be_visible()
    press_when_ready(page, "c")
    expect(page.locator("#undo")).to_contain_text("Related rows")
    press_when_ready(page, "l")
    expect(page.get_by_role("button", name="Confirm 2 ticked")).to_be_focused()
    press_when_ready(page, "Enter")
    expect(page.get_by_text("2 related rows confirmed.")).to_be_visible()

    page.keyboard.type("/mallory\n")
    expect(page.get_by_role("heading", level=1)).to_have_text("user mallory")
    expect_usable(page, check_accessibility)
    page.locator(".graph").get_by_role("link", name="dev-2").press("Enter")
    expect(page.get_by_role("heading", level=1)).to_have_text("device dev-2")
    page.get_by_label("Tick row 4").press("Space")
    page.get_by_role("button", name="Add to case").press("Enter")

    expect(page.get_by_role("heading", name="Timeline of 4 rows")).to_be_visible()
    page.get_by_text("Close the case").press("Enter")
    expect_usable(page, check_accessibility)
    page.get_by_label("A real incident").press("Space")
    page.get_by_label("Conclusion").fill("One phone, two accounts.")
    page.get_by_role("button", name="Close it").press("Enter")
    expect(page.get_by_text("The case is closed.")).to_be_visible()
    page.get_by_role("link", name="Report").press("Enter")
    expect(page.get_by_role("article")).to_contain_text("One phone, two accounts.")

    page.emulate_media(media="print")
    expect(page.get_by_role("navigation")).to_have_count(0)
    expect(page.get_by_role("button")).to_have_count(0)
    case = ring.dataset.cases.get()
    assert (case.outcome, case.closing_stakes, sorted(keys_in(case))) == (
        "incident",
        {str(ring.dataset.pk): {"": 1000.5}},
        ring.keys(1, 2, 3, 4),
    )
