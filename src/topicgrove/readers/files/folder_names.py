"""What the names of sub-folders say: a label, a split, or only when the photos were taken."""

import re
from collections import defaultdict
from collections.abc import Sequence
from itertools import takewhile

_YEAR = r"(19|20)\d\d"
_MONTH = (
    r"(jan(uary)?|feb(ruary)?|mar(ch)?|apr(il)?|may|june?|july?|aug(ust)?|sep(t|tember)?"
    r"|oct(ober)?|nov(ember)?|dec(ember)?)"
)
_DATED = re.compile(
    rf"{_YEAR}((0\d|1[0-2])([0-3]\d)?|s)?([\W_年].*)?|(.*\D)?{_YEAR}[-_.]\d\d[-_.]\d\d(\D.*)?"
    rf"|\d\d?[-_.](\d\d?[-_.])?{_YEAR}(\D.*)?|\d\d[-_.]\d\d[-_.]\d\d(\D.*)?"
    rf"|(.*[\W_])?{_MONTH}[\W_]+(\d\d?\W+)?{_YEAR}"
    rf"|((ph|f)oto\S*|zdjęcia|bilder|billeder|kuvat|фото\w*) (from|von|aus|de|del|dal|do|uit|van|z"
    rf"|från|fra|vuodelta|за) {_YEAR}( г\.?)?"
)
_PART_OF_DATE = re.compile(rf"\d\d?([\W_月日].*)?|{_MONTH}([\W_]+\d+)?|q[1-4]")
_CAMERA_FOLDER = re.compile(r"[1-9]\d\d\w{5}|camera")  # Within DCIM.
_MEANINGLESS = re.compile(
    r"dcim|camera (roll|uploads)|images?|imgs?|jpegimages|photos?|pictures?|pics|jpe?gs?|raws?"
    r"|originals|exports?|darktable_exported"
    r"|takeout([-_ ][\d(][-\dtz()]*)?|google[\s_-]?((ph|f)oto\w*|foto's|kuvat|zdjęcia|фото"
    r"|フォト|포토|相簿|相册)|(zdjęcia|photos|fotos) google"
    r"|[1-9]\d\d(canon|nikon|apple|olymp|msdcf|gopro|media|andro|_fuji|_pana|eos\w\w|n[cd]\w{3})"
)
_ISO_DATE = re.compile(
    r"(?<!\d)((?:19|20)\d\d)(?:[-_./]?(0[1-9]|1[0-2])(?:[-_./]?(0[1-9]|[12]\d|3[01]))?)?(?!\d)"
)
_SPLITS = {"train", "training", "test", "testing", "val", "valid", "validation", "dev", "eval"}


def labels_and_splits(paths: Sequence[str]) -> tuple[list[str | None], list[str | None]]:
    """Return each path's label and split. A label joins the remaining folders with slashes."""
    folders = [tuple(path.split("/")[:-1]) for path in paths]
    children: dict[tuple[str, ...], set[str]] = defaultdict(set)
    for folder in set(folders):
        for depth, name in enumerate(folder):
            children[folder[:depth]].add(name.lower())
    # A `train` beside `bus` and `car` is a label, and so is a 2001 among thousands of numbers.
    split = {at for at, names in children.items() if len(names & _SPLITS) >= min(len(names), 2)}
    numbered = {at for at, names in children.items() if _are_numbered(names)}

    def understand(folder: tuple[str, ...]) -> tuple[list[str], str | None]:
        kept, found, dated, parent = [], None, False, ""
        for depth, spelled in enumerate(folder):
            name, at = spelled.lower(), folder[:depth]
            dated = bool(
                (dated and _PART_OF_DATE.fullmatch(name))
                or (_DATED.fullmatch(name) and at not in numbered)
            )
            by_camera = parent == "dcim" and _CAMERA_FOLDER.fullmatch(name)
            if found is None and at in split and name in _SPLITS:
                found = name
            elif not (dated or by_camera or _MEANINGLESS.fullmatch(name)):
                kept.append(spelled)
            parent = name
        return kept, found

    understood = {folder: understand(folder) for folder in set(folders)}
    named = [kept for kept, _ in understood.values() if kept]
    # What stands above every label, such as an archive's own folder, says nothing.
    levels = zip(*(kept[:-1] for kept in named), strict=False)
    shared = len(list(takewhile(lambda names: len(set(names)) == 1, levels)))
    return (
        ["/".join(understood[folder][0][shared:]) or None for folder in folders],
        [understood[folder][1] for folder in folders],
    )


def is_event(name: str) -> bool:
    """Return whether a folder's name has a date and words besides, as `2021-08-10 Cornwall` has."""
    words = re.findall(r"[^\W\d_年月日]{2,}", name.lower())
    is_telling = any(not re.fullmatch(f"{_MONTH}|photos|from", word) for word in words)
    return is_telling and _DATED.fullmatch(name.lower()) is not None


def folder_date(folders: Sequence[str]) -> str | None:
    """Return the last year, month or day in the names of nested folders, in ISO form."""
    found = _ISO_DATE.findall("/".join(folders))
    return "-".join(filter(None, found[-1])) if found else None


def _are_numbered(names: set[str]) -> bool:
    numbers = [name for name in names if name.isdigit()]
    return 2 * sum(_DATED.fullmatch(name) is not None for name in numbers) < len(numbers)
