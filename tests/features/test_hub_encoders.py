"""Encoders by hub name, from a stand-in for the hub that answers within the process."""

import hashlib
import shutil

import huggingface_hub
import pytest
from features.samples import photos
from huggingface_hub import constants
from huggingface_hub.utils import _http, httpx

import topicgrove as tg
from topicgrove.features.encoders import inference, torch_encoder
from topicgrove.features.encoders.inference import encode_texts, why_out_of_reach
from topicgrove.features.fitting import fit_features

COMMIT = "c" * 40


def new_process():
    torch_encoder._loaded.cache_clear()
    inference._open_once.cache_clear()


@pytest.fixture
def requests(tmp_path, tiny_clip, monkeypatch):
    """The paths that were asked for. The hub has the tiny CLIP as `owner/clip`."""
    asked = []

    def answer(request):
        asked.append(path := request.url.path)
        file, headers = tiny_clip / path.rpartition("/")[2], {"X-Repo-Commit": COMMIT}
        if "owner/gated" in path:
            return httpx.Response(403, headers={"X-Error-Code": "GatedRepo"})
        if "owner/absent" in path:
            return httpx.Response(401, headers={"X-Error-Code": "RepoNotFound"})
        if path.endswith(f"/tree/{COMMIT}"):
            files = [
                {"type": "file", "path": f.name, "size": 1, "oid": "0"} for f in tiny_clip.iterdir()
            ]
            return httpx.Response(200, json=files)
        if path.startswith("/api") or "owner/clip" not in path or not file.is_file():
            return httpx.Response(404, headers={**headers, "X-Error-Code": "EntryNotFound"})
        content = file.read_bytes()
        headers["ETag"] = hashlib.sha256(content).hexdigest()
        return httpx.Response(200, headers=headers, content=content)

    monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path / "hub"))
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", False)
    huggingface_hub.set_client_factory(lambda: httpx.Client(transport=httpx.MockTransport(answer)))
    new_process()
    yield asked
    huggingface_hub.set_client_factory(_http.default_client_factory)
    new_process()


@pytest.mark.parametrize("vectors_are_cached", [False, True])
def test_after_a_fit_the_hub_is_never_asked(tmp_path, requests, vectors_are_cached):
    collection = photos(tmp_path, 2, features=("owner/clip",))
    featurizer, _ = fit_features(collection, seed=0, n_jobs=1)
    if vectors_are_cached:
        shutil.rmtree(tmp_path / "hub")
        new_process()
        fit_features(collection, seed=0, n_jobs=1)
    new_process()
    requests.clear()
    red, sea = encode_texts("owner/clip", ["red", "sea"])
    assert abs(red - sea).max() > 0.01
    assert featurizer.apply(photos(tmp_path, 3), n_jobs=1).modes["clip"].present.all()
    assert requests == []


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("owner/absent", "no public model of that name. Check the spelling"),
        ("owner/gated", "Accept its terms"),
        ("owner/other", "no config.json under that name"),
    ],
)
def test_a_name_that_the_hub_does_not_give_gets_its_cause(tmp_path, requests, name, message):
    with pytest.raises(tg.InputError, match=f"^The encoder {name} .*{message}"):
        fit_features(photos(tmp_path, 1, features=(name,)), seed=0, n_jobs=1)
    assert message in why_out_of_reach(name)


def test_offline_mode_is_named_as_the_cause(requests, monkeypatch):
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)
    huggingface_hub.set_client_factory(_http.default_client_factory)  # It enforces the mode.
    with pytest.raises(tg.InputError, match="HF_HUB_OFFLINE forbids"):
        encode_texts("owner/clip", ["red"])
