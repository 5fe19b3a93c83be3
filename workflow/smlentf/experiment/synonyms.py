"""Find tags whose names are so alike that they may be one."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence

from smlentf.core.names import name_key


def _variants(tag: str) -> set[str]:
    """Return the forms that a tag shares with its plural, other spacings and misspellings."""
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


def aliases_for(groups: Sequence[Sequence[str]], counts: Mapping[str, int]) -> dict[str, str]:
    """Map each tag to the commonest of its group."""
    usual = [max(group, key=counts.__getitem__) for group in groups]
    return {tag: best for group, best in zip(groups, usual) for tag in group if tag != best}
