"""Change some fields of an audio file, through a checked copy."""

import os
import shutil
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from mediafile import MediaFile
from mutagen import MutagenError
from mutagen.id3 import ID3

from smlentf.core.errors import AudioError
from smlentf.io.audio.decode import Decoder
from smlentf.io.files import digest, stamp
from smlentf.io.tags.fields import Content, open_media, set_fields, tags_of

_ID3V1_BYTES = 128


def copy_beside(path: str) -> Path:
    """Always of the same name, so that one which a kill has left is replaced or removed."""
    return Path(path).with_name(f".smlentf-{digest(Path(path).name)}.partial")


def check_writable(path: str) -> MediaFile:
    """Raises AudioError."""
    media = open_media(path)
    # The mode is asked too, since root may write to anything.
    for what, place in (("is", Path(path)), ("is in a folder that is", Path(path).parent)):
        if not place.stat().st_mode & 0o222 or not os.access(place, os.W_OK):
            raise AudioError(f"{what} read-only, and is left alone")
    if isinstance(media.mgfile.tags, ID3) and media.mgfile.tags.version[:2] == (2, 2):
        raise AudioError("has ID3v2.2 tags, which cannot be written; convert them to 2.3")
    return media


def _edit_id3(kind: Any, copy: Path, fields: Mapping[str, Content]) -> None:
    """mediafile would convert the tag to 2.4 and back, and drop the frames that either lacks."""
    with copy.open("rb+") as file:
        file.seek(max(0, copy.stat().st_size - _ID3V1_BYTES))
        tail = file.read()
        file.seek(0)
        audio = kind(file, translate=False, load_v1=False)
        version = 3 if audio.tags is None else audio.tags.version[1]
        if audio.tags is None:  # A new tag would hide ID3v1's from players, so it starts from that.
            file.seek(0)
            audio = kind(file, v2_version=3)
        if audio.tags is None:
            audio.add_tags()
        set_fields(audio, fields)
        file.seek(0)
        audio.save(file, v2_version=version, v23_sep=None)
        if tail.startswith(b"TAG"):  # Saving makes ID3v1 anew.
            file.seek(-_ID3V1_BYTES, os.SEEK_END)
            file.write(tail)


def _edit(media: MediaFile, copy: Path, fields: Mapping[str, Content]) -> None:
    kind = type(media.mgfile)
    if isinstance(media.mgfile.tags, ID3):
        _edit_id3(kind, copy, fields)
        return
    audio = kind(copy)
    if audio.tags is None:
        audio.add_tags()
    set_fields(audio, fields)
    audio.save()


def _keep_owner_and_mode(original: Path, copy: Path) -> None:
    status = original.stat()
    for owner in ((-1, status.st_gid), (status.st_uid, -1)):
        with suppress(PermissionError):
            os.chown(copy, *owner)
    with suppress(PermissionError):  # FAT and some shares have no modes.
        shutil.copystat(original, copy)
    os.utime(copy)  # So that players read it again.


def rewrite(path: str, before: Mapping[str, Content], after: Mapping[str, Content]) -> str:
    """Returns the hash of its audio. Raises AudioError, and then the file is as it was.

    `path` is no link.
    """
    original, copy, seen = Path(path), copy_beside(path), stamp(path)
    try:
        media = check_writable(path)
        old = tags_of(media)
        if any(old.fields[name] != content for name, content in before.items()):
            raise AudioError("has just been changed by another program; run the command again")
        audio = Decoder(original).digest()
        copy.unlink(missing_ok=True)
        shutil.copyfile(original, copy)
        _edit(media, copy, after)
        if tags_of(open_media(copy, path)) != old._replace(fields={**old.fields, **after}):
            raise AudioError("would not give these tags back as written, and is left alone")
        if Decoder(copy).digest() != audio:
            raise AudioError("cannot be tagged without changing its audio, and is left alone")
        with copy.open("rb+") as written:
            _keep_owner_and_mode(original, copy)
            os.fsync(written.fileno())
        if stamp(path) != seen:
            raise AudioError("has just been changed by another program; run the command again")
        copy.replace(original)
    except (OSError, MutagenError, ValueError) as error:
        cause = getattr(error, "strerror", None) or error
        raise AudioError(f"cannot be written ({cause}), and is as it was") from None
    finally:
        with suppress(OSError):
            copy.unlink()
    return audio
