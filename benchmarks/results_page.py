"""Run docs/results.yaml on the real collections, and fill in docs/results.md and the README.

    python benchmarks/results_page.py DATA [RESULTS]

DATA holds 4q/ and emotify/, each with tracks.csv and musicnn.csv, and cal500/.
"""

import shutil
import subprocess
import sys
from pathlib import Path

import pandas as pd

from pages import TOP, fill_in, grid
from smlentf.core.tracks import RARE
from smlentf.experiment.metrics import HEADINGS
from smlentf.experiment.results import Results
from smlentf.experiment.summary import best_rows, between
from smlentf.report import tables
from smlentf.report.typeset import Table

_COLLECTIONS = {
    "4q": ["collection_name=4Q"],
    "emotify": ["collection_name=Emotify", "tags_per_track=4"],
}
_PAIRS = [
    *(("smlentf", other) for other in ("frequent", "ntf", "pca", "mle", "mle-200")),
    *((other, "smlentf") for other in ("cba", "mixhier", "autotag", "smlentf+kernel")),
    ("mle", "pca"),
    ("cortical", "mfcc"),
    ("cortical", "precomputed"),
    ("fused", "cortical"),
    ("fused", "precomputed"),
]
_HEADLINES = {
    "frequent": "The commonest tags, for every track",
    "smlentf": "The paper's system, at its best k",
    "mfcc": "MFCC statistics, with our annotator",
    "precomputed": "The pretrained musicnn, with our annotator",
    "cortical": "**`cortical`**",
    "fused": "`cortical` fused with musicnn",
}


def run(data: Path, out: Path) -> None:
    def smlentf(tracks: Path, name: str, *settings: str) -> None:
        command = [sys.executable, "-m", "smlentf", "run", str(tracks), "--out", str(out / name)]
        config = ["--configfile", str(TOP / "docs/results.yaml"), "--config", *settings]
        subprocess.run([*command, *config], check=True)

    for name, settings in _COLLECTIONS.items():
        smlentf(
            data / name / "tracks.csv",
            name,
            f"precomputed={data / name / 'musicnn.csv'}",
            *settings,
        )
    smlentf(data / "cal500", "cal500", "collection_name=CAL500")


def _part(table: Table, systems: list[str], without: tuple[str, ...] = ()) -> str:
    columns = [at for at, heading in enumerate(table.headings) if heading not in without]
    rows = [row for row, system in zip(table.rows, table.data.system) if system in systems]
    return grid(
        [table.headings[at] for at in columns], [[row[at] for at in columns] for row in rows]
    )


def _differences(runs: list[Results], pairs: dict[str, tuple[str, str]]) -> str:
    columns = [(each, metric) for each in runs for metric in ("f1", "roc_auc")]
    rows = [
        [
            name,
            *(
                tables.with_interval(between(each.comparisons, *pair).loc[metric])
                for each, metric in columns
            ),
        ]
        for name, pair in pairs.items()
    ]
    return grid(["", *(f"{each.about.name} {HEADINGS[metric]}" for each, metric in columns)], rows)


def _variants(runs: list[Results], *bases: str) -> str:
    pairs = (
        pair for pair in runs[0].about.bases.items() if pair[1] in bases and pair[0] != "fused"
    )
    return _differences(runs, {runs[0].label(pair[0]): pair for pair in pairs})


def _side_effects(results: Results) -> str:
    """What the differences in F1 and ROC-AUC do not show."""
    tags = results.best_tags
    rare = tags[tags.training_examples.between(0.5, 2 * RARE, inclusive="left")]
    table = pd.DataFrame(
        {
            "Rare tags' ROC-AUC": rare.groupby("system").roc_auc.mean(),
            "Track precision": best_rows(results.summary).set_index("system").track_precision,
            "Brier score": results.folds.groupby("system").brier.mean(),
            "The tag prior's": results.folds.groupby("system").brier_prior.mean(),
        }
    )
    rows = [
        [results.label(name), *(f"{value:.3f}" for value in table.loc[name])]
        for name in ("cortical", "no-smoothing", "likely")
    ]
    return grid([results.about.name, *table], rows)


def _headlines(runs: list[Results]) -> str:
    best = [best_rows(each.summary).set_index("system") for each in runs]
    metrics = ("f1", "roc_auc")
    rows = [
        [text, *(f"{table[metric][name]:.3f}" for table in best for metric in metrics)]
        for name, text in _HEADLINES.items()
    ]
    headings = [f"{each.about.name} {HEADINGS[metric]}" for each in runs for metric in metrics]
    return grid(["System", *headings], rows)


def fill(out: Path) -> None:
    runs = [
        Results.load(out / name, settings[0].partition("=")[2])
        for name, settings in _COLLECTIONS.items()
    ]
    cal500 = Results.load(out / "cal500")
    plain = [name for name in runs[0].summary.system if name not in runs[0].about.bases] + ["fused"]
    controls = ["human", "frequent", "random", "upper-bound"]
    parts = {
        **{name: _part(tables.table1(each), plain) for name, each in zip(_COLLECTIONS, runs)},
        "differences": _differences(runs, {f"`{a}` - `{b}`": (a, b) for a, b in _PAIRS}),
        "open choices": _variants(runs, "smlentf", "mle"),
        "ablation": _variants(runs, "cortical"),
        "side effects": _side_effects(runs[0]),
        "cal500 table 1": _part(
            tables.table1(cal500), controls, ("k", "F1", "ROC-AUC", "AP", "P@10", "Track precision")
        ),
        "cal500 table 2": _part(tables.table2(cal500), ["smlentf", "mle", "frequent"], ("k",)),
        "headlines": _headlines(runs),
    }
    fill_in(parts)
    for name in ("figure1.png", "rare_tags.png"):
        shutil.copy(out / "4q" / name, TOP / "docs")


if __name__ == "__main__":
    if len(sys.argv) not in (2, 3):
        sys.exit(__doc__)
    results = Path(sys.argv[2]) if sys.argv[2:] else TOP / "results"
    run(Path(sys.argv[1]), results)
    fill(results)
