import threading

import pytest
from playwright.sync_api import expect

from tests.launched import wait_for

expect.set_options(timeout=30_000)  # as long as an action waits; the default of 5 s is short on a busy machine


@pytest.fixture(autouse=True)
def _requests_end_first(transactional_db):
    """A closed page's last request may still be in a transaction, which emptying the tables would deadlock with."""
    yield
    wait_for(lambda: not any("process_request_thread" in thread.name for thread in threading.enumerate()))
