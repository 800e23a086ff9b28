"""Parts of a page that fetch themselves again."""

import pytest
from playwright.sync_api import expect

from tests import alarms, depot


@pytest.fixture(autouse=True)
def _supervisor(sign_in):
    sign_in(depot.user())


@pytest.mark.parametrize("failure", [lambda route: route.abort(), lambda route: route.fulfill(status=502, body="Oops")])
def test_a_page_that_gets_no_answer_says_so_and_keeps_what_it_shows(page, page_problems, failure):
    page.goto("/")
    notice, shown = page.get_by_text("No answer from the server"), page.locator("main [hx-get]").inner_text()
    page.route("**/*", failure)
    expect(notice).to_be_visible()
    assert page.locator("main [hx-get]").inner_text() == shown
    page.unroute("**/*")
    expect(notice).to_be_hidden()
    page_problems[:] = [problem for problem in page_problems if not problem.startswith("console:")]


def test_an_upload_is_closed_and_a_reason_outlasts_the_panels_refresh(page):
    batch = depot.batch(["0101"], completed_at=None)
    page.on("dialog", lambda dialog: dialog.accept())
    page.goto(batch.get_absolute_url())
    with page.expect_event("load"):
        page.get_by_role("button", name="Close the upload").click()

    reason, stamp = page.get_by_label("Reason"), page.locator("[name=stamp]")
    reason.fill("Half a sent")
    before = stamp.input_value()
    alarms.on_car(batch=batch)
    expect(stamp).not_to_have_value(before)
    page.keyboard.type("ence")
    expect(reason).to_have_value("Half a sentence")
