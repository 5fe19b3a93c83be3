"""Turn Snakemake's `config` into the settings, and pick those that each job depends on."""

import os
import re
from pathlib import Path
from typing import Any

import msgspec

from smlentf.core.errors import SmlentfError, did_you_mean, warn
from smlentf.core.files import content_stamp
from smlentf.core.platforms import check_workflow_can_run
from smlentf.core.settings import Settings
from smlentf.method.parts import Part
from smlentf.pipeline.plan import Plan
from smlentf.systems.configure import Values, declared, edited, portable, resolve
from smlentf.systems.system import System

PLAIN_PATH = re.compile(r"[\w./][\w ./+@-]*")
"""Matches the paths that neither Snakemake nor a scheduler's shell reads a meaning into."""


def settings_of(given: Values, config: Values) -> Settings:
    """Return the settings, from what was `given` to Snakemake and from config.yaml beneath it.

    `smlentf run` gives its own under one key, so that they also win over a profile's.
    """
    check_workflow_can_run()
    own = {name: value for name, value in given.items() if not name.startswith("smlentf_")}
    in_file = {name: value for name, value in config.items() if name not in given}
    return resolve(own | given.get("smlentf_run", {}), edited(in_file))


def settings_of_module(config: Values) -> Settings:
    """Return the settings. The caller's may be among them, so an unknown key is no error."""
    check_workflow_can_run()
    known = declared(config)
    for name in config.keys() - known.keys():
        if advice := did_you_mean(str(name), known, 0.85):
            warn([f"smlentf has no setting {name!r}.{advice}"])
    return resolve({name: value for name, value in config.items() if name in known})


def as_typed(path: str | Path, config: Values) -> str:
    """Return a path as other rules would name it: relative, unless the user wrote it in full."""
    return str(path) if str(path) in str(config) else os.path.relpath(path)


def prefix_in_module(settings: Settings, config: Values) -> str:
    folder = as_typed(settings.results_folder, config)
    if not PLAIN_PATH.fullmatch(folder):
        raise SmlentfError(
            f"{settings.results}: in a module, give `results` a name of letters, digits, - and _."
        )
    return "" if folder == "." else f"{folder}/"


def values_of(part: Part) -> dict[str, Any]:
    """Return a part's settings, without those that say where things are on this machine."""
    return portable(msgspec.to_builtins(part))


def chosen(settings: Settings, *names: str) -> dict[str, Any]:
    """Return those of some settings that are not at their defaults, to keep a reason short."""
    values, known = portable(settings.pick(*sorted(names))), declared(names)
    return {name: value for name, value in values.items() if value != known[name].default}


def annotation_settings(system: System) -> dict[str, Any]:
    names = ["context", "seed", "projection"] if system.embedding else ["context", "seed"]
    return values_of(system.annotator) | system.settings.pick(*names, "degradation")


def encoder_source(name: str, settings: Settings) -> dict[str, Any]:
    """Return which model an encoder is, with a folder's content in place of its path."""
    model = settings.encoders[name]
    is_trusted = name in settings.trust_remote_code or model in settings.trust_remote_code
    source = content_stamp(model) if Path(model).is_absolute() else model
    return {"model": source, "is_trusted": is_trusted}


def model_settings(system: System) -> dict[str, Any]:
    from smlentf.tagging.model.retraining import training_settings

    recipe = {"system": system.recipe, "features": system.feature_names}
    return recipe | portable(system.values()) | training_settings(system)


def for_scripts(plan: Plan, prefix: str) -> dict[str, Any]:
    """Return what scripts find in `snakemake.config`. Unlike params, it may change with no rerun.

    That lets it hold absolute paths, in a project that may be moved.
    """
    parts: dict[str, Part] = {f"features/{name}": part for name, part in plan.features.items()}
    parts |= {
        f"embedding/{name}": s.embedding for name, s in plan.embeddings.items() if s.embedding
    }
    paths = {
        name: {key: value for key, value in part.values().items() if key not in values_of(part)}
        for name, part in parts.items()
    }
    return {
        "settings": msgspec.to_builtins(plan.settings),
        "paths": paths,
        "prefix": prefix,
        "folds_per_repeat": plan.folds_per_repeat,
    }
