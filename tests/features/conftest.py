import pytest
from features.tiny_siglip import save_tiny_siglip

from topicgrove.features import extract


@pytest.fixture(autouse=True)
def cache_folder(tmp_path_factory, monkeypatch):
    """An empty cache for each test."""
    folder = tmp_path_factory.mktemp("cache")
    monkeypatch.setenv("TOPICGROVE_CACHE_DIR", str(folder))
    monkeypatch.delenv("TOPICGROVE_CACHE_MB", raising=False)
    return folder


@pytest.fixture
def decoded(monkeypatch):
    """The names of the files decoded so far."""
    names = []
    decode = extract.decode

    def recording(file, *rest):
        names.append(file.name)
        return decode(file, *rest)

    monkeypatch.setattr(extract, "decode", recording)
    return names


@pytest.fixture(scope="session")
def tiny_siglip(tmp_path_factory):
    return save_tiny_siglip(tmp_path_factory.mktemp("encoders") / "tiny-siglip")
