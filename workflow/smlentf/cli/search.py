"""smlentf search."""

import csv
import json
import os
import sys
from pathlib import Path

from smlentf.cli import common
from smlentf.cli.tag import use_settings
from smlentf.collection.tracks import Track
from smlentf.errors import SmlentfError
from smlentf.guard import Output, guard
from smlentf.tagging.library import Failures, listen
from smlentf.tagging.modelfile import load_model
from smlentf.tagging.search import find_tag, is_our_playlist, relevance, write_playlist


def run(
    tags: list[str],
    like: list[Path],
    model_file: Path,
    folders: list[Path],
    top: int | str | None,
    playlist: Path | None,
    force: bool,
    output: str,
    pairs: list[str],
    cores: int,
) -> int:
    if not tags and not like:
        raise SmlentfError("Name a tag to search for, or a track with --like.")
    model = load_model(model_file)
    settings, wanted = use_settings(model, pairs), [find_tag(model.vocabulary, tag) for tag in tags]
    scan = common.find_audio(folders)
    inputs = model_file, settings["precomputed"], *like, *(track.path for track in scan.tracks)
    guard([Output(playlist, "a playlist", is_our_playlist)], inputs, force)
    failures: Failures = []
    examples = [
        views
        for path in like
        for _, views in listen(
            model, [Track(str(path), str(path.absolute()))], settings, 1, failures
        )
    ]
    if failures:
        return common.report_failures(failures)
    failures, tracks = scan.failures, scan.tracks
    if own := {os.path.realpath(path) for path in like}:
        tracks = [track for track in tracks if os.path.realpath(track.path) not in own]
    found = [
        pair
        for batch, views in listen(model, tracks, settings, cores, failures)
        for pair in zip(batch, relevance(model, views, wanted, examples).tolist())
    ]
    found = sorted(found, key=lambda pair: -pair[1])[: top if isinstance(top, int) else None]
    if playlist and found:
        write_playlist(playlist, [track.path for track, _ in found])
    columns, rows = (
        ("rank", "path", "score"),
        [(rank, track.id, score) for rank, (track, score) in enumerate(found, 1)],
    )
    if output == "csv":
        csv.writer(sys.stdout, lineterminator="\n").writerows([columns, *rows])
    elif output == "json":
        print(json.dumps([dict(zip(columns, row)) for row in rows], indent=1))
    elif rows:
        common.print_table(
            ["Rank", "Score", "Track"],
            ([str(rank), f"{score:.2f}", path] for rank, path, score in rows),
            text_columns=(2,),
        )
    return common.report_failures(failures)
