"""Run the settings files in docs/studies on the real collections, and fill in docs/tables.md.

    python benchmarks/studies.py DATA [RESULTS]

DATA holds 4q/ and emotify/, each with tracks.csv, and cal500/ with marsyas.csv. The study of
Whisper's layers needs the extra `encoders`.
"""

import shutil
import subprocess
import sys
from pathlib import Path

import pandas as pd

from pages import TOP, fill_in, grid
from smlentf.experiment.metrics import HEADINGS, POOLED_AP
from smlentf.experiment.report import tables
from smlentf.experiment.results import Results

STUDIES = TOP / "docs/studies"
_READINGS = ["precision", "precision_present", "precision_predicted", "recall", "roc_auc"]
_FIGURES = {"layers": "layers", "learning": "curve", "noise": "noise"}


def run(data: Path, out: Path) -> None:
    emotify, four_q, cal500 = data / "emotify/tracks.csv", data / "4q/tracks.csv", data / "cal500"
    arguments = {
        "cal500": [cal500, "--config", f"precomputed=marsyas={cal500 / 'marsyas.csv'}"],
        "layers": [emotify],
        "learning": [four_q],
        "noise": [emotify],
        "transfer": [emotify, "--config", f"test_collection={four_q}"],
    }
    for name, own in arguments.items():
        options = "--out", out / name, "--configfile", STUDIES / f"{name}.yaml"
        command = [sys.executable, "-m", "smlentf", "run", *own, *options]
        subprocess.run(list(map(str, command)), check=True)


def _quality(results: Results, metrics: list[str]) -> str:
    table = tables.table1(results, metrics)
    return grid(table.headings, table.marked_rows())


def _learning(results: Results) -> str:
    """Return each system's ROC-AUC at each size, and how many tags that leaves out."""
    best = results.best.set_index("system")
    untrained = results.folds.groupby("system").tags_untrained.mean()
    columns: dict[str, dict[str, str]] = {}
    for sweep in results.about.sweeps:
        sizes = {name: size.replace("null", "All") for name, (size,) in sweep.points.items()}
        columns["Tags with no example"] = {
            size: f"{untrained[at]:.0f}" for at, size in sizes.items()
        }
        for metric in ("roc_auc", "f1"):
            columns[f"{sweep.label} {HEADINGS[metric]}"] = {
                size: f"{best[metric][at]:.3f}" for at, size in sizes.items()
            }
    table = pd.DataFrame(columns)
    return grid(["Training tracks", *table], [[size, *row] for size, row in table.iterrows()])


def fill(out: Path) -> None:
    fill_in(
        {
            "cal500": _quality(Results.load(out / "cal500"), _READINGS),
            "learning": _learning(Results.load(out / "learning")),
            "transfer": _quality(Results.load(out / "transfer"), ["f1", "roc_auc", POOLED_AP]),
        }
    )
    for study, sweep in _FIGURES.items():
        shutil.copy(out / study / f"sweeps/{sweep}.png", STUDIES / f"{study}.png")


if __name__ == "__main__":
    if len(sys.argv) not in (2, 3):
        sys.exit(__doc__)
    results = Path(sys.argv[2]) if sys.argv[2:] else TOP / "results"
    run(Path(sys.argv[1]), results)
    fill(results)
