"""The paper's experiment: whole on UC Merced, and one fold of it on Corel5k."""

import argparse
import json
from dataclasses import replace
from itertools import product
from pathlib import Path
from time import process_time

from topicgrove.evaluation.paper import Protocol, plot_clusterings, plot_validation, run_paper

FOLDS = {"ucmerced": 4, "corel5k": 1}
MAX_SWEEPS = {"ucmerced": 100, "corel5k": 40}
SETTINGS = ("paper", "ours")
SHORT = Protocol(mode_masses=(100, 10000), mass_models=("h-SymCorrLDA",))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=Path("../shared/data"), help="the data folder")
    parser.add_argument("--set", nargs="+", choices=FOLDS, default=list(FOLDS))
    parser.add_argument("--settings", nargs="+", choices=SETTINGS, default=SETTINGS)
    parser.add_argument("--out", type=Path, required=True, help="for JSON, tables and plots")
    parser.add_argument("--runs", type=Path, help="keeps finished fits, in order to resume")
    parser.add_argument("--jobs", type=int, default=-1, help="fits side by side")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--max-sweeps", type=int, help=f"by default {MAX_SWEEPS}")
    parser.add_argument("--folds", type=int, help=f"by default {FOLDS}")
    parser.add_argument("--topics", type=int, nargs="+", default=SHORT.n_components)
    parser.add_argument("--topic-folds", type=int, help="the folds that try all topics")
    parser.add_argument(
        "--masses", type=float, nargs="*", default=SHORT.mode_masses, help="values of λ"
    )
    parser.add_argument("--mass-models", nargs="*", default=SHORT.mass_models)
    given = parser.parse_args()
    protocol = replace(
        SHORT,
        n_components=tuple(given.topics),
        mode_masses=tuple(given.masses),
        mass_models=tuple(given.mass_models),
    )
    given.out.mkdir(parents=True, exist_ok=True)
    for name, settings in product(given.set, given.settings):
        began, stem = process_time(), given.out / f"{name}-{settings}"
        result = run_paper(
            given.data / "images" / name / "data.csv",
            preset=settings,
            protocol=replace(
                protocol,
                max_iter=given.max_sweeps or MAX_SWEEPS[name],
                topic_folds=given.topic_folds or (4 if settings == "paper" else 1),
            ),
            folds=given.folds or FOLDS[name],
            runs=given.runs or False,
            n_jobs=given.jobs,
            random_state=given.seed,
            verbose=True,
        )
        lines = "".join(json.dumps(record) + "\n" for record in result.records())
        stem.with_suffix(".jsonl").write_text(lines, encoding="utf-8")
        stem.with_suffix(".md").write_text(f"{result}\n", encoding="utf-8")
        plot_validation(result).savefig(f"{stem}-validation.png", dpi=150)
        plot_clusterings(result).savefig(f"{stem}-nmi.png", dpi=150)
        print(f"# {name}, {process_time() - began:.0f} s of CPU\n\n{result}\n", flush=True)


if __name__ == "__main__":
    main()
