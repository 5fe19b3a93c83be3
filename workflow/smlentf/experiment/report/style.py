"""One look for every figure."""

import io
from pathlib import Path
from typing import Any

import matplotlib as mpl
from matplotlib.figure import Figure
from matplotlib.legend import Legend

from smlentf.core.files import atomic
from smlentf.experiment.report.mathematics import SystemLabel, wrapped

WIDTH = 7.0  # Inches: two columns of a paper.
mpl.rcParams.update(
    {
        "font.family": "STIXGeneral",
        "font.size": 9.5,
        "axes.spines.top": False,
        "axes.spines.right": False,
        "axes.linewidth": 0.6,
        "axes.titlesize": 10,
        "grid.color": "#e4e4e4",
        "grid.linewidth": 0.5,
        "legend.frameon": False,
        "lines.linewidth": 1.2,
        "lines.markersize": 4,
        "text.parse_math": False,
        "mathtext.fontset": "stix",
        "pdf.fonttype": 42,
        "svg.hashsalt": "smlentf",
        "figure.figsize": (WIDTH, 2.6),  # Each figure sets its own height.
        "savefig.dpi": 220,
    }
)
_NARROW = 5.0
LISTED = "system"  # Marks a line for the legend, which would skip a label that starts with "_".
# Colour (Okabe and Ito's, then Tol's, which the colour-blind can tell apart) and marker.
_SYSTEMS = {
    "smlentf": ("#0072B2", "o"),
    "smlentf-lasso": ("#000066", "d"),
    "mle": ("#D55E00", "s"),
    "ntf": ("#56B4E9", "^"),
    "pca": ("#E69F00", "v"),
    "cortical": ("#009E73", "D"),
    "mfcc": ("#CC79A7", "P"),
    "precomputed": ("#332288", "X"),
    "cba": ("#882255", "<"),
    "mixhier": ("#999933", ">"),
    "autotag": ("#44AA99", "p"),
    "human": ("#000000", "*"),
    "deaf": ("#777777", "1"),
    "frequent": ("#555555", "x"),
    "random": ("#999999", "+"),
    "upper-bound": ("#000000", "|"),
}
_SPARE = ("#661100", "#AA4499", "#117733", "#6699CC", "#888888", "#AA7700")
_SPARE_MARKERS = "os^vD<>pP*X"  # They are drawn hollow, so no two systems look alike in grey.
_SPARE_DASHES = ("-", "-.", ":", "--")
_LEVEL_DASHES = ((5, 2), (1, 1.5), (6, 2, 1, 2), (10, 2), (3, 3), (6, 2, 1, 2, 1, 2))


def use(file: str | None) -> None:
    """Apply a user's Matplotlib style over ours."""
    if file:
        mpl.rcParams.update(mpl.rc_params_from_file(file, use_default_template=False))


def _usual_look(system: str, among: list[str]) -> dict[str, Any]:
    if system in _SYSTEMS:
        return dict(zip(("color", "marker"), _SYSTEMS[system]))
    number = [name for name in among if name not in _SYSTEMS].index(system)
    turn, place = divmod(number, len(_SPARE_MARKERS))
    return {
        "color": _SPARE[number % len(_SPARE)],
        "marker": _SPARE_MARKERS[place],
        "markerfacecolor": "white",
        "linestyle": _SPARE_DASHES[turn % len(_SPARE_DASHES)],
    }


def look(system: str, label: str, among: list[str]) -> dict[str, Any]:
    """Return the keyword arguments for a system's line. Each has a marker or a dash of its own."""
    style = {"label": label, "gid": LISTED, "linestyle": "-"} | _usual_look(system, among)
    cycle = mpl.rcParams["axes.prop_cycle"]
    if cycle != mpl.rcParamsDefault["axes.prop_cycle"]:  # The user's style has its own colours.
        style |= list(cycle)[among.index(system) % len(cycle)]
    return style


def as_level(style: dict[str, Any], number: int) -> dict[str, Any]:
    """Return the look of one of a figure's level lines, which dashes tell apart."""
    dashes = _LEVEL_DASHES[number % len(_LEVEL_DASHES)]
    return style | {"marker": "", "linestyle": (0, dashes), "linewidth": 0.9}


def typeset_label(label: str, letters: int) -> str:
    """Return a system's label in lines, for text that is drawn with `parse_math`."""
    return "\n".join(wrapped(SystemLabel(label), letters, lambda text: text.replace("$", r"\$")))


def typeset_legend(legend: Legend, letters: int = 100) -> None:
    for text in legend.get_texts():
        text.set(text=typeset_label(text.get_text(), letters), parse_math=True)


def panels(count: int, height: float = 2.6) -> tuple[Figure, list[Any]]:
    """Return panels side by side, or one above another if the style asks for a narrow figure."""
    width = mpl.rcParams["figure.figsize"][0]
    if count > 1 and width < _NARROW:
        figure = Figure((width, 0.75 * height * count), layout="constrained")
        return figure, list(figure.subplots(count, 1))
    figure = Figure((width, height), layout="constrained")
    return figure, list(figure.subplots(1, count, squeeze=False)[0])


def legend_below(figure: Figure) -> None:
    """The figure grows by the legend's rows, so that its panels keep their size."""
    lines = [line for line in figure.axes[0].lines if line.get_gid() == LISTED]
    labels = [str(line.get_label()) for line in lines]
    letters = round(110 * figure.get_figwidth() / WIDTH)
    columns = max(1, min(len(labels), 5, letters // (max(map(len, labels), default=0) + 8)))
    legend = figure.legend(lines, labels, loc="outside lower center", ncols=columns)
    typeset_legend(legend)
    figure.set_figheight(figure.get_figheight() + 0.19 * ((len(labels) - 1) // columns))


def save(figure: Figure, path: Path) -> None:
    with atomic(path) as partial:
        undated = {"CreationDate": None} if path.suffix == ".pdf" else {}
        figure.savefig(partial, format=path.suffix[1:], metadata=undated)


def svg(figure: Figure) -> bytes:
    buffer = io.BytesIO()
    figure.savefig(buffer, format="svg", dpi=130, metadata={"Date": None})
    return buffer.getvalue()
