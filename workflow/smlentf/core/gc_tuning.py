"""Tune Python's garbage collector, in a process that runs only smlentf."""

import atexit
import gc


def collect_seldom() -> None:
    """Collect garbage rarely: the libraries' objects live to the end, so scans find nothing.

    Scanning while they load, and again at exit, would cost as much as analysing two tracks.
    """
    gc.set_threshold(200_000)
    atexit.register(gc.freeze)
