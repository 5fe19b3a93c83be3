"""Find the mathematics in a system's label, which the user marks as in LaTeX: `$\\lambda = 5$`."""

import re
import textwrap
from collections.abc import Callable
from functools import cache

from matplotlib.mathtext import MathTextParser

# A dollar sign in a price or inside a name starts no formula.
_FORMULA = re.compile(r"(?<![\w\\$])\$(?=[^\s$])([^$\n]*[^\s$\\])\$(?![\d$])")
_GREEK = (
    "alpha beta gamma delta epsilon varepsilon zeta eta theta iota kappa lambda mu nu xi pi rho "
    "sigma tau upsilon phi varphi chi psi omega Gamma Delta Theta Lambda Xi Pi Sigma Phi Psi Omega "
    "ell infty"
).split()
# A table must compile with no further package, so only these commands are mathematics.
_COMMANDS = (
    "times cdot pm approx sim leq geq neq ll gg in to rightarrow leftarrow circ ast star dagger "
    "prime top perp odot otimes oplus sum prod partial nabla log ln exp max min frac sqrt hat bar "
    "tilde vec dot mathrm mathbf mathit mathcal mathsf mathtt ldots left right"
).split()
_PLAIN_LATEX = re.compile(
    rf"(?:[A-Za-z0-9 +*/=<>()\[\]{{}}|.,:;!'-]|\\[,;{{}}|]"
    rf"|[_^](?!\s*(?:[_^]|\\(?!(?:{'|'.join(_GREEK)})\b)))"
    rf"|\\(?:{'|'.join(_GREEK + _COMMANDS)})(?![A-Za-z]))+"
)


class SystemLabel(str):
    """Marks text as a system's label. No other text is ever read as mathematics."""


@cache
def _is_formula(text: str) -> bool:
    try:
        return bool(_PLAIN_LATEX.fullmatch(text) and MathTextParser("path").parse(f"${text}$"))
    except (ValueError, RecursionError):
        return False


def pieces(text: str) -> list[tuple[str, bool]]:
    """Split text into pieces, each with whether it is a formula. A formula keeps its dollars."""
    found, start = [], 0
    for match in _FORMULA.finditer(text) if isinstance(text, SystemLabel) else ():
        if _is_formula(match[1]):
            found += [(text[start : match.start()], False), (match[0], True)]
            start = match.end()
    return [*found, (text[start:], False)]


def wrapped(text: str, letters: int, escape: Callable[[str], str]) -> list[str]:
    """Break text into lines, and escape all but its formulas. A formula is never broken."""
    parts = pieces(text)
    formulas = iter([piece for piece, is_formula in parts if is_formula])
    plain = "".join("\0" if is_formula else piece.replace("\0", "") for piece, is_formula in parts)
    lines = map(escape, textwrap.wrap(plain, letters) or [""])
    return [re.sub("\0", lambda _: next(formulas), line) for line in lines]
