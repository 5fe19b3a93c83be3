"""Write the plan of changes into a new table: guesses into blank fields, and every answer."""

import logging
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from smlentf.core.arrays import Array
from smlentf.core.errors import SmlentfError
from smlentf.core.labelling import context_of
from smlentf.core.names import name_key
from smlentf.core.tracks import Track
from smlentf.io.guard import Output, guard
from smlentf.model.choosing import TagOptions
from smlentf.model.tagger import Tagged, Tagger
from smlentf.writing.catalogue import Catalogue
from smlentf.writing.plan import GuessPlan

log = logging.getLogger(__name__)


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


class Filling(NamedTuple):
    """Holds a new table that is ready to be written."""

    catalogue: Catalogue
    path: Path
    tagged: list[Tagged]  # There is one for each row with a blank.
    min_precision: float | None  # It is given if it chose the tags.

    def rows(self) -> Iterator[tuple[str, str, str, str]]:
        """Yield each change as a track, no field, what it loses and what it gains."""
        for track, tags, *_ in self.tagged:
            if guesses := [tag.name for tag in tags if name_key(tag.name) not in track.answers]:
                yield track.id, "", "", "; ".join(guesses)
        for name, tag, is_true in self.catalogue.corrections:
            yield (name, "", "", tag) if is_true else (name, "", tag, "")

    def write(self) -> None:
        """Write the table."""
        self.catalogue.write(self.path)


def plan_table(
    tagger: Tagger, out: Path | None, options: TagOptions, force: bool = False
) -> Filling:
    """Work out the filled copy of the table that is the library's only source."""
    (table,), model, vocabulary = tagger.library.sources, tagger.model, tagger.model.vocabulary
    catalogue = Catalogue(table, tagger.settings)
    out = _new_table(table, catalogue.suffix, out, force)
    is_ours = partial(catalogue.is_earlier_copy, vocabulary=vocabulary)
    inputs = [str(table), *tagger.protected_paths, *(entry.path for entry in catalogue.entries)]
    guard([Output(out, "a filled copy of this table", is_ours)], inputs, force)
    if options.top is options.min_probability is model.header.min_precision is None:
        log.warning(
            "This model has no thresholds, so it writes its likeliest tags; train it again."
        )
        options = options._replace(top=model.header.usual_tags)
    catalogue.place_tags(dict(zip(vocabulary, model.fields)))
    columns = np.array([catalogue.columns.get(name_key(tag), -1) for tag in vocabulary])
    # A tag with no column is never written, so it may count as one of any field.
    fields = np.where(columns < 0, columns.max(), columns) * (catalogue.layout.kind != "grades")
    in_table = context_of(catalogue.entries, vocabulary, {}).positive
    plan, held = GuessPlan(tagger, options, fields, in_table), {}
    for entry, positive in zip(catalogue.entries, in_table):
        full = (tags for tags in plan.exclusive if positive[tags].any())
        held[entry.row] = np.any([positive, *full], axis=0)

    def wanted(tracks: Sequence[Track]) -> Array:
        is_open = [np.isin(columns, list(catalogue.open_columns[track.row])) for track in tracks]
        return (
            np.array(is_open) & ~np.array([held[t.row] for t in tracks]) & tagger.guessable(tracks)
        )

    tracks, tagged = tagger.library.tracks, []
    is_trusted = plan.options.top == "trusted"
    for found in plan.tagged([t for t in tracks if t.row in catalogue.open_columns], wanted):
        guesses = [tag.name for tag in found.tags if name_key(tag.name) not in found.track.answers]
        for entry in catalogue.rows_of(found.track):
            catalogue.add(entry.row, guesses, are_guesses=True, with_zeros=not is_trusted)
            tagged.append(found._replace(track=replace(found.track, id=entry.id, row=entry.row)))
    taught = {key for track in tracks for key, each in track.answers.items() if each.is_true}
    for track in tracks:
        catalogue.correct(track, taught)
    for note in catalogue.notes:
        log.warning("%s", note)
    return Filling(catalogue, out, tagged, model.header.min_precision if is_trusted else None)
