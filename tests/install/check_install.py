"""Install topicgrove outside the checkout, and run the main job there as a user would.

    python tests/install/check_install.py                # the wheel, built from the sdist
    python tests/install/check_install.py git+file://…   # or whatever else pip takes
    python tests/install/check_install.py --installed    # what this Python has already

It needs only the standard library, and every path that it makes has spaces and accents.
"""

import argparse
import csv
import hashlib
import json
import os
import re
import shutil
import subprocess
import sys
import sysconfig
import tempfile
import venv
import zipfile
from base64 import b64decode, b64encode
from pathlib import Path

REPOSITORY = Path(__file__).resolve().parents[2]
SAMPLE = REPOSITORY / "examples" / "openmoji"
MOST_SDIST_BYTES = 5_000_000  # The concepts' vectors take 3.6 MB.


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    choice = parser.add_mutually_exclusive_group()
    choice.add_argument("requirement", nargs="?", help="a URL or an absolute path, for pip")
    choice.add_argument("--installed", action="store_true", help="install nothing")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory(prefix="topicgrove à l'été ") as name:
        folder = Path(name)
        if options.installed:
            programs = Path(sysconfig.get_path("scripts"))
        else:
            programs = new_environment(folder / "new venv é")
            wanted = options.requirement or built_wheel(folder)
            run(folder, programs / "python", "-m", "pip", "install", "--no-compile", wanted)
        check_package(programs, folder)
        check_main_job(programs, folder)
    print("The installed topicgrove fits, lists its topics and writes a whole page.")


def new_environment(folder: Path) -> Path:
    """Returns the folder of its programs."""
    venv.create(folder, with_pip=True, symlinks=os.name != "nt")
    return folder / ("Scripts" if os.name == "nt" else "bin")


def built_wheel(folder: Path) -> Path:
    python = new_environment(folder / "builder") / "python"
    run(folder, python, "-m", "pip", "install", "build")
    run(folder, python, "-m", "build", "--outdir", "dist", REPOSITORY)
    (sdist,), (wheel,) = folder.glob("dist/*.tar.gz"), folder.glob("dist/*.whl")
    require(sdist.stat().st_size < MOST_SDIST_BYTES, f"{sdist.name} holds more than it needs")
    source = REPOSITORY / "src"
    files = (path for path in source.glob("topicgrove/**/*") if path.is_file())
    wanted = {path.relative_to(source).as_posix() for path in files if path.suffix != ".pyc"}
    with zipfile.ZipFile(wheel) as archive:
        held = {name for name in archive.namelist() if ".dist-info/" not in name}
    require(held == wanted, f"the wheel and the source differ in {sorted(held ^ wanted)}")
    return wheel


def check_package(programs: Path, folder: Path) -> None:
    code = "import json, topicgrove; print(json.dumps(topicgrove.__file__))"
    package = Path(json.loads(run(folder, programs / "python", "-c", code))).resolve().parent
    require(REPOSITORY / "src" not in package.parents, "topicgrove comes from the checkout")
    require((package / "py.typed").is_file(), "py.typed is not installed")


def check_main_job(programs: Path, folder: Path) -> None:
    data = shutil.copytree(SAMPLE, folder / "mes émojis") / "data.csv"
    with data.open(encoding="utf-8", newline="") as file:
        size = len(list(csv.DictReader(file)))
    command, model, page = programs / "topicgrove", "forêt 1.grove", folder / "forêt 1.html"
    require("fit" in run(folder, command, "--help"), "--help names no commands")
    run(folder, command, "fit", data, "-o", model)
    topics = list(map(json.loads, run(folder, command, "topics", model, "--json").splitlines()))
    require(len(topics) > 10 and topics[0]["size"] == size, "the tree lacks topics or items")
    require(topics[1]["name"] in run(folder, command, "topics", model), "a topic is not printed")
    run(folder, command, "report", model, "-o", page)
    check_page(page.read_text("utf-8"), len(topics), size)


def check_page(page: str, n_topics: int, n_items: int) -> None:
    for tag in ("script", "style"):
        (text,) = elements(page, tag)
        digest = b64encode(hashlib.sha256(text.encode()).digest()).decode()
        is_allowed = f"{tag}-src 'sha256-{digest}'" in page
        require(len(text) > 1000 and is_allowed, f"the page's {tag} is missing or would not load")
    (content,) = map(json.loads, elements(page, "script", ' id="content"[^>]*'))
    shown = len(content["topics"]), len(content["items"]["id"])
    require(shown == (n_topics, n_items), f"the page has {shown} topics and items")
    lines = "\n".join(elements(page, "script", ' class="thumbnails"[^>]*')).split()
    n_pictures = sum(b64decode(line)[8:12] == b"WEBP" for line in lines)
    require(n_pictures == n_items, f"the page has {n_pictures} of {n_items} pictures")


def elements(page: str, tag: str, attributes: str = "") -> list[str]:
    return re.findall(f"<{tag}{attributes}>(.*?)</{tag}>", page, re.DOTALL)


def run(folder: Path, program: Path, *arguments: str | Path) -> str:
    """Its standard output. A warning from topicgrove counts as a failure."""
    print(ascii(" ".join(map(str, (program.name, *arguments))))[1:-1], flush=True)
    settings = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    settings.setdefault("TOPICGROVE_CACHE_DIR", str(folder / "cache"))
    done = subprocess.run([program, *arguments], cwd=folder, env=settings, capture_output=True)
    out, err = (text.decode(errors="replace") for text in (done.stdout, done.stderr))
    has_warned = program.name == "topicgrove" and "warning:" in err.lower()
    require(done.returncode == 0 and not has_warned, f"exit status {done.returncode}\n{out}{err}")
    return out


def require(condition: bool, fault: str) -> None:
    if not condition:
        sys.exit(f"Failed: {fault}")


if __name__ == "__main__":
    main()
