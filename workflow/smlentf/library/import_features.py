"""Fill the store from a tagged.parquet, which may have been made on another machine."""

import math
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np

from smlentf.core.arrays import Array, Segment
from smlentf.io.files import stamp
from smlentf.io.index import remember_audio
from smlentf.io.paths import locate
from smlentf.io.tagged import features_in, read_rows
from smlentf.library.analysis import Analysis
from smlentf.library.store import cache_key, is_stored, store
from smlentf.systems.parts import FeatureSet

_HASH = re.compile("[0-9a-f]{32}")  # It becomes the name of a file.


def _segment(numbers: Array, shapes: Mapping[str, list[int]]) -> Segment:
    start, end, weight = numbers[:3].tolist()
    parts = np.split(numbers[3:], np.cumsum([math.prod(shape) for shape in shapes.values()]))
    return Segment(
        start, end, {view: part.reshape(shapes[view]) for view, part in zip(shapes, parts)}, weight
    )


def import_features(path: Path, parts: Sequence[FeatureSet], prefixes: Mapping[str, str]) -> None:
    """Store the table's features, unless they are of another version or of other settings."""
    stated = features_in(path)
    stamps = (each for rows in read_rows(path, ["stamp"]) for each in rows["stamp"].to_pylist())
    uses = Counter(tuple(each or ()) for each in stamps)
    for part in parts:
        if part.name not in stated or stated[part.name][0] != cache_key(part):
            continue
        shapes = stated[part.name][1]
        lacking = [
            group
            for group, rows in enumerate(read_rows(path, ["audio"]))
            if not all(is_stored(part, audio) for audio in rows["audio"].to_pylist() if audio)
        ]
        names = ["path", "audio", "stamp", "passages", *(f"{part.name}.{view}" for view in shapes)]
        for rows in read_rows(path, names, lacking):
            for written, audio, seen, passages, *values in zip(*(rows[name] for name in names)):
                if not _HASH.fullmatch(audio.as_py() or "") or is_stored(part, audio.as_py()):
                    continue
                views = {
                    view: np.asarray(each.values).reshape(shape)
                    for (view, shape), each in zip(shapes.items(), values)
                }
                segments = [_segment(np.asarray(each.values), shapes) for each in passages]
                store(part, audio.as_py(), Analysis(views, segments, ""))
                file = locate(path.absolute().parent, written.as_py(), prefixes)
                # Files of one size and time may have swapped names, so those are read again.
                if stamp(file) == (own := tuple(seen.as_py())) and uses[own] == 1:
                    remember_audio(file, audio.as_py())
