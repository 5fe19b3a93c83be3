"""Apply the settings `tag_aliases` and `placeholders`."""

import re
from collections.abc import Iterable, Mapping
from functools import cache, lru_cache

from msgspec.structs import replace

from smlentf.core.errors import SmlentfError
from smlentf.core.names import matches, name_key, tidy
from smlentf.core.settings import Settings
from smlentf.core.tracks import Label, Track


def _is_pattern(name: str) -> bool:
    """Tell whether a `*` stands for any text. In a rating such as `5*` or `***`, it is itself."""
    return "*" in name and "**" not in name and sum(map(str.isalnum, name)) > 1


def _fits(tag: str, pattern: str) -> bool:
    """Match a tag, but not a list such as `Jazz/Folk/Rock`, whose other tags would be lost."""
    marks = set(re.sub(r"\([^()]*\)", "", tag)).intersection(",/|")
    return marks <= set(pattern) and matches(tag, pattern)


@lru_cache(2**14)
def _bare(name: str) -> str:
    """Return a key without the brackets and dots of `<Unknown>` or `V.A.`."""
    key = name_key(name)
    return re.sub(r"^[<\[(]|[>\])]$|\.", "", key).strip() if re.search(r"[^\W\d]", key) else key


class Aliases:
    """Renames tags in any letter case, and drops placeholders. One alias may lead to another.

    An exact name wins over a pattern, and a longer pattern over a shorter one. Any alias wins over
    a placeholder, and no pattern changes a name that some alias leads to.
    """

    def __init__(self, setting: Mapping[str, str], placeholders: Iterable[str] = ()) -> None:
        self._steps = {name_key(old): tidy(new) for old, new in setting.items()}
        self._targets = {name_key(new): new for new in self._steps.values() if new}
        self._patterns = sorted(filter(_is_pattern, self._steps), key=lambda old: (-len(old), old))
        self._placeholders = frozenset(map(_bare, placeholders))
        self._blank_patterns = list(filter(_is_pattern, self._placeholders))
        for old in self._steps:
            self._followed(old)
        self._names: dict[tuple[str, str], str] = {}
        self.is_placeholder = cache(self._is_placeholder)

    @classmethod
    def of(cls, settings: Settings) -> "Aliases":
        """Return the aliases and the placeholders with which a source is read."""
        return cls(settings.tag_aliases, settings.placeholders)

    def _followed(self, old: str) -> list[str]:
        """Return the keys of the aliases that apply in turn, from one of them on."""
        passed = [old]
        while (new := name_key(self._steps[passed[-1]])) != passed[-1] and new in self._steps:
            if new in passed:
                raise SmlentfError(
                    f"Bad setting tag_aliases: {new!r} is renamed in a circle, back to itself; "
                    "remove one of those aliases."
                )
            passed.append(new)
        return passed

    def applying_to(self, tag: str) -> list[str]:
        """Return the keys of the aliases that a tag goes through."""
        if (key := name_key(tag)) in self._steps:
            return self._followed(key)
        patterns = (old for old in self._patterns if key not in self._targets and _fits(key, old))
        return self._followed(old) if (old := next(patterns, "")) else []

    def _is_placeholder(self, name: str, field: str = "") -> bool:
        """Tell whether the name of a tag, an artist or an album says nothing."""
        bare = _bare(name)
        if "\ufffd" in bare and not any(map(str.isalnum, bare)):  # An export has lost its letters.
            return True
        is_listed = bare in self._placeholders or f"{field}: {bare}" in self._placeholders
        return is_listed or any(matches(bare, pattern) for pattern in self._blank_patterns)

    def name(self, tag: str, field: str = "") -> str:
        """Return a tag's new name, or nothing if it is dropped."""
        if (tag, field) not in self._names:
            if steps := self.applying_to(tag):
                self._names[tag, field] = self._steps[steps[-1]]
            else:
                usual = "" if self.is_placeholder(tag, field) else tag
                self._names[tag, field] = self._targets.get(name_key(tag), usual)
        return self._names[tag, field]

    @property
    def written(self) -> frozenset[str]:
        """Return every tag that has been looked up, as it was written."""
        return frozenset(tag for tag, _ in self._names)

    def labels(self, labels: Iterable[Label]) -> tuple[Label, ...]:
        """Return the labels under their new names, without those that are dropped."""
        renamed = ((each, self.name(each.tag, each.field)) for each in labels)
        return tuple(
            each if tag == each.tag else each._replace(tag=tag) for each, tag in renamed if tag
        )

    def without_placeholders(self, track: Track) -> Track:
        """Return a track whose artist and album are blank if they say nothing."""
        names = {"artist": track.artist, "album": track.album}
        blank = {part: "" for part, name in names.items() if name and self.is_placeholder(name)}
        return replace(track, **blank) if blank else track
