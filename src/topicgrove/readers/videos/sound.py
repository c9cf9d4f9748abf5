"""Stream a file's sound track, in windows of the length that Whisper reads."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from topicgrove.numerics.arrays import Floats
from topicgrove.readers.videos.decoder import is_marked, require_pyav

RATE = 16_000  # Samples a second.

_WINDOW, _SHORTEST, _PAUSE = 30 * RATE, 22 * RATE, RATE // 5
_GAP = 0.5  # Seconds. A longer leap of the stamps is a stretch without sound.


class Window(NamedTuple):
    start: float  # Seconds from the start of the file.
    samples: Floats


class Sound:
    """A container's default track of sound, in mono. Without a track there are no windows."""

    def __init__(self, container: Any) -> None:
        self._container, self._origin = container, (container.start_time or 0) / 1e6
        tracks = (track for track in container.streams.audio if track.codec_context)
        self.track = max(tracks, key=lambda track: is_marked(track, "default"), default=None)
        self.seconds = (container.duration or 0) / 1e6  # As the file states it, or 0.
        self.end = 0.0  # Of the last sample so far.
        self.damage: float | None = None  # Where the first packet could not be read.

    def windows(self) -> Iterator[Window]:
        """Each ends at the quietest moment of its last seconds, which is seldom inside a word."""
        start, parts, size = 0.0, list[Floats](), 0
        for time, samples in self._pieces():
            if parts and time > start + size / RATE + _GAP:
                yield Window(start, np.concatenate(parts))
                parts, size = [], 0
            start = start if parts else time
            parts.append(samples)
            size += len(samples)
            while size > _WINDOW:
                whole = np.concatenate(parts)
                energies = np.square(whole[_SHORTEST:_WINDOW]).reshape(-1, _PAUSE).sum(axis=1)
                cut = _SHORTEST + int(energies.argmin()) * _PAUSE + _PAUSE // 2
                yield Window(start, whole[:cut])
                start, parts, size = start + cut / RATE, [whole[cut:]], size - cut
        if size:
            yield Window(start, np.concatenate(parts))

    def _pieces(self) -> Iterator[Window]:
        av, resampler, form = require_pyav(), None, None
        for frame in self._frames():
            if form != (form := (frame.format.name, frame.layout.name, frame.sample_rate)):
                resampler = av.AudioResampler("flt", "mono", RATE)  # One takes only one form.
            time = self.end if frame.time is None else frame.time - self._origin
            # As with the pictures, only in some formats does a leap of the clock mean a pause.
            if time > self.end + _GAP and not (self.end and self._has_loose_clock):
                self.end = time
            frame.pts = None
            for piece in resampler.resample(frame):  # type: ignore[union-attr]
                yield Window(self.end, np.nan_to_num(piece.to_ndarray()[0]).clip(-1, 1))
                self.end += piece.samples / RATE

    @property
    def _has_loose_clock(self) -> bool:
        return self._container.format.name in ("mpegts", "mpeg", "ogg", "wtv")

    def _frames(self) -> Iterator[Any]:
        error = require_pyav().FFmpegError
        try:
            for packet in self._container.demux(self.track) if self.track else ():
                try:
                    yield from packet.decode()
                except error:
                    self.damage = self.damage or self.end
        except error:  # The container is damaged, so nothing more comes.
            self.damage = self.damage or self.end
