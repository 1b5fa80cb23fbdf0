"""Opens a page in the Chromium found on PATH, as a reader would."""

import os
import shutil
from contextlib import contextmanager
from pathlib import Path

import pytest

VIEWS = {"laptop": (1280, "screen"), "phone": (375, "screen"), "print": (680, "print")}
_NAMES = ("chromium", "chromium-browser", "google-chrome", "google-chrome-stable", "chrome")

# Whatever sticks out of the window, unless it sits in a box that scrolls or clips.
_OVERFLOWING = """() => {
  const width = document.documentElement.clientWidth;
  const boxed = e => e !== document.body && e.parentElement !== null &&
    (getComputedStyle(e.parentElement).overflowX !== "visible" || boxed(e.parentElement));
  const found = [...document.body.querySelectorAll("*")]
    .filter(e => e.getBoundingClientRect().right > width + 1 && !boxed(e))
    .map(e => e.tagName + ": " + e.textContent.trim().slice(0, 60));
  if (document.documentElement.scrollWidth > width) found.push("the page scrolls sideways");
  return found.slice(0, 5);
}"""


@contextmanager
def opened(path):
    """Yields the Playwright page; on leaving, asserts no error, dialog or network request."""
    executable = next(filter(None, map(shutil.which, _NAMES)), None)
    if executable is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("no Chromium on PATH")
    from playwright.sync_api import sync_playwright

    address, faults = Path(path).resolve().as_uri(), []

    def allow_only_the_page(route):
        if route.request.url == address:
            route.continue_()
        else:
            faults.append(f"request for {route.request.url}")
            route.abort()

    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=executable)
        page = browser.new_page(viewport={"width": 1280, "height": 900})
        page.route("**/*", allow_only_the_page)
        page.on("console", lambda note: note.type == "error" and faults.append(note.text))
        page.on("pageerror", lambda error: faults.append(str(error)))
        page.on("dialog", lambda dialog: (faults.append("a dialog opened"), dialog.dismiss()))
        page.goto(address)
        yield page
        browser.close()
    assert not faults, faults


def assert_fits(page, screenshots=None):
    """No overflow on a laptop, on a phone or in print. Saves VIEW.png into a folder if given."""
    for view, (width, media) in VIEWS.items():
        page.set_viewport_size({"width": width, "height": 900})
        page.emulate_media(media=media)
        if screenshots:
            page.screenshot(path=Path(screenshots) / f"{view}.png", full_page=True)
        overflowing = page.evaluate(_OVERFLOWING)
        assert not overflowing, f"{view}: {overflowing}"
    page.set_viewport_size({"width": 1280, "height": 900})
    page.emulate_media(media="screen")


def check_page(path, screenshots=None):
    """Asserts that a page is clean in every view, and returns its visible text."""
    with opened(path) as page:
        assert_fits(page, screenshots)
        return page.inner_text("body")
