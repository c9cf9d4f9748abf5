"""Stream a local video's frames with PyAV, which is imported only here."""

import errno
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import lru_cache
from io import BytesIO
from itertools import chain, pairwise
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from topicgrove.data.shots import MAX_SECONDS
from topicgrove.errors import InputError
from topicgrove.readers.files.lines import decode_text
from topicgrove.readers.videos.files import is_audio
from topicgrove.readers.videos.subtitles import Cue, plain_lines
from topicgrove.readers.videos.threads import decoding_threads

MAX_FRAME_PIXELS = 50_000_000

# Playlists, concat scripts and picture sequences are left out: FFmpeg would open what they name.
_OPENING = {
    "format_whitelist": "mov,matroska,avi,mpeg,mpegts,mpegvideo,asf,flv,ogg,mxf,dv,gif,rm,nut,ivf,"
    "wtv,yuv4mpegpipe,mp3,wav,w64,flac,aac,aiff,caf,amr",
    "protocol_whitelist": "none",
    "merge_pmt_versions": "1",  # The parts of a joined MPEG-TS may number their streams anew.
}
_TEXT_TRACKS = ("ass", "ssa", "srt", "subrip", "mov_text", "webvtt", "text")
_TIME = re.compile(r"(19[89]|20\d)\d-\d\d-\d\dT\d\d:\d\d:\d\d")  # An unset clock says 1904 or 1970.
_DEGREES = re.compile(r"([+-]\d\d(?:\.\d+)?)([+-]\d{3}(?:\.\d+)?)")  # As in ISO 6709.
_USUAL_RATE = 25
_TRANSPORT_PACKETS = (188, 192, 204)  # Bytes.
_MOST_MISSING = 2  # Seconds that a header may promise in vain.
# The steps in seconds between two packets' stamps, beyond which the clock was reset. Ten is the
# threshold of FFmpeg's own command. In Matroska and FLV, a long step is a still picture.
_STEPS = dict.fromkeys(("mpegts", "mpeg", "ogg", "wtv"), (-0.25, 10.0))
_STEPS |= dict.fromkeys(("matroska,webm", "flv"), (-1.0, np.inf))


class BrokenVideoError(Exception):
    """The message says why, in a few words and without the file's name."""


