"""Which of the requested systems and values of k a collection can support."""

import math
from collections.abc import Callable

from smlentf.collection.tracks import Collection
from smlentf.errors import SmlentfError
from smlentf.settings import PRESETS, Settings
from smlentf.systems import SYSTEMS, System, system

Warn = Callable[[str], None]
_PAPER_K = 150


def _lacks(candidate: System, collection: Collection, settings: Settings) -> str | None:
    if candidate.annotator.name == "human" and not collection.answers:
        return "each listener's answers, which only the cal500 preset has"
    if candidate.features and not candidate.needs_audio and not settings["precomputed"]:
        return "a table of embeddings: set precomputed=FILE"
    if candidate.needs_audio and not collection.has_audio:
        return (
            f"audio, and {collection.source} names none; add a `path` column, or change `systems`"
        )
    return None


def choose_systems(collection: Collection, settings: Settings, warn: Warn) -> list[System]:
    asked = list(settings["systems"])
    names = [*(SYSTEMS if "all" in asked else ()), *(name for name in asked if name != "all")]
    if settings["lambda_sweep"]:
        names += ["smlentf", *(f"smlentf@{weight:g}" for weight in settings["lambda_sweep"])]
    chosen, deaf = [], []
    for name in dict.fromkeys([*names, "frequent"]):  # Every figure shows `frequent`.
        candidate = system(name, settings)
        need = _lacks(candidate, collection, settings)
        if not need:
            chosen.append(candidate)
        elif candidate.needs_audio and (name not in asked or settings["collection"] in PRESETS):
            deaf.append(name)
        elif name in asked:
            raise SmlentfError(f"The system {name} needs {need}.")
    if deaf:
        warn(f"There is no audio, so these systems are left out: {', '.join(deaf)}.")
    if settings["precomputed"] and not any(
        each.features and not each.needs_audio for each in chosen
    ):
        warn("`precomputed` names a table, but no system reads it; add precomputed to `systems`.")
    return chosen


def choose_trainable(name: str, collection: Collection, settings: Settings) -> System:
    chosen = system(name, settings)
    if chosen.features is None:
        raise SmlentfError(f"The system {name} hears nothing, so it makes no model; use cortical.")
    if need := _lacks(chosen, collection, settings):
        raise SmlentfError(f"The system {name} needs {need}.")
    return chosen


def choose_dimensions(
    chosen: System, training_tracks: int, settings: Settings, warn: Warn
) -> list[int]:
    """The dictionary must have more atoms than dimensions, and an embedding cannot add any."""
    if chosen.embedding is None:
        return []
    octaves = math.log2(settings["cochlea_high"] / settings["cochlea_low"])
    features = round(octaves * settings["filters_per_octave"]) * len(settings["rates"])
    most, reason = min(
        (training_tracks - 1, f"a fold has only {training_tracks} training tracks"),
        (features, f"there are only {features} features"),
        (chosen.embedding.settings.get("mle_directions", features + 1), "mle_directions is lower"),
    )
    wanted = sorted(set(settings["dimensions"]))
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
