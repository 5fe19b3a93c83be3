"""Make planned changes in audio files, and record them in the journal."""

from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path

from smlentf.core.errors import AudioError, Failure
from smlentf.core.names import name_key
from smlentf.io.tags.journal import Change, Journal, sole_writer
from smlentf.io.tags.words import Syntax
from smlentf.writing.rewrite import Rewriter, try_out


def preview(planned: Iterable[Change], failures: list[Failure]) -> Iterator[Change]:
    """Yield the changes that can be made, and touch no file. The others join `failures`."""
    for change in planned:
        try:
            try_out(change)
        except AudioError as cause:
            failures.append(Failure(change.path, str(cause)))
        else:
            yield change


def write(
    planned: Iterable[Change], model: Path | None, failures: list[Failure], keep_time: bool = False
) -> Iterator[Change]:
    """Record each change, make it, and yield it. One that cannot be made joins `failures`.

    `model` is the file to name in the journal. The starter has none.
    """
    name = str(model.absolute()) if model else "starter"
    with sole_writer():
        journal, rewriter = None, Rewriter(keep_time)
        for change in planned:
            journal = journal or Journal.begin(name, keep_time)
            try:
                rewriter.change_fields(change, journal.append)
            except AudioError as cause:
                failures.append(Failure(change.path, str(cause)))
                journal.append({"failed": change.path})
            else:
                yield change
        rewriter.warn_of_creation_times()


def count_tags(change: Change, separator: str) -> Counter[str]:
    """Count the tags that a change has added, changed and removed.

    A tag that takes the place of another in its field counts as changed. So does a confirmed guess.
    """
    counts: Counter[str] = Counter()
    for name, after in change.after.items():
        before = change.before[name]
        old, new = (
            set(map(name_key, Syntax(separator, each.mark).tags(each.values)))
            for each in (before, after)
        )
        replaced = min(len(new - old), len(old - new))
        confirmed = new.intersection(map(name_key, set(before.mark.tags) - set(after.mark.tags)))
        counts["added"] += len(new - old) - replaced
        counts["removed"] += len(old - new) - replaced
        counts["changed"] += replaced + len(confirmed)
    return counts
