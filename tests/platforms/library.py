"""Fill a folder with a synthetic library whose names are awkward, for journey.py.

python library.py FOLDER
"""

import json
import shutil
import sys
import wave
from pathlib import Path
from tempfile import TemporaryDirectory

import mediafile
import numpy as np

sys.path.insert(0, str(Path(__file__).parents[1]))

from running import read_rows
from smlentf.core.platforms import extended
from smlentf.library.collections.synthesis import write_demo
from smlentf.method.features.weights import weights_file
from sounds import write_audio

LONG = "A very long name of a box set, with every conductor and soloist in it"
ALBUMS = {
    "Album [2020]": "{:02} Björk.flac",
    "東京 & Co #1": "{:02} 夜 100%.mp3",
    "It's (live); R.E.M.": "{:02} a+b, c.wav",
    f"{LONG}/{LONG}/{LONG}/{LONG}": "{:02} Ångström.m4a",
}


def fill(home):
    crates = {}
    with TemporaryDirectory() as scratch:
        write_demo(Path(scratch), seed=0, count=32)
        for number, row in enumerate(read_rows(Path(scratch, "tracks.csv"))):
            album, name = list(ALBUMS.items())[number // 8]
            path = Path(extended(str(home / "Music" / album / name.format(number))))
            path.parent.mkdir(parents=True, exist_ok=True)
            with wave.open(str(Path(scratch, row["path"]))) as file:
                sound = np.frombuffer(file.readframes(-1), "<i2") / 2**15
                tags = mediafile.MediaFile(write_audio(path, sound, file.getframerate()))
            tags.update({"title": f"Title{number}", "artist": row["artist"]})
            if number % 4:
                tags.genre = "Dance" if "drums" in row["tags"] else "Still"
                crates[path.name] = int("bass" in row["tags"])
            tags.save()
    (home / "crates.json").write_text(json.dumps(crates))
    shutil.copy(weights_file(None), home)


if __name__ == "__main__":
    fill(Path(sys.argv[1]).absolute())
