"""A picture of tags against time."""

import warnings
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, MultipleLocator

from smlentf.core.arrays import Array
from smlentf.core.facts import format_time
from smlentf.core.files import atomic
from smlentf.experiment.report.style import WIDTH
from smlentf.tagging.model.timeline import Timeline

SUFFIXES, MOST_TRACKS = (".png", ".pdf", ".svg"), 12
_FEWEST_TAGS, _MOST_TAGS = 5, 14
_STEPS = (5, 10, 15, 30, 60, 120, 300, 600, 1200, 1800, 3600)  # Seconds between ticks.


def _shortened(text: str, most: int) -> str:
    text = text.encode(errors="replace").decode()
    return text if len(text) <= most else f"…{text[1 - most :]}"


def _strongest(timeline: Timeline) -> Array:
    """The tags worth a row, in the order in which they are strong."""
    values = timeline.scores.ranked_by("likely")
    peaks = np.quantile(values, 0.95, axis=0)
    rows = np.clip(np.count_nonzero(peaks > 0.3), _FEWEST_TAGS, _MOST_TAGS)
    tags = np.argsort(-peaks, kind="stable")[:rows]
    return tags[np.argsort((values[:, tags] > 0.7 * peaks[tags]).argmax(axis=0), kind="stable")]


def draw(path: Path, timelines: Sequence[tuple[str, Timeline]], vocabulary: Sequence[str]) -> None:
    """A panel for each track, with the tags that are strongest anywhere in it."""
    shown = [_strongest(timeline) for _, timeline in timelines]
    heights = [0.7 + 0.19 * len(tags) for tags in shown]
    figure = Figure((WIDTH, sum(heights)), layout="constrained")
    panels = figure.subplots(len(shown), squeeze=False, height_ratios=list(map(len, shown)))[:, 0]
    for axes, tags, (name, (times, scores)) in zip(panels, shown, timelines):
        values, are_chances = scores.ranked_by("likely"), scores.probability is not None
        rows = len(tags)
        cells = np.full(
            (rows, 2 * len(times) - 1), np.nan
        )  # A silence between windows stays empty.
        cells[:, ::2] = values[:, tags].T
        edges = np.maximum.accumulate(times.ravel())
        mesh = axes.pcolormesh(
            edges, np.arange(rows + 1), cells, cmap="Blues", vmin=0, vmax=1 if are_chances else None
        )
        axes.set_yticks(np.arange(rows) + 0.5, [_shortened(vocabulary[tag], 30) for tag in tags])
        axes.set(xlim=(0, edges[-1]), ylim=(rows, 0))
        axes.set_title(_shortened(name, 70), loc="left")
        axes.tick_params(axis="y", length=0)
        axes.xaxis.set_major_locator(
            MultipleLocator(next((s for s in _STEPS if edges[-1] / s <= 9), _STEPS[-1]))
        )
        axes.xaxis.set_major_formatter(FuncFormatter(lambda seconds, _: format_time(seconds)))
        figure.colorbar(mesh, ax=axes, pad=0.015, label="Probability" if are_chances else "Score")
    kind = path.suffix.lower()[1:]
    with atomic(path) as partial, warnings.catch_warnings(action="ignore"):  # Of missing glyphs.
        figure.savefig(partial, format=kind, dpi=200)
