"""Find or fetch the files of `siglip2`, in the Hugging Face Hub's cache or a folder of the user's.

`hf_hub_download` discards a partial file when it is interrupted. This module therefore gives the
client's `http_get` a file that outlasts the process, and moves it into the client's own cache.

Pictures need only a quarter of the weights, but the rest is in the same file and serves searches.
"""

import hashlib
import os
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple, Self

from topicgrove import progress
from topicgrove.errors import InputError
from topicgrove.features.encoders.weights import Weights


class File(NamedTuple):
    name: str
    size: int
    sha256: str


REPOSITORY = "google/siglip2-base-patch16-224"
REVISION = "75de2d55ec2d0b4efc50b3e9ad70dba96a7b2fa2"
FINGERPRINT = "7c8ce3760671e3812b4fd0de38c534bc7d7ada49c7a51545a9287a0f35c09ad5"
FILES = (
    File("config.json", 253, "fe8b5fe6d5734360678fd71c11c21e1ea3364bd8598d34295d9206335973ffd7"),
    File(
        "preprocessor_config.json",
        394,
        "9b36b57ebaf20f09bf4c22100ccc21877ea6bfe5aead0c00c59f8af8ccefacfc",
    ),
    File(
        "tokenizer_config.json",
        47_164,
        "14afe629fe4959b9e0d51e1852b8d9f7ad074f90a1a7125a4fcdd17f06e78fc8",
    ),
    File(
        "tokenizer.model",
        4_241_003,
        "61a7b147390c64585d6c3543dd6fc636906c9af3865a5548f27f31aee1d4c8e2",
    ),
    File(
        "model.safetensors",
        1_500_800_904,
        "612923381c76ec5a9bed335d1c48827e3f2e506ac31b044b63b2031fadee6a0b",
    ),
)
FOLDER_VARIABLE = "TOPICGROVE_SIGLIP2_DIR"
_MEGABYTE = 1_000_000


def has_weights(folder: Path) -> bool:
    """Return whether a folder holds the weights of `siglip2`, by a sample of each tensor."""
    try:
        return Weights(folder).fingerprint() == FINGERPRINT
    except InputError:
        return False


def local_folder() -> Path | None:
    """Return the folder of `siglip2` if all its files are on this machine. It asks no server."""
    if chosen := os.environ.get(FOLDER_VARIABLE):
        folder = Path(os.path.expanduser(chosen))  # noqa: PTH111 (never raises)
        if not has_weights(folder):
            raise InputError(
                f"{FOLDER_VARIABLE} is {chosen}, which has no model.safetensors with the weights "
                f"of {REPOSITORY}. Copy that model's files there, or unset the variable. Give "
                "any other model's folder to --features."
            )
        return folder
    return None if _missing() else _snapshot()


def fetch() -> Path:
    """Return the folder of `siglip2`, after downloading whatever it lacks."""
    if folder := local_folder():
        return folder
    from filelock import FileLock
    from huggingface_hub import is_offline_mode

    if is_offline_mode():
        raise InputError(
            "siglip2 is not on this machine, and HF_HUB_OFFLINE forbids its download. Unset that "
            f"variable for one run, or set {FOLDER_VARIABLE} to a folder with the model's files."
        )
    drafts = _snapshot().parents[1] / "partial"
    try:
        for folder in (drafts, _snapshot()):
            folder.mkdir(parents=True, exist_ok=True)
        with FileLock(drafts / "lock"):  # Whoever waits here finds the files complete.
            _download(_missing(), drafts)
    except Exception as error:  # The hub's client and its HTTP library have no common base.
        reason = " ".join(str(error).split()).partition(". ")[0] or type(error).__name__
        raise InputError(
            f"Cannot download siglip2 ({REPOSITORY}) from the Hugging Face Hub into "
            f"{drafts.parents[1]} ({reason:.200}). Check the connection and the disk, and run "
            "the command again: it continues where it stopped. HF_HOME chooses another disk, "
            f"and {FOLDER_VARIABLE} names a folder that has the model's files already."
        ) from error
    return _snapshot()


def _snapshot() -> Path:
    from huggingface_hub import constants

    name = "models--" + REPOSITORY.replace("/", "--")
    return Path(constants.HF_HUB_CACHE, name, "snapshots", REVISION)


def _missing() -> list[File]:
    return [file for file in FILES if _size(_snapshot() / file.name) != file.size]


def _size(path: Path) -> int:
    try:
        return path.stat().st_size
    except OSError:
        return 0


def _download(files: list[File], drafts: Path) -> None:
    from huggingface_hub import hf_hub_url
    from huggingface_hub.file_download import http_get
    from huggingface_hub.utils import get_token_to_send

    if not files:
        return
    left = round(sum(file.size - _size(drafts / file.sha256) for file in files) / _MEGABYTE)
    progress.note(f"siglip2 needs one download: {left:,} MB to go, into {drafts.parents[1]}")
    # The client's own headers would report the versions of Python and PyTorch. Sizes and ranges
    # count the bytes of the file itself, so it must not come compressed.
    headers = {"user-agent": "topicgrove", "accept-encoding": "identity"}
    if token := get_token_to_send(None):
        headers["authorization"] = f"Bearer {token}"
    with progress.task(f"Downloading {left:,} MB", left) as advance:
        for file in files:
            draft = drafts / file.sha256
            with draft.open("ab") as stream:
                if stream.tell() < file.size:
                    http_get(
                        hf_hub_url(REPOSITORY, file.name, revision=REVISION),
                        stream,
                        resume_size=stream.tell(),
                        headers=headers,
                        expected_size=file.size,
                        tqdm_class=partial(ByteCounter, advance),
                    )
            with draft.open("rb") as written:
                digest = hashlib.file_digest(written, "sha256").hexdigest()
            if digest != file.sha256:
                draft.unlink()
                raise OSError(f"{file.name} arrived damaged")
            draft.replace(_snapshot() / file.name)


class ByteCounter:
    """The part of tqdm that the hub's client calls. It advances our bar by whole megabytes."""

    def __init__(self, advance: Callable[[int], None], **options: Any) -> None:
        self._advance, self._bytes = advance, 0

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        pass

    def update(self, size: int) -> None:
        megabytes, self._bytes = divmod(self._bytes + size, _MEGABYTE)
        self._advance(megabytes)
