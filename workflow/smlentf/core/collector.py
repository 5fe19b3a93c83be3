"""Python's garbage collector, in a process that is ours alone."""

import atexit
import gc


def collect_seldom() -> None:
    """The libraries' objects live to the end, so looking through them finds nothing.

    Doing so while they load, and again at exit, would cost as much as analysing two tracks.
    """
    gc.set_threshold(200_000)
    atexit.register(gc.freeze)
