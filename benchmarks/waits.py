"""Time the commands that follow the first, against a second search of the same large library."""

from collections.abc import Iterator

from common import Cost, Ratio, sized
from libraries import Shelf

_SEARCH, _WRITE = ("search", "calm", "--in", "music"), ("tag", "music", "--write")


def ratios(shelf: Shelf) -> Iterator[Ratio]:
    """Yield the ratios of a library's own tagger. No command is given any setting."""

    def against_a_search(name: str, used: Cost, most: float = 3, aim: float = 1.5) -> Ratio:
        # The search is timed anew beside each, since the machine's speed drifts.
        searches = [shelf.smlentf(*_SEARCH) for _ in range(sized(3, 1))]
        second = min(searches, key=lambda each: each.cpu)
        print(
            f"  {used.cpu:.1f} s and {used.megabytes:.0f} MiB, "
            f"against {second.cpu:.1f} s and {second.megabytes:.0f} MiB"
        )
        return Ratio(
            f"CPU of {name} (at most)", "a second search", used.cpu / second.cpu, most, aim, "lower"
        )

    shelf.smlentf(*_SEARCH)
    shelf.smlentf("check", "music")
    yield against_a_search("a second `check`", shelf.smlentf("check", "music"))
    shelf.smlentf(*_WRITE)
    after_writing, idle = shelf.smlentf(*_SEARCH), shelf.smlentf(*_WRITE)
    yield against_a_search("the first search after a write", after_writing)
    yield against_a_search("`tag --write` with nothing to write", idle)
    shelf.add_albums(2)
    yield against_a_search("`tag --write` with 20 new files", shelf.smlentf(*_WRITE), 6, 3)
    for _ in range(sized(2, 1)):
        shelf.smlentf("undo")
    yield against_a_search("the first search after an undo", shelf.smlentf(*_SEARCH))
