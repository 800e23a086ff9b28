"""Chromium fixtures. A test fails if its page logs an error or asks another host for anything."""

import os
from urllib.parse import urlsplit

import pytest

from wheeltapper import programs

FLAGS = [
    "--disable-gpu",
    "--disable-quic",
    "--disable-background-networking",
    "--disable-component-update",
    # A request for an outside host is recorded below, and never leaves the machine.
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE localhost, EXCLUDE 127.0.0.1",
]


@pytest.fixture(scope="session")
def browser():
    from playwright.sync_api import sync_playwright

    # Playwright keeps an event loop in this thread, which Django would take for async code.
    os.environ["DJANGO_ALLOW_ASYNC_UNSAFE"] = "1"
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=programs.find("chromium"), args=FLAGS)


@pytest.fixture
def page_problems():
    """What the page has done wrong so far. A test that provokes an error checks this list and clears it."""
    problems = []
    yield problems
    assert problems == []


@pytest.fixture
def page(browser, live_server, transactional_db, page_problems):
    """A page whose relative addresses lead to the live test server."""

    def note_request(request):
        address = urlsplit(request.url)
        if address.scheme in ("http", "https") and address.netloc != urlsplit(live_server.url).netloc:
            page_problems.append(f"outside request: {request.url}")

    def note_message(message):
        if message.type == "error":
            page_problems.append(f"console: {message.text} ({message.location['url']})")

    with browser.new_context(base_url=live_server.url, viewport={"width": 1440, "height": 900}) as context:
        context.on("request", note_request)
        context.on("console", note_message)
        context.on("weberror", lambda error: page_problems.append(f"script: {error.error}"))
        yield context.new_page()


@pytest.fixture
def sign_in(page, live_server):
    """`sign_in(user)` gives the page that user's session, without the form."""
    from tests import depot

    return lambda user: page.context.add_cookies([depot.session_cookie(user, live_server.url)])


@pytest.fixture
def check_accessibility(page):
    """`check_accessibility()` fails if axe-core finds a WCAG 2.1 AA violation once the page is at rest."""
    from axe_playwright_python.sync_playwright import Axe
    from playwright.sync_api import expect

    def check():
        page.wait_for_load_state()
        # A panel that waits for an answer is dimmed, and has no contrast to speak of.
        expect(page.locator("[aria-busy=true]")).to_have_count(0)
        options = {
            "runOnly": ["wcag2a", "wcag2aa", "wcag21a", "wcag21aa"],
            "resultTypes": ["violations"],
            "preload": False,
        }
        results = Axe().run(page, options=options)
        assert not results.violations_count, f"{page.url}\n{results.generate_report()}"

    return check
