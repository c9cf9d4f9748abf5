import pytest

from topicgrove.data.alignments import BilingualReportData
from topicgrove.explorer.bilingual import write_bilingual_page
from topicgrove.explorer.page import write_page


@pytest.fixture
def show(tab, tmp_path):
    """Opens a survey's page. The test fails if the page logs an error or makes a request."""
    faults, paths = [], []

    def requested(request):
        if not request.url.startswith((paths[-1].as_uri(), "data:", "blob:")):
            faults.append(request.url)

    def open_page(survey, address="", viewport=None, color_scheme="light"):
        paths.append(path := tmp_path / f"page-{len(paths)}.html")
        if isinstance(survey, BilingualReportData):
            write_bilingual_page(survey, path)
        else:
            write_page(survey, path, n_jobs=2)
        tab.set_viewport_size(viewport or {"width": 1280, "height": 800})
        tab.emulate_media(color_scheme=color_scheme)
        tab.goto(path.as_uri() + address)
        return tab

    listeners = {
        "console": lambda message: message.type == "error" and faults.append(message.text),
        "pageerror": lambda error: faults.append(str(error)),
        "request": requested,
    }
    for event, listener in listeners.items():
        tab.on(event, listener)
    yield open_page
    for event, listener in listeners.items():
        tab.remove_listener(event, listener)
    assert faults == []
