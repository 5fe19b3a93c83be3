"""Learn a library's own tagger from its tags and answers, and keep it until they change."""

import logging
from contextlib import suppress
from pathlib import Path

import msgspec

from smlentf import __version__
from smlentf.core.arrays import stack
from smlentf.core.errors import SmlentfError
from smlentf.core.files import digest
from smlentf.core.limits import MIN_TRACKS
from smlentf.core.platforms import real_path
from smlentf.core.tracks import Collection
from smlentf.library.index import recording_of, store_folder
from smlentf.library.library import Library
from smlentf.library.sample import sample_to_learn
from smlentf.library.store import cache_key
from smlentf.method.annotation.starter import calibration
from smlentf.method.parts import FeatureSet
from smlentf.systems.system import System, for_tagging, system
from smlentf.tagging.model.loading import load_model
from smlentf.tagging.model.model import Model
from smlentf.tagging.model.starter import answers_anchor, with_starter
from smlentf.tagging.model.tagger import Tagger
from smlentf.tagging.model.train import Training, fit_model

log = logging.getLogger(__name__)
_LEARNING_SETTINGS = ("min_precision", "context", "tags_per_track", "tag_aliases", "placeholders")


def _file_for(library: Library, collection: Collection, chosen: System) -> Path:
    """Return a name in the cache that tells the sources, and all that the tagger would learn."""
    tracks = [
        (track.id, recording_of(track.path), track.artist, track.album, track.labels)
        for track in collection.tracks
    ]
    blanks = [(sorted(track.blank), sorted(track.unknown)) for track in collection.tracks]
    features = [cache_key(part) for part in chosen.features if isinstance(part, FeatureSet)]
    settings = chosen.values() | chosen.settings.pick(*_LEARNING_SETTINGS)
    starter = [numbers.tolist() for numbers in calibration()]
    facts = tracks, blanks, collection.questions, features, settings, str(starter), __version__
    sources = digest(sorted(map(real_path, library.sources)))
    return store_folder("taggers") / f"{sources}-{digest(msgspec.to_builtins(facts))}.smlentf"


def _keep(model: Model, file: Path) -> None:
    with suppress(OSError, SmlentfError):  # A cache that cannot be written only costs time.
        for earlier in file.parent.glob(f"{file.name.partition('-')[0]}-*.smlentf"):
            earlier.unlink(missing_ok=True)
        model.save(file)


def _anchored(training: Training) -> Training:
    """Have a model read the answers that the starter reads, and none beside its file."""
    training.model.path = answers_anchor()
    return training


def learn(library: Library, system_name: str, cores: int, again: bool = False) -> Training | None:
    """Return what a library's labels teach, or None if they are too few.

    A model from the cache has no suggestions, so `again` trains it in any case.
    """
    if not (library.answers or any(track.tags for track in library.tracks)):
        return None
    sample = sample_to_learn(library, cores)
    if (collection := sample.collection).problems:
        return None
    chosen = for_tagging(system(system_name, library.settings))
    sample.examine(chosen.features)
    file = _file_for(library, collection, chosen)
    if not again:
        with suppress(OSError, SmlentfError):
            return _anchored(Training(load_model(file), []))
    views = [found.views for _, found in sample.features(chosen.features, collection.tracks)]
    if len(views) < MIN_TRACKS:
        return None
    collection = collection.without(dict(sample.failures))
    if not collection.vocabulary:
        return None
    training = fit_model(chosen, collection, stack(views), library.settings)
    _keep(training.model, file)
    return _anchored(training)


def own_tagger(starter: Tagger, system_name: str = "hybrid") -> Tagger:
    """Return the tagger that starts from the starter words, and has learned from its library."""
    library = starter.library
    if (training := learn(library, system_name, library.cores)) is None:
        log.info(
            "These tracks have %s tags of yours to learn from, so the starter words are used. If "
            "you have tagged other music, name that too.",
            "too few" if any(track.tags for track in library.tracks) else "no",
        )
        return starter
    own = training.model
    log.info(
        "Learned %d of your tags from %d track(s) that you have tagged or answered on, beside the "
        "starter words.",
        *(len(own.vocabulary), own.training_tags.any(axis=1).sum()),
    )
    return Tagger(with_starter(own), starter.settings, library)
