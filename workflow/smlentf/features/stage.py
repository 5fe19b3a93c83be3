"""One recording to its features, whichever the feature set."""

from pathlib import Path
from typing import NamedTuple

import numpy as np

from smlentf.arrays import Array, Views
from smlentf.errors import AudioError
from smlentf.features.audio import open_array, open_audio
from smlentf.steps import Step


class Analysis(NamedTuple):
    views: Views
    warning: str = ""  # What is wrong with a file that could still be analysed.


def extract(step: Step, source: str | Path | Array, sample_rate: int | None = None) -> Analysis:
    """Features of a file, or of samples at `sample_rate`. Raises AudioError with the bare cause."""
    settings = dict(step.settings)
    excerpt = settings.pop("excerpt_seconds")
    if isinstance(source, str | Path):
        opened = open_audio(source, excerpt)
    else:
        opened = open_array(source, sample_rate or 0, excerpt)
    with opened as audio:
        views: Views = step.load().extract(audio, **settings)
    if not all(np.isfinite(view).all() for view in views.values()):
        raise AudioError("has no sound in the range that is analysed; leave it out")
    return Analysis(views, audio.warning)
