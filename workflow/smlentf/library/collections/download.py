"""Put a preset's files in place, so that a part of a download is never taken for the whole."""

import gzip
import logging
import shutil
import tarfile
import zlib
from http.client import HTTPException
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory
from typing import IO
from urllib.request import urlopen

import msgspec
from rich.console import Console
from rich.progress import DownloadColumn, Progress

from smlentf.core.cache import cache_folder, is_sealed, seal
from smlentf.core.errors import SmlentfError
from smlentf.core.files import digest, file_digest, lock_beside
from smlentf.core.limits import MAX_ARCHIVE_BYTES, MAX_ARCHIVE_FILES
from smlentf.core.settings import Settings
from smlentf.library.collections import cal500

log = logging.getLogger(__name__)
_TOO_LARGE = f"it is past the limit of {MAX_ARCHIVE_BYTES >> 30} GiB or {MAX_ARCHIVE_FILES:,} files"


def _download(url: str, file: Path) -> None:
    """Save what an address holds, with a bar, or raise OSError or ValueError."""
    columns = *Progress.get_default_columns(), DownloadColumn()
    with (
        urlopen(url, timeout=60) as reply,
        file.open("wb") as saved,
        Progress(*columns, console=Console(stderr=True)) as progress,
    ):
        stated = int(reply.headers.get("Content-Length") or 0)
        task = progress.add_task(url.rpartition("/")[2], total=stated or None)
        while part := reply.read(2**16):
            if max(stated, saved.tell() + len(part)) > MAX_ARCHIVE_BYTES:
                raise ValueError(_TOO_LARGE)
            progress.advance(task, saved.write(part))
        if saved.tell() < stated:
            raise ValueError("it is cut short")


def _extract(stream: IO[bytes] | gzip.GzipFile, folder: Path) -> None:
    """Only plain files, and only inside the folder."""
    with tarfile.open(fileobj=stream, mode="r:") as archive:
        size = 0
        for files, member in enumerate(archive, 1):
            size += member.size
            name = PurePosixPath(member.name)
            if size > MAX_ARCHIVE_BYTES or files > MAX_ARCHIVE_FILES:
                raise ValueError(_TOO_LARGE)
            if name.is_absolute() or ".." in name.parts or not (member.isfile() or member.isdir()):
                raise ValueError(f"its member {member.name!r} is a link or points outside it")
            if source := archive.extractfile(member):
                (folder / name).parent.mkdir(parents=True, exist_ok=True)
                with (folder / name).open("wb") as target:
                    shutil.copyfileobj(source, target)
        # tarfile takes a missing or damaged header for the end. A true end is blocks of zeros,
        # and reading on to it also makes gzip test its checksum.
        stream.seek(archive.offset)
        rest = stream.read(2**24)
        if len(rest) < tarfile.BLOCKSIZE or any(rest):
            raise ValueError("it is cut short or damaged")


def fetch(url: str, folder: Path) -> None:
    """Unpack the archive at `url` as `folder`, which exists only once it is whole."""
    with lock_beside(folder):
        if is_sealed(folder):
            return
        for abandoned in folder.parent.glob(f".{folder.name}-*"):
            shutil.rmtree(abandoned)
        with TemporaryDirectory(dir=folder.parent, prefix=f".{folder.name}-") as work:
            archive, unpacked = Path(work, "archive"), Path(work, "unpacked")
            unpacked.mkdir()
            try:
                _download(url, archive)
                with gzip.open(archive) if url.endswith(".gz") else archive.open("rb") as stream:
                    _extract(stream, unpacked)
            except (
                OSError,
                HTTPException,
                EOFError,
                ValueError,
                tarfile.TarError,
                zlib.error,
            ) as error:
                raise SmlentfError(
                    f"{url}: the download failed, and nothing of it was kept ({error}). Run the "
                    "command again, or set download_url to a mirror or data_dir to a local copy."
                ) from None
            seal(unpacked)
            shutil.rmtree(folder, ignore_errors=True)  # A damaged copy.
            unpacked.rename(folder)


def download_if_needed(settings: Settings) -> None:
    if settings.collection != "cal500" or settings.data_dir:
        return
    folder = cal500.download_folder(settings)
    if not all(is_sealed(folder / part) for part in cal500.ARCHIVES):
        log.info("%s\nDownloading it into %s", cal500.LICENCE, folder)
        address = (settings.download_url or "").rstrip("/")
        for part, archive in cal500.ARCHIVES.items():
            fetch(f"{address}/{archive}", folder / part)


def prepared(settings: Settings) -> Settings:
    """Download a preset or render the demo with no workflow, and return settings that find it."""
    download_if_needed(settings)
    if settings.collection != "demo":
        return settings
    from smlentf.library.collections import demo, synthesis

    log.info("The demo is synthetic: its results say nothing about real music.")
    code = [file_digest(str(module.__file__)) for module in (demo, synthesis)]
    folder = cache_folder("demo", digest(settings.seed, settings.demo_tracks, code))
    if not is_sealed(folder):
        synthesis.write_demo(folder, settings.seed, settings.demo_tracks)
        seal(folder)
    return msgspec.structs.replace(settings, data_dir=str(folder))
