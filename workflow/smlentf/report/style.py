"""One look for every figure."""

import io
from pathlib import Path
from typing import Any

import matplotlib as mpl
from matplotlib.figure import Figure

from smlentf.io.files import atomic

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
        "lines.markersize": 3.5,
        "text.parse_math": False,
        "pdf.fonttype": 42,
        "svg.hashsalt": "smlentf",
    }
)
WIDTH = 7.0  # Inches: two columns of a paper.
LISTED = "system"  # Marks a line for the legend, which would skip a label that starts with "_".
# Colour (Okabe and Ito's, then Tol's, which the colour-blind can tell apart) and marker.
_SYSTEMS = {
    "smlentf": ("#0072B2", "o"),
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
    "frequent": ("#555555", ""),
    "random": ("#aaaaaa", ""),
    "upper-bound": ("#000000", ""),
}
_SPARE = ("#661100", "#AA4499", "#117733", "#6699CC", "#888888", "#DDCC77")


def look(system: str, label: str, among: list[str]) -> dict[str, Any]:
    """Keyword arguments for a system's line."""
    others = [name for name in among if name not in _SYSTEMS]
    if system in _SYSTEMS:
        colour, marker = _SYSTEMS[system]
    else:
        turn, place = divmod(others.index(system), len(_SPARE))
        colour, marker = _SPARE[place], "hd8H"[turn % 4]
    return {
        "label": label,
        "gid": LISTED,
        "color": colour,
        "marker": marker,
        "linestyle": "-" if marker else "--",
    }


def panels(columns: int, height: float = 2.6) -> tuple[Figure, list[Any]]:
    figure = Figure((WIDTH, height), layout="constrained")
    return figure, list(figure.subplots(1, columns, squeeze=False)[0])


def legend_below(figure: Figure) -> None:
    """The figure grows by the legend's rows, so that its panels keep their size."""
    lines = [line for line in figure.axes[0].lines if line.get_gid() == LISTED]
    labels = [str(line.get_label()) for line in lines]
    columns = max(1, min(len(labels), 5, 110 // (max(map(len, labels), default=0) + 8)))
    figure.legend(lines, labels, loc="outside lower center", ncols=columns)
    figure.set_figheight(figure.get_figheight() + 0.19 * ((len(labels) - 1) // columns))


def save(figure: Figure, path: Path) -> None:
    with atomic(path) as partial:
        undated = {"CreationDate": None} if path.suffix == ".pdf" else {}
        figure.savefig(partial, format=path.suffix[1:], dpi=220, metadata=undated)


def svg(figure: Figure) -> bytes:
    buffer = io.BytesIO()
    figure.savefig(buffer, format="svg", dpi=130, metadata={"Date": None})
    return buffer.getvalue()
