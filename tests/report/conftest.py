import os
import shutil
import time
from base64 import b64decode
from io import BytesIO

import numpy as np
import pytest
from PIL import Image

import eigenfaces as ef
from eigenfaces.report.page import write_report

# The headless shell is Chromium without its window and toolbars, and is the quickest.
BROWSERS = (
    *("chromium-headless-shell", "chromium", "chromium-browser"),
    *("google-chrome", "google-chrome-stable"),
)
QUIET = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]
FAKE_CAMERA = ["--use-fake-device-for-media-stream", "--use-fake-ui-for-media-stream"]
QUIET_FIREFOX = {
    "network.dns.disabled": True,
    "network.proxy.type": 0,
    "network.captive-portal-service.enabled": False,
    "network.connectivity-service.enabled": False,
    "toolkit.telemetry.enabled": False,
    "datareporting.policy.dataSubmissionEnabled": False,
    "app.normandy.enabled": False,
}
PORTRAIT, LANDSCAPE = {"width": 390, "height": 750}, {"width": 750, "height": 340}


def no_browser(reason):
    if os.environ.get("EIGENFACES_REQUIRE_BROWSER"):
        pytest.fail(f"{reason}, and EIGENFACES_REQUIRE_BROWSER is set")
    pytest.skip(reason)


def find_browser(names):
    program = next(filter(None, map(shutil.which, names)), None)
    return program or no_browser(f"this test of the explorer needs {' or '.join(names)} on PATH")


@pytest.fixture(scope="package")
def browser():
    program = find_browser(BROWSERS)
    try:
        from playwright.sync_api import Error, sync_playwright
    except ImportError:
        no_browser("the explorer's tests need Playwright")
    with sync_playwright() as playwright:
        try:
            started = playwright.chromium.launch(executable_path=program, args=QUIET + FAKE_CAMERA)
        except Error as error:
            no_browser(f"{program} does not start: {error.message.splitlines()[0]}")
        yield started
        started.close()


@pytest.fixture
def firefox(tmp_path):
    """Playwright drives only its own build of Firefox, so this uses Mozilla's Marionette."""
    program = find_browser(("firefox-esr", "firefox"))
    try:
        from marionette_driver.marionette import Marionette
    except ImportError:
        no_browser("the explorer's test in Firefox needs marionette-driver")
    options = {"headless": True, "prefs": QUIET_FIREFOX, "gecko_log": str(tmp_path / "firefox.log")}
    started = Marionette(bin=program, app="fxdesktop", port=0, **options)
    try:
        started.start_session({"strictFileInteractability": False})  # the file input is hidden
        yield started
    finally:
        started.cleanup()


def canvas_pixels(data_url):
    return np.array(Image.open(BytesIO(b64decode(data_url.partition(",")[2]))), int)


class Explorer:
    """Playwright's page, which can also read canvases and use fingers.

    It keeps every complaint, alert and request in `problems`.
    """

    def __init__(self, browser, **options):
        self.page = page = browser.new_page(**options)
        self.problems = problems = []
        page.set_default_timeout(15_000)
        page.on("console", lambda message: problems.append(message.text))
        page.on("pageerror", lambda error: problems.append(error.stack))
        page.on("dialog", lambda dialog: (problems.append(dialog.message), dialog.dismiss()))
        own = ("file:", "data:", "blob:")
        page.on("request", lambda request: request.url.startswith(own) or problems.append(request))

    def open(self, path, state=""):
        self.goto(path.as_uri() + state)
        return self.ready()

    def ready(self):
        self.wait_for_selector("body[aria-busy=false], #failure:visible")
        assert not self.problems
        return self

    def visit(self, state):
        """Edit the address, as a reader would."""
        self.evaluate("state => location.hash = state", state)
        self.settle()

    def settle(self):
        self.evaluate("new Promise(done => requestAnimationFrame(() => setTimeout(done)))")

    def box(self, selector):
        """Left, top, right and bottom in the window."""
        edges = "it => (({left, top, right, bottom}) => [left, top, right, bottom])"
        return self.eval_on_selector(selector, f"{edges}(it.getBoundingClientRect())")

    def middle(self, selector):
        """Bring it to the middle of the window, and say where its own middle is."""
        self.eval_on_selector(selector, "it => it.scrollIntoView({block: 'center'})")
        self.settle()
        return np.reshape(self.box(selector), (2, 2)).mean(axis=0)

    def coloured(self, selector="#map"):
        """Where a plot has its coloured points, as (rows, columns). Grid and text are grey."""
        pixels = self.pixels(selector)
        return np.nonzero((np.ptp(pixels[..., :3], axis=2) > 60) & (pixels[..., 3] == 255))

    def drag_fingers(self, starts, ends):
        """Put fingers down, move them in straight lines, and lift them without a fling."""
        session, now = self.context.new_cdp_session(self.page), time.time()
        starts, ends = np.array(starts, float), np.array(ends, float)
        for step, kind in enumerate(["touchStart", *3 * ["touchMove"], "touchEnd"]):
            places = [] if kind == "touchEnd" else (starts + (ends - starts) * step / 3).tolist()
            points = [{"x": x, "y": y, "id": n} for n, (x, y) in enumerate(places)]
            event = {"type": kind, "touchPoints": points, "timestamp": now - 2 + step / 2}
            session.send("Input.dispatchTouchEvent", event)
        self.settle()
        session.detach()

    def give_photo(self, picture, kind="PNG", **save_options):
        file = BytesIO()
        Image.fromarray(picture).save(file, kind, **save_options)
        self.give_file("me", file.getvalue())
        self.wait_for_selector("#own:enabled")

    def give_file(self, name, content):
        file = {"name": name, "mimeType": "application/octet-stream", "buffer": content}
        self.set_input_files("#photo-file", file)

    def __getattr__(self, name):
        return getattr(self.page, name)

    def pixels(self, selector):
        self.settle()
        return canvas_pixels(self.eval_on_selector(selector, "canvas => canvas.toDataURL()"))

    def grey(self, selector):
        return self.pixels(selector)[..., 0]

    def assert_shows(self, selector, picture, value_range=(0, 1)):
        """The canvas is within 2 grey levels of a picture from the library."""
        black, white = value_range
        expected = (255 * (picture - black) / (white - black)).clip(0, 255)
        assert np.abs(self.grey(selector) - expected).max() <= 2


