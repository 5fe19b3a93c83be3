"""Compile each numba kernel once, however many jobs start together."""

import inspect
import shutil
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache, wraps
from pathlib import Path
from typing import Any

from smlentf.core.cache import cache_folder, is_sealed, seal
from smlentf.core.errors import SmlentfError
from smlentf.core.files import digest, lock_beside, stamp

# Sums may be reordered so that they vectorise. NaN and infinity keep their meaning.
_OPTIONS: dict[str, Any] = {
    "fastmath": {"contract", "reassoc", "nsz", "arcp"},
    "error_model": "numpy",
    "nogil": True,
}


def helper(function: Callable[..., Any]) -> Any:
    """Mark a function that only kernels call."""
    import numba  # Not at the top, so that a module with a kernel is quick to import.

    return numba.njit(inline="always", **_OPTIONS)(function)


def processor() -> str:
    """The features of the processor that numba compiles for."""
    import llvmlite.binding as llvm
    import numba

    config: Any = numba.config
    chosen: str | None = config.CPU_FEATURES
    return llvm.get_host_cpu_features().flatten() if chosen is None else chosen


@contextmanager
def compiling(name: str, source: str) -> Iterator[None]:
    """Give numba a writable cache for `source`, and hold a lock until the cache is filled.

    Parallel first writes to numba's cache can crash it, and so can a read-only folder or a
    damaged file.
    """
    import numba

    config: Any = numba.config
    if config.DISABLE_JIT:
        raise SmlentfError("smlentf's inner loops must be compiled; unset NUMBA_DISABLE_JIT.")
    shared = [stamp(Path(__file__).with_name(name)) for name in ("jit.py", "simd.py", "lanes.py")]
    key = digest(source, stamp(source), shared, numba.__version__, sys.version, processor())
    folder = cache_folder("kernels", f"{name}-{key}")
    previous, config.CACHE_DIR = config.CACHE_DIR, str(folder)
    try:
        if is_sealed(folder):
            yield
        else:
            with lock_beside(folder):
                if not is_sealed(folder):  # Another job may have filled it meanwhile.
                    shutil.rmtree(folder, ignore_errors=True)
                yield
                seal(folder)
    except OSError as error:  # A full disk names no file.
        raise OSError(error.errno, error.strerror, error.filename or str(folder)) from error
    finally:
        config.CACHE_DIR = previous


def kernel(signature: str) -> Callable[[Callable[..., Any]], Callable[..., Any]]:
    """Compile a function for a signature at its first call."""

    def decorate(function: Callable[..., Any]) -> Callable[..., Any]:
        @cache
        def compiled() -> Any:
            import numba

            with compiling(function.__name__.strip("_"), inspect.getfile(function)):
                return numba.njit([signature], cache=True, **_OPTIONS)(function)

        @wraps(function)
        def call(*arguments: Any) -> Any:
            return compiled()(*arguments)

        return call

    return decorate
