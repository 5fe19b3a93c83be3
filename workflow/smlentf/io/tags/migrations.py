"""Bring the marks and the journals of earlier releases into the present form, as they are read.

A key that the present form lacks, such as the `model` of a mark of version 2, is passed over.
"""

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
