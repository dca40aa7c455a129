from urllib.parse import urljoin

import pytest
from django.utils import timezone
from playwright.sync_api import expect

from tests.support.desk import press_when_ready
from tests.support.factories import make_user
from triage.models import Verdict


@pytest.fixture
def desk(live_server, fed, analyst, sign_in, page, url):
    sign_in(analyst)
    page.goto(live_server.url + url("review"))
    expect_settled(page)
    return page


def expect_settled(page):
    expect(page.locator("triage-chart canvas").first).to_be_visible()
    expect(page.locator(".loading")).to_have_count(0)


def expect_number(page, rank):
    expect(page.locator(".screen-head")).to_contain_text(f"No. {rank} ")
    expect_settled(page)


def verdicts():
    return list(Verdict.objects.order_by("pk").values_list("alert__rank", "decision", "reason", "note"))


def test_a_queue_is_worked_by_keyboard_alone(desk, check_accessibility):
    desk.set_viewport_size({"width": 1280, "height": 600})
    desk.evaluate("window.neverReloaded = true")
    desk.keyboard.type("1n")
    desk.keyboard.type("crucial: <b>x</b>\n")
    assert desk.evaluate("scrollY") == 0
    press_when_ready(desk, "c")
    expect_number(desk, 2)
    expect(desk.get_by_label("Note")).to_have_value("")
    press_when_ready(desk, "z")
    expect_number(desk, 1)
    expect(desk.get_by_label("Note")).to_have_value("crucial: <b>x</b>")
    check_accessibility(desk)

    for rank, key in enumerate("usr", 2):
        press_when_ready(desk, key)
        expect_number(desk, rank)
    desk.keyboard.press("p")
    expect(desk.locator("#picture-1")).to_have_attribute("aria-pressed", "true")
    desk.keyboard.press("?")
    expect(desk.get_by_role("dialog")).to_be_visible()
    press_when_ready(desk, "c")
    desk.keyboard.press("Escape")

    expect(desk.locator(".desk-bar")).to_contain_text("2 of 10 done")
    assert desk.evaluate("window.neverReloaded")
    noted = ("Stolen card", "crucial: <b>x</b>")
    assert verdicts() == [(1, "confirm", *noted), (1, "", "", ""), (1, "unsure", *noted), (3, "reject", "", "")]


def test_a_held_or_doubled_key_decides_one_alert(desk):
    desk.keyboard.down("r")
    expect_number(desk, 2)
    expect(desk.get_by_role("button", name="Reject R")).to_be_enabled()
    desk.keyboard.down("r")  # Without a release in between, this is the keyboard's auto-repeat.
    desk.keyboard.up("r")

    desk.clock.install()
    desk.clock.pause_at(desk.evaluate("Date.now() / 1000 + 60"))
    desk.keyboard.press("c")
    expect(desk.locator(".screen-head")).to_contain_text("No. 3 ")
    desk.keyboard.press("c")
    desk.clock.resume()

    press_when_ready(desk, "u")
    expect_number(desk, 4)
    assert [(rank, decision) for rank, decision, *_ in verdicts()] == [(1, "reject"), (2, "confirm"), (3, "unsure")]


def test_what_is_typed_while_a_verdict_is_on_its_way_decides_nothing(desk):
    held = []
    desk.route("**/review/*/", lambda route: held.append(route), times=1)
    desk.keyboard.type("rnsame ")
    expect(desk.locator("#desk")).to_have_attribute("aria-busy", "true")
    held[0].continue_()
    expect_number(desk, 2)
    desk.keyboard.type("card as before", delay=40)
    expect(desk.get_by_label("Note")).to_have_value("same card as before")

    desk.keyboard.press("Escape")
    desk.keyboard.type("forgot the key, sure", delay=10)
    expect_number(desk, 2)
    assert verdicts() == [(1, "reject", "", "")]


def test_a_command_that_does_not_apply_costs_no_later_key(desk):
    press_when_ready(desk, "r")
    expect_number(desk, 2)
    press_when_ready(desk, "l")
    desk.keyboard.press("c")
    expect_number(desk, 3)


def test_a_draft_survives_a_reload_and_is_continued_at_its_end(desk):
    desk.keyboard.type("2nRang")
    desk.reload()
    expect_settled(desk)
    desk.keyboard.type("n twice\n")
    press_when_ready(desk, "r")
    expect_number(desk, 2)
    assert verdicts() == [(1, "reject", "Known customer", "Rang twice")]


