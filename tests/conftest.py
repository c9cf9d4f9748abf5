from collections.abc import Iterator
from pathlib import Path

import pytest

REPOSITORY = Path(__file__).resolve().parents[1]


@pytest.fixture(scope="session")
def shared_data() -> Path:
    """The real collections, which may not be republished and so lie beside the repository."""
    folder = REPOSITORY.parent / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("needs the collections in ../shared/data")
    return folder


@pytest.fixture(scope="session", autouse=True)
def _private_cache(tmp_path_factory: pytest.TempPathFactory) -> Iterator[None]:
    """Keep the tests out of the user's cache of descriptors."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("TOPICGROVE_CACHE_DIR", str(tmp_path_factory.mktemp("cache")))
        patch.delenv("TOPICGROVE_CACHE_MB", raising=False)
        yield
