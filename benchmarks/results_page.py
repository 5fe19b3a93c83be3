"""Run docs/results.yaml on the real collections, and fill in docs/tables.md and the README.

    python benchmarks/results_page.py DATA [RESULTS]

DATA holds 4q/ and emotify/, each with tracks.csv and musicnn.csv.
"""

import shutil
import subprocess
import sys
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import pandas as pd

from pages import TOP, fill_in, grid
from smlentf.core.tracks import RARE
from smlentf.experiment.metrics import BOTH_RANKINGS, HEADINGS
from smlentf.experiment.report import figures, tables
from smlentf.experiment.report.style import save
from smlentf.experiment.report.typeset import Table
from smlentf.experiment.results import Results
from smlentf.experiment.summary import at_chosen_k, between
from smlentf.systems.configure import resolve

_COLLECTIONS = {
    "4q": ["collection_name=4Q"],
    "emotify": ["collection_name=Emotify", "tags_per_track=4"],
}
_PRETRAINED = "systems=cortical,pretrained,hybrid", "repeats=3", "tracks_per_job=100"
_PAIRS = [
    *(("smlentf", other) for other in ("frequent", "deaf", "ntf", "pca", "mle", "mle-200")),
    ("mle", "pca"),
    *((other, "smlentf") for other in ("smlentf-lasso", "smlentf+kernel")),
    ("cortical", "mfcc"),
    ("cortical", "precomputed"),
    *((f"{probe}-probe", "precomputed") for probe in ("linear", "mlp")),
    ("fused", "cortical"),
    ("fused", "precomputed"),
]
_RIVALS = [
    (rival, paper)
    for paper in ("smlentf", "smlentf-lasso")
    for rival in ("cba", "mixhier", "autotag")
]
_LABEL_TERM = {
    "λ = 0.5 minus λ = 0": ("smlentf-lasso", "lasso-ntf"),
    "λ = 5 minus λ = 0.5": ("lasso-strong", "smlentf-lasso"),
    "λ = 5 minus λ = 0": ("lasso-strong", "lasso-ntf"),
    "SMLENTF (λ = 0.5) minus MLE": ("smlentf-lasso", "lasso-mle"),
}
_HEADINGS = HEADINGS | {"f1_distinctive": "F1, corrected", "f1_likely": "F1, uncorrected"}
_MAIN_VARIANTS = {"fused", "linear-probe", "mlp-probe"}
HEADLINE = ["f1", "roc_auc", "average_precision_pooled"]
_HEADLINES = {
    "frequent": "The commonest tags, for every track",
    "smlentf": "The paper's system, at its best size",
    "smlentf-lasso": "The same, improved with a lasso",
    "mfcc": "Standard MFCC features, tagged in our way",
    "precomputed": "musicnn's features, tagged in our way",
    "cortical": "**`cortical`**",
    "fused": "`cortical` and musicnn together",
}


def run(data: Path, out: Path) -> None:
    def smlentf(tracks: Path, name: str, *options: str) -> None:
        command = [sys.executable, "-m", "smlentf", "run", str(tracks), "--out", str(out / name)]
        subprocess.run([*command, *options], check=True)

    every_system = "--configfile", str(TOP / "docs/results.yaml"), "--config"
    for name, settings in _COLLECTIONS.items():
        tracks, table = data / name / "tracks.csv", f"precomputed={data / name / 'musicnn.csv'}"
        smlentf(tracks, name, *every_system, table, *settings)
        smlentf(tracks, f"pretrained/{name}", "--config", *_PRETRAINED, *settings)


def _grid(table: Table) -> str:
    return grid(table.headings, table.marked_rows())


def _without_variants(results: Results) -> Results:
    systems = results.folds.system
    return replace(
        results, folds=results.folds[~systems.isin({*results.about.bases} - _MAIN_VARIANTS)]
    )


def _differences(
    runs: list[Results],
    pairs: dict[str, tuple[str, str]],
    metrics: Sequence[str] = ("f1", "roc_auc"),
) -> str:
    columns = [(each, metric) for each in runs for metric in metrics]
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
    return grid(["", *(f"{each.about.name} {_HEADINGS[metric]}" for each, metric in columns)], rows)


