"""Replace each item that has a video by its shots, and each that has only sound by its passages."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
from joblib import effective_n_jobs

from topicgrove import progress
from topicgrove.data.collection import Collection, SourceInfo
from topicgrove.data.modes import Mode, VectorMode
from topicgrove.data.shots import HISTOGRAM, MAX_SECONDS, Shot, clock
from topicgrove.data.text import counted
from topicgrove.errors import InputError, warn
from topicgrove.readers.coordinates import location_of
from topicgrove.readers.places import with_names
from topicgrove.readers.videos.decoder import (
    BrokenVideoError,
    moving_pictures,
    open_container,
    open_video,
    require_pyav,
)
from topicgrove.readers.videos.files import subtitles_beside, subtitles_by_owner
from topicgrove.readers.videos.shot_detection import BINS, Stretch, scan
from topicgrove.readers.videos.sound import Sound
from topicgrove.readers.videos.speech import Transcriber, passages
from topicgrove.readers.videos.subtitles import Cue, read_cues, unrolled, words_within
from topicgrove.readers.videos.threads import decoding_threads
from topicgrove.readers.words.texts import Text, TextMode, kept_texts, read_texts, ready_words

_MOST_NAMED = 5


class _Part(NamedTuple):
    """A shot, a passage of sound, or a whole item that has neither."""

    row: int
    shot: Shot | None = None
    said: str = ""
    stretch: Stretch | None = None


def cut_into_shots(
    items: Collection,
    earlier: Collection | None,
    encoding: str | None,
    subtitled: bool,
    whisper: str | None,
    uncut: Sequence[bool],
) -> Collection:
    """Replace each video, given as a shot of no length, by shots that inherit its other fields.

    The `uncut` ones stay as they are. `whisper` is the model that transcribes, if any.
    """
    require_pyav()
    if HISTOGRAM in items.modes:
        raise InputError(
            f"{items.source} has a mode called {HISTOGRAM!r}, which is also the name of the "
            "shots' colours. Rename it."
        )
    cutter = _Cutter(items, encoding, subtitled, whisper)
    parts = list(cutter.parts(uncut))
    reading = cutter.finish(anything_left=bool(parts))
    whole = items.take([part.row for part in parts])
    ids, pictures = list(whole.ids), list(whole.pictures or [None] * len(parts))
    shots = list(whole.shots or ())
    histograms = np.zeros((len(parts), BINS), np.float32)
    for at, (_, shot, _, stretch) in enumerate(parts):
        if shot:
            ids[at], shots[at] = f"{ids[at]}@{clock(shot.start)}", shot
        if shot and stretch:
            pictures[at], histograms[at] = (
                f"{shot.video}::{stretch.keyframe:.3f}s",
                stretch.histogram,
            )
    modes = {**whole.modes, **_with_subtitles(whole, [part.said for part in parts], earlier)}
    options = whole.options
    if (added := modes.keys() - whole.modes.keys()) and not options.columns.text:
        options = options.updated(text=tuple(added))
    # Among photos, a mode that only shots have would set the videos apart from their subjects.
    is_among_photos = items.reading is not None and items.reading.layout == "photos"
    is_new_mode = not is_among_photos and any(part.stretch for part in parts)
    if is_new_mode if earlier is None else HISTOGRAM in earlier.vector_modes:
        modes[HISTOGRAM] = VectorMode(histograms)
    if is_among_photos:
        whole = _with_recording(
            whole, [p.shot.video if p.shot and p.stretch else "" for p in parts]
        )
    return replace(
        whole,
        ids=tuple(ids),
        modes=modes,
        pictures=tuple(pictures) if any(pictures) else None,
        shots=tuple(shots),
        **kept_texts(modes.values()),
        options=options,
        reading=reading,
    )


class _Cutter:
    """Goes through the videos, and notes what it could not use."""

    def __init__(
        self, items: Collection, encoding: str | None, subtitled: bool, whisper: str | None
    ) -> None:
        self._transcriber = None
        if whisper and subtitled:
            n_threads = decoding_threads.get() or effective_n_jobs(-1)
            self._transcriber = Transcriber(whisper, items.cache, n_threads)
        self._items, self._encoding, self._subtitled = items, encoding, subtitled
        self._listed = cache(subtitles_by_owner)
        self._counts: Counter[str] = Counter()
        self._broken: dict[str, str] = {}
        self._partial: dict[str, str] = {}
        self._broken_subtitles: dict[str, str] = {}
        self._spare_subtitles: list[str] = []

    def parts(self, uncut: Sequence[bool]) -> Iterator[_Part]:
        pairs = zip(self._items.shots or (), uncut, strict=True)
        shots = [None if stays else shot for shot, stays in pairs]
        total = len(shots) - shots.count(None)
        what = "Reading" if self._transcriber else "Finding shots in"
        noun = "recording" if self._transcriber else "video"
        with progress.task(f"{what} {counted(total, noun)}", total) as advance:
            for row, shot in enumerate(shots):
                yield from self._cut(row, shot.video) if shot else [_Part(row)]
                advance(shot is not None)

    def finish(self, anything_left: bool) -> SourceInfo:
        source, broken = self._items.source, _some(self._broken, "; ")
        if not anything_left:
            raise InputError(f"{source}: no video can be read: {broken}. Check the files.")
        if broken:
            warn(f"{source}: these videos are skipped: {broken}. --strict stops instead.")
        if partial := _some(self._partial, "; "):
            warn(f"{source}: these videos are read in part: {partial}. --strict stops instead.")
        if faults := _some(self._broken_subtitles, " "):
            warn(f"Subtitles are left out, but their videos are kept. {faults}")
        before, counts = self._items.reading or SourceInfo("videos"), self._counts
        details = {
            "videos": f"{counts['videos']:,}, cut into {counts['shots']:,} shots",
            "subtitles": f"{counts['files']:,} from files, {counts['tracks']:,} from tracks",
        }
        if self._transcriber:
            details["sound files"] = (
                f"{counts['sounds']:,}, cut into {counts['passages']:,} passages"
            )
            details["transcribed"] = counted(counts["transcribed"], "file")
        if self._partial:
            details["read in part"] = "; ".join(self._partial.values())
        skipped = {
            "unreadable videos": list(self._broken),
            "broken subtitles": list(self._broken_subtitles),
            "further subtitles of a video": self._spare_subtitles,
        }
        return SourceInfo(
            before.layout, {**before.details, **details}, {**before.skipped, **skipped}
        )

    def _cut(self, row: int, video: str) -> list[_Part]:
        path = self._items.root / video
        try:
            if "://" in video:
                raise BrokenVideoError("an address; download it, and give its path")
            with open_container(path) as container:
                is_sound = bool(container.streams.audio) and not moving_pictures(container)
            if is_sound and not self._transcriber:
                raise BrokenVideoError("it has no moving picture; --transcribe reads its speech")
            stretches, loss = ([], None) if is_sound else scan(path)
            cues = unrolled(self._subtitles(path, video, stretches)) if self._subtitled else []
            if self._transcriber and not cues:
                cues, damage = self._transcribe(self._transcriber, path, video)
                loss = loss or damage
            if loss and self._items.strict:
                raise BrokenVideoError(loss)
            if is_sound and not cues:
                raise BrokenVideoError("no speech was found in it")
        except BrokenVideoError as error:
            if self._items.strict:
                raise InputError(
                    f"{self._items.source}: cannot read {video} ({error}). Mend or remove the "
                    "video, or leave out --strict to skip it."
                ) from None
            self._broken[video] = f"{video} ({error})"
            return []
        if loss:
            self._partial[video] = f"{video} ({loss})"
        if is_sound:
            found = [_Part(row, Shot(video, a, b), text) for a, b, [text] in passages(cues)]
            self._counts.update(sounds=1, passages=len(found))
            return found
        self._counts.update(videos=1, shots=len(stretches))
        said = words_within(cues, [(each.start, each.end) for each in stretches])
        return [
            _Part(row, Shot(video, each.start, each.end), text, each)
            for each, text in zip(stretches, said, strict=True)
        ]

    def _transcribe(
        self, transcriber: Transcriber, path: Path, video: str
    ) -> tuple[list[Cue], str | None]:
        """Return the words, and a few on any part of the sound that could not be read."""
        with open_container(path) as container:
            if (sound := Sound(container)).track is None:
                return [], None
            title = f"Transcribing {video}, by the second"
            with progress.task(title, int(sound.seconds) or None) as advance:
                cues = transcriber.words(sound, advance)
        self._counts["transcribed"] += 1
        return cues, f"sound damaged near {sound.damage:.1f} seconds" if sound.damage else None

    def _subtitles(self, path: Path, video: str, stretches: Sequence[Stretch]) -> list[Cue]:
        """Read subtitles from the best readable file beside the video, else from its own track."""
        cues, end = list[Cue](), stretches[-1].end if stretches else MAX_SECONDS
        for file in subtitles_beside(path, self._listed(path.parent)):
            name = video.removesuffix(path.name) + file.name
            if cues:
                self._spare_subtitles.append(name)
                continue
            try:
                found = read_cues(file, self._encoding)
                # Broadcasters' times often start at one hour or at ten, and then meet no shot.
                if (first := min((cue.start for cue in found), default=0)) >= end:
                    raise InputError(
                        f"{file}: its first subtitle is at {clock(first)}, but the video ends at "
                        f"{clock(end)}. Shift its times."
                    )
                cues = found
            except InputError as error:
                if self._items.strict:
                    raise
                self._broken_subtitles[name] = str(error)
        self._counts["files"] += bool(cues)
        if stretches and not cues:
            with open_video(path) as opened:
                cues = opened.cues()
            self._counts["tracks"] += bool(cues)
        return cues


def _with_recording(items: Collection, videos: Sequence[str]) -> Collection:
    """Return the items, with the time and the location that each one's video states."""
    times = list(items.times or [None] * len(items))
    locations = list(items.locations or [None] * len(items))
    found = {}
    for video in filter(None, set(videos)):
        with open_video(items.root / video) as opened:
            found[video] = opened.recorded()
    for at, video in enumerate(videos):
        time, degrees = found.get(video, (None, None))
        times[at] = time or times[at]
        locations[at] = location_of(*degrees) if degrees else locations[at]
    return replace(
        items,
        times=tuple(times) if any(times) else None,
        locations=with_names(locations) if any(locations) else None,
    )


def _with_subtitles(
    items: Collection, said: Sequence[str], earlier: Collection | None
) -> dict[str, Mode]:
    """Return the modes of text, in which a shot's subtitles replace its row's first text."""
    if not any(said):
        return {}
    texts = {name: list(m.texts) for name, m in items.modes.items() if isinstance(m, TextMode)}
    if not texts:
        known = earlier.token_modes.items() if earlier else ()
        name = next((name for name, mode in known if mode.kind == "text"), "text")
        texts = {"subtitles" if name in items.modes else name: [None] * len(said)}
    columns: list[list[Text]] = list(texts.values())
    for row, words in enumerate(said):
        if words:
            column = next((column for column in columns if column[row]), columns[0])
            column[row] = ready_words(words) if items.options.vocabulary.pretokenized else words
    source = items.source
    return {
        name: read_texts(own, name, source, earlier, lambda at: f"{source}, item {items.ids[at]!r}")
        for name, own in texts.items()
    }


def _some(faults: dict[str, str], between: str) -> str:
    more = len(faults) - _MOST_NAMED
    rest = [f"and {more:,} more, which `topicgrove inspect --json` lists"] if more > 0 else []
    return between.join([*list(faults.values())[:_MOST_NAMED], *rest])
