"""Change one audio file, through a copy that is checked before it takes the file's place."""

import logging
import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from itertools import zip_longest
from pathlib import Path
from tempfile import TemporaryDirectory

from msgspec.structs import replace

from smlentf.core.errors import AudioError, some
from smlentf.io.audio.decode import Decoder
from smlentf.io.index import remember_audio
from smlentf.io.tags.file import Edit, TaggedFile, open_tags
from smlentf.io.tags.journal import Change, Step
from smlentf.io.tags.pieces import Piece, blocks, checksum, reverse
from smlentf.io.tags.replace import (
    CHANGED,
    check_writable,
    copy_beside,
    remove_leftovers,
    replace_by_copy,
    write_copy,
)

log = logging.getLogger(__name__)


@contextmanager
def _left_as_it_was() -> Iterator[None]:
    """Turn whatever stops a write into an AudioError, which stops no other file."""
    try:
        yield
    except OverflowError:
        raise AudioError("has no room in its format for a larger tag, and is left alone") from None
    except (OSError, ValueError) as error:
        cause = getattr(error, "strerror", None) or error
        raise AudioError(f"cannot be written ({cause}), and is as it was") from None


def _check_copy(original: TaggedFile, copy: Path, edit: Edit, change: Change) -> None:
    """Raise AudioError unless the copy differs from the original only as the edit means it to."""
    assert change.step is not None
    with open_tags(copy) as new:
        # No parser has a say in this: every byte outside the edit must be in its place.
        is_whole = checksum(new.data, change.step.pieces()) == change.step.old
        entries = zip_longest(original.raw_entries(edit.touched), new.raw_entries(edit.touched))
        if not is_whole or any(before != after for before, after in entries):
            raise AudioError("cannot be tagged without losing another tag, and is left alone")
        for place, asked in edit.places.items():
            values = [value for entry in asked for value in entry if value.strip()]
            if (found := new.values_in(place)) != values:
                raise AudioError(
                    f"would read {some(values) or 'nothing'} back as {some(found) or 'nothing'}, "
                    "and is left alone; give the tag another name with tag_aliases"
                )
    if Decoder(copy).digest() != change.audio:
        raise AudioError("cannot be tagged without changing its audio, and is left alone")


def _copy_with(
    change: Change,
    copy: Path,
    record: Callable[[Change], None],
    added_tags: Sequence[str] | None = None,
) -> Change:
    """Make a checked copy with the change, and return the change as it was recorded."""
    if os.path.lexists(change.path):  # If it is missing, `open_tags` says so.
        check_writable(change.path)
    with open_tags(change.path) as file:
        old, fields = checksum(file.data), file.tags.fields
        if not all(fields[name].is_like(each) for name, each in change.before.items()):
            raise AudioError(CHANGED)
        edit = file.edit(change.after, added_tags)
        labels = {place.partition("/")[0] for place in edit.touched}
        change = replace(
            change,
            audio=Decoder(Path(change.path)).digest(),
            added_tags=sorted(label for label in labels if file.blocks[label].is_new),
            step=Step.now(old, checksum(file.data, edit.pieces), reverse(file.data, edit.pieces)),
        )
        record(change)
        write_copy(change.path, copy, blocks(file.data, edit.pieces))
        _check_copy(file, copy, edit, change)
    return change


def try_out(change: Change) -> None:
    """Raise AudioError if a change cannot be made. It is tried on a copy in a temporary folder."""
    with _left_as_it_was(), TemporaryDirectory(prefix="smlentf-") as folder:
        _copy_with(change, Path(folder, "copy"), lambda _: None)


class Rewriter:
    """Changes files one at a time. Each method raises AudioError if its file stays as it was."""

    def __init__(self, keep_time: bool) -> None:
        self._keep_time = keep_time
        self._recreated: list[str] = []

    @contextmanager
    def _copy_of(self, path: str) -> Iterator[Path]:
        remove_leftovers(path)
        try:
            with _left_as_it_was():
                yield copy_beside(path)
        finally:
            remove_leftovers(path)

    def _replace(self, path: str, copy: Path, expected: str) -> None:
        links = Path(path).stat().st_nlink
        if not replace_by_copy(path, copy, expected, self._keep_time):
            self._recreated.append(path)
        if links > 1:
            log.warning("%s: its %d other hard link(s) keep the earlier tags.", path, links - 1)

    def change_fields(
        self,
        change: Change,
        record: Callable[[Change], None],
        added_tags: Sequence[str] | None = None,
    ) -> None:
        """Make a change. `record` is given it, with the way back, before anything is written."""
        with self._copy_of(change.path) as copy:
            made = _copy_with(change, copy, record, added_tags)
            assert made.step is not None
            self._replace(change.path, copy, made.step.old)
        remember_audio(change.path, made.audio)

    def change_bytes(self, path: str, pieces: Sequence[Piece], old: str, new: str) -> None:
        """Turn the file whose checksum is `old` into the one of these pieces, which is `new`."""
        with self._copy_of(path) as copy:
            check_writable(path)
            with open_tags(path) as file:
                write_copy(path, copy, blocks(file.data, pieces))
            with open_tags(copy) as file:
                if checksum(file.data) != new:
                    raise AudioError(CHANGED)
            self._replace(path, copy, old)

    def warn_of_creation_times(self) -> None:
        """Name the files whose creation time could not be kept."""
        if self._recreated:
            log.warning(
                "%d file(s) have a new creation time, so a player may show them as recently added: "
                "%s. It is kept only on a drive with hard links, for a file that has no other.",
                len(self._recreated),
                some(self._recreated, 3),
            )
