"""Fetch an encoder's files from the Hugging Face Hub, or find them in its cache."""

import re
from collections.abc import Iterable
from pathlib import Path

from topicgrove import progress
from topicgrove.errors import InputError

HUB_NAME = re.compile(r"\w[\w.-]*/\w[\w.-]*", re.ASCII)


def cached_configuration(name: str, revision: str | None = None) -> Path | None:
    from huggingface_hub import try_to_load_from_cache

    path = try_to_load_from_cache(name, "config.json", revision=revision)
    return Path(path) if isinstance(path, str) else None


def configuration(name: str) -> Path:
    """Return a folder's or a hub model's config.json. A copy on disk is preferred, so vectors do
    not change with the hub."""
    if not HUB_NAME.fullmatch(name):
        return Path(name, "config.json")
    from huggingface_hub import errors, hf_hub_download, is_offline_mode

    try:
        return cached_configuration(name) or Path(hf_hub_download(name, "config.json"))
    except errors.GatedRepoError:
        cause = "the Hugging Face Hub gates it. Accept its terms there, and run `hf auth login`."
    except (errors.RepositoryNotFoundError, errors.HFValidationError):
        cause = (
            "the Hugging Face Hub has no public model of that name. Check the spelling, or run "
            "`hf auth login` if it is private."
        )
    except errors.RemoteEntryNotFoundError:
        cause = (
            "the Hugging Face Hub has no config.json under that name. Check the spelling, and that "
            "it is a model for Transformers."
        )
    except Exception as error:  # The hub's client and its HTTP library have no common base.
        cause = "the Hugging Face cache lacks it. " + (
            "HF_HUB_OFFLINE forbids its download, so unset that variable for one run."
            if is_offline_mode()
            else f"The hub did not give it ({type(error.__cause__ or error).__name__}), so check "
            "the connection and the disk."
        )
    raise InputError(f"The encoder {name} is no folder here, and {cause}")


def fetched_files(name: str, revision: str, files: Iterable[str]) -> None:
    """Download those of the files that the model has. The hub's cache remembers which it lacks."""
    from huggingface_hub import hf_hub_download, try_to_load_from_cache

    for file in files:
        if try_to_load_from_cache(name, file, revision=revision) is not None:
            continue
        try:
            with progress.task(f"Downloading {file} of {name}"):
                hf_hub_download(name, file, revision=revision)
        except Exception as error:  # The hub's client and its HTTP library have no common base.
            response = getattr(error, "response", getattr(error.__cause__, "response", None))
            if getattr(response, "status_code", None) in (403, 404):  # A mirror may say either.
                continue
            raise InputError(
                f"Cannot download {file} of {name} from the Hugging Face Hub "
                f"({type(error.__cause__ or error).__name__}). Check the connection, the disk and "
                "HF_HUB_OFFLINE."
            ) from None
