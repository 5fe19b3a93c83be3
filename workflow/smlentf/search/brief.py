"""Suggest the right form for a query that was typed as one sentence."""

import re
import shlex

_DENIAL = re.compile(r"(?:no|not|without)\s+(.+)", re.IGNORECASE)
_RANGE = re.compile(r"([\d:]+)\s*(?:to|-|–|\.\.)\s*([\d:]+)\s*(bpm|s|sec|seconds)", re.IGNORECASE)


def hint(text: str) -> str:
    """Return a sentence with the arguments that a list with commas stands for, if it is one."""
    words = []
    for part in filter(None, map(str.strip, text.split(","))):
        if found := _RANGE.fullmatch(part):
            name = "bpm" if found[3].lower() == "bpm" else "seconds"
            words += ["--where", f"{name}={found[1]}..{found[2]}"]
        elif found := _DENIAL.fullmatch(part):
            words += ["--not", found[1]]
        elif part.lower().startswith("like "):
            words += ["--like", "FILE"]
        else:
            words.append(part)
    if not words or words == [text]:
        return ""
    return f" Give each part as an argument of its own: {shlex.join(words)}"
