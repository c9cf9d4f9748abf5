"""Time `tg.read` on a generated CSV file of texts, at two sizes and against scikit-learn."""

import argparse
import csv
import tempfile
import time
import tracemalloc
from pathlib import Path

import numpy as np
from common import report
from scipy.io import mmwrite
from scipy.sparse import save_npz
from sklearn.feature_extraction.text import CountVectorizer

import topicgrove as tg

WORDS, MEAN_LENGTH = 50_000, 30


def generated_texts(rows: int, seed: int = 0) -> list[str]:
    """Sentences of made-up words, whose frequencies follow Zipf's law."""
    rng = np.random.default_rng(seed)
    letters = list("abcdefghijklmnopqrstuvwxyz")
    vocabulary = np.array(
        ["".join(rng.choice(letters, length)) for length in rng.integers(2, 11, WORDS)], object
    )
    weights = 1 / np.arange(1, WORDS + 1)
    ends = np.cumsum(1 + rng.poisson(MEAN_LENGTH - 1, rows)).tolist()
    words = rng.choice(vocabulary, ends[-1], p=weights / weights.sum())
    return [
        f"{words[start].title()}, {' '.join(words[start + 1 : end])}."
        for start, end in zip([0, *ends], ends, strict=False)
    ]


def write_table(path: Path, texts: list[str]) -> None:
    with path.open("w", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(["id", "text", "label"])
        writer.writerows((f"d{row}", text, f"c{row % 20}") for row, text in enumerate(texts))


def peak_bytes(table: Path) -> dict[str, float]:
    """For each token, of what Python and NumPy allocate to read the same words from each format."""
    counts = tg.read(table).modes["text"].counts
    npz, market = table.with_suffix(".npz"), table.with_suffix(".mtx")
    save_npz(npz, counts)
    mmwrite(market, counts)
    peaks = {}
    for name, path in {"CSV": table, "Matrix Market": market, ".npz": npz}.items():
        tracemalloc.start()
        tg.read(**{"source": path} if path == table else {"counts": {"text": path}})
        peaks[name] = tracemalloc.get_traced_memory()[1] / counts.sum()
        tracemalloc.stop()
    return peaks


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=1_000_000, help="of the larger table")
    parser.add_argument("--repeats", type=int, default=3, help="how many runs to average")
    parser.add_argument("--cpu", action="store_true", help="CPU time, for a busy machine")
    args = parser.parse_args()
    clock = time.process_time if args.cpu else time.perf_counter

    def seconds(work, argument) -> float:
        start = clock()
        work(argument)
        return clock() - start

    texts = generated_texts(args.rows)
    with tempfile.TemporaryDirectory() as folder:
        small, large = Path(folder, "small.csv"), Path(folder, "large.csv")
        write_table(small, texts[: args.rows // 10])
        write_table(large, texts)
        tg.read(small)  # The first call imports the readers.
        runs = [
            (
                seconds(tg.read, small),
                seconds(tg.read, large),
                seconds(CountVectorizer().fit_transform, texts),  # It is spared the file.
            )
            for _ in range(args.repeats)
        ]
        peaks = peak_bytes(large)
    tenth, whole, vectorizer = np.array(runs).T
    report(f"read {args.rows // 10:,} rows, seconds", tenth, 2)
    report(f"read {args.rows:,} rows, seconds", whole, 2)
    report(f"CountVectorizer on {args.rows:,} texts, seconds", vectorizer, 2)
    report("ten times the rows, ratio (at most 12)", whole / tenth, 2)
    report("against CountVectorizer, ratio (at most 3)", whole / vectorizer, 2)
    for name, peak in peaks.items():
        report(f"{name}: peak bytes a token", [peak], 0)


if __name__ == "__main__":
    main()
