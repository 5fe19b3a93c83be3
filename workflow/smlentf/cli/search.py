"""Define `smlentf search`, and print what it finds."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Option

from smlentf.cli.options import Cores, Force, Format, Model, Output, Starter, flag
from smlentf.cli.printer import Table, print_results

if TYPE_CHECKING:
    from smlentf.tagging.search.search import Found

_COLUMNS = ("rank", "path", "score", "start", "end")


def _table(found: Found, passages: bool, asked: Sequence[str]) -> Iterator[Table]:
    from smlentf.core.facts import format_time, number

    if not (matches := found.matches):
        return
    columns = {
        "Rank": [str(rank) for rank, _ in enumerate(matches, 1)],
        "Score": [f"{each.score:.2f}" for each in matches],
        "Match": found.columns["match"],
        "Artist": [each.artist for each in matches],
        "Title": [each.title or Path(each.path).stem for each in matches],
        "Length": [
            format_time(each.length if passages else number("seconds", text) or 0)
            for each, text in zip(matches, found.columns["seconds"])
        ],
        "Passage": [
            f"{format_time(each.start or 0)}-{format_time(each.end or 0)}" * passages
            for each in matches
        ],
    }
    columns = {name: cells for name, cells in columns.items() if any(cells)}
    columns |= {name: found.columns[name] for name in asked}
    columns["Track"] = [each.track for each in matches]
    words = (at for at, name in enumerate(columns) if name not in ("Rank", "Score", "Length"))
    yield Table(list(columns), zip(*columns.values()), text_columns=tuple(words))


def show(found: Found, output: str, passages: bool, asked: Sequence[str]) -> None:
    """Print the matches, with the further columns that were asked for after the usual ones."""
    usual = _COLUMNS if passages else _COLUMNS[:3]
    further = [name for name in asked if name not in usual]
    rows = [
        [
            *(at + 1, each.track, each.score, each.start, each.end)[: len(usual)],
            *(found.columns[name][at] for name in further),
        ]
        for at, each in enumerate(found.matches)
    ]
    columns = [*usual, *further]
    items = (dict(zip(columns, row)) for row in rows)
    print_results(output, table=_table(found, passages, asked), csv=[columns, *rows], json=items)


def search(
    sources: Annotated[
        list[Path], Option("--in", metavar="SOURCE", help="The music to search. You may repeat it.")
    ],
    tags: Annotated[
        list[str] | None, Argument(metavar="TAG...", help="The tags that a track should have.")
    ] = None,
    model: Model = None,
    starter: Starter = False,
    system: Annotated[
        str,
        Option(
            metavar="NAME",
            help="The system that measures --like when there is no model. hybrid does it best.",
        ),
    ] = "",
    without: Annotated[
        list[str] | None,
        Option(
            "--not",
            metavar="TAG",
            help="Leave out the tracks that have this tag. You may repeat it.",
        ),
    ] = None,
    like: Annotated[
        list[Path] | None,
        Option(metavar="AUDIO", help="Prefer tracks that sound like this one. You may repeat it."),
    ] = None,
    where: Annotated[
        list[str] | None,
        Option(
            metavar="FIELD=VALUE",
            help="Keep only tracks with this value, such as bpm=90..110 or key=Am. You may "
            "repeat it.",
        ),
    ] = None,
    new: Annotated[
        bool, flag("--new", help="Leave out what you have already tagged or answered.")
    ] = False,
    columns: Annotated[
        str, Option(metavar="A,B", help="Also show these columns, such as bpm,key.")
    ] = "",
    min_probability: Annotated[
        float | None,
        Option(min=0, max=1, metavar="P", help="Keep only matches at least this likely."),
    ] = None,
    top: Annotated[
        str | None,
        Option(
            metavar="N|all",
            help="How many tracks to list. The default is 20, or all that fit in --minutes.",
        ),
    ] = None,
    per_artist: Annotated[
        int | None, Option(min=1, metavar="N", help="List at most this many tracks by one artist.")
    ] = None,
    minutes: Annotated[
        float | None,
        Option(min=0.1, metavar="M", help="List at most this many minutes of tracks that match."),
    ] = None,
    passages: Annotated[
        bool, flag("--passages", help="Find passages inside tracks and mixes.")
    ] = False,
    playlist: Annotated[
        Path | None,
        Option(
            metavar="FILE", help="Also save the list as an M3U playlist, or as Rekordbox's XML."
        ),
    ] = None,
    output: Output = Format.table,
    config: Annotated[
        list[str] | None,
        Option(metavar="KEY=VALUE ...", help="Change settings, as in precomputed=FILE."),
    ] = None,
    cores: Cores = None,
    force: Force = False,
) -> None:
    """Rank tracks for some tags, or by likeness to a track."""
    from smlentf.cli import common
    from smlentf.systems.configure import parse_pairs
    from smlentf.tagging.model.loading import load_model
    from smlentf.tagging.search.playlists import Limits
    from smlentf.tagging.search.search import Query
    from smlentf.tagging.search.search import search as search_library

    count = common.count(top or ("all" if minutes else "20"))
    limits = Limits(count if isinstance(count, int) else None, per_artist, minutes)
    query = Query(
        tags or [], without or [], like or [], min_probability, passages, where or [], new
    )
    given = parse_pairs(config or [])
    learns, loaded = common.learns(model, starter), load_model(model) if model else None
    asked = [name.strip() for name in columns.split(",") if name.strip()]
    how = common.cores(cores), playlist, force, system, ["match", "seconds", *asked]
    found = search_library(sources, loaded, query, limits, given, *how, learns=learns)
    show(found, output, passages, asked)
    raise typer.Exit(common.report_failures(found.failures))
