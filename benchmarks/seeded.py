"""Synthetic inputs for the benchmarks, the same on every run."""

import subprocess
from pathlib import Path

import numpy as np

import peers
import smlentf
from smlentf.core.arrays import Array, Views, flat, unit_rows
from smlentf.core.tracks import Collection, Label, Track

_CAUSES = 200


def tag_matrix(tracks: int, tags: int, rarest: int, commonest: int) -> Array:
    """Unevenly used and correlated, as real tags are."""
    random = np.random.default_rng(0)
    shared = random.normal(size=(tracks, 6)) @ random.normal(size=(6, tags)) / np.sqrt(6)
    leaning = shared + random.normal(size=(tracks, tags))
    counts = np.geomspace(rarest, commonest, tags).round()
    return (-leaning).argsort(axis=0).argsort(axis=0) < counts


def tracks(pieces: list[str], count: int, seconds: int, folder: Path) -> list[str]:
    """The demo's short pieces, joined, as stereo MP3s at 44.1 kHz and 128 kbit/s."""
    folder.mkdir()
    random, paths = np.random.default_rng(seconds), []
    read = "-v", "error", "-f", "s16le", "-ar", "16000", "-i", "-"
    write = "-ac", "2", "-ar", "44100", "-b:a", "128k"
    for number in range(count):
        chosen = random.choice(pieces, seconds // 5)
        sound = b"".join(Path(piece).read_bytes()[44:160_044] for piece in chosen)
        paths.append(str(folder / f"{number}.mp3"))
        subprocess.run([peers.ffmpeg(), *read, *write, paths[-1]], input=sound, check=True)
    return paths


def collection(size: int, tags: int = 50) -> Collection:
    """Return tracks with tags and artists, and no audio. Every tag has a track."""
    random, names = np.random.default_rng(0), [f"tag{number}" for number in range(tags)]
    shares = np.arange(1, tags + 1) ** -1.2
    made = []
    for number in range(size):
        count = 1 + random.poisson(1.6 * tags / 50)
        own = random.choice(names, count, replace=False, p=shares / shares.sum()).tolist()
        own = list(dict.fromkeys(own + names[number::size]))
        made.append(Track(f"{number:06}", "", tuple(map(Label, own)), f"artist{number // 15}"))
    return Collection("seeded tags", made, names)


def _causes(tags: Array) -> Array:
    """Hidden causes of the features, which the tags push on."""
    random = np.random.default_rng(1)
    pushed = tags @ random.normal(size=(tags.shape[1], _CAUSES))
    return np.exp(0.5 * random.normal(size=pushed.shape) + 0.1 * pushed)


def modulations(tags: Array) -> Views:
    random = np.random.default_rng(2)
    bumps = [
        np.exp(-(((np.arange(size)[:, None] - random.uniform(0, size, _CAUSES)) / width) ** 2))
        for size, width in ((96, 2), (8, 1))
    ]
    tensor = np.einsum("tc,ic,jc->tij", _causes(tags), *bumps, optimize=True)
    tensor *= random.uniform(0.95, 1.05, tensor.shape)
    return {"modulations": unit_rows(flat(tensor)).reshape(tensor.shape).astype(np.float32)}


def cortical(tags: Array) -> Views:
    """At the sizes of the real views."""
    random, causes, views = np.random.default_rng(3), _causes(tags), {}
    for name, view in smlentf.extract_features(random.normal(size=64_000), 16_000).items():
        signal = causes @ random.normal(size=(_CAUSES, view.size))
        views[name] = (signal + 5 * random.normal(size=signal.shape)).astype(np.float32)
    return views
