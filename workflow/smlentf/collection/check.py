"""What `smlentf check` looks for beyond the table's own problems."""

import re
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from smlentf.collection.tracks import name_key
from smlentf.errors import AudioError
from smlentf.features.audio import open_audio
from smlentf.features.decode import SAMPLE_RATE, decode

_OPENING_SECONDS = 4


def fault(path: str, *, whole: bool, excerpt_seconds: float | None) -> str | None:
    """Why a file cannot be used. Unless `whole`, a good opening is taken for a good file."""
    try:
        if not whole:
            heard = 0
            for block in decode(Path(path)):
                heard += len(block) * bool(block.std() > 1e-5)
                if heard > _OPENING_SECONDS * SAMPLE_RATE:
                    return None
        with open_audio(path, excerpt_seconds):
            return None
    except AudioError as cause:
        return str(cause)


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
