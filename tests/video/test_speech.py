import shutil
import subprocess
import wave

import numpy as np
import pytest
from video.clips import filmed, write_video

import topicgrove as tg
from topicgrove.readers.videos import speech
from topicgrove.readers.videos.decoder import open_container
from topicgrove.readers.videos.sound import RATE, Sound
from topicgrove.readers.videos.subtitles import Cue

av = pytest.importorskip("av")

WORDS = "elephant volcano garden hospital chocolate mountain library airport tomato winter".split()  # noqa: SIM905
SECONDS = 2.8  # Of a shot, so that ten fit into one window.


@pytest.fixture
def whisper():
    """The usual model, if it has been downloaded."""
    pytest.importorskip("transformers")
    from huggingface_hub import try_to_load_from_cache

    if not isinstance(try_to_load_from_cache(speech.USUAL_MODEL, "model.safetensors"), str):
        pytest.skip(f"needs {speech.USUAL_MODEL}")


@pytest.fixture
def stand_in(monkeypatch):
    """A model that hears a sentence of two words in each second, and notes its windows."""
    heard = []

    class Listener:
        def words(self, samples, n_threads):
            heard.append(len(samples) / RATE)
            seconds = range(len(samples) // RATE)
            names = [
                "".join(map(chr, 97 + np.random.default_rng(s).choice(26, 8))) for s in seconds
            ]
            return [(f"{name}.", at + 0.3, at + 0.7) for at, name in enumerate(names)]

    monkeypatch.setattr(speech.Transcriber, "_whisper", Listener())
    return heard


def spoken(text, path):
    if not shutil.which("espeak-ng"):
        pytest.skip("needs espeak-ng")
    subprocess.run(["espeak-ng", "-v", "en-us", "-s", "150", "-w", path, text], check=True)
    with open_container(path) as container:
        return np.concatenate([window.samples for window in Sound(container).windows()])


def noise(seconds, seed=0):
    return np.random.default_rng(seed).uniform(-0.2, 0.2, int(seconds * RATE)).astype(np.float32)


def write_sound(path, samples):
    path.parent.mkdir(exist_ok=True)
    with wave.open(str(path), "wb") as file:
        file.setparams((1, 2, RATE, 0, "NONE", ""))
        file.writeframes((samples * 32767).astype("<i2").tobytes())
    return path


def write_film(path, n_shots, samples, delay=0):
    def with_sound(container, _):
        track = container.add_stream("aac", RATE, layout="mono")
        frame = av.AudioFrame.from_ndarray(samples[None], "fltp", "mono")
        frame.sample_rate, frame.pts = RATE, delay * RATE
        return [*track.encode(frame), *track.encode()]

    random = np.random.default_rng(0)
    frames = [frame for _ in range(n_shots) for frame in filmed(random, round(10 * SECONDS))]
    return write_video(path, frames, prepare=with_sound)


def test_search_finds_the_shot_in_which_a_word_is_spoken(whisper, tmp_path, run):
    track = np.zeros((len(WORDS), round(SECONDS * RATE)), np.float32)
    for row, word in zip(track, WORDS, strict=True):
        said = spoken(f"Here we see the {word}.", tmp_path / "said.wav")[: len(row) - 4000]
        row[4000 : 4000 + len(said)] = said
    film, model = write_film(tmp_path / "a.mp4", len(WORDS), track.ravel()), tmp_path / "m.grove"
    assert run("fit", "--transcribe", film, "--features", "none", "-o", model).status == 0
    answers = (run("search", model, word, "--json") for word in WORDS)
    hits = [[] if answer.status else answer.records[:1] for answer in answers]
    middles = (np.arange(len(WORDS)) + 0.5) * SECONDS
    found = [hit["start"] < m < hit["end"] for h, m in zip(hits, middles, strict=True) for hit in h]
    assert sum(found) >= 8


def test_silence_and_music_add_no_words(whisper, tmp_path):
    time = np.arange(RATE // 2) / RATE
    notes = 220 * 2 ** (np.random.default_rng(0).choice([0, 2, 4, 7, 9, 12], 16) / 12)
    tune = [
        sum(np.sin(2 * np.pi * note * k * time) / k for k in (1, 2, 3)) * np.exp(-4 * time) / 5
        for note in notes
    ]
    write_film(tmp_path / "music.mp4", 3, np.concatenate(tune).astype(np.float32))
    write_film(tmp_path / "silence.mp4", 1, 0 * noise(3))
    items = tg.read(tmp_path, transcribe=True)
    assert items.reading.details["transcribed"] == "2 files"
    assert not items.token_modes


def test_subtitles_win_and_late_sound_stays_late(stand_in, tmp_path):
    write_film(tmp_path / "a.mp4", 2, noise(5))
    (tmp_path / "a.srt").write_text("1\n00:00:00,200 --> 00:00:01,000\nripe tomato\n")
    write_film(tmp_path / "b.mkv", 2, noise(2.2), delay=3)
    items = tg.read(tmp_path, transcribe=True, cache=False)
    assert len(stand_in) == 1
    assert items.snippets[0] == "ripe tomato"
    assert [len((text or "").split()) for text in items.snippets] == [2, 0, 0, 2]


def test_sound_becomes_passages_and_is_transcribed_once(stand_in, tmp_path, run):
    folder, model = tmp_path / "talks", tmp_path / "m.grove"
    write_sound(folder / "a.wav", noise(100, seed=1))
    write_sound(folder / "quiet.wav", 0 * noise(2))
    assert "--transcribe" in run("inspect", folder).err
    (folder / "cover.png").write_bytes(b"")
    done = run("fit", folder, "--transcribe", "-o", model, "--report", tmp_path / "page.html")
    assert done.status == 0
    assert "quiet.wav (no speech" in done.err
    assert sum(stand_in) == pytest.approx(100, abs=0.01)
    assert all(22 <= seconds <= 30 for seconds in stand_in[:-1])
    shots = tg.load(model).items_.shots
    assert [30 < shot.end - shot.start < 33 for shot in shots] == [True, True, True, False]

    stand_in.clear()
    shutil.copy(folder / "a.wav", folder / "copy.wav")
    write_sound(folder / "b.wav", noise(4, seed=2))
    changes = run("sync", model, "--json").records
    assert {(each["id"][:5], each["change"]) for each in changes} == {
        ("b.wav", "added"),
        ("copy.", "added"),
    }
    assert stand_in == [4]


def test_a_loop_keeps_each_word_once_and_plain_speech_keeps_all():
    loop = [(word, at, at) for at, word in enumerate(["well", *["do", "it"] * 60])]
    assert speech.without_loops(loop) == loop[:3]
    assert speech.without_loops(loop[:7]) == loop[:7]


def test_a_long_pause_ends_a_passage():
    cues = [Cue(time, time + 1, [word]) for time, word in [(1, "a"), (3, "b"), (20, "c")]]
    assert [each.lines for each in speech.passages(cues)] == [["a b"], ["c"]]


def test_a_folder_that_is_no_whisper_is_refused(tiny_clip, tmp_path, run):
    done = run("inspect", write_sound(tmp_path / "a.wav", noise(1)), "--transcribe", tiny_clip)
    assert done.status == 2
    assert f"Cannot load {tiny_clip} for --transcribe" in done.err


def test_a_source_without_recordings_is_refused(tmp_path, run):
    (tmp_path / "a.csv").write_text("text\nred car\n")
    assert "no videos or sound" in run("inspect", tmp_path / "a.csv", "--transcribe").err
