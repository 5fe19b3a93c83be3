"""Find the mathematics in a system's label, which the user marks as in LaTeX: `$\\lambda = 5$`."""

import re
from functools import cache

from matplotlib.mathtext import MathTextParser

# A dollar sign in a price or inside a name starts no formula.
_FORMULA = re.compile(r"(?<![\w\\$])\$(?=[^\s$])([^$\n]*[^\s$\\])\$(?![\d$])")
# LaTeX would read these as more than mathematics.
_UNSAFE = re.compile(r"[%#&]|\^\^|\\(?:text|operatorname)\s*\{[^}]*[\\^_]")


class SystemLabel(str):
    """Marks text as a system's label. No other text is ever read as mathematics."""


@cache
def _is_formula(text: str) -> bool:
    try:
        MathTextParser("path").parse(f"${text}$")
    except (ValueError, RecursionError):
        return False
    return not _UNSAFE.search(text)


def pieces(text: str) -> list[tuple[str, bool]]:
    """Split text into pieces, each with whether it is a formula. A formula keeps its dollars."""
    found, start = [], 0
    for match in _FORMULA.finditer(text) if isinstance(text, SystemLabel) else ():
        if _is_formula(match[1]):
            found += [(text[start : match.start()], False), (match[0], True)]
            start = match.end()
    return [*found, (text[start:], False)]
