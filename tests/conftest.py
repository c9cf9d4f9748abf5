import gc
import json
import os
import shutil
import string
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import pytest

from topicgrove.cli import main

REPOSITORY = Path(__file__).resolve().parents[1]


def pytest_configure() -> None:
    """Imports and Numba's compiler make millions of lasting objects, which are slow to scan."""
    gc.set_threshold(50_000)


@pytest.fixture(scope="session", autouse=True)
def _compile_each_kernel_once(tmp_path_factory: pytest.TempPathFactory) -> Iterator[None]:
    """A worker waits while another compiles the kernel that it wants, and then finds it cached."""
    if "PYTEST_XDIST_WORKER" not in os.environ or os.name != "posix":
        yield
        return
    import fcntl

    from numba.core.compiler_lock import global_compiler_lock
    from numba.core.dispatcher import Dispatcher

    folder, compile_alone = tmp_path_factory.getbasetemp().parent, Dispatcher.compile

    def compile_in_turn(kernel, signature):
        if kernel.stats.cache_path is None:
            return compile_alone(kernel, signature)
        # Callers lock before their callees, on one thread at a time, so no two wait for each other.
        path = folder / f"{kernel.__module__}.{kernel.__name__}.lock"
        with global_compiler_lock, path.open("w") as file:
            fcntl.lockf(file, fcntl.LOCK_EX)
            return compile_alone(kernel, signature)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Dispatcher, "compile", compile_in_turn)
        yield


@pytest.fixture(scope="session")
def shared_data() -> Path:
    """The real collections, which may not be republished and so lie beside the repository."""
    folder = REPOSITORY.parent / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("needs the collections in ../shared/data")
    return folder


@pytest.fixture(scope="session", autouse=True)
def _private_cache(tmp_path_factory: pytest.TempPathFactory) -> Iterator[None]:
    """Keep the tests out of the user's cache and data folder."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("TOPICGROVE_CACHE_DIR", str(tmp_path_factory.mktemp("cache")))
        patch.setenv("TOPICGROVE_DATA_DIR", str(tmp_path_factory.mktemp("data")))
        patch.delenv("TOPICGROVE_CACHE_MB", raising=False)
        yield


@pytest.fixture(scope="session")
def tiny_clip(tmp_path_factory: pytest.TempPathFactory) -> Path:
    """The folder of a CLIP with seeded random weights, whose vectors have width 16."""
    torch, transformers = pytest.importorskip("torch"), pytest.importorskip("transformers")
    folder = tmp_path_factory.mktemp("encoders") / "tiny-clip"
    letters = [letter + end for end in ("", "</w>") for letter in string.ascii_lowercase]
    tokens = {token: at for at, token in enumerate([*letters, "<|startoftext|>", "<|endoftext|>"])}
    sizes = {
        "hidden_size": 32,
        "intermediate_size": 32,
        "num_hidden_layers": 1,
        "num_attention_heads": 2,
    }
    marks = {"bos_token_id": 52, "eos_token_id": 53, "pad_token_id": 53}
    config = transformers.CLIPConfig(
        text_config={**sizes, **marks, "vocab_size": len(tokens)},
        vision_config={**sizes, "image_size": 32, "patch_size": 8},
        projection_dim=16,
    )
    with torch.random.fork_rng():
        torch.manual_seed(0)
        transformers.CLIPModel(config).save_pretrained(folder)
    transformers.CLIPTokenizer(vocab=tokens, merges=[]).save_pretrained(folder)
    preparing = {"image_processor_type": "CLIPImageProcessor", "size": 32, "crop_size": 32}
    (folder / "preprocessor_config.json").write_text(json.dumps(preparing))
    return folder


@dataclass
class Outcome:
    status: int
    out: str
    err: str

    @property
    def records(self):
        assert self.status == 0, self.err
        return [json.loads(line) for line in self.out.splitlines()]


@pytest.fixture
def run(capsys):
    """Run the command in this process."""

    def run(*arguments):
        status = main([str(argument) for argument in arguments])
        return Outcome(status, *capsys.readouterr())

    return run


@pytest.fixture(scope="module")
def playwright():
    api = pytest.importorskip("playwright.sync_api")
    with api.sync_playwright() as started:
        api.expect.set_options(timeout=30_000)
        yield started


@pytest.fixture(scope="module")
def tab(playwright):
    """One for a file of tests, since each new one costs a process."""
    program = next(filter(None, map(shutil.which, ["chromium", "google-chrome"])), None)
    if program is None:
        pytest.skip("needs chromium or google-chrome on the PATH")
    as_root = hasattr(os, "geteuid") and os.geteuid() == 0
    browser = playwright.chromium.launch(
        executable_path=program, chromium_sandbox=not as_root, args=["--disable-gpu"]
    )
    return browser.new_context().new_page()
