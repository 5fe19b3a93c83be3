"""Define `smlentf tag`, and print what it finds."""

from __future__ import annotations

import logging
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Option

from smlentf.cli.options import Cores, Field, Force, Format, Model, Output, Starter, flag
from smlentf.cli.printer import Line, Styled, Table, print_results, print_table
from smlentf.core.errors import SmlentfError

if TYPE_CHECKING:
    from smlentf.tagging.model.choosing import Evidence, TagOptions
    from smlentf.tagging.model.tagger import Tagged, Tagger
    from smlentf.tagging.writing.crates import Crates
    from smlentf.tagging.writing.planned import Planned
    from smlentf.tagging.writing.table import Filling

log = logging.getLogger(__name__)


def _counted(clues: dict[str, float]) -> str:
    """Such as "sound 41%; artist +38%". A clue that moved it by under a point is left out."""
    others = [
        f"{name} {gain:+.0%}"
        for name, gain in clues.items()
        if name != "sound" and abs(gain) >= 0.01
    ]
    return "; ".join([f"sound {clues['sound']:.0%}", *others])


def _rows(tagged: Iterable[Tagged], explain: bool) -> Iterator[list[object]]:
    yield ["path", "rank", "tag", "score", *(["because", "clues"] if explain else [])]
    for each in tagged:
        for rank, tag in enumerate(each.tags, 1):
            row: list[object] = [each.track.id, rank, tag.name, tag.score]
            if explain:
                row.append("; ".join(f"{e.track} ({e.weight:.3f})" for e in tag.because))
                row.append(_counted(each.gains[rank - 1]) if each.gains else "")
            yield row


def _as_json(found: Tagged, explain: bool) -> dict[str, object]:
    from smlentf.tagging.model import doubts

    entries = [
        {"rank": rank, "tag": tag.name, "score": tag.score, "probability": tag.probability}
        | ({"because": [each._asdict() for each in tag.because]} if explain else {})
        | ({"clues": found.gains[rank - 1]} if found.gains else {})
        for rank, tag in enumerate(found.tags, 1)
    ]
    unsure = {"unsure": doubts.CAUSES[found.doubt]} if found.doubt else {}
    return {"path": found.track.id, "tags": entries, **unsure}


def _named(evidence: Evidence) -> str:
    described = " – ".join(filter(None, (evidence.artist, evidence.title)))
    return f"{described} ({evidence.track})" if described else evidence.track


def _paragraph(found: Tagged) -> list[Line]:
    from smlentf.tagging.model import doubts

    lines: list[Line] = [[Styled(found.track.id, "bold")]]
    if found.doubt:
        lines.append([Styled(f"  unsure: it {doubts.CAUSES[found.doubt]}", "dim")])
    elif not found.tags:
        lines.append([Styled("  no tag is likely enough", "dim")])
    for at, tag in enumerate(found.tags):
        strength = f"{tag.score:5.2f}" if tag.probability is None else f"{tag.probability:5.0%}"
        counted = _counted(found.gains[at]) if found.gains else ""
        clues = Styled(f"  ({counted})" if ";" in counted else "", "dim")
        lines.append([Styled(f" {strength}  ", "cyan"), tag.name, clues])
        lines += [[Styled(f"          {e.weight:5.2f}  {_named(e)}", "dim")] for e in tag.because]
    return [*lines, []]


def show(tagged: Iterable[Tagged], output: str, explain: bool) -> None:
    """Print each track's tags."""
    items = (_as_json(found, explain) for found in tagged)
    print_results(output, table=map(_paragraph, tagged), csv=_rows(tagged, explain), json=items)


def show_all(tagger: Tagger, options: TagOptions, output: str) -> None:
    """Print the tags of every track of a library, and count the tracks that are in doubt."""
    from smlentf.tagging.model import doubts

    in_doubt = []

    def noted(found: Tagged) -> Tagged:
        in_doubt.append(found.doubt)
        return found

    show(map(noted, tagger.tag(tagger.library.tracks, options)), output, options.explain)
    doubts.report(in_doubt, options.is_forced)


def _guessed(tagger: Tagger, everyone: Sequence[Planned], explain: bool) -> Iterator[Tagged]:
    """Yield each track with its planned guesses as its tags. Their reasons take another look."""
    import numpy as np

    from smlentf.core.tracks import Track
    from smlentf.tagging.model.choosing import AllowedTags, TagOptions
    from smlentf.tagging.model.tagger import Tagged

    if not explain:
        none = np.empty(0)
        for each in everyone:
            tags = [guess.tag for guess in each.guesses]
            yield Tagged(each.track, tags, none, none, doubt=each.doubt)
        return
    names = {each.track.id: [guess.tag.name for guess in each.guesses] for each in everyone}

    def allowed(tracks: Sequence[Track]) -> AllowedTags:
        wanted = [np.isin(tagger.model.vocabulary, names[track.id]) for track in tracks]
        return AllowedTags(np.array(wanted), ())

    options = TagOptions("all", ranking=tagger.settings.ranking, explain=True)
    yield from tagger.tag([each.track for each in everyone], options, allowed)


