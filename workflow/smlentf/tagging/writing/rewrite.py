"""Make planned changes in audio files, each through a checked copy, and record them."""

import logging
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, nullcontext
from functools import cache, partial
from itertools import zip_longest
from pathlib import Path
from tempfile import TemporaryDirectory

from msgspec.structs import replace

from smlentf.audio.decode import Decoder
from smlentf.core.errors import AudioError, Failure, some
from smlentf.core.files import partial_beside, partials_in, remove_partials
from smlentf.library.index import file_index, remember_written
from smlentf.tagfile.file import Edit, TaggedFile, open_tags
from smlentf.tagfile.journal import Change, Journal, Step, sole_writer
from smlentf.tagfile.pieces import blocks, checksum, reverse
from smlentf.tagfile.replace import CHANGED, check_writable, replace_by_copy, write_copy
from smlentf.tagfile.words import Held
from smlentf.tagging.model.model import Model
from smlentf.tagging.model.starter import StarterModel

log = logging.getLogger(__name__)
Record = Callable[[Change], None]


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
    change: Change, copy: Path, record: Record, added_tags: Sequence[str] | None
) -> Change:
    """Make a checked copy with a change to some fields, and return the change as it is recorded."""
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
            step=Step.of(old, checksum(file.data, edit.pieces), reverse(file.data, edit.pieces)),
        )
        record(change)
        write_copy(change.path, copy, blocks(file.data, edit.pieces))
        _check_copy(file, copy, edit, change)
    return change


def _earlier_copy(path: str, undone: Change, copy: Path, record: Record) -> Change:
    """Make a copy with the bytes from before a change, and return that step as it is recorded."""
    assert undone.step is not None
    pieces, old, new = undone.step.pieces(), undone.step.new, undone.step.old
    with open_tags(path) as file:
        step = Step.of(old, new, reverse(file.data, pieces))
        write_copy(path, copy, blocks(file.data, pieces))
        with open_tags(copy) as earlier:
            if checksum(earlier.data) != new:
                raise AudioError("cannot be restored, since its line of the journal is damaged")
            change = Change.between(path, file.tags.fields, earlier.tags.fields)
    record(change := replace(change, audio=undone.audio, step=step))
    return change


class Rewriter:
    """Changes files one at a time, as one run of the journal, or only tries that on copies.

    Each method raises AudioError if its file stays as it was.
    """

    def __init__(
        self, model: str, keep_time: bool, dry_run: bool, undoes: int | None = None
    ) -> None:
        self._keep_time, self._dry_run = keep_time, dry_run
        self._begin = partial(Journal.begin, model, keep_time, undoes)
        self._partials_in = cache(partials_in)  # One folder may hold a whole library.
        self.journal: Journal | None = None  # It is begun at the first change.

    def _record(self, change: Change) -> None:
        if not self._dry_run:
            self.journal = self.journal or self._begin()
            self.journal.append(change)

    def clear_up(self, path: str) -> None:
        """Remove any copy of a file that a kill has left."""
        if not self._dry_run:
            remove_partials(Path(path), self._partials_in(Path(path).parent))

    @contextmanager
    def _place_for_copy(self, path: str) -> Iterator[Path]:
        if self._dry_run:
            with TemporaryDirectory(prefix="smlentf-") as folder:
                yield Path(folder, "copy")
            return
        self.clear_up(path)
        try:
            yield (copy := partial_beside(Path(path)))
        finally:
            copy.unlink(missing_ok=True)

    def _replace(self, path: str, make_copy: Callable[[Path, Record], Change]) -> Change:
        try:
            with _left_as_it_was(), self._place_for_copy(path) as copy:
                other_links = Path(path).stat().st_nlink - 1
                check_writable(path)
                made = make_copy(copy, self._record)
                assert made.step is not None
                if not self._dry_run:
                    earlier = file_index().look_up(path)
                    replace_by_copy(path, copy, made.step.old, self._keep_time)
                    remember_written(path, earlier, made.audio)
        except AudioError:
            if self.journal:
                self.journal.append({"failed": path})
            raise
        if other_links:
            keep = "would keep" if self._dry_run else "keep"
            log.warning(
                "%s: its %d other hard link(s) %s the earlier tags.", path, other_links, keep
            )
        return made

    def change_fields(self, change: Change, added_tags: Sequence[str] | None = None) -> Change:
        """Make a change. An undo names the `added_tags`, which go again if they are then spare."""
        return self._replace(change.path, partial(_copy_with, change, added_tags=added_tags))

    def restore_bytes(self, path: str, undone: Change) -> Change:
        """Give a file that is as a change left it the bytes that it had before."""
        return self._replace(path, partial(_earlier_copy, path, undone))


def name_of(model: Model) -> str:
    """Return what the journal calls a model: its file, if it has one."""
    if isinstance(model, StarterModel):
        return "learned from the library" if model.own else "starter"
    return str(model.path)


def write(
    planned: Iterable[Change],
    name: str,
    failures: list[Failure],
    keep_time: bool = False,
    dry_run: bool = False,
) -> Iterator[Change]:
    """Record each change, make it, and yield it. One that cannot be made joins `failures`.

    `name` says in the journal where the changes come from. A `dry_run` makes the same checks on a
    copy in a temporary folder, and touches no file.
    """
    rewriter = Rewriter(name, keep_time, dry_run)
    with nullcontext() if dry_run else sole_writer():
        for change in planned:
            try:
                rewriter.change_fields(change)
            except AudioError as cause:
                failures.append(Failure(change.path, str(cause)))
            else:
                yield change


def count_tags(change: Change, separator: str) -> Counter[str]:
    """Count the tags that a change has added, changed and removed.

    A tag that takes the place of another in its field counts as changed. So does a confirmed guess.
    """
    counts: Counter[str] = Counter()
    for name in change.after:
        sides = change.before[name], change.after[name]
        before, after = (Held.of(each.values, each.mark, separator) for each in sides)
        added, removed = {*after.words} - {*before.words}, {*before.words} - {*after.words}
        replaced = min(len(added), len(removed))
        counts["added"] += len(added) - replaced
        counts["removed"] += len(removed) - replaced
        counts["changed"] += replaced + len({*before.guesses} & {*after.own})
    return counts
