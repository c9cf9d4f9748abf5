"""Stream a local video's frames with PyAV, which is imported only here."""

import errno
import os
from collections.abc import Iterator
from contextlib import contextmanager
from io import BytesIO
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from topicgrove.data.shots import MAX_SECONDS
from topicgrove.errors import InputError
from topicgrove.readers.videos.subtitles import Cue, plain_lines
from topicgrove.readers.videos.threads import decoding_threads

MAX_FRAME_PIXELS = 50_000_000

# Playlists, concat scripts and picture sequences are left out: FFmpeg would open what they name.
_OPENING = {
    "format_whitelist": "mov,matroska,avi,mpeg,mpegts,mpegvideo,asf,flv,ogg,mxf,dv,gif,rm,nut,ivf,"
    "wtv,yuv4mpegpipe",
    "protocol_whitelist": "none",
}
_TEXT_TRACKS = ("ass", "ssa", "srt", "subrip", "mov_text", "webvtt", "text")
_USUAL_RATE = 25
_TRANSPORT_PACKETS = (188, 192, 204)  # Bytes.


class BrokenVideoError(Exception):
    """The message says why, in a few words and without the file's name."""


class Video:
    """Times are seconds from the start of the file, as a player counts them."""

    def __init__(self, container: Any) -> None:
        self._container = container
        moving = [s for s in container.streams.video if not _is(s, "attached_pic")]
        if not moving:
            raise BrokenVideoError("it has no moving picture")
        self.stream = max(moving, key=lambda stream: _is(stream, "default"))
        if self.stream.codec_context is None:
            raise BrokenVideoError("FFmpeg has no decoder for it")
        self.stream.codec_context.options = {"max_pixels": str(MAX_FRAME_PIXELS)}
        self.stream.thread_count = 1
        self._step = 1 / float(self.stream.guessed_rate or _USUAL_RATE)
        self.end = 0.0  # Of the last frame so far.
        self.file_end = 0.0  # Of the last packet so far, as the sound may outlast the picture.
        self._origin = (container.start_time or 0) / 1e6

    @property
    def promised_end(self) -> float:
        """Where the header says that the picture ends; 0 if it does not."""
        if not self.stream.duration:
            return 0
        return self._seconds(self.stream, (self.stream.start_time or 0) + self.stream.duration)

    @property
    def promised_file_end(self) -> float:
        """Where the header says that the longest stream ends; 0 if it does not."""
        if self._container.format.name == "avi":  # FFmpeg shrinks its duration to fit the file.
            return self._seconds(self.stream, self.stream.frames)
        if self._container.format.name not in ("matroska,webm", "flv"):  # Others may be guesses.
            return 0
        return float((self._container.duration or 0) / 1e6 - self._origin)

    @property
    def ends_within_packet(self) -> bool:
        """The only sign that a transport stream is cut short, since it states no length."""
        is_transport = self._container.format.name == "mpegts"
        return is_transport and all(self._container.size % size for size in _TRANSPORT_PACKETS)

    def frames(self) -> Iterator[tuple[float, Any]]:
        """Each frame with its time, which always rises."""
        time, lasts = -self._step, self._step
        for frame in self._decoded():
            if frame.pts is None:
                time += lasts
            else:
                time = max(self._seconds(self.stream, frame.pts), time + 0.002, 0)
            lasts = float(frame.duration * self.stream.time_base) or self._step
            self.end = time + max(lasts, 0.002)
            if self.end > MAX_SECONDS:
                raise BrokenVideoError("its time stamps are damaged")
            yield round(time, 3), frame

    def miniatures(self, size: tuple[int, int]) -> Iterator[tuple[float, NDArray[np.uint8]]]:
        """Each frame's time, and its RGB at this width and height."""
        self.stream.thread_type = "AUTO"
        self.stream.thread_count = decoding_threads()
        scaler = require_pyav().video.reformatter.VideoReformatter()
        for time, frame in self.frames():
            small = scaler.reformat(frame, *size, "rgb24", interpolation="AREA", threads=1)
            yield time, small.to_ndarray()

    def cues(self) -> list[Cue]:
        """Of the main track of text. A forced one holds only the lines in a foreign language."""
        tracks = [
            track
            for track in self._container.streams.subtitles
            if track.codec_context and track.codec_context.name in _TEXT_TRACKS
        ]
        if not tracks:
            return []
        track = min(tracks, key=lambda track: (_is(track, "forced"), not _is(track, "default")))
        cues = []
        for packet in self._container.demux(track):
            if packet.pts is not None:
                start = self._seconds(track, packet.pts)
                end = self._seconds(track, packet.pts + (packet.duration or 0))
                for part in packet.decode():  # Every text comes as an ASS event of nine fields.
                    text = part.ass.decode(errors="replace").split(",", 8)[-1]
                    cues.append(Cue(start, end, plain_lines(text)))
        return cues

    def seek(self, seconds: float) -> None:
        stamp = int((seconds + self._origin) / self.stream.time_base)
        self._container.seek(stamp, stream=self.stream)

    def picture(self, frame: Any) -> Image.Image:
        """Upright, and with square pixels."""
        stretch = min(max(float(self.stream.sample_aspect_ratio or 1), 0.25), 4)
        image: Image.Image = frame.to_image(width=max(round(frame.width * stretch), 1))
        return image.rotate(90 * round(frame.rotation / 90), expand=True)

    def _decoded(self) -> Iterator[Any]:
        for packet in self._container.demux(*self._timed_streams()):
            if (stamp := packet.dts if packet.pts is None else packet.pts) is not None:
                end = self._seconds(packet.stream, stamp + (packet.duration or 0))
                self.file_end = max(self.file_end, end)
            if packet.stream.index == self.stream.index:
                yield from packet.decode()

    def _timed_streams(self) -> list[Any]:
        streams = self._container.streams
        return [*streams.video, *streams.audio, *streams.subtitles]

    def _seconds(self, stream: Any, stamp: int) -> float:
        return round(float(stamp * stream.time_base) - self._origin, 6)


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
    """Whatever goes wrong with the file within the block becomes a BrokenVideoError."""
    av = require_pyav()
    if not os.path.isfile(path):  # noqa: PTH113 (pathlib's raises for an overlong name)
        raise BrokenVideoError("no such file")
    failure = "not a video in a known format, or damaged"
    try:
        with (
            path.open("rb") as file,
            av.open(file, container_options=_OPENING, metadata_errors="replace") as container,
        ):
            failure = "damaged"
            yield Video(container)
    except av.FFmpegError:
        raise BrokenVideoError(failure) from None
    except OSError as error:  # FFmpeg also seeks before the start of a file that is too short.
        raise BrokenVideoError(failure if error.errno == errno.EINVAL else error.strerror) from None


def keyframe_path(video: str, seconds: float) -> str:
    return f"{video}::{seconds:.3f}s"


def keyframe(path: Path, seconds: float) -> BytesIO:
    """The frame at this time, as a picture file."""
    for lead in (0, 2, 16, seconds):  # In a file with no index, a seek may land too late.
        with open_video(path) as video:
            if lead < seconds:
                try:
                    video.seek(seconds - lead)
                except require_pyav().FFmpegError:
                    continue
            for passed, (time, frame) in enumerate(video.frames()):
                if lead < seconds and (frame.pts is None or (time > seconds and not passed)):
                    break
                if time >= seconds:
                    file = BytesIO()
                    video.picture(frame).save(file, "PPM")
                    file.seek(0)
                    return file
    raise BrokenVideoError("the video is shorter than it was")


def _is(stream: Any, disposition: str) -> bool:
    return bool(stream.disposition & type(stream.disposition)[disposition])