def test_the_undo_key_takes_back_a_flag_and_its_button_is_always_in_view(desk):
    press_when_ready(desk, "r")
    expect_number(desk, 2)
    flag = desk.get_by_role("button", name="Flag row").first
    for width in (375, 1280):
        desk.set_viewport_size({"width": width, "height": 900})
        panel, button = desk.locator(".entity").bounding_box(), flag.bounding_box()
        assert button["x"] + button["width"] <= panel["x"] + panel["width"] <= width
    flag.click()
    expect(desk.locator("#undo")).to_contain_text("Undo the flag")
    press_when_ready(desk, "z")
    expect(desk.locator("#undo")).to_contain_text("on no. 1")
    expect_number(desk, 2)
    assert [verdict[:2] for verdict in verdicts()] == [(1, "reject"), (None, "confirm"), (None, "")]


def test_a_refusal_says_why(desk, fed, analyst, browser_errors):
    fed.memberships.filter(user=analyst).update(role="viewer")
    press_when_ready(desk, "c")
    expect(desk.locator("#failure")).to_contain_text("Your role does not let you review")
    desk.context.add_cookies([{"name": "csrftoken", "value": "n" * 32, "url": urljoin(desk.url, "/")}])
    press_when_ready(desk, "c")
    expect(desk.locator("#failure")).to_contain_text("signed in again")
    browser_errors.clear()


def test_a_failed_save_is_shown_and_keeps_the_note(desk, browser_errors):
    desk.get_by_label("Note").fill("Rang the holder")
    desk.context.set_offline(True)
    desk.get_by_role("button", name="Confirm C").click()
    expect(desk.locator("#failure")).to_contain_text("Not saved. The server could not be reached")
    desk.context.set_offline(False)

    cookies = desk.context.cookies()
    desk.context.clear_cookies(name="sessionid")
    press_when_ready(desk, "c")
    expect(desk.locator("#failure")).to_contain_text("signed out")
    desk.context.add_cookies(cookies)
    desk.reload()
    expect_settled(desk)
    browser_errors.clear()

    press_when_ready(desk, "c")
    expect_number(desk, 2)
    assert verdicts() == [(1, "confirm", "", "Rang the holder")]


def test_two_analysts_share_a_queue_and_never_an_alert(desk, browser, client, fed, analyst, browser_errors):
    colleague = make_user("analyst", fed)
    client.cookies.clear()
    client.force_login(colleague)
    with browser.new_context() as context:
        context.add_cookies([{"name": "sessionid", "value": client.session.session_key, "url": urljoin(desk.url, "/")}])
        other = context.new_page()
        other.goto(desk.url)
        expect_number(other, 2)

        fed.alerts.filter(holder=analyst).update(lease_until=timezone.now())
        press_when_ready(other, "r")
        expect_number(other, 1)
        press_when_ready(desk, "c")
        expect(desk.locator("#failure")).to_contain_text("Someone else is reviewing this alert.")
        browser_errors.clear()
        desk.get_by_role("link", name="Reload the queue").click()
        expect_number(desk, 3)

        press_when_ready(desk, "c")
        expect_number(desk, 4)
        press_when_ready(other, "r")
        expect_number(other, 5)
    decided = fed.alerts.decided().order_by("rank").values_list("decided_by", flat=True)
    assert list(decided) == [colleague.pk, colleague.pk, analyst.pk]


def test_the_lists_are_accessible_in_the_dark_and_finish_a_queue(
    live_server, fed, lead, sign_in, page, url, check_accessibility
):
    sign_in(lead)
    page.emulate_media(color_scheme="dark")
    page.goto(live_server.url + url("alerts"))
    page.get_by_label("Tick every alert").press("Space")
    expect(page.get_by_text("10 ticked")).to_be_visible()
    page.get_by_label("Note").press("Enter")
    check_accessibility(page)
    page.get_by_role("button", name="Reject").press("Enter")
    expect(page.get_by_text("10 alerts marked rejected.")).to_be_visible()

    for address in (url("history"), url("rule-new") + "?kind=mute&0-column=amount&0-operator=is_blank"):
        page.goto(live_server.url + address)
        check_accessibility(page)

    page.goto(live_server.url + url("review"))
    page.get_by_role("button", name="Give me ten more").press("Enter")
    expect_number(page, 11)
    check_accessibility(page)
