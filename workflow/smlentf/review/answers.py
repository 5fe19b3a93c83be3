"""Give, take back and rename a person's answers on behalf of the page."""

from collections import Counter
from collections.abc import Callable, Sequence
from pathlib import Path

from smlentf.core.errors import SmlentfError
from smlentf.core.files import identity
from smlentf.core.names import name_key, tidy
from smlentf.library import decisions
from smlentf.library.aliases import Aliases
from smlentf.library.decisions import Answer
from smlentf.library.index import recording_of
from smlentf.library.library import Library

_LONGEST_TAG = 100


def checked_name(tag: str) -> str:
    """Return a tag's name as it is stored, or raise an error if it cannot be one."""
    if not 0 < len(tag := tidy(tag)) <= _LONGEST_TAG or ";" in tag:
        raise SmlentfError(
            f"Give the tag a name of up to {_LONGEST_TAG} letters, with no semicolon."
        )
    return tag


class Answers:
    """Keeps a library in step with the file of answers, and makes each change to that file."""

    def __init__(self, library: Library, file: Path) -> None:
        self._library, self._file = library, file
        self._read: object = ()
        self._together: list[Answer] = []  # The answers that were last given in one action.
        self._of_renaming: set[tuple[str, ...]] = set()  # Undo must not take these apart.

    def refresh(self) -> None:
        """Have the library read the answers again if their file has changed."""
        if (now := identity(self._file)) != self._read:
            self._library.reload_answers(self._file)
            self._read = now

    def on(self, tag: str) -> dict[int, Answer]:
        """Return each track's last answer on a tag, oldest first. A skip outranks no yes or no."""
        self.refresh()
        last: dict[int, Answer] = {}
        for track, each in self._library.answers_by_track:
            is_decided = track in last and last[track].answer != "skip"
            if name_key(each.tag) == name_key(tag) and not (each.answer == "skip" and is_decided):
                last.pop(track, None)
                last[track] = each
        return last

    def last(self, tag: str = "") -> tuple[int, Answer, int] | None:
        """Return the newest answer, on one tag or any, with its track and how many came with it."""
        self.refresh()
        for track, each in reversed(self._library.answers_by_track):
            if not tag or name_key(each.tag) == name_key(tag):
                together = len(self._action(each.audio, each.tag))
                return None if each[1:4] in self._of_renaming else (track, each, together)
        return None

    def _action(self, audio: str, tag: str) -> list[str]:
        """Return the recordings that were answered together with one."""
        others = [each.audio for each in self._together if name_key(each.tag) == name_key(tag)]
        return others if audio in others else [audio]

    def _recording(self, track: int) -> str:
        """Return the recording that a track's file holds now, since that is what the page plays."""
        return recording_of(self._library.tracks[track].path) or self._library.recordings[track]

    def _made(self, track: int, tag: str, answer: str, percentile: float | None = None) -> Answer:
        path = self._library.tracks[track].path
        return Answer(path, self._recording(track), tag, answer, percentile)

    def _change(
        self, added: Sequence[Answer], tag: str = "", new_tag: Callable[[str], str | None] = str
    ) -> None:
        """Add answers, and give those on `tag` the name that `new_tag` gives their recording."""
        aliases = Aliases(self._library.settings.tag_aliases)

        def edited(each: Answer) -> str | None:
            if name_key(aliases.name(each.tag)) != name_key(tag):
                return each.tag
            # A row that was written by hand names only a file.
            return new_tag(each.audio or recording_of(each.path))

        prefixes = self._library.settings.path_prefixes
        decisions.change(self._file, added, edited if tag else None, prefixes)
        self._read = ()
        self.refresh()

    def give(
        self, tracks: Sequence[int], tag: str, answer: str, percentile: float | None = None
    ) -> bool:
        """Save one answer for some tracks, and tell if it is new. The percentile is the first's."""
        tag, last = checked_name(tag), self.on(tag)
        made = [
            self._made(track, tag, answer, None if at else percentile)
            for at, track in enumerate(tracks)
            if answer == "skip" or track not in last or last[track].answer != answer
        ]
        # The track that was asked about comes last, so that Undo returns to it.
        if made := list({each.audio: each for each in reversed(made)}.values()):
            self._change(made)
            self._together = made
        return bool(made)

    def take_back(self, track: int, tag: str, answer: str, whole_action: bool = False) -> None:
        """Remove a track's last answer, which must be `answer`, and perhaps those given with it."""
        self.refresh()
        pairs = reversed(self._library.answers_by_track)
        own = (each for at, each in pairs if at == track and name_key(each.tag) == name_key(tag))
        if (last := next(own, None)) is None or last.answer != answer:
            raise SmlentfError("That answer has been changed since, so nothing was taken back.")
        left = Counter(self._action(last.audio, tag) if whole_action else [last.audio])

        def new_tag(audio: str) -> str | None:
            left[audio] -= 1
            return None if left[audio] == 0 else tag

        self._change((), tag, new_tag)
        self._together = []

    def forget(self, track: int, tag: str) -> None:
        """Remove every answer on a track and a tag."""
        own = self._recording(track)
        self._change((), tag, lambda audio: None if audio == own else tag)

    def rename(self, old: str, new: str | None) -> int:
        """Move a tag's answers to another name, or remove them if that is None.

        A track that has the tag in its file gets answers that make the same change when they are
        applied. Return the number of such tracks.
        """
        answered, key, library = self.on(old), name_key(old), self._library
        holders = [
            row
            for row, track in enumerate(library.tracks)
            if library.recordings[row]
            and any(name_key(each.tag) == key and each.origin != "answer" for each in track.labels)
        ]
        is_respelling = new is not None and name_key(new) == key
        if is_respelling and holders:
            raise SmlentfError(
                f"“{old}” is in your files, and this page cannot change its letter case."
            )
        if not (answered or holders):
            raise SmlentfError(f"You have no answers on “{old}” to change.")
        has_old, added, dropped = library.certain(old)[0], [], set()
        if new and not is_respelling:
            on_new, moving = self.on(new), {at for at in answered if answered[at].answer == "yes"}
            rows = (row for row in map(int, has_old.nonzero()[0]) if library.recordings[row])
            added = [
                self._made(row, new, "yes") for row in rows if row in on_new or row not in moving
            ]
            # A merged tag is either of the two, so a no to the old one says nothing of it.
            if library.certain(new)[0].any():
                dropped = {answered[row].audio for row in answered.keys() - moving}
        added += [self._made(row, old, "no") for row in holders]
        self._change(added, old, lambda audio: None if audio in dropped else new)
        self._together, self._of_renaming = [], {each[1:4] for each in added}
        return len(holders)
