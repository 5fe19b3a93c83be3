"""Print what `smlentf tag --timeline` found."""

import csv
import logging
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path

from rich.text import Text

from smlentf.cli.common import console, plain, print_json
from smlentf.core.errors import SmlentfError
from smlentf.core.format_time import format_time
from smlentf.core.tracks import Track
from smlentf.io.guard import Output, guard
from smlentf.model.choosing import Tag, TagOptions
from smlentf.model.model import Model
from smlentf.model.tagger import Tagger
from smlentf.model.timeline import Timeline

log = logging.getLogger(__name__)
Timelines = Iterator[tuple[Track, Timeline]]


def _print_table(found: Timelines, model: Model, options: TagOptions) -> None:
    out = console()
    for track, timeline in found:
        lines = [plain(track.id, "bold")]
        for start, end, tags in model.timed_tags(timeline, options, merged=True):
            names = (
                t.name if t.probability is None else f"{t.name} {t.probability:.0%}" for t in tags
            )
            times = f"{format_time(start)}-{format_time(end)}"
            lines.append(
                Text.assemble(
                    (f" {times:>12} ", "cyan"), plain(", ".join(names) or "no tag is likely enough")
                )
            )
        out.print(Text("\n").join(lines), end="\n\n", soft_wrap=True)


def _print_csv(found: Timelines, model: Model, options: TagOptions) -> None:
    out = csv.writer(sys.stdout, lineterminator="\n")
    out.writerow(["path", "start", "end", "tag", "score"])
    for track, timeline in found:
        for start, end, tags in model.timed_tags(timeline, options):
            out.writerows([track.id, start, end, tag.name, tag.score] for tag in tags)


def _print_json(found: Timelines, model: Model, options: TagOptions) -> None:
    def window(start: float, end: float, tags: list[Tag]) -> dict[str, object]:
        listed = [{"tag": t.name, "score": t.score, "probability": t.probability} for t in tags]
        return {"start": start, "end": end, "tags": listed}

    print_json(
        {"path": track.id, "windows": [window(*each) for each in model.timed_tags(own, options)]}
        for track, own in found
    )


def _check_plot(plot: Path, tagger: Tagger, tracks: Sequence[Track], force: bool) -> None:
    from smlentf.report.timeline import MOST_TRACKS, SUFFIXES, is_our_plot

    if plot.suffix.lower() not in SUFFIXES:
        raise SmlentfError(f"{plot}: end the picture's name in {', '.join(SUFFIXES)}.")
    if len(tracks) > MOST_TRACKS:
        raise SmlentfError(
            f"A picture holds up to {MOST_TRACKS} tracks, not {len(tracks)}; name fewer."
        )
    inputs = [*tagger.protected_paths, *(track.path for track in tracks)]
    guard([Output(plot, "a timeline", is_our_plot)], inputs, force)


def show(tagger: Tagger, options: TagOptions, output: str, plot: Path | None, force: bool) -> None:
    tracks = tagger.library.tracks
    printers = {"table": _print_table, "csv": _print_csv, "json": _print_json}
    if not plot:
        printers[output](tagger.timelines(tracks), tagger.model, options)
        return
    from smlentf.report.timeline import draw

    _check_plot(plot, tagger, tracks, force)
    found = list(tagger.timelines(tracks))
    printers[output](iter(found), tagger.model, options)
    if found:
        draw(plot, [(Path(track.id).name, each) for track, each in found], tagger.model.vocabulary)
        log.info("Wrote %s.", plot)
