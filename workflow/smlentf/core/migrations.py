"""Bring what earlier releases stored into the present form, as it is read.

A key that the present form lacks, such as the `model` of a mark of version 2, is passed over.
"""

from collections.abc import Iterable
from typing import Any

import msgspec

UNKNOWN_PLACE = "?"  # Version 1 of the journal did not record where in a file a value was.
_FIRST_JOINER = "; "


def mark_details(details: Any) -> Any:
    """Return the details of a field's mark. In version 1 there were none, and one joined value."""
    if details is None:
        return {"separator": _FIRST_JOINER}
    return details


def work_details(details: Any) -> Any:
    """Return the details that keep the name of a classical work, which version 2 called `known`."""
    return {"earlier": details["known"]} if "known" in details else details


def journal_content(stored: Any) -> Any:
    """Return a field's content in a journal. Version 1 had its values, and its guesses as text."""
    if not isinstance(stored, list):
        return stored
    values, guesses = msgspec.convert(stored, tuple[list[str], str])
    mark = {"tags": guesses.split(_FIRST_JOINER), **mark_details(None)} if guesses else {}
    return {"places": {UNKNOWN_PLACE: [values]} if values else {}, "mark": mark}


def is_outdated_line(line: dict[str, Any]) -> bool:
    """Tell whether a line of version 2 only served to undo runs out of their order."""
    return "undoing" in line


def model_settings(fields: dict[str, Any]) -> dict[str, Any]:
    """Return the settings in a model's header, with those that its features once lacked."""
    settings, views = dict(fields["settings"]), fields["views"]
    if fields["version"] < 4 and any(name.endswith("msd_tags") for name in views):
        settings["network_level"] = None  # Those networks heard a track's own level.
    if any(name.endswith("modulations") for name in views):
        settings.setdefault("anti_alias", False)
    return settings


def fold_metrics(folds: Any, tags: Any, metrics: Iterable[str]) -> Any:
    """Return a run's stored table of metrics by fold, with the columns that it may lack."""
    pooled = "average_precision_pooled"
    absent = {"repeat": 0, "test_set": folds.fold, "chosen": False}
    absent |= dict.fromkeys(metrics, float("nan"))
    folds = folds.assign(**{name: value for name, value in absent.items() if name not in folds})
    if folds[pooled].isna().all() and "average_precision" in tags:
        means = tags.groupby(["system", "k"]).average_precision.mean().rename(pooled)
        first = folds.drop_duplicates(["system", "k"])[["system", "k"]]
        folds[pooled] = first.join(means, on=["system", "k"])[pooled]  # With no spread.
    return folds