class Video:
    """Times are seconds from the start of the file, as a player counts them."""

    def __init__(self, container: Any) -> None:
        self._container, self._format = container, container.format.name
        if not (moving := moving_pictures(container)):
            raise BrokenVideoError("it has no moving picture")
        self.stream = max(moving, key=lambda stream: is_marked(stream, "default"))
        if self.stream.codec_context is None:
            raise BrokenVideoError("FFmpeg has no decoder for it")
        self.stream.codec_context.options = {"max_pixels": str(MAX_FRAME_PIXELS)}
        self.stream.thread_count = 1
        self._step = 1 / float(self.stream.guessed_rate or _USUAL_RATE)
        self.may_jump = self._format in _STEPS
        self.end = 0.0  # Of the last frame so far.
        self.damage: float | None = None  # Where the first packet could not be read.
        self._file_end = 0.0  # Of the last packet so far, as the sound may outlast the picture.
        self._origin = (container.start_time or 0) / 1e6

    def loss(self) -> str | None:
        """After the last frame, say in a few words what part of the file could not be read."""
        stream, container, promised = self.stream, self._container, 0.0
        if self._format == "avi":  # FFmpeg shrinks its duration to fit the file.
            promised = self._seconds(stream, stream.frames)
        elif self._format in ("matroska,webm", "flv"):  # They state that of the longest stream.
            promised = (container.duration or 0) / 1e6 - self._origin
        is_short = max(self.end, self._file_end) < promised - _MOST_MISSING
        if not is_short and stream.duration and not self.may_jump:  # It may be a guess.
            promised = self._seconds(stream, (stream.start_time or 0) + stream.duration)
            is_short = self.end < 0.9 * promised - _MOST_MISSING
        if is_short:
            return f"cut short at {self.end:g} of {promised:g} seconds"
        if self._format == "mpegts" and all(container.size % size for size in _TRANSPORT_PACKETS):
            return f"cut short at {self.end:g} seconds"  # It states no length.
        return None if self.damage is None else f"damaged near {self.damage:.1f} seconds"

    def frames(self, start: float = 0) -> Iterator[tuple[float, Any]]:
        """Yield each frame with its rising time. No packet before `start` is decoded."""
        time, lasts = -self._step, self._step
        decoded = (frame for packet in self._packets(start) for frame in self._decode(packet))
        for frame, following in pairwise(chain[Any](decoded, [None])):
            own, later = (each and each.time for each in (frame, following))
            if own is None or (later is not None and time + self._origin < later < own - 1):
                time += lasts  # Its stamp is missing, or far ahead of those around it.
            else:
                time = max(self._seconds(self.stream, frame.pts), time + 0.002, 0)
            lasts = float(frame.duration * self.stream.time_base) or self._step
            self.end = time + max(lasts, 0.002)
            if self.end > MAX_SECONDS:
                raise BrokenVideoError("its time stamps are damaged")
            if frame.is_corrupt and self.damage is None:
                self.damage = time
            yield round(time, 3), frame

    def miniatures(self, size: tuple[int, int]) -> Iterator[tuple[float, NDArray[np.uint8]]]:
        """Yield each frame's time, and its RGB at this width and height."""
        self.stream.thread_type = "AUTO"
        self.stream.thread_count = decoding_threads.get()
        scaler = require_pyav().video.reformatter.VideoReformatter()
        for time, frame in self.frames():
            small = scaler.reformat(frame, *size, "rgb24", interpolation="AREA", threads=1)
            yield time, small.to_ndarray()

    def cues(self) -> list[Cue]:
        """Read the main subtitle track. A forced one holds only the foreign-language lines."""
        decodable = (track for track in self._container.streams.subtitles if track.codec_context)
        if not (tracks := [each for each in decodable if each.codec_context.name in _TEXT_TRACKS]):
            return []
        track = min(
            tracks, key=lambda track: (is_marked(track, "forced"), not is_marked(track, "default"))
        )
        cues = []
        for packet in self._container.demux(track):
            if packet.pts is not None:
                start = self._seconds(track, packet.pts)
                end = self._seconds(track, packet.pts + (packet.duration or 0))
                for part in self._decode(packet):  # FFmpeg gives an ASS event of nine fields.
                    text = decode_text(part.ass, "a subtitle", "utf-8").split(",", 8)[-1]
                    cues.append(Cue(start, end, plain_lines(text)))
        return cues

    def recorded(self) -> tuple[str | None, tuple[str, ...] | None]:
        """Return when and at which degrees the video was taken. Only Apple's time is local."""
        fields = {name.rpartition(".")[2]: text for name, text in self._container.metadata.items()}
        time = _TIME.match(fields.get("creationdate") or fields.get("creation_time", ""))
        place = _DEGREES.match(fields.get("ISO6709") or fields.get("location", ""))
        return time[0] if time else None, place.groups() if place else None

    def seek(self, seconds: float) -> None:
        stamp = int((seconds + self._origin) / self.stream.time_base)
        self._container.seek(stamp, stream=self.stream)

    def picture(self, frame: Any) -> Image.Image:
        """Turned and mirrored as the display matrix says, and with square pixels."""
        stretch = min(max(float(self.stream.sample_aspect_ratio or 1), 0.25), 4)
        image: Image.Image = frame.to_image(width=max(round(frame.width * stretch), 1))
        if (matrix := frame.side_data.get("DISPLAYMATRIX")) is None:
            return image
        a, b, _, c, d = np.frombuffer(matrix, np.int32)[:5].tolist()  # x' = ax + cy, y' = bx + dy.
        if abs(b) > abs(a):
            image, a, d = image.transpose(Image.Transpose.TRANSPOSE), c, b
        return Image.fromarray(np.asarray(image)[:: -1 if d < 0 else 1, :: -1 if a < 0 else 1])

    def shifted_packets(self) -> Iterator[tuple[Any, int]]:
        """The picture's packets, each with what its stamps need to go on where the clock jumps."""
        least, most = _STEPS.get(self._format, (-np.inf, np.inf))
        shift, last, lasts, unit = 0, None, 0, self.stream.time_base
        for packet in self._container.demux():
            if (stamp := packet.dts if packet.pts is None else packet.pts) is not None:
                end = self._seconds(packet.stream, stamp + (packet.duration or 0))
                self._file_end = max(self._file_end, end)
            if packet.stream.index == self.stream.index:
                if packet.dts is not None:
                    if last is not None and not least < (packet.dts - last) * unit < most:
                        shift += last + lasts - packet.dts
                    last, lasts = packet.dts, packet.duration or round(self._step / unit)
                yield packet, shift

    def _packets(self, start: float) -> Iterator[Any]:
        try:
            for packet, shift in self.shifted_packets():
                if packet.pts is not None:
                    packet.pts += shift
                    if packet.is_keyframe and self._seconds(self.stream, packet.pts) >= start:
                        start = 0
                if not start:
                    yield packet
        except require_pyav().FFmpegError:  # The container is damaged, so nothing more comes.
            self.damage = self.damage or self.end

    def _decode(self, packet: Any) -> Any:
        try:
            return packet.decode()
        except require_pyav().FFmpegError:
            self.damage = self.damage or self.end
            return []

    def _seconds(self, stream: Any, stamp: int) -> float:
        return round(float(stamp * stream.time_base) - self._origin, 6)


