"""smlentf train."""

import logging
from pathlib import Path
from typing import Any

from smlentf.api import train_with_scores
from smlentf.cli.common import print_table
from smlentf.collection.prepare import prepared
from smlentf.collection.sources import load_collection
from smlentf.collection.spreadsheet import write_csv
from smlentf.collection.tracks import RARE
from smlentf.evaluation.suggestions import COLUMNS, suggest
from smlentf.guard import Output, guard, starts_with
from smlentf.settings import Settings
from smlentf.tagging.model import QUALITY_METRICS
from smlentf.tagging.modelfile import is_model

log = logging.getLogger(__name__)
_QUALITY_COLUMNS = ("tag", "tracks", *QUALITY_METRICS, "trust")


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
    configfile: Path | None,
    force: bool,
    cores: int,
) -> None:
    collection = load_collection(prepared(settings))
    outputs = [
        Output(path, "a model", is_model),
        Output(quality, "a table of quality", starts_with(",".join(_QUALITY_COLUMNS) + "\n")),
        Output(suggestions, "a table of suggestions", starts_with(",".join(COLUMNS) + "\n")),
    ]
    inputs = settings["collection"], settings["precomputed"], configfile, *collection.files()
    guard(outputs, inputs, force)
    model, held_out = train_with_scores(collection, settings, system, cores)
    rows = sorted(model.quality, key=lambda row: (row["tracks"] < RARE, -(row["roc_auc"] or 0)))
    rows = [{**row, "trust": _trust(row)} for row in rows]
    suggested = suggest(held_out, model.header["k"])

    # Files come first, since printing into a closed pipe ends the command.
    model.save(path)
    if quality:
        cells = ([row[name] for name in _QUALITY_COLUMNS] for row in rows)
        write_csv(quality, [_QUALITY_COLUMNS, *cells])
    if suggestions:
        write_csv(suggestions, [COLUMNS, *suggested])
    print_table(
        ["Tag", "Tracks", "ROC-AUC", "AP", "Precision", "Recall", "Trust"],
        (
            [
                row["tag"],
                str(row["tracks"]),
                *("" if row[name] is None else f"{row[name]:.2f}" for name in QUALITY_METRICS),
                row["trust"],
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
    if suggestions:
        log.info("Wrote %s: %d tags that seem missing or wrong.", suggestions, len(suggested))
    elif suggested:
        log.info(
            "%d tags in your table seem missing or wrong; --suggestions FILE lists them.",
            len(suggested),
        )
