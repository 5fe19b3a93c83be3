"""Print what `smlentf tag --timeline` found."""

import logging
from collections.abc import Iterator, Sequence
from pathlib import Path

from smlentf.cli.printer import Line, Styled, print_results
from smlentf.core.errors import SmlentfError
from smlentf.core.facts import format_time
from smlentf.core.guard import Output, guard
from smlentf.core.tracks import Track
from smlentf.tagging.model.choosing import Tag, TagOptions
from smlentf.tagging.model.model import Model
from smlentf.tagging.model.tagger import Tagger
from smlentf.tagging.model.timeline import Timeline

log = logging.getLogger(__name__)
Timelines = Iterator[tuple[Track, Timeline]]


def _paragraphs(found: Timelines, model: Model, options: TagOptions) -> Iterator[list[Line]]:
    for track, timeline in found:
        lines: list[Line] = [[Styled(track.id, "bold")]]
        for start, end, tags in model.timed_tags(timeline, options, merged=True):
            names = (
                t.name if t.probability is None else f"{t.name} {t.probability:.0%}" for t in tags
            )
            times = Styled(f" {f'{format_time(start)}-{format_time(end)}':>12} ", "cyan")
            lines.append([times, ", ".join(names) or "no tag is likely enough"])
        yield [*lines, []]


def _rows(found: Timelines, model: Model, options: TagOptions) -> Iterator[list[object]]:
    yield ["path", "start", "end", "tag", "score"]
    for track, timeline in found:
        for start, end, tags in model.timed_tags(timeline, options):
            yield from ([track.id, start, end, tag.name, tag.score] for tag in tags)


def _items(found: Timelines, model: Model, options: TagOptions) -> Iterator[object]:
    def window(start: float, end: float, tags: list[Tag]) -> dict[str, object]:
        listed = [{"tag": t.name, "score": t.score, "probability": t.probability} for t in tags]
        return {"start": start, "end": end, "tags": listed}

    for track, own in found:
        yield {"path": track.id, "windows": [window(*e) for e in model.timed_tags(own, options)]}


def _print(found: Timelines, model: Model, options: TagOptions, output: str) -> None:
    given = found, model, options
    print_results(output, table=_paragraphs(*given), csv=_rows(*given), json=_items(*given))


def _checked_plot(plot: Path, tagger: Tagger, tracks: Sequence[Track], force: bool) -> Output:
    from smlentf.tagging.model.timeline_plot import MOST_TRACKS, SUFFIXES

    if plot.suffix.lower() not in SUFFIXES:
        raise SmlentfError(f"{plot}: end the picture's name in {', '.join(SUFFIXES)}.")
    if len(tracks) > MOST_TRACKS:
        raise SmlentfError(
            f"A picture holds up to {MOST_TRACKS} tracks, not {len(tracks)}; name fewer."
        )
    inputs = [*tagger.protected_paths, *(track.path for track in tracks)]
    guard([picture := Output(plot, "a timeline")], inputs, force)
    return picture


def show(tagger: Tagger, options: TagOptions, output: str, plot: Path | None, force: bool) -> None:
    tracks = tagger.library.tracks
    if not plot:
        _print(tagger.timelines(tracks), tagger.model, options, output)
        return
    from smlentf.tagging.model.timeline_plot import draw

    picture = _checked_plot(plot, tagger, tracks, force)
    found = list(tagger.timelines(tracks))
    _print(iter(found), tagger.model, options, output)
    if found:
        draw(plot, [(Path(track.id).name, each) for track, each in found], tagger.model.vocabulary)
        picture.remember()
        log.info("Wrote %s.", plot)
