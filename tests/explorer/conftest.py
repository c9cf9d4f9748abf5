import os
import shutil

import pytest

from topicgrove.data.alignments import BilingualSurvey
from topicgrove.explorer.bilingual import write_bilingual_page
from topicgrove.explorer.page import write_page


@pytest.fixture(scope="module")
def browser():
    api = pytest.importorskip("playwright.sync_api")
    program = next(filter(None, map(shutil.which, ["chromium", "google-chrome"])), None)
    if program is None:
        pytest.skip("needs chromium or google-chrome on the PATH")
    as_root = hasattr(os, "geteuid") and os.geteuid() == 0
    with api.sync_playwright() as playwright:
        api.expect.set_options(timeout=30_000)
        yield playwright.chromium.launch(
            executable_path=program, chromium_sandbox=not as_root, args=["--disable-gpu"]
        )


@pytest.fixture
def show(browser, tmp_path):
    """Opens a survey's page. The test fails if the page logs an error or makes a request."""
    path, faults, pages = tmp_path / "page.html", [], []

    def requested(request):
        if not request.url.startswith((path.as_uri(), "data:", "blob:")):
            faults.append(request.url)

    def open_page(survey, address="", **options):
        if isinstance(survey, BilingualSurvey):
            write_bilingual_page(survey, path)
        else:
            write_page(survey, path, n_jobs=2)
        page = browser.new_page(**{"viewport": {"width": 1280, "height": 800}, **options})
        pages.append(page)
        page.on("console", lambda message: message.type == "error" and faults.append(message.text))
        page.on("pageerror", lambda error: faults.append(str(error)))
        page.on("request", requested)
        page.goto(path.as_uri() + address)
        return page

    yield open_page
    for page in pages:
        page.close()
    assert faults == []