def _named(pairs: list[tuple[str, str]]) -> dict[str, tuple[str, str]]:
    return {f"`{one}` - `{other}`": (one, other) for one, other in pairs}


def _choice_of_k(runs: list[Results]) -> str:
    columns = {}
    for each in runs:
        fair = at_chosen_k(each.folds).set_index("system")
        best = each.best.set_index("system").loc[fair.index]
        for metric in ("f1", "roc_auc"):
            columns[f"{each.about.name} {HEADINGS[metric]}"] = {
                name: f"{best[metric][name]:.3f}, {fair[metric][name]:.3f}" for name in fair.index
            }
    rows = pd.DataFrame(columns).drop(index=runs[0].about.bases, errors="ignore")
    return grid(["", *rows], [[runs[0].label(name), *row] for name, row in rows.iterrows()])


def _rankings(runs: list[Results]) -> str:
    means = [each.at_best_k(each.folds).groupby("system") for each in runs]
    rows = [
        [
            runs[0].label(name),
            *(f"{own[metric].mean()[name]:.3f}" for own in means for metric in BOTH_RANKINGS),
        ]
        for name in ("smlentf", "smlentf-lasso", "cba", "mixhier", "autotag", "deaf")
    ]
    names = [f"{each.about.name} {_HEADINGS[metric]}" for each in runs for metric in BOTH_RANKINGS]
    return grid(["", *names], rows)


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
            "Track precision": results.best.set_index("system").track_precision,
            "Brier score": results.folds.groupby("system").brier.mean(),
            "Brier score of the frequencies": results.folds.groupby("system").brier_prior.mean(),
        }
    )
    rows = [
        [results.label(name), *(f"{value:.3f}" for value in table.loc[name])]
        for name in ("cortical", "no-smoothing", "likely")
    ]
    return grid([results.about.name, *table], rows)


def _headlines(runs: list[Results], systems: dict[str, str]) -> str:
    best = [each.best.set_index("system") for each in runs]
    metrics = HEADLINE
    rows = [
        [text, *(f"{table[metric][name]:.3f}" for table in best for metric in metrics)]
        for name, text in systems.items()
    ]
    headings = [f"{each.about.name} {HEADINGS[metric]}" for each in runs for metric in metrics]
    return grid(["System", *headings], rows)


def _load(out: Path) -> list[Results]:
    return [
        Results.load(out / name, settings[0].partition("=")[2])
        for name, settings in _COLLECTIONS.items()
    ]


def fill_pretrained(out: Path) -> None:
    """Fill in the tables of the systems that use the pretrained networks."""
    runs, names = _load(out), ("cortical", "pretrained", "hybrid")
    gains = _named([("hybrid", other) for other in names[:2]])
    scores = _headlines(runs, {name: f"`{name}`" for name in names})
    fill_in({"pretrained": scores, "hybrid's gain": _differences(runs, gains, HEADLINE)})


def fill(out: Path) -> None:
    runs = _load(out)
    usual = tables.shown_metrics(resolve({}))
    parts = {
        **{
            name: _grid(tables.table1(_without_variants(each), [*usual, "track_precision"]))
            for name, each in zip(_COLLECTIONS, runs)
        },
        "choice of k": _choice_of_k(runs),
        "differences": _differences(runs, _named(_PAIRS), HEADLINE),
        "rankings": _rankings(runs),
        "rivals": _differences(runs, _named(_RIVALS), (*BOTH_RANKINGS, "roc_auc")),
        "label term": _differences(runs, _LABEL_TERM, HEADLINE),
        "open choices": _variants(runs, "smlentf", "mle"),
        "ablation": _variants(runs, "cortical"),
        "side effects": _side_effects(runs[0]),
        "headlines": _headlines(runs, _HEADLINES),
    }
    fill_in(parts)
    save(figures.systems(_without_variants(runs[0]))[0], TOP / "docs/systems.png")
    for name in ("figure1.png", "rare_tags.png"):
        shutil.copy(out / "4q" / name, TOP / "docs")


if __name__ == "__main__":
    if len(sys.argv) not in (2, 3):
        sys.exit(__doc__)
    results = Path(sys.argv[2]) if sys.argv[2:] else TOP / "results"
    run(Path(sys.argv[1]), results)
    fill(results)
    fill_pretrained(results / "pretrained")
