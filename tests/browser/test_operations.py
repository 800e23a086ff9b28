from tests import depot
from tests.webapp.operations.test_retrying import failed_capture
from webapp.captures.models import Status


def test_a_supervisor_tries_a_failure_again_and_sets_retention(page, sign_in, check_accessibility):
    capture, _ = failed_capture()
    sign_in(depot.user())
    page.goto("/work/")
    check_accessibility()
    page.get_by_role("button", name="Try again").click()
    page.get_by_text("Queued 1 job again.").wait_for()
    capture.refresh_from_db()
    assert capture.status == Status.WAITING

    page.get_by_role("link", name="Storage").click()
    page.get_by_label("Days to keep").fill("90")
    page.get_by_role("button", name="Continue").click()
    check_accessibility()
    page.get_by_role("button", name="Remove after 90 days").click()
    page.get_by_text("Uneventful pictures are removed after 90 days.").wait_for()
