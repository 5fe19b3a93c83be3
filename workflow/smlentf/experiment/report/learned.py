"""Figures of what was learned and heard: convergence, factors and example tracks."""

from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.figure import Figure

from smlentf.audio.sound import open_audio
from smlentf.core.arrays import Array, State
from smlentf.core.errors import AudioError
from smlentf.experiment.report.style import panels
from smlentf.library.store import stored_analyses
from smlentf.method.features.cochlea import centre_frequencies, spectrogram
from smlentf.method.features.envelopes import pooled
from smlentf.method.features.modulations import Modulations

_SECONDS_SHOWN = 10


def _image(panel: Any, values: Array, **options: Any) -> None:
    panel.imshow(
        values, origin="lower", aspect="auto", cmap="magma", interpolation="nearest", **options
    )


def _frequency_axis(panel: Any, part: Modulations) -> None:
    centres = centre_frequencies(part.cochlea_low, part.cochlea_high, part.filters_per_octave)
    octaves = range(0, len(centres), part.filters_per_octave)
    panel.set_yticks([at - 0.5 for at in octaves], [f"{centres[at]:.0f}" for at in octaves])
    panel.set_ylabel("Frequency (Hz)")


def _rate_ticks(part: Modulations) -> tuple[range, list[str]]:
    return range(len(part.rates)), [f"{rate:g}" for rate in part.rates]


def convergence(embeddings: dict[int, State]) -> Figure:
    figure, (panel,) = panels(1, 2.7)
    for at, (k, state) in enumerate(embeddings.items()):
        ending = "converged" if state["converged"] else f"stopped at {state['gradient_ratio']:.0e}"
        colour = colormaps["viridis"](0.9 * at / len(embeddings))
        panel.loglog(
            np.arange(1, len(state["objective"])),
            state["objective"][1:],
            color=colour,
            label=f"k = {k}, {ending}",
        )
    for axis in (panel.xaxis, panel.yaxis):
        axis.set_major_formatter("{x:g}")
        axis.set_minor_formatter("")
    low, high = panel.get_ylim()
    ticks = np.geomspace(low, high, 5)
    panel.set_yticks(ticks, [f"{tick:.3g}" for tick in ticks])
    panel.set(xlabel="Sweep", ylabel="Objective")
    panel.legend(loc="center left", bbox_to_anchor=(1.02, 0.5))
    return figure


def factors(state: State, part: Modulations) -> Figure:
    frequency, rate = state["mode_0"], state["mode_1"]
    order = np.argsort(frequency.argmax(axis=0), kind="stable")
    figure, axes = panels(2, 2.7)
    for panel, factor, title in zip(axes, (frequency, rate), ("Frequency factors", "Rate factors")):
        _image(panel, factor[:, order] / factor[:, order].max(axis=0))
        panel.set(title=title, xlabel="Component, in order of peak frequency")
    _frequency_axis(axes[0], part)
    axes[1].set_yticks(*_rate_ticks(part))
    axes[1].set_ylabel("Rate (Hz)")
    return figure


def example(path: str, part: Modulations) -> Figure | None:
    """Draw one track, or return None if it has no audio, as in a run on precomputed features."""
    try:
        found = stored_analyses([part], path)
    except AudioError:
        return None
    with open_audio(path, _SECONDS_SHOWN) as audio:
        blocks = spectrogram(audio.blocks(), **part.cochlea)
        levels = pooled(np.vstack(list(blocks)), 20).T
    figure = Figure((7, 1.9), layout="constrained")
    left, right = figure.subplots(1, 2, width_ratios=(5, 2), sharey=True)
    _image(left, np.sqrt(levels), extent=(0, levels.shape[1] / 50, -0.5, len(levels) - 0.5))
    _image(right, found[0].views["modulations"])
    _frequency_axis(left, part)
    left.set_xlabel("Time in the middle of the track (s)")
    right.set_xticks(*_rate_ticks(part), fontsize=8)
    right.set_xlabel("Modulation rate (Hz)")
    return figure
