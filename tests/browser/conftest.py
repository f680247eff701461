"""Real servers and a real browser. Without Chromium these tests skip, unless it is required."""

import os
import shutil

import pytest
from playwright.sync_api import sync_playwright

from tests.browser.driver import Driver, running_server


@pytest.fixture(scope="session")
def browser():
    with sync_playwright() as playwright:
        names = (
            "chromium",
            "chromium-browser",
            "google-chrome",
            playwright.chromium.executable_path,
        )
        path = next(filter(None, map(shutil.which, [os.environ.get("CHROMIUM", ""), *names])), None)
        if path is None:
            missing = pytest.fail if os.environ.get("PFOF_REQUIRE_BROWSER") else pytest.skip
            missing("no Chromium: install it, or name it in the variable CHROMIUM")
        yield playwright.chromium.launch(executable_path=path)


@pytest.fixture(scope="session")
def server(browser):
    """`pfof serve` on the mock, shared by all tests."""
    with running_server("pfof", "serve", "--no-browser") as running:
        yield running


@pytest.fixture
def visit(browser):
    """Open pages; afterwards check that none logged an error or reached outside its server."""
    drivers = []

    def open_page(server, query="", **options):
        drivers.append(Driver(browser, server, **options))
        return drivers[-1].open(query)

    yield open_page
    for driver in drivers:
        driver.page.context.close()
        assert driver.problems() == []


@pytest.fixture
def app(visit, server):
    """The default page, with its first groups painted."""
    return visit(server)