def show_filling(tagger: Tagger, filling: Filling, output: str, explain: bool) -> None:
    """Print the guesses that a table has gained, under the names that it gives its tracks."""
    from msgspec.structs import replace

    with_room = [each for each in filling.planned if each.is_open]
    for each in with_room:
        each.guesses = each.new_guesses
    shown = [each for each in with_room if each.guesses or output != "table"]
    tagged = (
        found._replace(track=replace(found.track, id=filling.catalogue.rows_of(found.track)[0].id))
        for found in _guessed(tagger, shown, explain)
    )
    show(tagged, output, explain)
    counts = [len(each.guesses) for each in with_room]
    log.info(
        "Wrote %s, with %d tag(s) in %d of the %d rows that had blanks. The column `guessed` "
        "lists them. Once you agree with a row, put an x into a column `checked`.",
        *(filling.path, sum(counts), sum(map(bool, counts)), len(counts)),
    )
    if corrected := sum(each.corrected != each.before for each in filling.planned):
        log.info("Your answers are written into %d row(s).", corrected)
    if filling.is_trusted:
        log.info(
            "A tag is written only if the model is sure enough of it, and if the audio file has "
            "nothing in that field; --top N or --min-probability P writes more."
        )


def show_crates(tagger: Tagger, crates: Crates, place: Path, output: str, explain: bool) -> None:
    """Print how the tracks were sorted. The table has a row for each playlist."""
    if output != "table" or explain:
        show(_guessed(tagger, crates.planned, explain), output, explain)
    elif crates.sizes:
        guessed = Counter(guess.tag.name for each in crates.planned for guess in each.guesses)
        rows = ([tag, str(size), str(guessed[tag])] for tag, size in crates.sizes.items())
        print_table(Table(["Playlist", "Tracks", "Guessed"], rows, text_columns=(0,)))
    log.info("Wrote %d playlist(s) to %s.", crates.files, place)
    if left := crates.left_out:
        log.info("%d track(s) are in no playlist; --top 1 puts each track into its best one.", left)


def show_sheet(
    tagger: Tagger, everyone: Sequence[Planned], path: Path, output: str, explain: bool
) -> None:
    """Say what a delivery sheet holds. The sheet itself is the table."""
    if output != "table" or explain:
        show(_guessed(tagger, everyone, explain), output, explain)
    log.info(
        "Wrote %s, with %d track(s) and %d guess(es). Check those with a low probability first, "
        "and put an x into the column `checked` of each row that you agree with.",
        *(path, len(everyone), sum(len(each.guesses) for each in everyone)),
    )


