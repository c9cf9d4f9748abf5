"""Fetching `siglip2`, from a local server that plays the hub and holds a tiny model."""

import hashlib
import shutil
import threading
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
from features.samples import photos
from huggingface_hub import constants, try_to_load_from_cache

import topicgrove as tg
from topicgrove import progress
from topicgrove.features.encoders import download
from topicgrove.features.encoders.inference import encode_texts, has_text_side
from topicgrove.features.encoders.lookup import is_siglip2
from topicgrove.features.encoders.weights import Weights
from topicgrove.features.fitting import fit_features

WEIGHTS = "model.safetensors"


class Hub(BaseHTTPRequestHandler):
    def do_GET(self):
        hub, name = self.server, self.path.rpartition("/")[2]
        start = int(self.headers.get("Range", "bytes=0-")[6:-1]) if hub.has_ranges else 0
        hub.requests.append((name, start))
        hub.agents.add(self.headers["User-Agent"])
        if hub.is_down or self.path != f"/{download.REPOSITORY}/resolve/{download.REVISION}/{name}":
            self.send_error(403)
            return
        content = hub.files[name]
        self.send_response(206 if start else 200)
        self.send_header("Content-Length", str(len(content) - start))
        self.send_header("Content-Range", f"bytes {start}-{len(content) - 1}/{len(content)}")
        self.end_headers()
        self.wfile.write(content[start:])

    def log_message(self, *arguments):
        pass


@pytest.fixture
def hub(tiny_siglip, tmp_path, monkeypatch):
    server = HTTPServer(("127.0.0.1", 0), Hub)
    server.files = {path.name: path.read_bytes() for path in sorted(tiny_siglip.iterdir())}
    server.requests, server.agents, server.is_down, server.has_ranges = [], set(), False, True
    files = [
        download.File(name, len(content), hashlib.sha256(content).hexdigest())
        for name, content in server.files.items()
    ]
    address = f"http://127.0.0.1:{server.server_port}"
    template = constants.HUGGINGFACE_CO_URL_TEMPLATE.replace(constants.ENDPOINT, address)
    monkeypatch.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", template)
    monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path / "hub"))
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", False)
    monkeypatch.setattr(constants, "HF_HUB_DISABLE_IMPLICIT_TOKEN", True)
    monkeypatch.setattr(constants, "DOWNLOAD_CHUNK_SIZE", 10_000)
    monkeypatch.setattr(download, "FILES", files)
    monkeypatch.setattr(download, "FINGERPRINT", Weights(tiny_siglip).fingerprint())
    monkeypatch.delenv(download.FOLDER_VARIABLE, raising=False)
    threading.Thread(target=server.serve_forever, args=[0.01]).start()
    yield server
    server.shutdown()
    server.server_close()


def fit(folder):
    return fit_features(photos(folder, 2, features=("siglip2",)), seed=0, n_jobs=1)


def test_a_fit_fetches_all_that_later_commands_need(hub, tmp_path, capsys):
    assert has_text_side("siglip2")
    assert is_siglip2("siglip2")
    assert hub.requests == []
    with progress.shown():
        featurizer, fitted = fit(tmp_path)
    said = capsys.readouterr().err
    assert said.index("MB to go") < said.index("Downloading") < said.index("Encoding")
    assert hub.requests == [(name, 0) for name in hub.files]
    assert hub.agents == {"topicgrove"}
    assert try_to_load_from_cache(download.REPOSITORY, WEIGHTS, revision=download.REVISION)
    mode = fitted.modes["siglip2"]
    assert (mode.encoder, mode.revision) == ("siglip2", download.REVISION)
    hub.requests.clear()
    assert encode_texts("siglip2", ["sea"]).shape == (1, 32)
    later = featurizer.apply(replace(photos(tmp_path, 3), cache=False), n_jobs=1)
    assert later.modes["siglip2"].present.all()
    assert hub.requests == []


@pytest.mark.parametrize("has_ranges", [True, False])
def test_an_interrupted_download_continues(hub, monkeypatch, has_ranges):
    chunks = []

    def interrupt(bar, size):
        chunks.append(size)
        if chunks.count(10_000) == 4:
            raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr(download.ByteCounter, "update", interrupt)
        with pytest.raises(KeyboardInterrupt):
            download.fetch()
    assert download.local_folder() is None
    hub.requests.clear()
    hub.has_ranges = has_ranges
    assert (download.fetch() / WEIGHTS).read_bytes() == hub.files[WEIGHTS]
    assert hub.requests[0] == (WEIGHTS, 30_000 if has_ranges else 0)


def test_a_damaged_download_is_dropped(hub):
    whole = hub.files[WEIGHTS]
    hub.files[WEIGHTS] = whole[::-1]
    with pytest.raises(tg.InputError, match=r"model\.safetensors arrived damaged"):
        download.fetch()
    hub.files[WEIGHTS] = whole
    assert (download.fetch() / WEIGHTS).read_bytes() == whole


def test_a_failed_download_gives_the_cause_and_the_cure(hub, monkeypatch):
    hub.is_down = True
    with pytest.raises(tg.InputError, match=r"403.*command again.*TOPICGROVE_SIGLIP2_DIR"):
        encode_texts("siglip2", ["sea"])
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)
    with pytest.raises(tg.InputError, match="HF_HUB_OFFLINE"):
        download.fetch()


def test_a_folder_stands_in_for_the_hub(hub, tiny_siglip, tmp_path, monkeypatch):
    from safetensors.numpy import load_file, save_file

    folder = shutil.copytree(tiny_siglip, tmp_path / "copy")
    weights = load_file(tiny_siglip / WEIGHTS)
    save_file(weights, folder / WEIGHTS, {"saved": "again"})
    monkeypatch.setenv(download.FOLDER_VARIABLE, str(folder))
    assert fit(tmp_path)[1].modes["siglip2"].encoder == "siglip2"
    assert is_siglip2(str(folder))
    weights["text_model.head.weight"] *= 1.01
    save_file(weights, folder / WEIGHTS)
    assert not is_siglip2(str(folder))
    assert not is_siglip2(str(tmp_path / "gone"))
    with pytest.raises(tg.InputError, match=r"TOPICGROVE_SIGLIP2_DIR is .*copy, which has no"):
        fit(tmp_path)
    assert hub.requests == []
