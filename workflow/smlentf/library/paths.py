"""Find the local files for paths as tables and other machines write them."""

import os
import posixpath
import re
import unicodedata
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import cache
from itertools import islice
from pathlib import Path
from urllib.parse import unquote

from smlentf.core.platforms import native, plain

_AUDIO_SUFFIXES = frozenset(
    f".{name}"
    for name in (
        "aa3 aac ac3 adts aif aifc aiff alac amr ape au caf dff dsf dts eac3 ec3 flac m4a m4b m4p "
        "m4r mka mp+ mp1 mp2 mp3 mp4 mpa mpc mpga oga ogg oma opus ra rf64 shn snd spx tak tta "
        "w64 wav wave weba webm wma wv"
    ).split()
)
_URL = re.compile(r"file:(?://(?:localhost)?(?=/)|//(?=[a-z]:))?(?=/|[a-z]:)", re.IGNORECASE)
_WITH_COLONS = re.compile(r"[^\W\d][^:/\\]+(:[^:/\\]+){2,}")
_DRIVE = re.compile(r"[A-Za-z]:/")


def is_audio(name: str) -> bool:
    return name[name.rfind(".") :].lower() in _AUDIO_SUFFIXES


def _plain(written: str) -> str:
    """Convert a file:// URL to a path. A URL parser would cut at `#`, which players leave raw."""
    if not (scheme := _URL.match(written)):
        return plain(written)
    path = unquote(written[scheme.end() :], errors="surrogateescape")
    return path[1:] if _DRIVE.match(path, 1) or path.startswith("///") else path


def path_id(written: str) -> str:
    """Return a key that is the same for a path as Windows, macOS, Linux and a URL write it."""
    return posixpath.normpath(unicodedata.normalize("NFC", _plain(written)).replace("\\", "/"))


def is_inside(path: str, folder: Path) -> bool:
    """Tell whether a path starts with a folder, as both are written."""
    return plain(path).startswith(plain(str(folder)).rstrip(os.sep) + os.sep)


def relative(file: Path, folder: Path) -> Path:
    """Return the way from a folder to a file, or the file itself if it is on another drive."""
    # On Windows, `relpath` would cut a name's last dot.
    common = next((each for each in (folder, *folder.parents) if file.is_relative_to(each)), None)
    if common is None:
        return file
    steps_up = len(folder.relative_to(common).parts)
    return Path(*[os.pardir] * steps_up, file.relative_to(common))


def _is_windows(path: str) -> bool:
    """Tell whether a path starts with a drive or a server's name."""
    return bool(_DRIVE.match(path)) or path.startswith("//")


def _mapped(path: str, prefixes: Mapping[str, str]) -> str:
    """Replace the longest prefix that matches whole names. Windows prefixes ignore letter case."""
    for old in sorted(prefixes, key=len, reverse=True):
        prefix = path_id(old).rstrip("/") + "/"
        start = path[: len(prefix)]
        if start == prefix or (_is_windows(prefix) and start.lower() == prefix.lower()):
            return posixpath.join(prefixes[old], path[len(prefix) :])
    return path


def _joined(folder: str | Path, path: str) -> str:
    return native(os.path.join(folder, path))  # noqa: PTH118  (pathlib is slow at 30,000 rows.)


def _as_stored(path: str) -> str | None:
    """Return the path on disk, if any. Each name may have its accents in either Unicode form."""
    if os.path.lexists(native(path)):
        return native(path)
    parent, name = os.path.split(path)
    if path.isascii() or not name or not (stored := _as_stored(parent)):
        return None
    # A no-break space comes from pasting.
    forms = name, unicodedata.normalize("NFD", name), name.replace("\xa0", " ")
    return next(filter(os.path.lexists, (_joined(stored, form) for form in forms)), None)


def _from_colons(written: str) -> str:
    """Convert a path such as `Macintosh HD:Users:me:a.mp3`, as iTunes' text export has them."""
    volume, *names = written.split(":")
    path = "/" + "/".join(names)
    # A Mac's start-up disk has a name too, which is not part of its paths.
    is_start_up_disk = names[0] == "Users" or os.path.lexists(path)
    return path if is_start_up_disk else f"/Volumes/{volume}{path}"


def locate(folder: Path, written: str, prefixes: Mapping[str, str]) -> str:
    """Return the file that a cell names. A relative path starts in `folder`."""
    if _WITH_COLONS.fullmatch(written) and not os.path.lexists(_joined(folder, written)):
        written = _from_colons(written)
    path = _mapped(path_id(written), prefixes)
    path = native(path) if _DRIVE.match(path) or path.startswith("/") else _joined(folder, path)
    if path.isascii() and "\\" not in written:
        return path
    literal = _joined(folder, written)  # A name may hold a backslash here.
    return _as_stored(path) or (literal if os.path.lexists(literal) else path)


class ListedFiles:
    """Finds the files of a playlist, whose paths may be percent-encoded or in another case."""

    def __init__(self, prefixes: Mapping[str, str]) -> None:
        self._prefixes, self._names = prefixes, cache(self._names_in)

    @staticmethod
    def _names_in(folder: str) -> dict[str, str]:
        with suppress(OSError):
            names = sorted(os.listdir(folder))  # noqa: PTH208
            return {unicodedata.normalize("NFC", name).casefold(): name for name in names}
        return {}

    def _in_any_case(self, path: str) -> str | None:
        if os.path.lexists(path):
            return path
        parent, name = os.path.split(path)
        if not (name and parent and (found := self._in_any_case(parent))):
            return None
        if os.path.lexists(exact := _joined(found, name)):
            return exact
        stored = self._names(found).get(unicodedata.normalize("NFC", name).casefold())
        return stored and _joined(found, stored)

    def find(self, folder: Path, written: str) -> tuple[str, str]:
        """Return an entry's id and its file, which is as it is written if it cannot be found."""
        for form in dict.fromkeys([written, unquote(written, errors="surrogateescape")]):
            if "\0" not in form and (
                path := self._in_any_case(locate(folder, form, self._prefixes))
            ):
                return path_id(form), path
        return path_id(written), locate(folder, written, self._prefixes)

    def start(self, entries: Sequence[str], own: Path, others: Sequence[Path]) -> Path:
        """Return the one folder in which all the relative paths start.

        That is the playlist's own, unless it has none of their files and another has most of them.
        """
        relative = (each for each in entries if is_inside(locate(own, each, self._prefixes), own))
        sample = list(islice((each for each in relative if not path_id(each).startswith("/")), 100))

        def found_in(folder: Path) -> int:
            return sum(os.path.lexists(self.find(folder, each)[1]) for each in sample)

        likely = (
            () if found_in(own) else (each for each in others if 2 * found_in(each) > len(sample))
        )
        return next(iter(likely), own)
