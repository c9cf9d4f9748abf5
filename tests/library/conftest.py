import pytest
from library import photos


@pytest.fixture
def folder(tmp_path):
    return photos.stock(tmp_path / "photos")


@pytest.fixture
def model(folder):
    return photos.fit(folder)


@pytest.fixture
def stored(model, tmp_path):
    model.save(tmp_path / "m.grove")
    return tmp_path / "m.grove"
