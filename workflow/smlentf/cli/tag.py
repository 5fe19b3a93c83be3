"""smlentf tag."""

import csv
import json
import logging
import sys
from collections.abc import Iterable
from functools import partial
from pathlib import Path
from textwrap import indent
from typing import Any

from rich.text import Text

from smlentf.cli import common
from smlentf.cli.common import plain
from smlentf.collection.sheet import SUFFIXES
from smlentf.collection.tracks import Track
from smlentf.errors import SmlentfError
from smlentf.guard import Output, guard
from smlentf.settings import Settings, parse_pairs, resolve
from smlentf.tagging.catalogue import Catalogue
from smlentf.tagging.library import Failures, listen
from smlentf.tagging.model import TABLE_SETTINGS, Evidence, Model, Tag
from smlentf.tagging.modelfile import load_model

log = logging.getLogger(__name__)
Tagged = Iterable[tuple[Track, list[Tag]]]
_ADJUSTABLE = (*TABLE_SETTINGS, "encoding", "path_prefixes", "ranking", "precomputed")


def use_settings(model: Model, pairs: list[str]) -> Settings:
    given = parse_pairs(pairs)
    trained = {
        key: value for key, value in model.header["settings"].items() if key in TABLE_SETTINGS
    }
    settings = resolve({**trained, "ranking": "likely", **given})
    if fixed := [key for key in given if key not in _ADJUSTABLE]:
        raise SmlentfError(
            f"{fixed[0]} cannot be changed for a trained model; only {', '.join(_ADJUSTABLE)} can."
        )
    return settings


def _print_csv(tagged: Tagged, explain: bool) -> None:
    out = csv.writer(sys.stdout, lineterminator="\n")
    out.writerow(["path", "rank", "tag", "score", *["because"] * explain])
    for track, tags in tagged:
        for rank, tag in enumerate(tags, 1):
            because = "; ".join(f"{each.track} ({each.weight:.3f})" for each in tag.because)
            out.writerow([track.id, rank, tag.name, tag.score, *[because] * explain])


def _print_json(tagged: Tagged, explain: bool) -> None:
    def entry(rank: int, tag: Tag) -> dict[str, Any]:
        because = {"because": [each._asdict() for each in tag.because]} if explain else {}
        return {
            "rank": rank,
            "tag": tag.name,
            "score": tag.score,
            "probability": tag.probability,
            **because,
        }

    before = "["  # Printed a track at a time, so that a large folder takes no more memory.
    for track, tags in tagged:
        item = {"path": track.id, "tags": [entry(*each) for each in enumerate(tags, 1)]}
        print(before, indent(json.dumps(item, indent=1), " "), sep="\n", end="")
        before = ","
    print("[]" if before == "[" else "\n]")


def _named(evidence: Evidence) -> str:
    described = " – ".join(filter(None, (evidence.artist, evidence.title)))
    return f"{described} ({evidence.track})" if described else evidence.track


def _print_table(tagged: Tagged, explain: bool) -> None:
    out = common.console()
    for track, tags in tagged:
        lines = [plain(track.id, "bold")] + [Text("  no tag is likely enough", "dim")] * (not tags)
        for tag in tags:
            strength = f"{tag.score:5.2f}" if tag.probability is None else f"{tag.probability:5.0%}"
            lines.append(Text.assemble((f" {strength}  ", "cyan"), plain(tag.name)))
            lines += [
                plain(f"          {each.weight:5.2f}  {_named(each)}", "dim")
                for each in tag.because
            ]
        out.print(Text("\n").join(lines), end="\n\n", soft_wrap=True)


def _new_table(table: Path, suffix: str, out: Path | None, force: bool) -> Path:
    if out is None:
        out = table.with_name(f"{table.stem}.tagged{suffix}")
        if out.exists() and not force:  # It is there to be corrected by hand, and may have been.
            raise SmlentfError(
                f"{out}: exists already; name it with --out to replace it, or name another."
            )
    if out.suffix.lower() != suffix.lower():
        raise SmlentfError(f"{out}: the new table is a {suffix} file; end its name in {suffix}.")
    return out


def run(
    sources: list[Path],
    model_file: Path,
    top: int | str | None,
    min_probability: float | None,
    output: str,
    explain: bool,
    out: Path | None,
    force: bool,
    pairs: list[str],
    cores: int,
) -> int:
    model = load_model(model_file)
    settings = use_settings(model, pairs)
    options = top, min_probability, settings["ranking"], explain
    model.check_options(*options)
    failures: Failures = []
    catalogue = None
    if len(sources) == 1 and sources[0].suffix.lower() in SUFFIXES and not sources[0].is_dir():
        catalogue = Catalogue(sources[0], settings)
        out, tracks = _new_table(sources[0], catalogue.suffix, out, force), catalogue.untagged
        is_ours = partial(catalogue.is_earlier_copy, vocabulary=model.vocabulary)
        audio = (entry.path for entry in catalogue.entries)
        inputs = sources[0], model_file, settings["precomputed"], *audio
        guard([Output(out, "a filled copy of this table", is_ours)], inputs, force)
        for note in catalogue.notes + catalogue.check_vocabulary(model.vocabulary):
            log.warning("%s", note)
    elif out:
        raise SmlentfError(
            "--out is for filling a table; for files and folders, redirect --format csv."
        )
    else:
        scan = common.find_audio(sources)
        tracks, failures = scan.tracks, scan.failures
    tagged: Tagged = (
        pair
        for batch, views in listen(model, tracks, settings, cores, failures)
        for pair in zip(batch, model.tag_features(views, *options))
    )
    if catalogue and out:
        tagged = list(tagged)
        catalogue.write(out, {track.row: [tag.name for tag in tags] for track, tags in tagged})
    {"table": _print_table, "csv": _print_csv, "json": _print_json}[output](tagged, explain)
    if out:
        log.info(
            "Wrote %s, with %d of %d untagged rows filled.",
            out,
            sum(bool(tags) for _, tags in tagged),
            len(tracks),
        )
    return common.report_failures(failures)
