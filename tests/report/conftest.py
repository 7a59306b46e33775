import os
import shutil
from base64 import b64decode
from io import BytesIO
from itertools import count

import numpy as np
import pytest
from PIL import Image

import eigenfaces as ef
from eigenfaces.report.page import write_report

BROWSERS = ("chromium", "chromium-browser", "google-chrome", "google-chrome-stable")
QUIET = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]


def no_browser(reason):
    if os.environ.get("EIGENFACES_REQUIRE_BROWSER"):
        pytest.fail(f"{reason}, and EIGENFACES_REQUIRE_BROWSER is set")
    pytest.skip(reason)


@pytest.fixture(scope="session")
def browser():
    program = next(filter(None, map(shutil.which, BROWSERS)), None)
    if program is None:
        no_browser("the explorer's tests need Chromium or Chrome on PATH")
    try:
        from playwright.sync_api import Error, sync_playwright
    except ImportError:
        no_browser("the explorer's tests need Playwright")
    with sync_playwright() as playwright:
        try:
            started = playwright.chromium.launch(executable_path=program, args=QUIET)
        except Error as error:
            no_browser(f"{program} does not start: {error.message.splitlines()[0]}")
        yield started
        started.close()


class Explorer:
    """A page in the browser. It is Playwright's page, and can also read canvases."""

    def __init__(self, page):
        self.page = page

    def __getattr__(self, name):
        return getattr(self.page, name)

    def pixels(self, selector):
        self.evaluate("new Promise(done => requestAnimationFrame(() => setTimeout(done)))")
        address = self.eval_on_selector(selector, "canvas => canvas.toDataURL()")
        return np.array(Image.open(BytesIO(b64decode(address.partition(",")[2]))), int)

    def grey(self, selector):
        return self.pixels(selector)[..., 0]

    def assert_shows(self, selector, picture, value_range=(0, 1)):
        """The canvas is within 2 grey levels of a picture from the library."""
        black, white = value_range
        expected = (255 * (picture - black) / (white - black)).clip(0, 255)
        assert np.abs(self.grey(selector) - expected).max() <= 2


@pytest.fixture
def explore(browser, tmp_path):
    """Write a page and open it from disk. Any complaint, alert or request fails the test."""
    problems, pages, numbers = [], [], count()

    def open_page(model, probes=None, credit=None, **browser_options):
        path = tmp_path / f"{next(numbers)}.html"
        write_report(model, path, probes, credit)
        pages.append(page := browser.new_page(**browser_options))
        page.on("console", lambda message: problems.append(message.text))
        page.on("pageerror", lambda error: problems.append(error.stack))
        page.on("dialog", lambda dialog: (problems.append(dialog.message), dialog.dismiss()))
        page.on("request", lambda request: request.url == path.as_uri() or problems.append(request))
        page.goto(path.as_uri())
        page.wait_for_selector("body[aria-busy=false], #failure:visible")
        assert not problems
        return Explorer(page)

    yield open_page
    for page in pages:
        page.close()
    assert not problems


@pytest.fixture(scope="session")
def probes(orl):
    """Unseen photos of s1 and s2, a stranger, a photo of s3 filed under s4, and a blank."""
    images = [orl[0, 6], orl[1, 7], orl[20, 0], orl[2, 8], np.full((112, 92), 90, np.uint8)]
    return ef.load_faces(images, ["s1", "s2", "s21", "s4", "s5"])
