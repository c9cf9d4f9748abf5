"""Word alignment: errors and time against eflomal, growth, and what the topics add."""

import gzip
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
from common import run_parts
from sacrebleu import BLEU
from sklearn.metrics import adjusted_mutual_info_score

import topicgrove as tg
from topicgrove.evaluation import alignment_scores

SETS = {
    "French": ("hansards_fr_en", ["train.fr-en.gz", "test.fr-en"]),
    "Japanese": ("kyoto_ja_en", ["corpus.ja-en.gz"]),
    "Chinese": ("zh_en", ["train.zh-en.gz", "extra.zh-en.gz", "test.zh-en"]),
}
PROGRAMS = Path(sys.executable).parent


def lines_of(path: Path) -> list[str]:
    with (gzip.open if path.suffix == ".gz" else open)(path, "rt", encoding="utf-8") as file:
        return [line.rstrip("\n") for line in file]


def corpus(data: Path, name: str) -> tuple[list[str], list[str], list[int]]:
    """The pairs, the gold links, and the rows that those belong to."""
    folder = data / "text" / SETS[name][0]
    pairs = [line for file in SETS[name][1] for line in lines_of(folder / file)]
    gold, rows = lines_of(folder / "test.gold"), folder / "test.lines"
    last = range(len(pairs) - len(gold), len(pairs))
    return pairs, gold, list(map(int, lines_of(rows) if rows.exists() else last))


def errors(links: list[str], gold: list[str], rows: list[int], part: slice = slice(None)) -> float:
    with tempfile.TemporaryDirectory() as folder:
        files = [
            written(Path(folder, name), lines[part])
            for name, lines in [("ours", [links[row] for row in rows]), ("gold", gold)]
        ]
        return 100 * alignment_scores(*files).aer


def written(path: Path, lines: list[str]) -> Path:
    path.write_text("".join(f"{line}\n" for line in lines), encoding="utf-8")
    return path


def run(output: Path, program: str, *arguments) -> tuple[float, float]:
    """CPU seconds with all children, and the peak megabytes."""
    with output.open("w") as file:
        process = subprocess.Popen([PROGRAMS / program, *arguments], stdout=file)
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise SystemExit(f"{program} failed.")
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024


def ours(folder: Path, pairs: list[str]) -> tuple[float, float]:
    return run(folder / "links", "topicgrove", "align", written(folder / "pairs", pairs), "--quiet")


def commands(data: Path, seed: int) -> dict[str, float]:
    """eflomal learns both directions, and its links here are their intersection."""
    figures = {}
    for name in SETS:
        pairs, gold, rows = corpus(data, name)
        with tempfile.TemporaryDirectory() as place:
            folder = Path(place)
            ours(folder, pairs[:100])  # Compiles, if need be.
            seconds, _ = ours(folder, pairs)
            links, sides = lines_of(folder / "links"), (folder / "f", folder / "r")
            peer, _ = run(
                folder / "log",
                "eflomal-align",
                "-i",
                folder / "pairs",
                "-f",
                sides[0],
                "-r",
                sides[1],
            )
            agreed = [
                " ".join(set(f.split()) & set(r.split()))
                for f, r in zip(*map(lines_of, sides), strict=True)
            ]
        figures |= {
            f"{name}, AER": errors(links, gold, rows),
            f"{name}, AER of the even pairs": errors(links, gold, rows, slice(1, None, 2)),
            f"{name}, eflomal's AER": errors(agreed, gold, rows),
            f"{name}, CPU seconds": seconds,
            f"{name}, eflomal's": peer,
            f"{name}, times as fast": peer / seconds,
        }
    return figures


def growth(data: Path, seed: int) -> dict[str, float]:
    """Ten copies of the French set. Each has its own rare words, so that the lexicon grows too."""
    pairs = corpus(data, "French")[0]
    words, counts = np.unique(" ".join(pairs).split(), return_counts=True)
    rare = set(words[counts < 5].tolist())
    tenfold = [
        " ".join(f"{word}{copy}" if word in rare else word for word in line.split())
        for copy in range(10)
        for line in pairs
    ]
    with tempfile.TemporaryDirectory() as folder:
        ours(Path(folder), pairs[:100])
        small, large = (ours(Path(folder), each) for each in (pairs, tenfold))
    names = ["CPU seconds", "peak MB"]
    return {
        f"{name}, {size}": value
        for size, values in [("once", small), ("tenfold", large)]
        for name, value in zip(names, values, strict=True)
    }


def topics(data: Path, seed: int) -> dict[str, float]:
    """On Kyoto. Every tenth article without gold links is held out."""
    pairs, gold, rows = corpus(data, "Japanese")
    ids = lines_of(data / "text/kyoto_ja_en/corpus.docids.gz")
    held = set(list(dict.fromkeys(ids))[::10]) - {ids[row] for row in rows}
    is_held, every = (
        np.array([id in held for id in ids]),
        [(*p.split("|||"), id) for p, id in zip(pairs, ids, strict=True)],
    )
    train, test = (
        [pair for pair, flag in zip(every, is_held, strict=True) if flag == side]
        for side in (False, True)
    )
    rows, figures = (np.cumsum(~is_held) - 1)[rows].tolist(), {}
    for name, model in {
        "Model 1": tg.BiTAM(1),
        **{f"BiTAM-{n}": tg.BiTAM(10, variant=n) for n in (1, 2, 3)},
        "HMM": tg.HMBiTAM(1),
        "HM-BiTAM": tg.HMBiTAM(10),
        "the same with one lexicon": tg.HMBiTAM(10, topic_smoothing=1e9),
    }.items():
        links = list(model.set_params(random_state=seed).fit_align(train).lines())
        sources, targets, documents = zip(*test, strict=True)
        bleu = BLEU(tokenize="none", force=True).corpus_score(
            model.gloss(sources, documents), [targets]
        )
        places = model.place()
        found = [place.id[:3] for place in places], [np.argmax(place.topics) for place in places]
        figures |= {
            f"{name}, AER": errors(links, gold, rows),
            f"{name}, AER of the even pairs": errors(links, gold, rows, slice(1, None, 2)),
            f"{name}, perplexity": np.exp(-model.score(test)),
            f"{name}, AMI": adjusted_mutual_info_score(*found),
            f"{name}, BLEU": bleu.score,
            f"{name}, 1-gram precision": bleu.precisions[0],
        }
    return figures


if __name__ == "__main__":
    run_parts(__doc__, commands, growth, topics)
