"""Read embeddings as networks write them, with layers and frames, and pool each into one vector."""

import logging
import zipfile
import zlib
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack
from pathlib import Path

import numpy as np

from smlentf.core.arrays import Array, Views
from smlentf.core.errors import AudioError, Failure, SmlentfError, some
from smlentf.core.files import files_in
from smlentf.core.settings import Pooling
from smlentf.core.tracks import Track
from smlentf.library.paths import is_audio, path_id
from smlentf.method.parts import FeatureTable

log = logging.getLogger(__name__)
_FRAMES_AT_ONCE = 4096
_STATISTICS = {"mean": ["mean"], "mean_std": ["mean", "std"], "max": ["max"]}
_SHAPES = "(dimensions), (frames, dimensions) or (layers, frames, dimensions)"
_DAMAGE = OSError, ValueError, EOFError, zipfile.BadZipFile, zlib.error


def frame_statistics(blocks: Iterable[Array]) -> Views:
    """Return all that any pooling needs of some blocks of (..., frames, dimensions)."""
    frames, total, squares, highest = 0, np.zeros(1), np.zeros(1), np.full(1, -np.inf)
    for block in blocks:
        block = np.asarray(block, float)
        if not (np.abs(block) <= np.finfo(np.float32).max).all():
            raise AudioError("has NaN or infinite values in its embedding; compute it again")
        frames += block.shape[-2]
        total, squares = total + block.sum(axis=-2), squares + np.square(block).sum(axis=-2)
        highest = np.maximum(highest, block.max(axis=-2))
    mean = total / frames
    deviation = np.sqrt(np.maximum(squares / frames - mean**2, 0))
    statistics = {"mean": mean, "std": deviation, "max": highest}
    return {name: values.astype(np.float32) for name, values in statistics.items()}


def pooled(statistics: Views, pooling: Pooling) -> Views:
    return {"embedding": np.concatenate([statistics[name] for name in _STATISTICS[pooling]])}


def layer_number(layer: int, layers: int, owner: str) -> int:
    """Check a layer. An embedding with only one has no choice, so it can be fused with any."""
    if layers > 1 and not -layers <= layer < layers:
        raise SmlentfError(
            f"{owner} has {layers} layers, and `layer` is {layer}; give 0 to {layers - 1}."
        )
    return layer % layers


def _names(track: Track) -> Iterator[str]:
    """Yield what a track's array may be called, from the most particular name to the least."""
    parts = path_id(track.path).split("/") if track.path else []
    for name in (path_id(track.id), *("/".join(parts[at:]) for at in range(len(parts)))):
        yield name
        if is_audio(name):
            yield name.rpartition(".")[0]


def _open(source: Path, files: ExitStack) -> tuple[list[str], Callable[[str], Array]]:
    """Return the names of the arrays, and a function that reads one. Nothing is unpickled."""
    if source.is_dir():
        names = [name.removesuffix(".npy") for name in files_in(source) if name.endswith(".npy")]
        return names, lambda name: np.lib.format.open_memmap(source / f"{name}.npy", "r")
    try:
        archive = np.lib.npyio.NpzFile(files.enter_context(source.open("rb")), allow_pickle=False)
    except zipfile.BadZipFile:
        raise SmlentfError(f"{source}: damaged, or not an .npz file; save it again.") from None
    return archive.files, lambda name: np.asarray(archive[name])


def _read(load: Callable[[str], Array], name: str) -> Array:
    """Return an array as (layers, frames, dimensions), or raise AudioError with the cause."""
    try:
        array = load(name)
    except _DAMAGE:
        raise AudioError(
            "has an array that is damaged, or holds pickled objects; save plain numbers with "
            "numpy.save"
        ) from None
    if array.dtype.kind not in "fiub":
        raise AudioError(f"has an array of {array.dtype}; save real numbers")
    if array.ndim == 4 and 1 in array.shape[:2]:  # A network's batch of one track.
        array = array.squeeze(array.shape.index(1))
    if not (1 <= array.ndim <= 3 and array.size):
        raise AudioError(f"has an array of shape {array.shape}; save {_SHAPES}")
    return array


def read_arrays(part: FeatureTable, tracks: Sequence[Track]) -> list[Views | Failure]:
    """Return each track's embedding from a folder of .npy files or an .npz, or why it has none."""
    source, shapes = Path(part.file() or ""), {}
    with ExitStack() as files:
        names, load = _open(source, files)
        by_key = {path_id(name): name for name in names}
        own = [next(filter(None, map(by_key.get, _names(track))), "") for track in tracks]
        if tracks and not any(own):
            raise SmlentfError(
                f"{source}: has no array for any track, such as {some([t.id for t in tracks], 2)}; "
                f"name each after its track or its audio file. It has {some(names, 2) or 'none'}."
            )
        claims = defaultdict(set)
        for name, track in zip(own, tracks):
            claims[name].add(track.path or track.id)

        def embedding_of(track: Track, name: str) -> Views | Failure:
            if not name:
                return Failure(track.id, f"has no array in {source}; add one")
            try:
                if len(claims[name]) > 1:
                    raise AudioError("shares its array with another track; name each by its path")
                array = _read(load, name)
                if array.ndim == 2 and part.layer != -1:
                    raise SmlentfError(
                        f"{source}: {name} has the shape {array.shape}, which is read as (frames, "
                        "dimensions), so `layer` cannot apply. If those are layers, save it as "
                        "(layers, 1, dimensions); if they are frames, as (1, frames, dimensions)."
                    )
                by_layer = array.reshape(*(1, 1, *array.shape)[-3:])
                frames = by_layer[layer_number(part.layer, len(by_layer), f"{source}: {name}")]
                starts = range(0, len(frames), _FRAMES_AT_ONCE)
                statistics = frame_statistics(frames[at : at + _FRAMES_AT_ONCE] for at in starts)
            except AudioError as cause:
                return Failure(track.id, f"{cause} ({name} in {source})")
            shapes[track.id] = len(by_layer), array.shape[-1]
            return pooled(statistics, "mean" if array.ndim == 1 else part.pooling)

        found = list(map(embedding_of, tracks, own))
    return _alike(found, tracks, shapes, part)


def _alike(
    found: list[Views | Failure],
    tracks: Sequence[Track],
    shapes: dict[str, tuple[int, int]],
    part: FeatureTable,
) -> list[Views | Failure]:
    """Fail the tracks whose numbers of layers and dimensions are not the usual ones."""
    forms = [
        None if isinstance(each, Failure) else (*shapes[track.id], len(each["embedding"]))
        for each, track in zip(found, tracks)
    ]
    for usual, _ in Counter(filter(None, forms)).most_common(1):
        if usual[0] == 1 and part.layer != -1:
            log.warning("The arrays in %s have no layers, so `layer` does nothing.", part.file())
        for row, form in enumerate(forms):
            if form and form != usual:
                found[row] = Failure(
                    tracks[row].id,
                    f"has {form[0]} layer(s) of {form[1]} dimensions in {part.file()}, where most "
                    f"have {usual[0]} of {usual[1]}; save all alike, as {_SHAPES}",
                )
    return found
