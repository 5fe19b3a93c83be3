"""Print what `smlentf tag` found."""

import logging
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import numpy as np
from msgspec.structs import replace

from smlentf.cli.printer import Line, Styled, Table, print_results, print_table
from smlentf.core.tracks import Track
from smlentf.model import doubts
from smlentf.model.choosing import AllowedTags, Evidence, TagOptions
from smlentf.model.tagger import Tagged, Tagger
from smlentf.writing.crates import Crates
from smlentf.writing.planned import Planned
from smlentf.writing.table import Filling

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
    in_doubt = []

    def noted(found: Tagged) -> Tagged:
        in_doubt.append(found.doubt)
        return found

    show(map(noted, tagger.tag(tagger.library.tracks, options)), output, options.explain)
    doubts.report(in_doubt, options.is_forced)


def _guessed(tagger: Tagger, everyone: Sequence[Planned], explain: bool) -> Iterator[Tagged]:
    """Yield each track with its planned guesses as its tags. Their reasons take another look."""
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
