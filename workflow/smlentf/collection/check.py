"""What `smlentf check` looks for beyond the table's own problems."""

import re
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

from smlentf.collection.tracks import name_key
from smlentf.errors import AudioError
from smlentf.features.audio import open_audio

_OPENING_SECONDS = 5


class Finding(NamedTuple):
    cause: str  # Empty for a good file.
    usable: bool


def examine_file(path: str, *, whole: bool) -> Finding:
    """Unless `whole`, a file with a good opening is measured and not decoded further."""
    if not whole:
        with suppress(AudioError), open_audio(path, opening_seconds=_OPENING_SECONDS) as audio:
            return Finding(audio.warning, True)
    try:
        with open_audio(path) as audio:
            return Finding(audio.warning, True)
    except AudioError as cause:
        return Finding(str(cause), False)


def _variants(tag: str) -> set[str]:
    """Forms that a tag shares with its plural, its other spacings and its misspellings."""
    plain = re.sub(r"[\W_]+", "", name_key(tag).replace("&", "and")) or tag
    forms = {plain, plain.removesuffix("s"), plain.removesuffix("es"), re.sub("ies$", "y", plain)}
    # A slip of one letter, in a name long enough for that to be no other word.
    start = len(plain) - len(re.sub(r"[\W_]+", "", re.split(r":|---", tag)[-1]))
    if len(plain) - start >= 7 and plain.isalpha():
        forms |= {plain[:at] + plain[at + 1 :] for at in range(max(start, 0) + 1, len(plain))}
    return {form for form in forms if len(form) > 2 or form == plain}


def likely_synonyms(vocabulary: Sequence[str]) -> list[tuple[str, ...]]:
    sharing = defaultdict(set)
    for tag in vocabulary:
        for form in _variants(tag):
            sharing[form].add(tag)
    groups = {frozenset(tags) for tags in sharing.values() if len(tags) > 1}
    return sorted(
        tuple(sorted(group)) for group in groups if not any(group < other for other in groups)
    )
