"""smlentf search."""

import csv
import json
import sys
from pathlib import Path

from smlentf.cli import common
from smlentf.cli.tag import use_settings
from smlentf.collection.tracks import Track
from smlentf.errors import SmlentfError
from smlentf.tagging.library import Failures, find_audio, listen
from smlentf.tagging.modelfile import load_model
from smlentf.tagging.search import find_tag, relevance, write_playlist


def run(
    tags: list[str],
    like: Path | None,
    model_file: Path,
    folders: list[Path],
    top: int | str | None,
    playlist: Path | None,
    output: str,
    pairs: list[str],
    cores: int,
) -> int:
    if not tags and not like:
        raise SmlentfError("Name a tag to search for, or a track with --like.")
    common.guard_output(playlist, (".m3u", ".m3u8"))
    model = load_model(model_file)
    settings, wanted = use_settings(model, pairs), [find_tag(model.vocabulary, tag) for tag in tags]
    failures: Failures = []
    example = None
    if like:
        heard = list(listen(model, [Track(str(like), str(like.absolute()))], settings, 1, failures))
        if not heard:
            return common.report_failures(failures)
        example = heard[0][1]
    tracks = [
        track
        for track in find_audio(folders, failures)
        if not like or Path(track.path).resolve() != like.resolve()
    ]
    found = [
        pair
        for batch, views in listen(model, tracks, settings, cores, failures)
        for pair in zip(batch, relevance(model, views, wanted, example).tolist())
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
