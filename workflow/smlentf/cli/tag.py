"""Print what `smlentf tag` found."""

import csv
import logging
import sys
from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path

from rich.text import Text

from smlentf.cli.common import console, plain, print_json, print_table
from smlentf.model.choosing import Evidence
from smlentf.model.tagger import Tagged
from smlentf.writing.crates import Crates
from smlentf.writing.proposals import Proposal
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


def _print_csv(tagged: Iterable[Tagged], explain: bool) -> None:
    out = csv.writer(sys.stdout, lineterminator="\n")
    out.writerow(["path", "rank", "tag", "score"] + (["because", "clues"] if explain else []))
    for track, tags, _, clues in tagged:
        for rank, tag in enumerate(tags, 1):
            row = [track.id, rank, tag.name, tag.score]
            if explain:
                row.append("; ".join(f"{each.track} ({each.weight:.3f})" for each in tag.because))
                row.append(_counted(clues[rank - 1]) if clues else "")
            out.writerow(row)


def _as_json(found: Tagged, explain: bool) -> dict[str, object]:
    entries = [
        {"rank": rank, "tag": tag.name, "score": tag.score, "probability": tag.probability}
        | ({"because": [each._asdict() for each in tag.because]} if explain else {})
        | ({"clues": found.gains[rank - 1]} if found.gains else {})
        for rank, tag in enumerate(found.tags, 1)
    ]
    return {"path": found.track.id, "tags": entries}


def _print_json(tagged: Iterable[Tagged], explain: bool) -> None:
    print_json(_as_json(found, explain) for found in tagged)


def _named(evidence: Evidence) -> str:
    described = " – ".join(filter(None, (evidence.artist, evidence.title)))
    return f"{described} ({evidence.track})" if described else evidence.track


def _print_table(tagged: Iterable[Tagged], explain: bool) -> None:
    out = console()
    for track, tags, _, clues in tagged:
        lines = [plain(track.id, "bold")]
        if not tags:
            lines.append(Text("  no tag is likely enough", "dim"))
        for at, tag in enumerate(tags):
            strength = f"{tag.score:5.2f}" if tag.probability is None else f"{tag.probability:5.0%}"
            lines.append(Text.assemble((f" {strength}  ", "cyan"), plain(tag.name)))
            if clues and ";" in (counted := _counted(clues[at])):
                lines[-1].append(f"  ({counted})", "dim")
            lines += [
                plain(f"          {each.weight:5.2f}  {_named(each)}", "dim")
                for each in tag.because
            ]
        out.print(Text("\n").join(lines), end="\n\n", soft_wrap=True)


def show(tagged: Iterable[Tagged], output: str, explain: bool) -> None:
    {"table": _print_table, "csv": _print_csv, "json": _print_json}[output](tagged, explain)


def show_filling(filling: Filling, output: str, explain: bool) -> None:
    show([each for each in filling.tagged if each.tags or output != "table"], output, explain)
    counts = [len(each.tags) for each in filling.tagged]
    log.info(
        "Wrote %s, with %d tag(s) in %d of the %d rows that had blanks. The column `guessed` "
        "lists them. Once you agree with a tag, delete it from that column only.",
        *(filling.path, sum(counts), sum(map(bool, counts)), len(filling.catalogue.open_columns)),
    )
    if answers := len(filling.catalogue.corrections):
        log.info("%d of your answers have corrected the table.", answers)
    if filling.min_precision:
        log.info(
            "A tag is written only if the model is sure enough of it, and if the audio file has "
            "nothing in that field; --top N or --min-probability P writes more."
        )


def show_crates(crates: Crates, place: Path, output: str, explain: bool) -> None:
    """Print how the tracks were sorted. The table has a row for each playlist."""
    if output != "table" or explain:
        show((each.found for each in crates.proposals), output, explain)
    elif crates.members:
        guessed = Counter(tag.name for each in crates.proposals for tag in each.guesses)
        rows = ([tag, str(len(own)), str(guessed[tag])] for tag, own in crates.members.items())
        print_table(["Playlist", "Tracks", "Guessed"], rows, text_columns=(0,))
    log.info("Wrote %d playlist(s) to %s.", len(crates.members), place)
    if left := sum(not (each.own or each.guesses) for each in crates.proposals):
        log.info("%d track(s) are in no playlist; --top 1 puts each track into its best one.", left)


def show_sheet(proposals: Sequence[Proposal], path: Path, output: str, explain: bool) -> None:
    """Say what a delivery sheet holds. The sheet itself is the table."""
    if output != "table" or explain:
        show((each.found for each in proposals), output, explain)
    log.info(
        "Wrote %s, with %d track(s) and %d guess(es). Check those with a low probability first.",
        *(path, len(proposals), sum(len(each.guesses) for each in proposals)),
    )
