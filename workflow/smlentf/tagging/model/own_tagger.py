"""Learn a library's own tagger from its tags and answers, and keep it while they change little."""

import logging
from collections.abc import Collection, Mapping
from contextlib import suppress
from pathlib import Path

import msgspec
import numpy as np

from smlentf import __version__
from smlentf.core.arrays import prefixed, section, stack
from smlentf.core.errors import SmlentfError
from smlentf.core.files import atomic, digest
from smlentf.core.limits import MIN_TRACKS
from smlentf.core.names import name_key
from smlentf.core.platforms import real_path
from smlentf.library.answers import answers_digest
from smlentf.library.index import store_folder
from smlentf.library.library import Library
from smlentf.library.sample import answered_elsewhere, as_taught, our_playlists, sample_to_learn
from smlentf.library.store import cache_key
from smlentf.method.annotation import name_counts
from smlentf.method.annotation.starter import calibration
from smlentf.method.parts import FeatureSet
from smlentf.systems.system import System, for_tagging, system
from smlentf.tagging.model.lessons import Lesson, can_wait, changed_artists, lessons_of
from smlentf.tagging.model.loading import load_model
from smlentf.tagging.model.model import Model
from smlentf.tagging.model.starter import answers_anchor, with_starter
from smlentf.tagging.model.tagger import Tagger
from smlentf.tagging.model.train import Training, fit_model

log = logging.getLogger(__name__)
_LEARNING_SETTINGS = ("min_precision", "context", "tags_per_track", "tag_aliases", "placeholders")
TALLIES = "annotator/context/artist", "annotator/context/album"  # Sections of a model's state.


class _Kept(msgspec.Struct):
    """Says, in a file beside a tagger in the cache, what that has learned from."""

    model: str  # Its `cache_key`.
    with_blanks: bool
    lessons: list[Lesson]


def _file_for(library: Library, chosen: System) -> Path:
    """Return a name in the cache that tells the sources, the answers and the settings."""
    features = [cache_key(part) for part in chosen.features if isinstance(part, FeatureSet)]
    settings = chosen.values() | chosen.settings.pick(*_LEARNING_SETTINGS)
    starter = [numbers.tolist() for numbers in calibration()]
    answers = answers_digest(library.answers), [each.path for each in answered_elsewhere(library)]
    fields = library.about.read, sorted(library.about.asked)
    facts = answers, fields, features, settings, str(starter), __version__
    sources = digest(sorted(map(real_path, library.sources)))
    return store_folder("taggers") / f"{sources}-{digest(msgspec.to_builtins(facts))}.smlentf"


def _keep(model: Model, file: Path, library: Library, with_blanks: bool) -> None:
    kept = _Kept(model.cache_key, with_blanks, lessons_of(library, with_blanks))
    with suppress(OSError, UnicodeError, SmlentfError):  # A failure to keep it only costs time.
        for earlier in file.parent.glob(f"{file.name.partition('-')[0]}-*"):
            earlier.unlink(missing_ok=True)
        model.save(file)
        with atomic(file.with_suffix(".lessons"), sync=False) as partial:
            partial.write_bytes(msgspec.msgpack.encode(kept))


def _recount(model: Model, library: Library, artists: Mapping[str, str]) -> None:
    """Bring the clues of some artists and their albums up to date, which takes no training."""
    our_lists, model.recounted = our_playlists(library), artists
    theirs = (track for track in library.tracks if name_key(track.artist) in artists)
    taught = [own for track in theirs if (own := as_taught(track, our_lists)).labels]
    clues = Tagger(model, library.settings, library).context(taught)
    for name, of in zip(TALLIES, (clues.artists, clues.albums)):
        old, new = section(name, model.state), name_counts.tally(of, clues.positive, clues.known)
        # An album's key ends in its artist's.
        is_theirs = np.array([key.rpartition("\n")[2] in artists for key in old["names"]], bool)
        model.state |= prefixed(name, name_counts.replaced(old, is_theirs, new))


def _recalled(
    file: Path, library: Library, asked: Collection[str], explains: bool
) -> Training | None:
    """Return the tagger in the cache, unless the library has since changed too much."""
    with suppress(OSError, SmlentfError, ValueError):
        kept = msgspec.msgpack.decode(file.with_suffix(".lessons").read_bytes(), type=_Kept)
        present = lessons_of(library, kept.with_blanks)
        if explains and {each.path for each in kept.lessons} - {each.path for each in present}:
            return None
        if can_wait(kept.lessons, present, set(map(name_key, asked))):
            model = load_model(file)
            if model.cache_key == kept.model:
                if model.header.uses_context and (
                    changed := changed_artists(kept.lessons, present)
                ):
                    _recount(model, library, changed)
                return Training(model, [])
    return None


def _trained(file: Path, library: Library, chosen: System, cores: int) -> Training | None:
    sample = sample_to_learn(library, cores)
    if (collection := sample.collection).problems:
        return None
    views = [found.views for _, found in sample.features(chosen.features, collection.tracks)]
    if len(views) < MIN_TRACKS:
        return None
    collection = collection.without(dict(sample.failures))
    if not collection.vocabulary:
        return None
    training = fit_model(chosen, collection, stack(views), library.settings)
    _keep(training.model, file, library, with_blanks=bool(collection.stood_in))
    return training


def learn(
    library: Library,
    system_name: str,
    cores: int,
    again: bool = False,
    asked: Collection[str] = (),
    explains: bool = False,
) -> Training | None:
    """Return what a library's labels teach, or None if they are too few.

    A model from the cache has no suggestions, so `again` trains it in any case. It is trained
    sooner for a tag that is `asked` for, and if it `explains` by tracks that have since gone.
    """
    if not (library.answers or any(track.tags for track in library.tracks)):
        return None
    chosen = for_tagging(system(system_name, library.settings))
    file = _file_for(library, chosen)
    learned = None if again else _recalled(file, library, asked, explains)
    if learned := learned or _trained(file, library, chosen, cores):
        learned.model.path = answers_anchor()  # It reads the starter's answers, not its file's.
    return learned


def own_tagger(
    starter: Tagger,
    system_name: str = "hybrid",
    asked: Collection[str] = (),
    explains: bool = False,
) -> Tagger:
    """Return the tagger that starts from the starter words, and has learned from its library."""
    library = starter.library
    learned = learn(library, system_name, library.cores, asked=asked, explains=explains)
    if learned is None:
        log.info(
            "These tracks have %s tags of yours to learn from, so the starter words are used. If "
            "you have tagged other music, name that too.",
            "too few" if any(track.tags for track in library.tracks) else "no",
        )
        return starter
    own = learned.model
    log.info(
        "Learned %d of your tags from %d track(s) that you have tagged or answered on, beside the "
        "starter words.",
        *(len(own.vocabulary), own.training_tags.any(axis=1).sum()),
    )
    return Tagger(with_starter(own), starter.settings, library)
