"""Fill the blank fields of a table, into a new table."""

import logging
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

from smlentf.core.errors import SmlentfError
from smlentf.core.labelling import clues_of
from smlentf.core.names import name_key
from smlentf.core.tracks import Track
from smlentf.io.decisions import answered
from smlentf.io.guard import Output, guard
from smlentf.io.tables.fill import Catalogue
from smlentf.tagging.choosing import Room, TagOptions
from smlentf.tagging.model import Model
from smlentf.tagging.tag import Tagged, Tagger

log = logging.getLogger(__name__)


class Filling(NamedTuple):
    path: Path
    tagged: list[Tagged]
    rows_with_blanks: int  # In the old table.
    min_precision: float | None  # If that chose the tags.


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


def _by_default(model: Model, options: TagOptions) -> TagOptions:
    if options.top is not None or options.min_probability is not None:
        return options
    if model.header.min_precision is None:
        log.warning(
            "This model has no thresholds, so it writes its likeliest tags; train it again."
        )
        return options
    return options._replace(top="trusted")


def fill(
    tagger: Tagger,
    table: Path,
    out: Path | None,
    options: TagOptions,
    force: bool = False,
    dry_run: bool = False,
) -> Filling:
    catalogue, vocabulary = Catalogue(table, tagger.settings), tagger.model.vocabulary
    out = _new_table(table, catalogue.suffix, out, force)
    is_ours = partial(catalogue.is_earlier_copy, vocabulary=vocabulary)
    inputs = [str(table), *tagger.protected_paths, *(entry.path for entry in catalogue.entries)]
    guard([Output(out, "a filled copy of this table", is_ours)], inputs, force)
    model, options = tagger.model, _by_default(tagger.model, options)
    catalogue.place_tags(dict(zip(vocabulary, model.fields)))
    for note in catalogue.notes:
        log.warning("%s", note)
    columns = np.array([catalogue.columns.get(name_key(tag), -1) for tag in vocabulary])
    fields = columns >= 0 if catalogue.layout.kind == "grades" else columns
    # A number of tags that the user asks for is not cut down if there is only one place for them.
    is_counted = isinstance(options.top, int) and len(set(fields[columns >= 0])) == 1
    in_table = clues_of(catalogue.entries, vocabulary, {}).carried
    exclusive = [] if is_counted else model.of_one_value(fields, in_table)

    def room(tracks: Sequence[Track]) -> Room:
        wanted = [np.isin(columns, list(catalogue.open_columns[track.row])) for track in tracks]
        # An answer is written too, so only what the table holds counts as there already.
        held = [replace(track, tags=track.tags - track.yes) for track in tracks]
        carried = clues_of(held, vocabulary, {}).carried
        for tags in exclusive:
            carried |= tags & carried[:, tags].any(axis=1, keepdims=True)
        return Room(np.array(wanted) & ~carried, exclusive)

    tagged = list(
        tagger.tag(
            answered(catalogue.with_blanks, tagger.decisions),
            options,
            catalogue.answers.fields,
            room,
        )
    )
    names = {each.track.row: [tag.name for tag in each.tags] for each in tagged}
    is_trusted = options.top == "trusted"
    if not dry_run:
        sure = {each.track.row: each.track.yes for each in tagged}
        catalogue.write(out, names, with_zeros=not is_trusted, sure=sure)
    precision = model.header.min_precision if is_trusted else None
    return Filling(out, tagged, len(catalogue.open_columns), precision)
