"""Decide which of the requested systems and values of k a collection can support."""

import re
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path

from smlentf.core.errors import SmlentfError, some
from smlentf.core.settings import Settings
from smlentf.core.tracks import Collection
from smlentf.method.parts import Control, FeatureSet, FeatureTable
from smlentf.systems import registry
from smlentf.systems.configure import part_files, part_reads
from smlentf.systems.system import System, for_tagging, table_names
from smlentf.systems.variants import LAMBDA_SWEEP, Variant, system_named, variants_of

Warn = Callable[[str], None]
_PAPER_K = 150


def lacking_table(candidate: System) -> str | None:
    tables = (each for each in candidate.features if isinstance(each, FeatureTable))
    return next(filter(None, (table.lacks() for table in tables)), None)


def _lacks(candidate: System, collection: Collection) -> str | None:
    annotator = candidate.annotator
    if isinstance(annotator, Control) and annotator.needs_listeners and not collection.listeners:
        return "each listener's answers, which only the cal500 preset has"
    if candidate.needs_audio and not collection.has_audio:
        return (
            f"audio, and {collection.source} names none; add a `path` column, or choose a system "
            "that reads your own embeddings, such as `precomputed`"
        )
    return lacking_table(candidate)


def _requested(
    settings: Settings, variants: Mapping[str, Variant], warn: Warn
) -> tuple[list[str], list[str]]:
    """Return every name to try, with sweeps expanded, and those the user asked for by name."""

    def points(name: str) -> list[str]:
        base, plus, annotator = name.partition("+")
        swept = (each for each in variants.values() if each.sweep == base)
        own = [each.name + plus + annotator for each in swept if base in settings.variants]
        return own or [name]

    listed = [name for name in settings.systems if name != "all"]
    every = []
    if "all" in settings.systems:
        every = [*registry.names("system"), *table_names(settings), *settings.variants]
    asked = [point for name in listed for point in points(name)]
    names = [*(point for name in every for point in points(name)), *asked]
    if settings.lambda_sweep:
        names += [
            "smlentf",
            *(name for name, each in variants.items() if each.sweep == LAMBDA_SWEEP),
        ]
    used = {re.split("[@+]", name)[0] for name in (*names, *(v.base for v in variants.values()))}
    if unused := [name for name in settings.variants if name not in used]:
        warn(f"These variants are not in `systems`, so they are not run: {some(unused)}.")
    names = [name for name in names if name not in settings.outside_scores]  # They are not run.
    return list(dict.fromkeys([*names, "frequent"])), asked  # Every figure shows `frequent`.


def files_read(chosen: System) -> list[str]:
    return [file for part in chosen.parts for file in part_reads(part)]


def _idle_changes(chosen: System, variant: Variant) -> list[str]:
    """Return the settings that a variant changes, but that its system does not use."""
    used = {*chosen.values(), "features", "tags_per_track", "ranking", "training_tracks"}
    if chosen.needs_audio:
        used.add("degradation")
    if chosen.sample:
        used.add("seed")
    if chosen.annotator.uses_context:
        used.add("context")
    if chosen.embedding:
        used.add("dimensions")
    return [name for name in variant.changes if name not in used]


def reading_notes(systems: Iterable[System], collection: Collection) -> list[str]:
    """Return warnings about the systems that cannot use all that the collection says."""
    listening, notes = [each for each in systems if each.features], []
    unable = [
        each.name for each in listening if each.uses_graph or not each.annotator.reads_unknown
    ]
    if unable and collection.has_unknown:
        notes.append(
            f"{some(unable)} cannot learn from known labels alone, so a blank field is read as "
            "no. The system cortical does not have this limit."
        )
    wanted = [each for each in listening if each.settings.context]
    if unable := [each.name for each in wanted if not each.annotator.uses_context]:
        notes.append(f"{some(unable)} cannot use context, so only the sound is used.")
    return notes


def choose_systems(collection: Collection, settings: Settings, warn: Warn) -> list[System]:
    variants = variants_of(settings)
    names, asked = _requested(settings, variants, warn)
    chosen, without_audio = [], []
    has_only_defaults = "systems" not in settings.given and settings.of_parts["precomputed"]
    for name in names:
        candidate = system_named(name, settings, variants)
        need = _lacks(candidate, collection)
        no_audio = candidate.needs_audio and not collection.has_audio
        if candidate.needs_weights and name not in (*asked, *variants):
            continue  # `all` must work with no network.
        if not need:
            chosen.append(candidate)
        elif no_audio and (name not in asked or settings.preset or has_only_defaults):
            without_audio.append(name)
        elif name in asked:
            raise SmlentfError(f"The system {name} needs {need}.")
        if name in variants and (idle := _idle_changes(candidate, variants[name])):
            warn(f"The variant {name} sets {some(idle)}, which {candidate.recipe} does not use.")
    if without_audio:
        warn(f"There is no audio, so these systems are left out: {', '.join(without_audio)}.")
    for note in reading_notes(chosen, collection):
        warn(note)
    read = {file for each in chosen for file in files_read(each)}
    for name, files in part_files(settings).items():
        if unread := [Path(file).name for file in files if file not in read]:
            warn(f"`{name}` names {some(unread)}, which none of `systems` reads.")
    run = {part.name for each in chosen for part in each.features}
    if unread := [name for name in settings.encoders if name not in run]:
        warn(f"`encoders` names {some(unread)}, which none of `systems` reads.")
    return chosen


def choose_trainable(name: str, collection: Collection, settings: Settings) -> System:
    chosen = system_named(name, settings, variants_of(settings))
    if not chosen.features:
        raise SmlentfError(f"The system {name} uses no audio, so it makes no model; use cortical.")
    if need := _lacks(chosen, collection):
        raise SmlentfError(f"The system {name} needs {need}.")
    return for_tagging(chosen)


def choose_dimensions(chosen: System, training_tracks: int, warn: Warn) -> list[int]:
    """Keep each k that is below the number of dictionary atoms, and at most that of features."""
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
    wanted = sorted(set(chosen.settings.dimensions))
    if wanted[0] > most:
        raise SmlentfError(
            f"Every value in `dimensions` is too large for {chosen.name}: {reason}. "
            f"Set dimensions={most} or less."
        )
    if wanted[-1] > most:
        too_large = ", ".join(str(k) for k in wanted if k > most)
        warn(f"These values of k are left out, because {reason}: {too_large}.")
    return [k for k in wanted if k <= most]


def model_dimension(chosen: System, training_tracks: int) -> int:
    """Return the usable k that is nearest to the paper's best, or 0 if there is no embedding."""
    usable = choose_dimensions(chosen, training_tracks, lambda _: None)
    return min(usable, key=lambda k: abs(k - _PAPER_K), default=0)
