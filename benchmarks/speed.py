"""Write results/benchmarks.csv: name, peer, ratio, target."""

import common  # isort: skip

import argparse
import tempfile
import wave
from collections.abc import Iterator
from pathlib import Path

import numpy as np

import costs
import kernels
from smlentf import extract_features
from smlentf.core.arrays import Array
from smlentf.datasets.sources import load_collection
from smlentf.datasets.synthesis import write_demo
from smlentf.io.audio.sound import open_audio
from smlentf.io.tables.escaping import write_csv
from smlentf.systems.configure import resolve

_TRACKS, _TAGS, _CLIPS = 450, 174, 100
_PARTS = ("cochlea", "l1", "factorization", "features", "tagging", "workflow")


def _seeded_tags() -> Array:
    """As dense as CAL500's, at 26 a track, and as unevenly used and as correlated."""
    random = np.random.default_rng(0)
    leaning = random.normal(size=(_TRACKS, 6)) @ random.normal(size=(6, _TAGS)) / np.sqrt(
        6
    ) + random.normal(size=(_TRACKS, _TAGS))
    counts = np.geomspace(5, 265, _TAGS).round()
    return (-leaning).argsort(axis=0).argsort(axis=0) < counts


def _long_clips(pieces: list[str], folder: Path) -> list[str]:
    """30 s each, from the demo's short pieces."""
    clips = [str(folder / f"clip-{number}.wav") for number in range(_CLIPS)]
    for number, clip in enumerate(clips):
        with wave.open(clip, "wb") as file:
            file.setparams((1, 2, 16_000, 0, "NONE", ""))
            file.writeframes(
                b"".join(
                    Path(piece).read_bytes()[44:240_044]
                    for piece in pieces[4 * number : 4 * number + 4]
                )
            )
    return clips


def _signal(path: str) -> Array:
    with open_audio(path, 30) as audio:
        return np.resize(audio.read(0, audio.samples), 480_000)


def measure(table: str | None, parts: list[str], scratch: Path) -> Iterator[common.Ratio]:
    if seeded := table is None:
        write_demo(scratch, 0, _TRACKS)
    table = str(Path(table or scratch / "tracks.csv").absolute())
    collection = load_collection(resolve({"collection": table}))
    tracks = collection.tracks[:_TRACKS]
    paths = [track.path for track in tracks]
    tags = (
        _seeded_tags()
        if seeded
        else np.array([[tag in track.tags for tag in collection.vocabulary] for track in tracks])
    )
    clips = _long_clips(paths, scratch) if seeded else paths[:_CLIPS]
    if "l1" in parts:
        yield from kernels.l1_graph(tags)
    if not collection.has_audio:
        return
    if "cochlea" in parts:
        yield from kernels.cochlea(np.array([_signal(clip) for clip in clips[::10]]), scratch)
    if "factorization" in parts:
        tensor = np.array(
            [extract_features(path, kind="modulations")["modulations"] for path in paths], float
        )
        yield from kernels.factorization(tensor, tags)
    if "features" in parts:
        yield from costs.features(clips[:30])
    if "tagging" in parts:
        yield from costs.tagging(table, clips, scratch)
    if "workflow" in parts:
        yield from costs.workflow(table, scratch)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--collection", help="a real collection, in place of the seeded inputs")
    parser.add_argument("--only", nargs="+", choices=_PARTS, default=list(_PARTS))
    parser.add_argument("--out", default=common.TOP / "results/benchmarks.csv")
    options, rows = parser.parse_args(), []
    with tempfile.TemporaryDirectory() as scratch:
        for row in measure(options.collection, options.only, Path(scratch)):
            print(
                f"{row.name}, against {row.peer}: {row.ratio:.2f} (target {row.target:g})",
                flush=True,
            )
            rows.append(row._replace(ratio=round(float(row.ratio), 2)))
    write_csv(options.out, [common.Ratio._fields, *rows])


if __name__ == "__main__":
    main()
