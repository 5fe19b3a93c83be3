"""The commands. Each calls one function of the package, and prints with the module of its name."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, BadParameter, Option

from smlentf import __version__
from smlentf.cli.examples import examples
from smlentf.cli.options import (
    SOURCE,
    Config,
    ConfigFile,
    Cores,
    Field,
    Force,
    Format,
    ModelFile,
    Output,
    Sources,
    Starter,
    flag,
)
from smlentf.core.errors import SmlentfError
from smlentf.core.platforms import check_workflow_can_run

app = typer.Typer(
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)


def _version(asked: bool) -> None:
    if asked:
        print(f"smlentf {__version__}")
        raise typer.Exit


@app.callback()
def _root(
    version: Annotated[
        bool, flag("--version", callback=_version, is_eager=True, help="Show the version.")
    ] = False,
) -> None:
    """Tag music from its sound, in your own words."""


@app.command(epilog=examples("check"))
def check(
    sources: Sources,
    thorough: Annotated[
        bool,
        flag("--thorough", help="Decode every file to its end, however large the collection."),
    ] = False,
    aliases: Annotated[
        Path | None,
        Option(
            metavar="FILE", help="Write the likely synonyms as a settings file for you to edit."
        ),
    ] = None,
    config: Config = None,
    configfile: ConfigFile = None,
    cores: Cores = None,
    force: Force = False,
) -> None:
    """Show the tags that your sources hold, and find every problem before a long run."""
    from smlentf.cli import check, common
    from smlentf.experiment.alias_file import write_aliases
    from smlentf.experiment.check import check_collection, check_library
    from smlentf.io import guard
    from smlentf.io.source_kinds import kind_of
    from smlentf.systems.configure import input_files

    settings, paths = common.settings(sources, config, configfile), list(map(Path, sources))
    proposal = guard.Output(aliases, "a file of aliases")
    guard.guard([proposal], [configfile, *input_files(settings)], force)
    how = thorough, common.cores(cores), aliases is not None
    if len(paths) == 1 and (kind_of(paths[0]) == "table" or settings.preset):
        collection, found = check_collection(settings, *how)
        check.show(None, collection, found, settings.tag_aliases)
    else:
        scan, tagged, found = check_library(paths, settings, *how)
        check.show(scan, tagged, found, settings.tag_aliases)
    if aliases:
        write_aliases(aliases, found.synonyms, settings)
        proposal.remember()
        print(f"Wrote {aliases}. Look it over, and then train with --configfile {aliases}.")
    raise typer.Exit(int(bool(found.problems)))


@app.command(epilog=examples("train"))
def train(
    sources: Sources,
    model: ModelFile,
    system: Annotated[
        str,
        Option(
            metavar="NAME", help="The system to train, such as cortical, which needs no download."
        ),
    ] = "hybrid",
    suggestions: Annotated[
        Path | None,
        Option(metavar="FILE", help="Write the tags that seem missing or wrong, as CSV."),
    ] = None,
    quality: Annotated[
        Path | None, Option(metavar="FILE", help="Write how good each tag is, as CSV.")
    ] = None,
    config: Config = None,
    configfile: ConfigFile = None,
    cores: Cores = None,
    force: Force = False,
) -> None:
    """Learn your tags, and say which of them to trust."""
    from smlentf.cli import common
    from smlentf.cli.train import show
    from smlentf.datasets.prepare import prepared
    from smlentf.library.answers import with_answers_of
    from smlentf.library.library import Library
    from smlentf.model.train import TrainingFiles, train

    files = TrainingFiles(model, quality, suggestions)
    settings = common.settings(sources, config, configfile)
    settings = settings if settings.preset else with_answers_of(model, settings)
    library = Library.to_learn(prepared(settings), common.cores(cores))
    protected = [configfile] if configfile else []
    show(train(library, system, files, protected_paths=protected, force=force), files)


@app.command(epilog=examples("evaluate"))
def evaluate(
    sources: Sources,
    model: Annotated[
        Path | None,
        Option(
            metavar="FILE", help="Measure this model, on the tags that it shares with the sources."
        ),
    ] = None,
    scores: Annotated[
        Path | None,
        Option(
            metavar="FILE",
            help="Measure a table of predictions, with `track` or `path` and a column for each "
            "tag.",
        ),
    ] = None,
    starter: Annotated[
        bool, flag("--starter", help="Measure the starter words that the sources also use.")
    ] = False,
    output: Output = Format.table,
    config: Config = None,
    configfile: ConfigFile = None,
    cores: Cores = None,
) -> None:
    """Measure a model, the starter or another tagger's predictions, against a collection's tags."""
    from smlentf.cli import common
    from smlentf.cli.evaluate import show

    given = common.given(config, configfile)
    if sum(map(bool, (model, scores, starter))) != 1:
        raise BadParameter("give either --model FILE, --scores FILE or --starter.")
    if scores:
        from smlentf.experiment.outside import evaluate_predictions
        from smlentf.systems.configure import resolve

        show(evaluate_predictions(scores, resolve({**given, "collection": sources})), output)
    else:
        from smlentf.model.evaluate import evaluate

        show(evaluate(model, sources, given, common.cores(cores)), output)


@app.command(epilog=examples("tag"))
def tag(
    sources: Annotated[
        list[Path],
        Argument(
            metavar="SOURCE...",
            help="Audio files, folders, playlists or exports. If you give one table, a copy of "
            "it is filled in.",
        ),
    ],
    model: Annotated[
        Path | None,
        Option(
            metavar="FILE", help="A saved model. Without it, the tags of your sources are learned."
        ),
    ] = None,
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
    from smlentf.cli.tag import show_all, show_filling
    from smlentf.model.choosing import TagOptions
    from smlentf.model.own_tagger import own_tagger
    from smlentf.model.starter import model_or_starter
    from smlentf.model.tagger import Tagger, settings_for
    from smlentf.writing.table import catalogue_of, fill_table, is_one_table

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
        (tagger := own_tagger(tagger)).model.check_options(options)
    failures = tagger.library.failures
    if timeline:
        from smlentf.cli.timeline import show as show_timelines

        show_timelines(tagger, options, output, plot, force)
    elif write:
        from smlentf.cli.write import show_writing
        from smlentf.writing import apply
        from smlentf.writing.destination import FileOptions
        from smlentf.writing.files import accepting, file_changes

        where = FileOptions(
            field and str(field), into and str(into), list(map(str, only or ())), tidy, refill
        )
        if accept:
            planned, name = accepting(tagger.library, where), "accepted guesses"
        else:
            planned, name = file_changes(tagger, options, where), apply.name_of(tagger.model)
        changes = apply.write(planned, name, failures, keep_time, dry_run)
        show_writing(changes, output, dry_run, settings.tag_separator, accept)
    elif playlists:
        from smlentf.cli.tag import show_crates
        from smlentf.writing.crates import write_crates

        crates = write_crates(tagger, options, playlists, force)
        show_crates(tagger, crates, playlists, output, explain)
    elif out and not is_table:
        from smlentf.cli.tag import show_sheet
        from smlentf.writing.sheet import write_sheet

        show_sheet(tagger, write_sheet(tagger, options, out, force), out, output, explain)
    elif is_table:
        (filling := fill_table(tagger, catalogue_of(tagger), out, options, force)).write()
        show_filling(tagger, filling, output, explain)
    else:
        show_all(tagger, options, output)
    raise typer.Exit(common.report_failures(failures))


@app.command(epilog=examples("undo"))
def undo(
    number: Annotated[
        int | None,
        Argument(
            metavar="ID",
            help="The run to undo, which may itself be an undo. By default, each `undo` goes one "
            "write further back.",
        ),
    ] = None,
    folders: Annotated[
        list[Path] | None,
        Option(
            "--in", metavar="FOLDER", help="Look here for files that have moved. You may repeat it."
        ),
    ] = None,
    only_list: Annotated[bool, flag("--list", help="List the runs, and change nothing.")] = False,
    dry_run: Annotated[bool, flag("--dry-run", help="Show each change without making it.")] = False,
    force: Annotated[
        bool,
        flag("--force", help="Also take smlentf's values out of files that have been saved since."),
    ] = False,
) -> None:
    """Take back what a run of `tag --write` changed."""
    from smlentf.cli import common
    from smlentf.cli.write import show_runs, show_undoing
    from smlentf.writing.undo import Undoing

    if only_list:
        show_runs()
        return
    show_undoing(undoing := Undoing(number, folders or (), force, dry_run))
    raise typer.Exit(common.report_failures(undoing.missing + undoing.failures))


@app.command(epilog=examples("search"))
def search(
    sources: Annotated[
        list[Path], Option("--in", metavar="SOURCE", help="The music to search. You may repeat it.")
    ],
    tags: Annotated[
        list[str] | None, Argument(metavar="TAG...", help="The tags that a track should have.")
    ] = None,
    model: Annotated[
        Path | None,
        Option(
            metavar="FILE", help="A saved model. Without it, the tags of your sources are learned."
        ),
    ] = None,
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
    from smlentf.cli.search import show
    from smlentf.model.loading import load_model
    from smlentf.search.playlists import Limits
    from smlentf.search.search import Query, search
    from smlentf.systems.configure import parse_pairs

    count = common.count(top or ("all" if minutes else "20"))
    limits = Limits(count if isinstance(count, int) else None, per_artist, minutes)
    query = Query(
        tags or [], without or [], like or [], min_probability, passages, where or [], new
    )
    given = parse_pairs(config or [])
    learns, loaded = common.learns(model, starter), load_model(model) if model else None
    asked = [name.strip() for name in columns.split(",") if name.strip()]
    how = common.cores(cores), playlist, force, system, ["match", "seconds", *asked]
    found = search(sources, loaded, query, limits, given, *how, learns=learns)
    show(found, output, passages, asked)
    raise typer.Exit(common.report_failures(found.failures))


@app.command(epilog=examples("review"))
def review(
    sources: Annotated[
        list[Path],
        Argument(metavar="SOURCE...", help="A folder, a table, a playlist or a player's export."),
    ],
    model: Annotated[
        Path | None,
        Option(
            metavar="FILE",
            help="A model to keep what you teach in, which need not exist yet. Without it, the "
            "page uses the same tagger as `tag` and `search`.",
        ),
    ] = None,
    system: Annotated[
        str,
        Option(
            metavar="NAME",
            help="The system for a new model. The default is hybrid.",
        ),
    ] = "",
    port: Annotated[
        int,
        Option(
            min=0,
            max=65535,
            metavar="N",
            help="The page's port. By default, a free one is chosen.",
            show_default=False,
        ),
    ] = 0,
    no_browser: Annotated[
        bool, flag("--no-browser", help="Print the page's address without opening it.")
    ] = False,
    config: Config = None,
    configfile: ConfigFile = None,
    cores: Cores = None,
) -> None:
    """Open a local page to teach tags by ear, check guesses, browse and apply."""
    from smlentf.cli import common
    from smlentf.review.server import serve
    from smlentf.review.session import ReviewSession

    given = common.given(config, configfile)
    session = ReviewSession(sources, model, given, common.cores(cores), system)
    serve(session, port, open_browser=not no_browser)


@app.command(epilog=examples("cache"))
def cache(
    prune: Annotated[
        bool,
        flag("--prune", help="Remove the analyses of files that are gone, and outdated ones."),
    ] = False,
    force: Annotated[
        bool, flag("--force", help="With --prune, do not ask about whole folders that are missing.")
    ] = False,
) -> None:
    """Show the size of the cache, which keeps the analyses of your music."""
    from smlentf.cli.cache import folders_to_keep, show
    from smlentf.library import prune as cache

    before = None
    if prune:
        before = cache.usage()
        cache.prune([] if force else folders_to_keep(cache.missing_folders()))
    show(cache.usage(), before)


@app.command(
    epilog=examples("run"),
    context_settings={"allow_extra_args": True, "ignore_unknown_options": True},
)
def run(
    context: typer.Context,
    tracks: Annotated[str, Argument(metavar="SOURCE...", help=SOURCE)],
    out: Annotated[
        Path | None,
        Option(metavar="DIR", help="The folder for the results. The default is results/NAME."),
    ] = None,
    cores: Cores = None,
    config: Config = None,
    configfile: ConfigFile = None,
    force: Force = False,
    verbose: Annotated[
        bool, flag("--verbose", help="Show Snakemake's own log in place of the stages.")
    ] = False,
) -> None:
    """Compare systems, and make figures and a report. Arguments after `--` go to Snakemake."""
    check_workflow_can_run()
    from smlentf.pipeline import launcher

    launcher.run(tracks, out, cores, config or [], configfile, force, verbose, context.args)
