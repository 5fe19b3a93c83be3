"""Keep arrays for many recordings in one file, by the hashes of their audio."""

from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from pathlib import Path

import numpy as np

from smlentf.core.arrays import Array, State, take
from smlentf.core.errors import DamagedError
from smlentf.io.npz import load_arrays, save_arrays

_HASH = "S32"
Compute = Callable[[list[int]], Iterable[State]]
"""Turns tracks' numbers into batches of rows. `track` has each row's, and a track may have many."""


def joined(batches: Sequence[State]) -> State:
    if not batches:
        return {"track": np.empty(0, int)}
    return {name: np.concatenate([each[name] for each in batches]) for name in batches[0]}


def cached_rows(place: Path, audio: Sequence[str], compute: Compute) -> State:
    """Return the rows of each track that has a hash, and compute only what the file lacks."""
    wanted = np.array(audio, _HASH)
    try:
        stored = load_arrays(place)
    except (OSError, DamagedError):
        stored = {"audio": np.empty(0, _HASH)}

    def spans() -> tuple[Array, Array]:
        starts = np.searchsorted(stored["audio"], wanted)
        return starts, np.searchsorted(stored["audio"], wanted, "right") - starts

    starts, counts = spans()
    if len(lacking := np.flatnonzero((counts == 0) & (wanted != b""))):
        _, firsts = np.unique(wanted[lacking], return_index=True)
        batches = list(compute(np.sort(lacking[firsts]).tolist()))
        for batch in batches:
            batch["audio"] = wanted[batch.pop("track")]
        if batches:
            kept = [take(stored, np.isin(stored["audio"], wanted))] if len(stored["audio"]) else []
            stored = joined([*kept, *batches])
            stored = take(stored, np.argsort(stored["audio"], kind="stable"))
            with suppress(OSError):
                save_arrays(place, stored)
            starts, counts = spans()
    tracks = np.repeat(np.arange(len(wanted)), counts)
    rows = np.arange(len(tracks)) + (starts - (np.cumsum(counts) - counts))[tracks]
    del stored["audio"]
    return {"track": tracks, **take(stored, rows)}
