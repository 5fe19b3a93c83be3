"""One recording to its features, whichever the feature sets."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from smlentf.core.arrays import Array, Segment, Views
from smlentf.core.errors import AudioError
from smlentf.systems.parts import FeatureSet

SIGNAL_VERSION = 1
"""Raise it when decoding, mixing or the rule for silence changes what feature sets are given."""


class Analysis(NamedTuple):
    views: Views  # Of the whole track.
    segments: list[Segment]
    warning: str  # What is wrong with a file that could still be analysed.


def analyse(
    parts: Sequence[FeatureSet], source: str | Path | Array, sample_rate: int | None = None
) -> list[Analysis]:
    """Of a file, or of samples at `sample_rate`. Raises AudioError with the bare cause."""
    from smlentf.io.audio.sound import open_array, open_audio  # Stored features need no decoder.

    excerpt, analyses = parts[0].excerpt_seconds, []
    if isinstance(source, str | Path):
        opened = open_audio(source, excerpt)
    else:
        opened = open_array(source, sample_rate or 0, excerpt)
    with opened as audio:
        for part in parts:
            segments = list(part.segments(audio))
            views = {
                name: np.asarray(view, np.float32) for name, view in part.pool(segments).items()
            }
            if not all(np.isfinite(view).all() for view in views.values()):
                raise AudioError("has no sound in the range that is analysed; leave it out")
            analyses.append(Analysis(views, segments, audio.warning))
    return analyses
