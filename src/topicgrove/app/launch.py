"""Find or start the model of a source, and serve it until the user stops."""

import atexit
import hashlib
import os
import secrets
import socket
import tempfile
import threading
import webbrowser
from collections.abc import Iterable
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path

from platformdirs import user_data_path

from topicgrove import progress
from topicgrove.app.session import Session
from topicgrove.app.updates import Updates
from topicgrove.data.text import printable
from topicgrove.errors import InputError, warn
from topicgrove.library.export.names import safe_name
from topicgrove.models import checks
from topicgrove.models.provenance import stored_entry
from topicgrove.models.registry import Trait
from topicgrove.readers.options import checked_options
from topicgrove.storage.atomic import check_output
from topicgrove.storage.container import read_grove
from topicgrove.storage.paths import StrPath, resolved

_HOST, _USUAL_PORT = "127.0.0.1", 7437


def open_app(
    source: StrPath,
    model: StrPath | None = None,
    *,
    features: str | Iterable[str] | None = None,
    port: int | None = None,
    browser: bool = True,
) -> None:
    """Show a library in the browser, print its address, and serve it until Ctrl-C.

    Parameters
    ----------
    source : path
        A folder or a table, which is fitted the first time and synced afterwards, or a .grove file.
    model : path
        Where the model of a source is kept. By default, that is in the user's data folder.
    features : str or list of str
        How the first fit describes pictures. By default, by "siglip2".
    port : int
        By default, 7437 or any other that is free.
    browser : bool
        Whether to open the browser too.
    """
    path, folder = _paths(source, model)
    chosen = list(checked_options({"features": features or _usual_features()})["features"])
    if features is not None and path.exists():
        warn(f"Ignoring --features: {path} keeps those of its fit. For others, give a new -o.")
    with _listening(port) as listener:
        _serve(path, Updates(path, folder, chosen), listener, browser)


def _serve(path: Path, updates: Updates, listener: socket.socket, browser: bool) -> None:
    import uvicorn

    from topicgrove.app.routes import application, single_page

    token, host = secrets.token_urlsafe(24), f"{_HOST}:{listener.getsockname()[1]}"
    if path.exists() and Trait.ITEMS not in stored_entry(read_grove(path, lazy=True)).traits:
        served = single_page(_page_of(path), token, host)
    else:
        served = application(session := Session(path), updates, token, host)
        updates.start(session.index_if_any())
    # The socket listens already, so a request waits there until the server takes it.
    print(address := f"http://{host}/{token}/", flush=True)
    progress.note(f"The model is {printable(str(path))}. Press Ctrl-C to stop.")
    if browser:
        _open_browser(address)
    settings = uvicorn.Config(
        served, log_level="warning", access_log=False, timeout_graceful_shutdown=1, ws="none"
    )
    try:
        with suppress(KeyboardInterrupt), progress.shown(False):
            uvicorn.Server(settings).run([listener])
    finally:
        updates.stop()


def _paths(source: StrPath, model: StrPath | None) -> tuple[Path, Path | None]:
    """Return the model's file, and the source unless that is the file itself."""
    given = resolved(source)
    if not os.path.exists(given):  # noqa: PTH110 (pathlib's raises for an overlong name)
        raise InputError(f"Cannot open {source}: there is no such file or folder. Check the path.")
    if given.suffix.lower() == ".grove":
        if model is not None:
            raise InputError(f"{source} is a model already. Leave out -o.")
        return given, None
    if given.is_dir() and not (model and resolved(model).exists()) and not any(given.iterdir()):
        raise InputError(f"{source} is empty. If its disk is not mounted, mount it.")
    if model is None:
        home = Path(os.environ.get("TOPICGROVE_DATA_DIR") or user_data_path("topicgrove", False))
        home.mkdir(0o700, parents=True, exist_ok=True)
        digest = hashlib.sha256(os.fsencode(given)).hexdigest()[:8]
        model = home / f"{safe_name(given.name)}-{digest}.grove"
    check_output(model, is_model=True)
    if resolved(model) == given:
        raise InputError(f"The model would replace {source}. Give -o another name.")
    return resolved(model), given


def _listening(port: int | None) -> socket.socket:
    if port is None:
        with suppress(OSError):
            return socket.create_server((_HOST, _USUAL_PORT))
    try:
        return socket.create_server((_HOST, checks.whole("port (--port)", port or 0, 0, 65535)))
    except OSError as error:
        raise InputError(
            f"Cannot use port {port}: {os.strerror(error.errno or 0)}. Give another --port."
        ) from None


def _page_of(path: Path) -> bytes:
    """A bilingual model keeps no items, so its offline page shows all that there is."""
    from topicgrove.estimators.registry import load

    with tempfile.TemporaryDirectory() as folder:
        load(path).report(page := Path(folder) / "page.html")
        return page.read_bytes()


def _open_browser(address: str) -> None:
    """Other users can read a program's arguments, so the browser gets a private file that leads on.

    The file lies in the home folder, since a sandboxed browser can read no other.
    """
    with suppress(OSError):
        handle, name = tempfile.mkstemp(".html", "topicgrove-", Path.home())
        with os.fdopen(handle, "w", encoding="utf-8") as file:
            file.write(f'<meta http-equiv="refresh" content="0;url={address}">')
        atexit.register(Path(name).unlink, missing_ok=True)
        removal = threading.Timer(60, Path(name).unlink, [True])
        opening = threading.Thread(target=webbrowser.open, args=[Path(name).as_uri()])
        for thread in (removal, opening):
            thread.daemon = True
            thread.start()


def _usual_features() -> str:
    if find_spec("onnxruntime") is not None:
        return "siglip2"
    warn(
        "ONNX Runtime is missing, so a first fit describes pictures by their shapes and colours, "
        "and cannot name untagged ones. For siglip2, install topicgrove under Python 3.11 to 3.14."
    )
    return "sift,color"