def tag(
    sources: Annotated[
        list[Path],
        Argument(
            metavar="SOURCE...",
            help="Audio files, folders, playlists or exports. If you give one table, a copy of "
            "it is filled in.",
        ),
    ],
    model: Model = None,
    starter: Starter = False,
    top: Annotated[
        str | None,
        Option(
            metavar="N|all|trusted",
            help="How many tags each track gets. By default, it is as many as your tracks have on "
            "average, or five with no --model. When tags are written, the default is trusted, "
            "which keeps those that are sure enough. A number or all forces a choice, even for a "
            "track that is none of these.",
        ),
    ] = None,
    min_probability: Annotated[
        float | None, Option(min=0, max=1, metavar="P", help="Keep only tags at least this likely.")
    ] = None,
    output: Output = Format.table,
    explain: Annotated[
        bool,
        flag("--explain", help="Show which training tracks, artist and album led to each tag."),
    ] = False,
    out: Annotated[
        Path | None,
        Option(
            metavar="FILE",
            help="Write the tags to this .xlsx or .csv file. If the source is a table, this "
            "names its filled copy, which is otherwise NAME.tagged.csv.",
        ),
    ] = None,
    playlists: Annotated[
        Path | None,
        Option(
            metavar="FOLDER|FILE.xml",
            help="Write a playlist for each tag, as M3U files or as Rekordbox's XML.",
        ),
    ] = None,
    timeline: Annotated[
        bool, flag("--timeline", help="Show how the tags change over time, in steps of about 15 s.")
    ] = False,
    plot: Annotated[
        Path | None, Option(metavar="FILE", help="With --timeline, draw it as PNG, PDF or SVG.")
    ] = None,
    write: Annotated[
        bool,
        flag(
            "--write",
            help="Write the tags into the files' blank fields. `smlentf undo` takes that back.",
        ),
    ] = False,
    dry_run: Annotated[
        bool, flag("--dry-run", help="With --write, show each change without making it.")
    ] = False,
    field: Annotated[
        Field | None,
        Option(
            help="With --write, the field for tags that have none of their own, such as a "
            "taught word. The default is grouping. If you name one, voices and instruments are "
            "written there too."
        ),
    ] = None,
    only: Annotated[
        list[Field] | None,
        Option(help="With --write, write only this field's tags. You may repeat it."),
    ] = None,
    into: Annotated[
        Field | None,
        Option(
            help="With --write, put all tags into this field. In a comment, they follow your text."
        ),
    ] = None,
    tidy: Annotated[
        bool,
        flag(
            "--tidy",
            help="With --write, also respell your own tags as the model's aliases say, and "
            "replace values such as Unknown.",
        ),
    ] = False,
    refill: Annotated[
        bool, flag("--refill", help="With --write, also fill the fields whose guesses were erased.")
    ] = False,
    accept: Annotated[
        bool,
        flag("--accept", help="With --write, make the guesses in these files yours, and add none."),
    ] = False,
    keep_time: Annotated[
        bool, flag("--keep-time", help="With --write, keep each file's modification time.")
    ] = False,
    config: Annotated[
        list[str] | None,
        Option(metavar="KEY=VALUE ...", help="Change settings, as in ranking=distinctive."),
    ] = None,
    cores: Cores = None,
    force: Force = False,
) -> None:
    """Print tags, or put them into your files, playlists, a delivery sheet or your table."""
    from smlentf.cli import common
    from smlentf.tagging.model.choosing import TagOptions
    from smlentf.tagging.model.own_tagger import own_tagger
    from smlentf.tagging.model.starter import model_or_starter
    from smlentf.tagging.model.tagger import Tagger, settings_for
    from smlentf.tagging.writing.table import catalogue_of, fill_table, is_one_table

    if (dry_run or field or only or into or tidy or refill or accept or keep_time) and not write:
        raise SmlentfError(
            "--dry-run, --field, --only, --into, --tidy, --refill, --accept and --keep-time work "
            "only with --write; add it."
        )
    if accept and (tidy or refill):
        raise SmlentfError("--accept changes no word, so run --tidy or --refill on their own.")
    if field and into:
        raise SmlentfError("--into already says where every tag goes; leave out --field.")
    if plot and not timeline:
        raise SmlentfError("--plot works only with --timeline; add it.")
    if timeline and (write or out or playlists or explain):
        raise SmlentfError(
            "--timeline cannot be combined with --write, --out, --playlists or --explain."
        )
    if write and (out or playlists or explain):
        raise SmlentfError(
            "--out, --playlists and --explain cannot be combined with --write; run a separate "
            "command for them."
        )
    is_table = is_one_table(sources)
    if out and playlists:
        raise SmlentfError(
            "--out cannot be combined with --playlists; run a separate command for each."
        )
    learns = common.learns(model, starter) and not accept
    loaded = model_or_starter(model)
    settings = settings_for(loaded, common.given(config, None))
    options = TagOptions(common.count(top, "trusted"), min_probability, settings.ranking, explain)
    loaded.check_options(options._replace(explain=explain and not learns))
    tagger = Tagger.open(loaded, settings, sources, common.cores(cores))
    if learns:
        (tagger := own_tagger(tagger, explains=options.explain)).model.check_options(options)
    failures = tagger.library.failures
    if timeline:
        from smlentf.cli.timeline import show as show_timelines

        show_timelines(tagger, options, output, plot, force)
    elif write:
        from smlentf.cli.write import show_writing
        from smlentf.tagging.writing import rewrite
        from smlentf.tagging.writing.destination import FileOptions
        from smlentf.tagging.writing.files import accepting, file_changes, settle

        where = FileOptions(
            field and str(field), into and str(into), list(map(str, only or ())), tidy, refill
        )
        if accept:
            planned, name = accepting(tagger.library, where), "accepted guesses"
        else:
            planned, name = file_changes(tagger, options, where), rewrite.name_of(tagger.model)
        changes = rewrite.write(planned, name, failures, keep_time, dry_run)
        written = show_writing(changes, output, dry_run, settings.tag_separator, accept)
        if not (dry_run or accept):
            settle(tagger, options, where, written)
    elif playlists:
        from smlentf.tagging.writing.crates import write_crates

        crates = write_crates(tagger, options, playlists, force)
        show_crates(tagger, crates, playlists, output, explain)
    elif out and not is_table:
        from smlentf.tagging.writing.sheet import write_sheet

        show_sheet(tagger, write_sheet(tagger, options, out, force), out, output, explain)
    elif is_table:
        (filling := fill_table(tagger, catalogue_of(tagger), out, options, force)).write()
        show_filling(tagger, filling, output, explain)
    else:
        show_all(tagger, options, output)
    raise typer.Exit(common.report_failures(failures))
