"""Tiny files under the names that the manual's examples use. All have the same three themes."""

import csv
import gzip
import io
import json
import shutil

import numpy as np
from photo_files import packet, picture, write
from PIL import Image
from research.corpora import speeches
from scipy.sparse import csr_array, save_npz

THEMES = {
    "beach": ("beach sunset sea sand wave salt", "Strand Abend Meer Sand Welle Salz"),
    "city": ("paris street bridge tower night car", "Paris Straße Brücke Turm Nacht Auto"),
    "class": ("anna eigenvalue matrix vector proof chalk", "Anna Wert Matrix Vektor Beweis Kreide"),
}
LABELS = list(THEMES)
WORDS = [word for english, _ in THEMES.values() for word in english.split()]
COLOURS = [(220, 180, 60), (60, 60, 200), (40, 140, 60)]
N_PHOTOS, N_TEXTS = 18, 36


def stock(folder):
    write(folder, _photos() | _texts() | _counts() | _bitext())
    for name, count in {"photos": N_PHOTOS, "new": 6, "multilingual": N_TEXTS}.items():
        noise = np.random.default_rng(count).normal(0, 0.2, (count, 8))
        np.save(folder / f"{name}.npy", np.eye(8)[np.arange(count) % 3] + noise)
    save_npz(folder / "counts.npz", csr_array(_matrix()))
    shutil.copytree(folder / "Pictures", folder / "archive")


def stock_videos(folder):
    from video.clips import plain, write_video

    cues = [
        f"{at + 1}\n00:00:0{at},100 --> 00:00:0{at},900\n{' '.join(_words(at))}\n"
        for at in range(6)
    ]
    for name in ("lectures/one", "lectures/two", "new"):
        write_video(folder / f"{name}.mp4", plain(*COLOURS, *COLOURS))
        write(folder, {f"{name}.srt": "\n".join(cues)})


def _words(item, language=0):
    """The first two of its theme's words, and two others."""
    words = THEMES[LABELS[item % 3]][language].split()
    return [*words[:2], *np.random.default_rng(item).choice(words[2:], 2, replace=False)]


def _picture(item, **options):
    pixels = np.random.default_rng(item).normal(COLOURS[item % 3], 30, (12, 12, 3))
    return picture("jpg", Image.fromarray(pixels.clip(0, 255).astype(np.uint8)), **options)


def _table(rows):
    text = io.StringIO()
    writer = csv.DictWriter(text, rows[0], lineterminator="\n")
    writer.writeheader()
    writer.writerows(rows)
    return text.getvalue()


def _lines(lines):
    return "".join(f"{line}\n" for line in lines)


def _about(item):
    return {
        "label": LABELS[item % 3],
        "split": "test" if item % 5 == 4 else "train",
        "author": f"author{item % 2}",
        "date": f"{1997 + item % 4}-06-01",
    }


def _photos():
    files, rows = {"holiday.jpg": _picture(99)}, []
    for item in range(N_PHOTOS):
        name, tags = f"Pictures/{LABELS[item % 3]}/{item}.jpg", _words(item)
        files[name] = _picture(item, xmp=packet(tags[: 4 if item < 15 else 0]))
        rows.append({"image": name, "tags": ", ".join(tags), "album": item % 3, **_about(item)})
    for item in range(1, 55):
        files[f"mirflickr25k/mirflickr/im{item}.jpg"] = _picture(item % N_PHOTOS)
        files[f"mirflickr25k/mirflickr/meta/tags/tags{item}.txt"] = _lines(_words(item))
    for at, name in enumerate(["sea", "car", "people"]):
        files[f"mirflickr25k/annotations/{name}.txt"] = _lines(range(at + 1, 55, 3))
    files |= {f"new/{item}.jpg": _picture(100 + item) for item in range(6)}
    return files | {
        "guide.txt": "Coast\n    Sand: beach\nTown: paris, street\n",
        "photos.csv": _table(rows),
        "new.csv": _table([{"image": f"new/{item}.jpg"} for item in range(6)]),
        "examples/openmoji/data.csv": _table([r | {"image": f"../../{r['image']}"} for r in rows]),
    }


def _texts():
    items = range(N_TEXTS)
    both = [{"en": " ".join(_words(i) * 3), "de": " ".join(_words(i, 1) * 3)} for i in items]
    posts = [{"text": both[item]["en"], **_about(item)} for item in items]
    languages = ["en", "de"] * N_TEXTS
    news = [posts[i] | {"text": both[i][languages[i]], "lang": languages[i]} for i in items]
    return {
        "posts.jsonl": _lines(map(json.dumps, posts)),
        "captions.jsonl": _lines(map(json.dumps, both)),
        "news.csv": _table(news),
        "speeches.csv": speeches().rename(columns={"speaker": "president"}).to_csv(index=False),
        "papers.csv": _table([{"text": row["text"], "year": row["date"][:4]} for row in posts]),
        "emoji.csv": _table([{"tags_de": row["de"], "tags_ja": "海 空"} for row in both]),
    }


def _matrix():
    return np.array([[_words(item).count(word) * 2 for word in WORDS] for item in range(N_TEXTS)])


def _counts():
    counts = _matrix()
    ldac = _lines("4 " + " ".join(f"{at}:{row[at]}" for at in row.nonzero()[0]) for row in counts)
    cells = [f"{row + 1} {at + 1} {counts[row, at]}" for row, at in np.argwhere(counts)]
    return {
        "docword.nips.txt.gz": gzip.compress(_lines([*counts.shape, len(cells), *cells]).encode()),
        "years.txt": _lines(1997 + item % 4 for item in range(N_TEXTS)),
        "index.csv": _table([{"id": item, **_about(item)} for item in range(N_TEXTS)]),
        **dict.fromkeys(["vocab.nips.txt", "tags.vocab"], _lines(WORDS)),
        **dict.fromkeys(["blobs.ldac", "new-blobs.ldac", "tags.ldac"], ldac),
    }


def _bitext():
    pairs = [
        ("un avocat mûr", "a ripe avocado"),
        ("un avocat plaide", "a lawyer pleads"),
        ("un fruit mûr", "a ripe fruit"),
        ("le juge écoute", "the judge listens"),
    ] * 6
    lines = [" ||| ".join(pair) for pair in pairs]
    return {
        **dict.fromkeys(["corpus.fr-en", "train.fr-en"], _lines(lines)),
        **dict.fromkeys(["new.fr-en", "test.fr-en"], _lines(lines[-2:])),
        "corpus.fr": _lines(french for french, _ in pairs),
        "corpus.en": _lines(english for _, english in pairs),
        "corpus.ids": _lines(f"document{at % 12}" for at in range(len(pairs))),
        "test.gold": "0-0 1-2 2-1\n0-0 1-1 2-2\n",
    }
