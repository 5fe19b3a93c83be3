"""Recognise smlentf's own guesses when they come back, unmarked, in a player's export."""

from collections import defaultdict

from smlentf.core.platforms import real_path
from smlentf.io.index import KnownTags, file_tags, recording_of
from smlentf.io.tags.content import Mark
from smlentf.io.tags.journal import journals

NOTE = "have tags that smlentf guessed, which are not learned from"


class WrittenGuesses:
    """Knows every guess that the journal has written to each recording."""

    def __init__(self) -> None:
        self._journalled: defaultdict[str, list[tuple[str, Mark]]] = defaultdict(list)
        for journal in journals():
            for change in journal.read().changes.values():
                marks = [(name, after.mark) for name, after in change.after.items()]
                self._journalled[change.audio] += marks if change.audio else []
                self._journalled[change.path] += marks

    def _in_journal(self, path: str) -> list[tuple[str, Mark]]:
        if not self._journalled:
            return []
        # The path must do for a file that is gone, and for a journal with no hashes of the audio.
        by_audio = self._journalled.get(recording_of(path))
        return by_audio or self._journalled.get(real_path(path), [])

    def marks(self, path: str) -> dict[str, Mark]:
        """Return, by field, a mark with the guesses that a file has, or has ever been given."""
        in_file = [(at, mark) for at, _, mark in (file_tags(path) or KnownTags()).fields if mark]
        marks: dict[str, Mark] = {}
        for name, mark in (*self._in_journal(path), *in_file):
            earlier = marks.get(name, Mark())
            tags = tuple(dict.fromkeys(earlier.tags + mark.tags))
            marks[name] = Mark(tags, mark.separator or earlier.separator)
        return marks
