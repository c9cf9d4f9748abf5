import shutil

import pytest
from app.serving import Server
from library.photos import fit, photo
from library.scenes import jpeg, scene
from photo_files import picture, write

MARKUP = '<img src=x onerror="document.title=1">'


@pytest.fixture(scope="session")
def _library(tmp_path_factory):
    """Forty photos of each of three subjects, in three years. Every tenth lacks its keywords."""
    files = {
        f"{subject}/{n}.jpg": photo(
            subject, n, None if n % 10 else [], f"{year}-05-{1 + n // 2:02} 10:00:00"
        )
        for year, subject in enumerate(["sea", "wood", "fire"], 2020)
        for n in range(40)
    }
    files |= {
        "large.jpg": jpeg(scene(0, (1600, 1200))),
        "small.jpg": jpeg(scene(0, (1600, 1200)).resize((400, 300))),
    }
    files |= {
        f"{MARKUP}.jpg": photo("sea", 70, ["sea", MARKUP]),
        "phone.heic": picture("heic", scene(1)),
    }
    files["raw.dng"] = picture("dng", scene(2))
    folder = write(tmp_path_factory.mktemp("app") / "photos", files)
    model = fit(folder, depth=2)
    for subject in ("sea", "wood", "fire"):
        model.rename(
            int(model.paths_[model.items_.ids.index(f"{subject}/1.jpg"), 1]), subject.title()
        )
    model.save(folder.with_name("m.grove"))
    return folder.parent


@pytest.fixture
def stored(_library, tmp_path):
    import topicgrove as tg

    path = shutil.copytree(_library, tmp_path / "own") / "m.grove"
    tg.load(path).save(path)  # It then knows that it has moved.
    return path


@pytest.fixture
def serve():
    servers = []
    yield lambda *arguments: servers.append(Server(*arguments)) or servers[-1]
    for server in servers:
        server.kill()


@pytest.fixture
def server(serve, stored):
    return serve(stored)
