"""Fixtures for testing pages in Chromium."""

import pytest

from tests.support.programs import program

QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-quic", "--disable-sync"]
PATIENCE_MS = 60_000


@pytest.fixture(scope="session")
def browser():
    from playwright.sync_api import expect, sync_playwright

    executable = program("chromium-headless-shell", "chromium", "chromium-browser", "google-chrome")
    expect.set_options(timeout=PATIENCE_MS)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=executable, args=QUIET)


@pytest.fixture
def browser_errors():
    """Console errors, which include breaches of the content policy, and uncaught exceptions. Any fails the test."""
    errors = []
    yield errors
    assert errors == []


@pytest.fixture
def page(browser, browser_errors):
    with browser.new_context(viewport={"width": 1366, "height": 900}) as context:
        context.set_default_timeout(PATIENCE_MS)
        context.on(
            "console", lambda line: line.type == "error" and browser_errors.append(f"{line.text} {line.location}")
        )
        context.on("weberror", lambda failure: browser_errors.append(str(failure.error)))
        yield context.new_page()


@pytest.fixture
def sign_in(live_server, client, page):
    """Give `page` a user's session on `live_server`."""

    def sign_in(user):
        client.force_login(user)
        page.context.add_cookies([{"name": "sessionid", "value": client.session.session_key, "url": live_server.url}])

    return sign_in


@pytest.fixture(scope="session")
def check_accessibility():
    from axe_playwright_python.sync_playwright import Axe

    def check(page):
        results = Axe().run(page)
        assert results.violations_count == 0, results.generate_report()

    return check


def create_first_admin(page, installation):
    page.goto(installation.setup_link)
    page.locator("[name=username]").fill("owner")
    for field in ("password1", "password2"):
        page.locator(f"[name={field}]").fill("correct horse battery")
    page.keyboard.press("Enter")
