"""Filter tracks by their facts, as `--where` does."""

import logging
import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from smlentf.core import lists
from smlentf.core.arrays import Array
from smlentf.core.errors import SmlentfError, coded
from smlentf.core.facts import NUMERIC, musical_key, number, usual_name
from smlentf.core.names import matches
from smlentf.library.library import Library
from smlentf.library.tables.cells import column_key

log = logging.getLogger(__name__)


class Condition(NamedTuple):
    """Tests one fact. The test gives None for a value that is missing or cannot be read."""

    name: str
    test: Callable[[str], bool | None]


def _in_range(name: str, low: float, high: float) -> Condition:
    def test(text: str) -> bool | None:
        return None if (value := number(name, text)) is None else low <= value <= high

    return Condition(name, test)


def _of_numbers(name: str, wanted: str) -> Condition | None:
    """Return the condition for a number or a range, or None if the text is neither."""
    first, dots, last = (part.strip() for part in wanted.partition(".."))
    low = number(name, first) if first else -math.inf
    high = number(name, last) if last else math.inf
    if low is None or high is None or not (first or last) or not (dots or name in NUMERIC):
        return None
    if low > high:
        raise SmlentfError(
            f"--where {name}={wanted}: put the lower end first.", "reversed_range", fact=name
        )
    # A tempo of 127.98 is what people call 128.
    slack = 0.5 - 1e-9 if name in ("bpm", "seconds") else 0
    high = high if dots else low
    return _in_range(name, low - slack * (low % 1 == 0), high + slack * (high % 1 == 0))


def _of_keys(wanted: str) -> Condition:
    if None in (keys := set(map(musical_key, wanted.split(",")))):
        raise SmlentfError(
            f"--where key={wanted}: write a key as Am, F# major, 8A or 1m, and several with "
            "commas.",
            "bad_key",
        )
    return Condition(
        "key", lambda text: None if (key := musical_key(text)) is None else key in keys
    )


def condition(text: str) -> Condition:
    """Read FIELD=VALUE or FIELD=LOW..HIGH, or raise an error that shows the right form."""
    field, _, wanted = (part.strip() for part in text.partition("="))
    if not (field and wanted) or field[-1] in "<>!":
        raise SmlentfError(
            f"--where {text}: write FIELD=VALUE or FIELD=LOW..HIGH, such as bpm=90..110. Either "
            "end of a range may be left out.",
            "bad_condition",
        )
    if (name := usual_name(column_key(field))) == "key":
        return _of_keys(wanted)
    if found := _of_numbers(name, wanted):
        return found
    if name in NUMERIC and field.casefold() in NUMERIC:
        raise SmlentfError(
            f"--where {text}: give a number, or a range such as {name}=90..110.",
            "bad_number",
            fact=name,
        )

    def test(value: str) -> bool | None:
        items = [value, *lists.split(value, (";", ","))]
        return any(matches(item, wanted) for item in items) if value else None

    return Condition(name, test)


def passing(library: Library, conditions: Sequence[Condition]) -> Array:
    """Return which tracks meet every condition, and say how many lack a value to tell by."""
    results = []
    for name, test in conditions:
        values = library.fact(name)
        verdicts = {value: {None: 0, True: 1, False: -1}[test(value)] for value in set(values)}
        results.append(np.array([verdicts[value] for value in values], int))
    table = np.array(results, int).reshape(len(results), len(library.tracks))
    is_possible = (table >= 0).all(axis=0)
    for name, own in dict(zip((each.name for each in conditions), table)).items():
        if lacking := np.count_nonzero(is_possible & (own == 0)):
            shown = "length" if name == "seconds" else name
            log.warning(
                "%d track(s) are left out because they have no %s that can be read.",
                lacking,
                shown,
                extra=coded("lacking_fact", tracks=int(lacking), fact=name),
            )
    for (name, _), own in zip(conditions, table):
        if (own < 0).all():
            log.warning("No track has that value of %s.", name)
    return np.asarray((table > 0).all(axis=0))
