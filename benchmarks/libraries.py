"""Make libraries of audio files for the benchmarks, from clips or from whole pieces."""

import subprocess
from collections.abc import Sequence
from pathlib import Path

import av
import numpy as np
from mutagen.id3 import ID3, TALB, TBPM, TCON, TIT2, TMOO, TPE1

import peers
from smlentf.core.tracks import Track
from smlentf.method.annotation.starter import column_of

ALBUM = 10  # Tracks.
ENCODINGS = {
    "MP3": ("mp3", "-b:a", "192k"),
    "FLAC": ("flac", "-sample_fmt", "s16"),
    "AAC": ("m4a", "-b:a", "192k"),
}
_SHORT_FRAMES = 154  # Of an MP3 file at 22 kHz, which last 4 s.


def _ffmpeg(*words: object) -> None:
    subprocess.run([peers.ffmpeg(), "-nostdin", "-v", "error", *map(str, words)], check=True)


def tag_file(path: Path, artist: str, album: str, tags: Sequence[str]) -> None:
    """Give an MP3 file its names, and a genre and moods if it has any `tags`."""
    texts = {TIT2: path.stem, TPE1: artist, TALB: album, TBPM: str(60 + len(album) * 7 % 120)}
    if tags:
        genre, *moods = sorted(tags, key=lambda tag: (column_of(tag, "genre") is None, tag))
        texts |= {TCON: genre, TMOO: "; ".join(moods)}
    frames = ID3()
    for frame, text in texts.items():
        frames.add(frame(text=text))
    frames.save(path)


def _mp3_frames(path: str) -> list[bytes]:
    """Return a clip encoded as the frames of an MP3 file, any run of which can be played."""
    encoder = av.CodecContext.create("libmp3lame", "w")
    encoder.sample_rate, encoder.layout, encoder.format = 22_050, "mono", "fltp"
    encoder.bit_rate, encoder.options = 48_000, {"reservoir": "0", "compression_level": "9"}
    with av.open(path) as clip:
        frames = [*clip.decode(audio=0), None]
    return [bytes(packet) for frame in frames for packet in encoder.encode(frame)]


def short_files(clips: Sequence[Track], albums: range, folder: Path) -> None:
    """Write albums of distinct MP3 files of 4 s. Every other album has its clip's tags."""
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
    """Join whole pieces into distinct stereo tracks of four minutes, in each encoding."""
    folder.mkdir()
    for number in range(count):
        chosen = np.random.default_rng(number).choice(pieces, 12)
        inputs = [word for piece in chosen for word in ("-i", piece)]
        # Each starts a second later, or two that began with one long piece would be equal.
        joined = (
            f"concat={len(chosen)}:0:1,aformat=r=44100:cl=stereo,atrim={number}:{number + 240},"
            "asetpts=N/SR/TB,asplit=3[a][b][c]"
        )
        outputs = [
            word
            for copy, (suffix, *how) in zip("abc", ENCODINGS.values())
            for word in ("-map", f"[{copy}]", *how, folder / f"{number}.{suffix}")
        ]
        _ffmpeg(*inputs, "-filter_complex", joined, "-map_metadata", -1, *outputs)
    return {
        name: [str(folder / f"{number}.{suffix}") for number in range(count)]
        for name, (suffix, *_) in ENCODINGS.items()
    }
