"""Analyse one recording with any feature sets."""

from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from msgspec.structs import replace

from smlentf.core.arrays import Array, Segment, Views, joined_views
from smlentf.core.errors import AudioError
from smlentf.method.parts import FeatureSet

if TYPE_CHECKING:
    from smlentf.audio.sound import Audio

SIGNAL_VERSION = 1
"""Raise it when decoding, mixing or the rule for silence changes what feature sets are given."""

WINDOW_SECONDS = 15


class Analysis(NamedTuple):
    views: Views  # Of the whole track.
    segments: list[Segment]
    warning: str  # What is wrong with a file that could still be analysed.


class TrackFeatures(NamedTuple):
    """Holds a track's features, as a system reads them."""

    views: Views
    segments: Sequence[Segment] = ()  # If it reads one feature set, from the audio.
    has_warning: bool = False


def _pooled(part: FeatureSet, segments: Sequence[Segment]) -> Views:
    views = {name: np.asarray(view, np.float32) for name, view in part.pool(segments).items()}
    if not all(np.isfinite(view).all() for view in views.values()):
        raise AudioError("has no sound in the range that is analysed; leave it out")
    return views


def _windows(part: FeatureSet, audio: "Audio") -> list[Segment]:
    """Analyse all of each window, as a clip of its own."""
    part = replace(part, listen_seconds=None)
    return [
        Segment(*window.times(0, window.samples), _pooled(part, list(part.segments(window))))
        for window in audio.clips(WINDOW_SECONDS)
    ]


def joined_windows(parts: Sequence[FeatureSet], analyses: Sequence[Analysis]) -> list[Segment]:
    return [
        same[0]._replace(
            views=joined_views([part.name for part in parts], [each.views for each in same])
        )
        for same in zip(*(analysis.segments for analysis in analyses))
    ]


def analyse(
    parts: Sequence[FeatureSet],
    source: str | Path | Array,
    sample_rate: int | None = None,
    in_windows: bool = False,
) -> list[Analysis]:
    """Analyse a file, or samples at `sample_rate`. Raise AudioError with the bare cause.

    With `in_windows`, the segments are short windows, and the track has no views of its own.
    """
    from smlentf.audio.degradation import degraded  # Stored features need no decoder.
    from smlentf.audio.sound import open_array, open_audio

    excerpt, listen, analyses = parts[0].excerpt_seconds, parts[0].listen_seconds, []
    if in_windows:
        excerpt = listen = None
    with ExitStack() as files:
        if isinstance(source, str | Path):
            heard = files.enter_context(degraded(source, parts[0].degradation))
            audio = files.enter_context(open_audio(heard, excerpt, listen_seconds=listen))
        elif parts[0].degradation:
            raise AudioError("cannot be degraded; save the samples as a file")
        else:
            audio = files.enter_context(open_array(source, sample_rate or 0, excerpt, listen))
        for part in parts:
            segments = _windows(part, audio) if in_windows else list(part.segments(audio))
            views = {} if in_windows else _pooled(part, segments)
            analyses.append(Analysis(views, segments, audio.warning))
    return analyses