@pytest.fixture(scope="package")
def page_file(model, probe_folder, tmp_path_factory):
    path = tmp_path_factory.mktemp("explorer") / "page.html"
    write_report(model, path, probe_folder, credit="Faces by <AT&T>")
    return path


# Opening a window costs more than most tests do, so the tests share three.
@pytest.fixture(scope="package")
def _desktop(browser, page_file):
    return Explorer(browser, viewport={"width": 1040, "height": 640}).open(page_file)


@pytest.fixture(scope="package")
def _phone(browser, page_file):
    options = {"has_touch": True, "is_mobile": True, "color_scheme": "dark"}
    return Explorer(browser, viewport=PORTRAIT, **options).open(page_file)


@pytest.fixture(scope="package")
def _spare(browser):
    return Explorer(browser, viewport=PORTRAIT)


def lend(page):
    """Any complaint, alert or request fails the test. The page then goes back to its start."""
    yield page
    page.evaluate("document.querySelector('#remove-photo')?.click(); document.activeElement.blur()")
    page.mouse.move(0, 0)
    page.visit("#overview")
    problems, page.problems[:] = list(page.problems), []
    assert not problems


@pytest.fixture
def page(_desktop):
    """The page of `model` and `probe_folder`."""
    yield from lend(_desktop)


@pytest.fixture
def phone(_phone):
    yield from lend(_phone)


@pytest.fixture
def landscape(phone):
    phone.set_viewport_size(LANDSCAPE)
    yield phone
    phone.set_viewport_size(PORTRAIT)


@pytest.fixture
def spare(_spare):
    yield from lend(_spare)


@pytest.fixture
def explore(spare, tmp_path):
    """Write a page for another model, and open it from disk in a narrow window."""

    def open_page(model, probes=None, credit=None, state=""):
        write_report(model, tmp_path / "page.html", probes, credit)
        return spare.open(tmp_path / "page.html", state)

    return open_page


@pytest.fixture(scope="session")
def probe_folder(orl, tmp_path_factory):
    """A probe for each kind of answer. The page lists them in this order."""
    group = np.full((260, 420), 50, np.uint8)
    group[70:182, 50:142], group[80:192, 260:352] = orl[0, 7], orl[4, 6]
    images = {
        "s1/right.png": orl[0, 7],
        "s2/missed.png": orl[21, 0],
        "s3/misnamed.png": orl[1, 7],
        "s4/blank.png": np.full((112, 92), 90, np.uint8),
        "s5/group.png": group,
        "s6/torn.png": group,
        "s21/stranger.png": orl[20, 0],
        "s30/accepted.png": orl[2, 8],
    }
    folder = tmp_path_factory.mktemp("probes")
    for name, image in images.items():
        (folder / name).parent.mkdir()
        Image.fromarray(image).save(folder / name)
    (folder / "s6/torn.png").write_bytes((folder / "s5/group.png").read_bytes()[:300])
    return folder


@pytest.fixture(scope="session")
def probes(orl):
    """Unseen photos of s1 and s2, a stranger, a photo of s3 filed under s4, and a blank."""
    images = [orl[0, 7], orl[1, 7], orl[20, 0], orl[2, 8], np.full((112, 92), 90, np.uint8)]
    return ef.load_faces(images, ["s1", "s2", "s21", "s4", "s5"])
