"""Fill the blank genres of a library of albums, and undo that. Fills in docs/tables.md.

    python benchmarks/albums.py DATA

DATA holds emotify/, with its audio and file_tags.csv. Each trial copies its clips into a folder for
each album, leaves half of the genres blank, and runs `train`, `tag --write` twice, and `undo`.
"""

import os
import shutil
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from mutagen.id3 import ID3, TALB, TCON, TPE1

from pages import fill_in, grid


def _library(data: Path, folder: Path, by_album: bool) -> pd.DataFrame:
    """Write the library, and return each track's album, true genre, written genre and file."""
    tracks = pd.read_csv(data / "emotify/file_tags.csv").fillna("")
    tracks["truth"] = tracks.path.str.split("/").str[1].str.title()
    tracks["record"] = tracks.groupby(["artist", "album"]).ngroup()
    groups = tracks.record if by_album else tracks.index.to_series()
    is_blank = np.random.default_rng(0).permutation(groups.max() + 1)[groups] % 2 == 0
    tracks["given"] = tracks.truth.mask(is_blank, "")
    tracks["file"] = [folder / f"{record}/{row}.mp3" for row, record in tracks.record.items()]
    for track in tracks.itertuples():
        track.file.parent.mkdir(parents=True, exist_ok=True)
        tags = ID3()
        for frame, text in ((TPE1, track.artist), (TALB, track.album), (TCON, track.given)):
            if text:
                tags.add(frame(text=text))
        tags.save(shutil.copyfile(data / "emotify" / track.path, track.file))
    return tracks


def _trial(data: Path, work: Path, by_album: bool) -> list[str]:
    def smlentf(*words: str) -> str:
        environment = {**os.environ, "XDG_DATA_HOME": str(work)}
        command = [sys.executable, "-m", "smlentf", *words]
        done = subprocess.run(command, cwd=work, env=environment, check=True, capture_output=True)
        return done.stdout.decode()

    tracks = _library(data, work / "Music", by_album)
    before = [file.read_bytes() for file in tracks.file]
    write = "tag", "Music", "--model", "m", "--write", "--format", "csv"
    smlentf("train", "Music", "--model", "m")
    smlentf(*write)
    tracks["now"] = [str(ID3(file).get("TCON", "")) for file in tracks.file]
    again = len(smlentf(*write).splitlines()) - 1
    smlentf("undo")
    restored = sum(file.read_bytes() == old for file, old in zip(tracks.file, before))
    albums = tracks[tracks.album != ""].replace("", None).groupby("record")
    split = (albums.given.nunique() <= 1) & (albums.now.nunique() > 1)
    blanks = tracks[tracks.given == ""]
    filled = blanks[blanks.now != ""]
    shares = len(filled) / len(blanks), (filled.now == filled.truth).mean()
    counts = f"{split.sum()} of {len(split)}", str(again), f"{restored} of {len(tracks)}"
    return [str(len(blanks)), *(f"{each:.0%}" for each in shares), *counts]


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    rows = []
    for name, by_album in {"Half of the albums": True, "Half of the tracks": False}.items():
        with TemporaryDirectory() as work:
            rows.append([name, *_trial(Path(sys.argv[1]).absolute(), Path(work), by_album)])
    headings = [
        "Left blank",
        "Blank genres",
        "Share filled",
        "Share right",
        "Albums that gained a second genre",
        "Changes in a second write",
        "Files with their own bytes after `undo`",
    ]
    print(table := grid(headings, rows))
    fill_in({"albums": table})
