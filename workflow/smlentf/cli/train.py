"""smlentf train."""

import logging
from pathlib import Path
from typing import Any

from smlentf.api import train_with_scores
from smlentf.cli.common import guard_output, print_table
from smlentf.collection.sheet import SUFFIXES
from smlentf.collection.spreadsheet import write_csv
from smlentf.collection.tracks import RARE
from smlentf.evaluation.suggestions import COLUMNS, suggest
from smlentf.settings import Settings
from smlentf.tagging.library import AUDIO_SUFFIXES
from smlentf.tagging.model import QUALITY_METRICS

log = logging.getLogger(__name__)


def _trust(row: dict[str, Any]) -> str:
    if row["roc_auc"] is None or row["tracks"] < RARE:
        return "too few to tell"
    return "good" if row["roc_auc"] >= 0.8 else "fair" if row["roc_auc"] >= 0.7 else "poor"


def run(
    settings: Settings,
    system: str,
    path: Path,
    suggestions: Path | None,
    quality: Path | None,
    cores: int,
) -> None:
    inputs = settings["collection"], settings["precomputed"] or ""
    precious = path.suffix.lower() in (*AUDIO_SUFFIXES, *SUFFIXES)
    guard_output(path, (".smlentf",) if precious else (path.suffix.lower(),), *inputs)
    for table in (suggestions, quality):
        guard_output(table, (".csv",), *inputs)
    model, held_out = train_with_scores(settings, system, cores)
    model.save(path)

    rows = sorted(model.quality, key=lambda row: (row["tracks"] < RARE, -(row["roc_auc"] or 0)))
    print_table(
        ["Tag", "Tracks", "ROC-AUC", "AP", "Precision", "Recall", "Trust"],
        (
            [
                row["tag"],
                str(row["tracks"]),
                *("" if row[name] is None else f"{row[name]:.2f}" for name in QUALITY_METRICS),
                _trust(row),
            ]
            for row in rows
        ),
        text_columns=(0, 6),
    )
    log.info(
        "\nQuality is on held-out tracks. ROC-AUC: 0.5 is chance, 1 is perfect. "
        "Precision and recall are for the %d likeliest tags of a track.",
        model.header["usual_tags"],
    )
    log.info(
        "Wrote %s: %s, %d tags from %d tracks.", path, system, len(rows), len(model.training_tags)
    )
    if quality:
        write_csv(
            quality,
            [
                ("tag", "tracks", *QUALITY_METRICS, "trust"),
                *(
                    (
                        row["tag"],
                        row["tracks"],
                        *(row[name] for name in QUALITY_METRICS),
                        _trust(row),
                    )
                    for row in rows
                ),
            ],
        )
    suggested = suggest(held_out, model.header["k"])
    if suggestions:
        write_csv(suggestions, [COLUMNS, *suggested])
        log.info("Wrote %s: %d tags that seem missing or wrong.", suggestions, len(suggested))
    elif suggested:
        log.info(
            "%d tags in your table seem missing or wrong; --suggestions FILE lists them.",
            len(suggested),
        )
