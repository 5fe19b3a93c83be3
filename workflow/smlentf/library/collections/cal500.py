"""CAL500 (Turnbull, Barrington, Torres and Lanckriet, 2007), as its makers lay it out."""

from pathlib import Path

from smlentf.core.cache import cache_folder
from smlentf.core.errors import SmlentfError
from smlentf.core.files import digest
from smlentf.core.settings import Settings
from smlentf.core.tracks import Collection, Label, Track
from smlentf.library.collections.public import keep_heard
from smlentf.library.scan import scan_sources

ARCHIVES = {"labels": "CAL500_noAudioFeatures.tar.gz", "audio": "CAL500_32kps.tar"}
LICENCE = (
    "CAL500 is copyright 2007, University of California, San Diego. "
    "It may be copied for non-profit "
    "education and research only, by permission of the Computer Audition Laboratory, and with "
    "credit "
    "to Turnbull, Barrington, Torres and Lanckriet. Its README has the full terms."
)


def download_folder(settings: Settings) -> Path:
    return cache_folder("downloads", f"cal500-{digest(settings.download_url)}")


def _matrix(path: Path, rows: int, columns: int) -> list[list[float]]:
    try:
        matrix = [
            [float(cell) for cell in line.split(",")] for line in path.read_text("utf-8").split()
        ]
    except ValueError:
        matrix = []
    if len(matrix) != rows or any(len(row) != columns for row in matrix):
        raise SmlentfError(
            f"{path}: is not {rows} rows of {columns} numbers, one row a song; unpack it again."
        )
    return matrix


def read(settings: Settings) -> Collection:
    root = Path(settings.data_dir or download_folder(settings))
    # A pattern follows a link to a folder only where it names that folder's level.
    names = sorted({*root.rglob("songNames.txt"), *root.glob("*/songNames.txt")})
    downloaded = all((root / part).is_dir() for part in ARCHIVES)
    if not names or not (settings.data_dir or downloaded):
        raise SmlentfError(
            f"{root}: holds no whole copy of CAL500 (with songNames.txt). Set data_dir to yours, "
            "or leave it out and let `smlentf run cal500` or `smlentf check cal500` download one."
        )
    folder = names[0].parent
    songs, vocabulary = (
        path.read_text("utf-8").split() for path in (names[0], folder / "vocab.txt")
    )
    hard, soft = (
        _matrix(folder / f"{kind}Annotations.txt", len(songs), len(vocabulary))
        for kind in ("hard", "soft")
    )
    # Where a song is there in several formats, a lossless one wins.
    found = [Path(track.path) for track in scan_sources([root]).tracks]
    found.sort(key=lambda path: path.suffix.lower() in (".flac", ".wav"))
    audio = {path.stem.casefold(): str(path) for path in found}
    entries = []
    for song, truths, grades in zip(songs, hard, soft):
        labels = tuple(
            Label(tag, is_true=bool(true), grade=grade or 1.0)
            for tag, true, grade in zip(vocabulary, truths, grades)
            if true or grade
        )
        entries.append(Track(song, audio.get(song.casefold(), ""), labels))
    listeners = folder / "annotations"
    about = Collection("CAL500", listeners=str(listeners) if listeners.is_dir() else "")
    about.entries = keep_heard(about, entries, root)
    return about
