"""Which of the requested systems and values of k a collection can support."""

from collections.abc import Callable

from smlentf.core.errors import SmlentfError
from smlentf.core.settings import Settings
from smlentf.core.tracks import Collection
from smlentf.systems import registry
from smlentf.systems.configure import part_files
from smlentf.systems.parts import Control, FeatureSet, FeatureTable
from smlentf.systems.system import System, system

Warn = Callable[[str], None]
_PAPER_K = 150


def lacking_table(candidate: System) -> str | None:
    tables = (each for each in candidate.features if isinstance(each, FeatureTable))
    return next(filter(None, (table.lacks() for table in tables)), None)


def _lacks(candidate: System, collection: Collection) -> str | None:
    annotator = candidate.annotator
    if isinstance(annotator, Control) and annotator.needs_answers and not collection.answers:
        return "each listener's answers, which only the cal500 preset has"
    if candidate.needs_audio and not collection.has_audio:
        return (
            f"audio, and {collection.source} names none; add a `path` column, or change `systems`"
        )
    return lacking_table(candidate)


def choose_systems(collection: Collection, settings: Settings, warn: Warn) -> list[System]:
    asked = [name for name in settings.systems if name != "all"]
    names = [*(registry.names("system") if "all" in settings.systems else ()), *asked]
    if settings.lambda_sweep:
        names += ["smlentf", *(f"smlentf@{weight:g}" for weight in settings.lambda_sweep)]
    chosen, without_audio = [], []
    for name in dict.fromkeys([*names, "frequent"]):  # Every figure shows `frequent`.
        candidate = system(name, settings)
        need = _lacks(candidate, collection)
        no_audio = candidate.needs_audio and not collection.has_audio
        if not need:
            chosen.append(candidate)
        elif no_audio and (name not in asked or settings.preset):
            without_audio.append(name)
        elif name in asked:
            raise SmlentfError(f"The system {name} needs {need}.")
    if without_audio:
        warn(f"There is no audio, so these systems are left out: {', '.join(without_audio)}.")
    used = {name for each in chosen for name in each.values()}
    for name, file in part_files(settings).items():
        if file and name not in used:
            warn(f"`{name}` names a file, but no system reads it; add one that does to `systems`.")
    return chosen


def choose_trainable(name: str, collection: Collection, settings: Settings) -> System:
    chosen = system(name, settings)
    if not chosen.features:
        raise SmlentfError(f"The system {name} hears nothing, so it makes no model; use cortical.")
    if need := _lacks(chosen, collection):
        raise SmlentfError(f"The system {name} needs {need}.")
    return chosen


def choose_dimensions(
    chosen: System, training_tracks: int, settings: Settings, warn: Warn
) -> list[int]:
    """The dictionary must have more atoms than dimensions, and an embedding cannot add any."""
    if chosen.embedding is None:
        return []
    limits = [(training_tracks - 1, f"a fold has only {training_tracks} training tracks")]
    sizes = [each.size() if isinstance(each, FeatureSet) else None for each in chosen.features]
    if None not in sizes:
        features = sum(filter(None, sizes))
        limits.append((features, f"there are only {features} features"))
    if own := chosen.embedding.most_dimensions():
        limits.append(own)
    most, reason = min(limits)
    wanted = sorted(set(settings.dimensions))
    if wanted[0] > most:
        raise SmlentfError(
            f"Every value in `dimensions` is too large: {reason}. Set dimensions={most} or less."
        )
    if wanted[-1] > most:
        warn(f"k = {', '.join(str(k) for k in wanted if k > most)} left out: {reason}.")
    return [k for k in wanted if k <= most]


def model_dimension(chosen: System, training_tracks: int, settings: Settings) -> int:
    """Of the usable values of k, the nearest to the paper's best; 0 with no embedding."""
    usable = choose_dimensions(chosen, training_tracks, settings, lambda _: None)
    return min(usable, key=lambda k: abs(k - _PAPER_K), default=0)
