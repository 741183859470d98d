import os

import pytest

from tests.report.browsing import CHROMIUM, chromium


# Playwright keeps an event loop running, which must not outlive the module that needs it.
@pytest.fixture(scope="module")
def browser():
    if CHROMIUM is None:
        refuse = pytest.fail if os.environ.get("REQUIRE_CHROMIUM") else pytest.skip
        refuse("chromium is not on PATH")
    with chromium() as launched:
        yield launched
