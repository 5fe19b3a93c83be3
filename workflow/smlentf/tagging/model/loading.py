"""Load a model, and make sure that it works here."""

import math
from pathlib import Path
from typing import IO

import numpy as np

from smlentf.core.arrays import context_of, section
from smlentf.core.errors import SmlentfError
from smlentf.core.settings import Settings
from smlentf.core.tracks import Track
from smlentf.method.features.precomputed import table_files
from smlentf.systems.configure import from_values, portable
from smlentf.systems.system import System, system
from smlentf.tagging.model.header import Header
from smlentf.tagging.model.model import Model
from smlentf.tagging.model.modelfile import RefusedError, read_model

_MAX_FEATURES = 2**20


def system_of(header: Header, settings: Settings) -> System:
    """Build a model's system. A lone table given with no name serves as the one that it reads."""
    given = settings.of_parts["precomputed"]
    if header.tables:
        files = table_files(given)
        if isinstance(given, str) and len(header.tables) == 1:
            files = {header.tables[0]: given}
        settings = settings.changed({"precomputed": dict.fromkeys(header.tables, "") | files})
    built = system(header.recipe or header.system, settings, header.features or None)
    return built._replace(name=header.system)


def _system(path: Path, header: Header) -> System:
    """Look the system up among those installed, so that a file cannot name code to run."""
    try:
        found = system_of(header, from_values(portable(header.settings)))
    except SmlentfError as error:
        if not header.plugins:
            raise
        raise RefusedError(
            f"{path}: needs the plug-in {', '.join(header.plugins)}; install it in the version "
            f"that trained the model. {error}"
        ) from None
    for part in found.parts:
        if (version := header.part_versions.get(f"{part.kind}/{part.name}", 1)) != part.version:
            raise RefusedError(
                f"{path}: was trained with version {version} of the {part.kind} {part.name}, and "
                f"version {part.version} is installed; train it again."
            )
    return found


def _try_out(model: Model) -> None:
    """Use the model once, so that parts which do not fit fail here and not in a folder."""
    header = model.header
    if model.training_tags.shape != (len(header.tracks), len(header.vocabulary)):
        raise ValueError("its tracks and tags do not match")
    if sum(map(math.prod, header.views.values())) > _MAX_FEATURES:
        raise ValueError("its features are too large")
    views = {name: np.ones((1, *shape), np.float32) for name, shape in header.views.items()}
    optional = {len(header.known_artist_quality), len(header.fields)} - {0}
    if {len(header.quality), *optional} != {len(header.vocabulary)}:
        raise ValueError("its lists of tags do not match")
    if header.uses_context:
        track = Track("", artist=header.tracks[0][1])
        model.in_context(model.scores(views), context_of([track], header.vocabulary, {}))
    scores = model.scores(views)
    if (
        scores.score.shape != (1, len(header.vocabulary))
        or (scores.probability is not None) != header.probabilities
        or not model.system.features
    ):
        raise ValueError("its arrays do not match its header")


def _load(path: Path, file: IO[bytes]) -> Model:
    header, arrays = read_model(path, file)
    model = Model(
        _system(path, header),
        section("state", arrays),
        arrays["training_tags"],
        header,
        path.absolute(),
    )
    _try_out(model)
    return model


def load_model(path: str | Path) -> Model:
    """Read a model file. Nothing in it is executed."""
    path = Path(path)
    if not path.is_file():
        raise SmlentfError(f"{path}: no such model file; make one with `smlentf train`.")
    with path.open("rb") as file:
        try:
            return _load(path, file)
        except (RefusedError, MemoryError):
            raise
        except Exception as error:  # zip, zlib, JSON and NumPy each have their own for damage.
            cause = (str(error).splitlines() or [type(error).__name__])[0][:120]
            raise SmlentfError(
                f"{path}: is damaged or is not a model ({cause}); copy it again, or train it again."
            ) from None