def moving_pictures(container: Any) -> list[Any]:
    """Return the streams of video, without an album's cover."""
    return [each for each in container.streams.video if not is_marked(each, "attached_pic")]


def require_pyav() -> Any:
    try:
        import av
    except ImportError:
        raise InputError(
            'Reading videos needs PyAV. Run `pip install ".[video]"` in a clone of topicgrove.'
        ) from None
    return av


@contextmanager
def open_video(path: Path) -> Iterator[Video]:
    with open_container(path) as container:
        yield Video(container)


@contextmanager
def open_container(path: Path) -> Iterator[Any]:
    """Whatever goes wrong with the file within the block becomes a BrokenVideoError."""
    av = require_pyav()
    if not os.path.isfile(path):  # noqa: PTH113 (pathlib's raises for an overlong name)
        raise BrokenVideoError("no such file")
    failure = f"not {'sound' if is_audio(path.name) else 'a video'} in a known format, or damaged"
    try:
        with (
            path.open("rb") as file,
            av.open(file, container_options=_OPENING, metadata_errors="replace") as container,
        ):
            failure = "damaged"
            yield container
    except av.FFmpegError:
        raise BrokenVideoError(failure) from None
    except OSError as error:  # FFmpeg also seeks before the start of a file that is too short.
        raise BrokenVideoError(failure if error.errno == errno.EINVAL else error.strerror) from None


def keyframe(path: Path, seconds: float) -> BytesIO:
    """Return the frame at this time, as a picture file."""
    for lead in (0, 2, 16, seconds):  # In a file with no index, a seek may land too late.
        with open_video(path) as video:
            start = max(seconds - lead, 0)
            if start and not (video.may_jump and _jumps(path, path.stat().st_mtime_ns)):
                with suppress(require_pyav().FFmpegError):
                    video.seek(start)
                    start = 0
            for passed, (time, frame) in enumerate(video.frames(start)):
                if lead < seconds and (frame.pts is None or (time > seconds and not passed)):
                    break
                if time >= seconds:
                    video.picture(frame).save(file := BytesIO(), "PPM")
                    return BytesIO(file.getvalue())
    raise BrokenVideoError("the video is shorter than it was")


@lru_cache(maxsize=256)
def _jumps(path: Path, modified: int) -> bool:
    """Whether the clock jumps. FFmpeg seeks by the file's own stamps, so it would go astray."""
    with open_video(path) as video:
        return any(shift for _, shift in video.shifted_packets())


def is_marked(stream: Any, disposition: str) -> bool:
    return bool(stream.disposition & type(stream.disposition)[disposition])
