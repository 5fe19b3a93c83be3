"""Make libraries of audio files for the benchmarks, from clips or from whole pieces."""

import os
import shutil
import subprocess
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import av
import numpy as np
from mutagen.id3 import ID3, TALB, TBPM, TCON, TIT2, TMOO, TPE1

import peers
from common import TOP, Cost, python_cost, sized
from smlentf.audio.decode import Decoder
from smlentf.audio.sound import open_audio
from smlentf.core.arrays import SAMPLE_RATE
from smlentf.core.cache import cache_folder
from smlentf.core.tracks import Track
from smlentf.method.annotation.starter import column_of
from smlentf.method.features.weights import weights_file

ALBUM = 10  # Tracks.
KEPT = TOP / "build/libraries"
KEPT_HELP = "where the libraries of short files are made; their features are used again"
ENCODINGS = {
    "MP3": ("mp3", "-b:a", "192k"),
    "FLAC": ("flac", "-sample_fmt", "s16"),
    "AAC": ("m4a", "-b:a", "192k"),
}
_UNTAGGED = "-map_metadata", -1  # FFmpeg needs this for each output.
_SHORT_FRAMES = 125  # Of an MP3 file at 16 kHz, which last 4.5 s.
_LONG_SECONDS = sized(240, 70)


def _ffmpeg(*words: object) -> None:
    subprocess.run([peers.ffmpeg(), "-nostdin", "-v", "error", *map(str, words)], check=True)


def tag_file(path: Path, artist: str, album: str, tags: Sequence[str]) -> None:
    """Give an MP3 file its names, and a genre and moods if it has any `tags`."""
    texts = {TIT2: path.stem, TPE1: artist, TALB: album, TBPM: str(60 + len(album) * 7 % 120)}
    if tags:
        words = [tag.rpartition(": ")[2] for tag in tags]
        genre, *moods = sorted(words, key=lambda word: (column_of(word, "genre") is None, word))
        texts |= {TCON: genre, TMOO: "; ".join(moods)}
    frames = ID3()
    for frame, text in texts.items():
        frames.add(frame(text=text))
    frames.save(path)


def _mp3_frames(path: str) -> list[bytes]:
    """Return a clip encoded as the frames of an MP3 file, any run of which can be played."""
    encoder = av.CodecContext.create("libmp3lame", "w")
    encoder.sample_rate, encoder.layout, encoder.format = SAMPLE_RATE, "mono", "fltp"
    encoder.bit_rate, encoder.options = 48_000, {"reservoir": "0", "compression_level": "9"}
    with open_audio(path) as audio:  # It has no silences, so that every piece can be tagged.
        signal = 0.1 * audio.read(0, audio.samples)
    frame = av.AudioFrame.from_ndarray(signal[None], format="fltp", layout="mono")
    frame.sample_rate = SAMPLE_RATE
    packets = [bytes(packet) for each in (frame, None) for packet in encoder.encode(each)]
    return packets * 2 if len(packets) < 2 * _SHORT_FRAMES else packets


def short_files(clips: Sequence[Track], albums: range, folder: Path) -> None:
    """Write albums of distinct MP3 files of 4.5 s. Every other album has its clip's tags."""
    for at, clip in enumerate(clips):
        own = [number for number in albums if number % len(clips) == at]
        frames = _mp3_frames(clip.path) if own else []
        for number in own:
            turn, artist = number // len(clips), clip.artist or f"Artist {at}"
            (place := folder / f"artist {at}/album {number}").mkdir(parents=True)
            starts = np.random.default_rng(at).permutation(len(frames) - _SHORT_FRAMES)
            for track in range(ALBUM):
                start, path = starts[(turn * ALBUM + track) % len(starts)], place / f"{track}.mp3"
                path.write_bytes(b"".join(frames[start : start + _SHORT_FRAMES]))
                tags = sorted(clip.tags) if (at + turn) % 2 == 0 else []
                tag_file(path, artist, f"Album {number}", tags)


def four_minutes(pieces: Sequence[str], count: int, folder: Path) -> dict[str, list[str]]:
    """Join whole pieces into distinct, untagged stereo tracks of four minutes, in each encoding."""
    folder.mkdir()
    for number in range(count):
        chosen = np.random.default_rng(number).choice(pieces, sized(12, 1))
        inputs = [word for piece in chosen for word in ("-i", piece)]
        # Each starts a second later, or two that began with one long piece would be equal.
        cut = f"atrim={number}:{number + _LONG_SECONDS},asetpts=N/SR/TB"
        joined = f"concat={len(chosen)}:0:1,aformat=r=44100:cl=stereo,{cut},asplit=3[a][b][c]"
        outputs = [
            word
            for copy, (suffix, *how) in zip("abc", ENCODINGS.values())
            for word in ("-map", f"[{copy}]", *_UNTAGGED, *how, folder / f"{number}.{suffix}")
        ]
        _ffmpeg(*inputs, "-filter_complex", joined, *outputs)
    return {
        name: [str(folder / f"{number}.{suffix}") for number in range(count)]
        for name, (suffix, *_) in ENCODINGS.items()
    }


class Shelf:
    """Makes a library of short files, half of them tagged, with a cache and a journal of its own.

    Only the features outlast it, since those of 20,000 files take minutes to compute.
    """

    def __init__(self, clips: Sequence[Track], files: int, kept: Path) -> None:
        self.folder, self._clips = kept.absolute() / str(files), clips
        self.music, cache = self.folder / "music", self.folder / "cache"
        self.features = cache / "store/features"
        for entry in (*self.folder.glob("*"), *cache.glob("store/*")):
            if entry not in (cache, self.features):
                shutil.rmtree(entry) if entry.is_dir() else entry.unlink()
        weights_file(None)
        for name in ("kernels", "weights"):
            shutil.copytree(cache_folder(name), cache / name, dirs_exist_ok=True)
        self.variables = {"SMLENTF_CACHE": str(cache), "XDG_DATA_HOME": str(self.folder / "data")}
        self._albums = max(2, files // ALBUM)
        short_files(clips, range(self._albums), self.music)

    def add_albums(self, count: int) -> None:
        """Add albums that have never been heard. Half of them are tagged."""
        earlier = set(self.music.glob("*/*"))
        short_files(self._clips, range(self._albums, self._albums + count), self.music)
        self._albums += count
        for album in set(self.music.glob("*/*")) - earlier:
            for path in album.iterdir():  # An earlier run has stored their features.
                for stored in self.features.glob(f"*/*/*/*/{Decoder(path).digest()}.npz"):
                    stored.unlink()

    def python(self, *words: object, **options: Any) -> Cost:
        """Run Python in the library's folder."""
        environment = os.environ | self.variables | options.pop("env", {})
        return python_cost(*words, cwd=self.folder, env=environment, **options)

    def smlentf(self, *words: object) -> Cost:
        return self.python("-m", "smlentf", *words)
