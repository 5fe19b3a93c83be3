"""Present the plan as a filled copy of a table."""

import logging
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from smlentf.core.errors import SmlentfError
from smlentf.core.guard import Output, guard
from smlentf.core.names import name_key
from smlentf.library.scan import kind_of
from smlentf.library.tables.layout import NoTagsError
from smlentf.tagging.model.choosing import TagOptions
from smlentf.tagging.model.tagger import Tagger
from smlentf.tagging.writing.catalogue import Catalogue
from smlentf.tagging.writing.destination import Destination, Files
from smlentf.tagging.writing.left_out import without_left_out
from smlentf.tagging.writing.plan import plan
from smlentf.tagging.writing.planned import BLANK, Planned

log = logging.getLogger(__name__)


def is_one_table(sources: Sequence[Path]) -> bool:
    """Tell whether the only source is a table, which then takes the tags."""
    return len(sources) == 1 and kind_of(sources[0], "files") == "table"


def catalogue_of(tagger: Tagger) -> Catalogue:
    """Open the table that is the library's only source, as the place where the tags go."""
    library, model = tagger.library, tagger.model
    catalogue = Catalogue(library.sources[0], tagger.settings)
    answers = (each for own in library.last_answers.values() for each in own)
    taught = {name_key(each.tag) for each in answers if each.is_yes}
    catalogue.place_tags(dict(zip(model.vocabulary, model.fields)), taught)
    return catalogue


def destination_of(tagger: Tagger) -> Destination:
    """Return where the tags go by default: into a lone table with tags, or else into the files."""
    with suppress(NoTagsError):
        if is_one_table(tagger.library.sources):
            return catalogue_of(tagger)
    return Files(tagger.library)


class Filling(NamedTuple):
    """Holds a new table that is ready to be written."""

    catalogue: Catalogue
    output: Output
    path: Path
    planned: list[Planned]
    is_trusted: bool  # Whether the thresholds chose the tags.

    def write(self) -> None:
        """Write the table."""
        self.catalogue.write(self.path)
        self.output.remember()


def fill_table(
    tagger: Tagger,
    catalogue: Catalogue,
    out: Path | None,
    options: TagOptions,
    force: bool = False,
    planned: list[Planned] | None = None,
) -> Filling:
    """Work out the filled copy of a table, from a plan that is given or else from a new one."""
    table, header = tagger.library.sources[0], tagger.model.header
    out = out or table.with_name(f"{table.stem}.tagged{catalogue.suffix}")
    if out.suffix.lower() != (suffix := catalogue.suffix).lower():
        raise SmlentfError(f"{out}: the new table is a {suffix} file; end its name in {suffix}.")
    output = Output(out, "a filled table", "name another file with --out")
    inputs = [str(table), *tagger.protected_paths, *(entry.path for entry in catalogue.entries)]
    guard([output], inputs, force)
    if options.top is options.min_probability is header.min_precision is None:
        log.warning(
            "This model has no thresholds, so it writes its likeliest tags; train it again."
        )
        options = options._replace(top=header.usual_tags)
    is_trusted = options.top == "trusted" or options.top is options.min_probability is None
    if planned is None:
        planned = list(without_left_out(plan(tagger, options, catalogue), tagger))
    if not planned and (failures := tagger.library.failures):
        raise SmlentfError(f"{table}: no row can be tagged, so nothing is written. {failures[0]}.")
    for each in planned:
        for name in each.changed_fields:
            before = each.before.get(name, BLANK)
            catalogue.change(each.track, name, before, each.after[name], with_zeros=not is_trusted)
    for note in catalogue.notes:
        log.warning("%s", note)
    return Filling(catalogue, output, out, planned, is_trusted)
