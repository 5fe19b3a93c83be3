"""Recognise smlentf's own guesses when they come back, unmarked, in a table or an export."""

import re
import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from smlentf.core.aliases import Aliases
from smlentf.core.names import name_key
from smlentf.core.platforms import real_path
from smlentf.core.settings import Settings
from smlentf.core.tracks import FIELDS, PLAYLIST, Label, Source, Track
from smlentf.io.files import stamp
from smlentf.io.index import KnownTags, file_tags, recording_of
from smlentf.io.tags.content import Mark
from smlentf.io.tags.journal import journals
from smlentf.io.tags.words import Syntax
from smlentf.library.labels import FieldReader, relabelled

NOTE = "have tags that smlentf guessed, which are not learned from"
_MOST_OF_ITS_OWN = 0.1  # The share of a table's tags that may be in no file, if a player made it.
_SLACK = 0.02  # In seconds. The time of a file lags behind the clock by up to a tick.
_Written = list[tuple[str, Mark, float]]
"""Lists marks, each with its field and the time at which it was written, or 0 if not known."""


def _journalled() -> dict[str, _Written]:
    """Return every guess that was ever written here, by its recording and by its path."""
    found: defaultdict[str, _Written] = defaultdict(list)
    for run in (each.read() for each in journals()):
        began = 0.0
        with suppress(ValueError):
            began = time.mktime(time.strptime(run.time, "%Y-%m-%d %H:%M:%S"))
        for change in run.changes.values():
            when = change.step.time / 1e9 if change.step else began
            for name, after in change.after.items():
                for key in (change.audio, change.path) if change.audio else (f"v1:{change.path}",):
                    found[key] += [(name, after.mark, when)] * bool(after.mark.tags)
    return found


class _Recogniser:
    def __init__(self, source: Path, settings: Settings) -> None:
        self._journalled, self._made = _journalled(), (stamp(source) or (0, 0))[1] / 1e9
        self._reader, self._aliases = FieldReader(FIELDS, settings), Aliases(settings.tag_aliases)

    def _in_journal(self, path: str) -> _Written:
        if not self._journalled:
            return []
        real = real_path(path)
        keys = recording_of(path) or real, f"v1:{real}"
        return [each for key in keys for each in self._journalled.get(key, ())]

    def marks(self, path: str) -> list[tuple[str, Mark]]:
        """Return the guesses on a file that its source may have copied, each with its field.

        A source cannot have copied a guess that was written later. Nor is a tag ours if the owner
        had given it before we guessed it, or has put it into the file since.
        """
        fields = (file_tags(path) or KnownTags()).fields
        written = self._in_journal(path)
        dated = {(name, mark.tags) for name, mark, _ in written}
        marks = [(name, mark) for name, mark, when in written if when < self._made + _SLACK]
        marks += [(at, mark) for at, _, mark in fields if mark and (at, mark.tags) not in dated]
        if not any(mark.tags for _, mark in marks):
            return []
        labels = (each for field in fields for each in self._reader.labels(*field))
        theirs = {name_key(each.tag) for each in labels if each.origin == "owner"}
        found = []
        for name, mark in marks:
            ours = [tag for tag in mark.tags if tag not in mark.known]
            tags = tuple(tag for tag in ours if name_key(self._aliases.name(tag)) not in theirs)
            found.append((name, Mark(tags, mark.separator, model=mark.model)))
        return found

    def is_in_file(self, path: str, label: Label) -> bool:
        """Tell whether a label may have been copied from its file, as the file is or once was."""
        if (tags := file_tags(path)) is None:
            return True
        texts = [value for _, values, _ in tags.fields for value in values]
        texts += [tag for _, mark, _ in self._in_journal(path) for tag in mark.tags]
        texts += [each.tag for field in tags.fields for each in self._reader.labels(*field)]
        key = name_key(label.tag)
        return any(key in text or text in key for text in map(name_key, texts))

    def split(self, label: Label, marks: list[tuple[str, Mark]]) -> Iterator[Label]:
        """Yield a label, or the guesses that a player has joined into it and what is left."""
        for name, mark in marks:
            if label.field != name and label.field in (*FIELDS, PLAYLIST, ""):
                continue
            # Players join values by all sorts of punctuation, and a table may cut a tag in two.
            names = [*mark.tags, *filter(None, map(self._aliases.name, mark.tags))]
            parts = [part for tag in names for part in (tag, *re.split(" / |[;,|]", tag))]
            words = sorted(filter(None, map(name_key, parts)), key=len, reverse=True)
            pattern = "|".join(rf"(?<!\w){re.escape(word)}(?!\w)" for word in words) or "(?!)"
            rest, count = re.subn(pattern, "", name_key(label.tag))
            if count and re.search(r"[^\s;,|/\\]", rest.replace(mark.separator.strip(), "")):
                rest = Syntax("auto", mark).without_guesses(label.tag).strip()
            elif count:
                rest = ""
            if count and rest != label.tag:
                guesses = (tag for tag in names if name_key(tag) in name_key(label.tag))
                yield from (Label(tag, label.field, "guess", model=mark.model) for tag in guesses)
                yield from [label._replace(tag=rest)] if rest else ()
                return
        yield label


def with_guesses_marked(source: Source, settings: Settings, is_table: bool) -> Source:
    """Return a table or an export in which each label that is our guess has that origin.

    A table with many tags that its files never held is the owner's own work, and stays as it is.
    """
    if not any(track.labels and track.path for track in source.entries):
        return source
    recogniser, changed = _Recogniser(Path(source.about.source), settings), []

    def marked(track: Track) -> Track:
        if not (track.labels and track.path and (marks := recogniser.marks(track.path))):
            return track
        labels = tuple(new for old in track.labels for new in recogniser.split(old, marks))
        if labels == track.labels:
            return track
        changed.append(track)
        return relabelled(track, labels, source.about.read, settings)

    entries = list(map(marked, source.entries))
    if not changed:
        return source
    labels = ((t.path, each) for t in source.entries for each in t.labels if is_table and t.path)
    copied = [recogniser.is_in_file(*pair) for pair in labels]
    if copied.count(False) > _MOST_OF_ITS_OWN * len(copied):
        return source
    remedy = (
        "If they are yours, add an empty column `guessed`" * is_table
        or "To accept such a tag, answer yes to it in `smlentf review`"
    )
    source.about.notes.append(
        f"{Path(source.about.source).name}: {len(changed)} track(s) {NOTE}. {remedy}."
    )
    return source._replace(entries=entries)
