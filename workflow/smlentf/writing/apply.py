"""Make planned changes in audio files, and record them in the journal."""

from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import nullcontext

from smlentf.core.errors import AudioError, Failure
from smlentf.io.tags.journal import Change, sole_writer
from smlentf.io.tags.words import Held
from smlentf.model.model import Model
from smlentf.model.starter import StarterModel
from smlentf.writing.rewrite import Rewriter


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
