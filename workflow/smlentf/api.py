"""Define the public functions, apart from `load_model`."""

import logging
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from smlentf.core.arrays import Array, Views
from smlentf.core.errors import SmlentfError
from smlentf.core.names import category_of
from smlentf.method.parts import FeatureSet
from smlentf.systems import registry
from smlentf.systems.configure import resolve
from smlentf.tagging.model.model import Model, named_analyses

if TYPE_CHECKING:
    from smlentf.tagging.search.playlists import Match

log = logging.getLogger(__name__)
Paths = str | Path | Sequence[str | Path]


class TrackInfo(NamedTuple):
    """Describes a track, with the tags that a person has given it. `track` is its id."""

    track: str
    path: str
    artist: str
    album: str
    title: str
    tags: frozenset[str]


class Guess(NamedTuple):
    """Holds a tag for a blank field of a track. `track` is the track's id in its source."""

    track: str
    path: str
    field: str
    tag: str
    probability: float | None


def _paths(given: Paths) -> list[Path]:
    return [Path(given)] if isinstance(given, str | Path) else list(map(Path, given))


def extract_features(
    audio: str | Path | Array,
    sample_rate: int | None = None,
    *,
    kind: str = "cortical",
    **settings: Any,
) -> Views:
    """Return the features of a file, or of samples at `sample_rate`, as a dictionary of arrays.

    `kind` is cortical, pretrained, mfcc, a plug-in's feature set, or modulations, which gives the
    paper's 96 x 8 matrix.
    """
    entry = registry.find("features", kind)
    if entry is None or not issubclass(entry.item, FeatureSet):
        known = (part.name for part in registry.part_classes(True) if issubclass(part, FeatureSet))
        raise SmlentfError(f"There are no features {kind!r}; choose from {', '.join(known)}.")
    return named_analyses([entry.item.configured(resolve(settings))], audio, sample_rate)[0].views


def train(
    tracks: Paths,
    *,
    system: str = "hybrid",
    cores: int = 1,
    **settings: Any,
) -> Model:
    """Return a `Model` that is trained on a source or a list of them, as by `smlentf train`."""
    from smlentf.library.collections.download import (
        prepared,  # Extracting needs few of these imports.
    )
    from smlentf.library.library import Library
    from smlentf.tagging.model import train

    library = Library.open(prepared(resolve({**settings, "collection": tracks})), cores=cores)
    return train.train(library.training, system, train.TrainingFiles()).model


def read_tracks(sources: Paths, **settings: Any) -> list[TrackInfo]:
    """Return a `TrackInfo` for every track of some sources, tagged or not, in order of id."""
    from smlentf.library.library import Library

    found = Library.open(resolve({**settings, "collection": _paths(sources)})).training.collection
    for problem in found.problems:
        log.warning("%s", problem)
    tracks = [*found.tracks, *(each for each, _ in found.left_out)]
    return sorted(TrackInfo(t.id, t.path, t.artist, t.album, t.title, t.tags) for t in tracks)


def guess(
    sources: Paths,
    *,
    model: Model | None = None,
    top: int | str | None = None,
    min_probability: float | None = None,
    cores: int = 1,
    **settings: Any,
) -> list[Guess]:
    """Return a `Guess` for each guess that `smlentf tag` would add, and write nothing.

    They are those for the files or, if the only source is a table, for its filled copy. With no
    model, they come from the library's own tagger. A file that cannot be used gets a warning.
    """
    from smlentf.tagging.model.choosing import TagOptions
    from smlentf.tagging.model.own_tagger import own_tagger
    from smlentf.tagging.model.starter import starter_model
    from smlentf.tagging.model.tagger import Tagger, settings_for
    from smlentf.tagging.writing.plan import plan
    from smlentf.tagging.writing.table import destination_of

    first = model or starter_model()
    tagger = Tagger.open(first, settings_for(first, settings), _paths(sources), cores)
    tagger = tagger if model else own_tagger(tagger)
    options = TagOptions(top, min_probability, tagger.settings.ranking)
    found = [
        Guess(
            each.track.id, each.track.path, new.home, category_of(new.word)[1], new.tag.probability
        )
        for each in plan(tagger, options, destination_of(tagger))
        for new in each.new_guesses
    ]
    for failure in tagger.library.failures:
        log.warning("%s.", failure)
    return found


def search(
    sources: Paths,
    tags: str | Sequence[str] = (),
    *,
    model: Model | None = None,
    without: str | Sequence[str] = (),
    like: Paths = (),
    where: str | Sequence[str] = (),
    new: bool = False,
    min_probability: float | None = None,
    top: int | None = 20,
    per_artist: int | None = None,
    minutes: float | None = None,
    passages: bool = False,
    playlist: str | Path | None = None,
    system: str = "",
    cores: int = 1,
    **settings: Any,
) -> "list[Match]":
    """Rank tracks as `smlentf search` does, and return a `Match` for each, the best first.

    `without` is the option `--not`, and the other keywords are the options of the same names.
    A file that cannot be used gets a warning.
    """
    from smlentf.tagging.search import search
    from smlentf.tagging.search.playlists import Limits

    lists = ([each] if isinstance(each, str) else each for each in (tags, without, where))
    wanted, unwanted, filters = lists
    query = search.Query(wanted, unwanted, _paths(like), min_probability, passages, filters, new)
    limits, out = Limits(top, per_artist, minutes), Path(playlist) if playlist else None
    matches, _, failures = search.search(
        _paths(sources), model, query, limits, settings, cores, out, system_name=system
    )
    for failure in failures:
        log.warning("%s.", failure)
    return matches
