"""Fill the blank genres of an untidy library, as its owner would. Fills in docs/tables.md.

    python benchmarks/untidy.py DATA

DATA holds emotify/, with its audio and file_tags.csv. Each trial copies its clips into a library
with 25 spellings of the four genres, placeholders, compilations and blank albums. It then runs
`check --aliases`, `train` and `tag --write --tidy`, with the aliases just as they are proposed.
"""

import os
import shutil
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import pandas as pd
import yaml
from mutagen.id3 import ID3, TALB, TCON, TPE1

from pages import fill_in, grid

_TRIALS = 5
_SPELLINGS = {
    "classical": ["Classical", "classical", "Classic", "Klassik", "Classique", "Baroque"],
    "electronic": ["Electronic", "Electronica", "Electro", "electronic music", "EDM", "Techno"],
    "pop": ["Pop", "POP", "Pop Music", "Popular", "Indie Pop", "Singer-Songwriter"],
    "rock": [
        "Rock",
        "Rock & Roll",
        "Rock'n'Roll",
        "Alt. Rock",
        "Hard Rock",
        "Alternative",
        "Metal",
    ],
}
_GENRE_OF = {each.lower(): genre for genre, own in _SPELLINGS.items() for each in own}
_PLACEHOLDERS = ["Other", "Unknown", "(255)", "<Unknown>", "genre"]
_COMPILATIONS, _TRACKS_OF_EACH = 3, 12


def _library(data: Path, seed: int) -> pd.DataFrame:
    """Return each clip with its true genre, and the names and the genre that its file gets."""
    random, tracks = np.random.default_rng(seed), pd.read_csv(data / "emotify/file_tags.csv")
    tracks = tracks.fillna("").assign(truth=tracks.path.str.split("/").str[1])
    compiled = random.choice(len(tracks), (_COMPILATIONS, _TRACKS_OF_EACH), replace=False)
    for number, rows in enumerate(compiled):
        tracks.loc[rows, ["artist", "album"]] = "Various Artists", f"Sampler {number}"
    for _, album in tracks.groupby(["artist", "album"]):
        draw, spelling = random.random(), random.random()
        own = [_SPELLINGS[genre] for genre in album.truth]
        # An album is spelt in one way, and the first spellings are the commonest.
        written = [each[int(spelling**1.5 * len(each))] for each in own]
        other = "" if draw < 0.2 else str(random.choice(_PLACEHOLDERS))
        tracks.loc[album.index, "genre"] = written if draw >= 0.3 else other
    return tracks


def _write(tracks: pd.DataFrame, data: Path, folder: Path) -> None:
    folder.mkdir()
    for number, track in tracks.iterrows():
        tags = ID3()
        for frame, text in ((TPE1, track.artist), (TALB, track.album), (TCON, track.genre)):
            if text:
                tags.add(frame(text=text))
        tags.save(shutil.copyfile(data / "emotify" / track.path, folder / f"{number}.mp3"))


def _trial(data: Path, seed: int, work: Path) -> dict[str, Any]:
    def smlentf(*words: str) -> None:
        environment = {**os.environ, "XDG_DATA_HOME": str(work)}
        command = [sys.executable, "-m", "smlentf", *words]
        subprocess.run(command, cwd=work, env=environment, check=True, capture_output=True)

    _write(tracks := _library(data, seed), data, work / "Music")
    smlentf("check", "Music", "--aliases", "aliases.yaml")
    smlentf("train", "Music", "--model", "m", "--configfile", "aliases.yaml", "--quality", "q.csv")
    smlentf("tag", "Music", "--model", "m", "--write", "--tidy")
    aliases = yaml.safe_load((work / "aliases.yaml").read_text())["tag_aliases"] or {}
    is_blank = ~tracks.genre.str.lower().isin(_GENRE_OF)
    quality, blanks = pd.read_csv(work / "q.csv", index_col="tag"), tracks[is_blank].copy()
    blanks["guess"] = [str(ID3(work / f"Music/{n}.mp3").get("TCON", "")) for n in blanks.index]
    filled = blanks[blanks.guess != ""]
    is_known = filled.artist.isin({*tracks.artist[~is_blank]} - {"Various Artists"})
    stated = np.where(
        is_known,
        filled.guess.map(quality.known_artist_threshold_precision),
        filled.guess.map(quality.threshold_precision),
    )
    is_right = filled.guess.str.lower().map(_GENRE_OF) == filled.truth
    return {
        "tags": len(quality),
        "aliases": len(aliases),
        "wrong": sum(
            _GENRE_OF[old.lower()] != _GENRE_OF[new.lower()] for old, new in aliases.items()
        ),
        "blanks": len(blanks),
        "filled": len(filled),
        "right": is_right.sum(),
        "stated": stated.sum(),
    }


def _row(name: str, found: pd.Series, trials: int = 1) -> list[str]:
    counts = (f"{found[each] / trials:g}" for each in ("aliases", "wrong", "tags", "blanks"))
    shares = found.filled / found.blanks, found.right / found.filled, found.stated / found.filled
    return [name, *counts, *(f"{each:.0%}" for each in shares)]


def measure(data: Path) -> str:
    trials = []
    for seed in range(_TRIALS):
        with TemporaryDirectory() as work:
            trials.append(_trial(data, seed, Path(work)))
    table = pd.DataFrame(trials)
    rows = [_row(f"Trial {seed + 1}", found) for seed, found in table.iterrows()]
    headings = [
        "",
        "Aliases proposed",
        "Wrong aliases",
        "Spellings that remain",
        "Blank genres",
        "Share filled",
        "Share right",
        "Share predicted",
    ]
    return grid(headings, [*rows, _row("Mean", table.sum(), _TRIALS)])


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    print(measured := measure(Path(sys.argv[1]).absolute()))
    fill_in({"untidy": measured})
