"""Tag the untagged rows of a table, into a new table."""

import logging
from functools import partial
from pathlib import Path
from typing import NamedTuple

from smlentf.core.errors import SmlentfError
from smlentf.io.guard import Output, guard
from smlentf.io.tables.fill import Catalogue
from smlentf.tagging.model import TagOptions
from smlentf.tagging.tag import Tagged, Tagger

log = logging.getLogger(__name__)


class Filling(NamedTuple):
    path: Path
    tagged: list[Tagged]
    untagged_rows: int  # In the old table.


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


def fill(
    tagger: Tagger, table: Path, out: Path | None, options: TagOptions, force: bool = False
) -> Filling:
    catalogue, vocabulary = Catalogue(table, tagger.settings), tagger.model.vocabulary
    out = _new_table(table, catalogue.suffix, out, force)
    is_ours = partial(catalogue.is_earlier_copy, vocabulary=vocabulary)
    inputs = [str(table), *tagger.protected_paths, *(entry.path for entry in catalogue.entries)]
    guard([Output(out, "a filled copy of this table", is_ours)], inputs, force)
    for note in catalogue.notes + catalogue.check_vocabulary(vocabulary):
        log.warning("%s", note)
    tagged = list(tagger.tag(catalogue.untagged, options))
    catalogue.write(out, {track.row: [tag.name for tag in tags] for track, tags in tagged})
    return Filling(out, tagged, len(catalogue.untagged))
