"""Working the review screen in a browser."""

from playwright.sync_api import expect


def press_when_ready(page, key):
    """The screen ignores keys for a moment after each verdict, so that a double press decides one alert."""
    page.wait_for_load_state()  # Its script listens for keys only then.
    expect(page.locator("[data-move][aria-disabled=true]")).to_have_count(0)
    page.keyboard.press(key)
