"""Write results/benchmarks.csv, and fail if a ratio misses its target.

A whole run on real inputs also fills in docs/performance.md.
"""

import common  # isort: skip

import argparse
import logging
import sys
import tempfile
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path

import numpy as np

import costs
import first_run
import kernels
import libraries
import seeded
import waits
from common import IS_TINY, Ratio, sized
from pages import fill_in, grid
from smlentf import extract_features, train
from smlentf.audio.sound import open_audio
from smlentf.core.arrays import Array
from smlentf.core.errors import SmlentfError
from smlentf.library.collections.synthesis import write_demo
from smlentf.library.library import load_collection
from smlentf.library.tables.escaping import write_csv
from smlentf.systems.configure import resolve

_TRACKS, _CLIPS, _LONG = sized((450, 30, 16), (24, 3, 1))
_PARTS = (
    "cochlea l1 factorization features pretrained tagging cores waits training workflow".split()
)
_WITHOUT_AUDIO = "l1", "training"


class Bench:
    """A method for each part. What is not given is seeded, when first needed."""

    def __init__(self, table: str | None, whole: Path | None, scratch: Path, kept: Path) -> None:
        self.is_seeded, self.folder, self.scratch = table is None, whole, scratch
        self.kept = kept
        if table is None:
            write_demo(scratch, 0, _TRACKS)
        self.table = str(Path(table or scratch / "tracks.csv").absolute())
        self.collection = load_collection(resolve({"collection": self.table}))
        self.paths = [track.path for track in self.collection.tracks[:_TRACKS]]

    @cached_property
    def tags(self) -> Array:
        if self.is_seeded:
            return seeded.tag_matrix(
                _TRACKS, sized(174, 6), 5, _TRACKS * 265 // 450
            )  # As dense as CAL500's.
        tracks, names = self.collection.tracks[:_TRACKS], self.collection.vocabulary
        return np.array([[tag in track.tags for tag in names] for track in tracks])

    @cached_property
    def pieces(self) -> list[str]:
        if not self.is_seeded:
            write_demo(self.scratch, 0, _TRACKS)
        return sorted(map(str, self.scratch.glob("**/*.wav")))

    @cached_property
    def clips(self) -> list[str]:
        if self.is_seeded:
            return seeded.tracks(self.pieces, _CLIPS, 30, self.scratch / "clips")
        return self.paths[:_CLIPS]

    @cached_property
    def whole(self) -> list[str]:
        if self.folder is None:
            return seeded.tracks(self.pieces, sized(20, 2), 240, self.scratch / "whole")
        return sorted(map(str, self.folder.absolute().glob("*.mp3")))

    @cached_property
    def model(self) -> Path:
        train(self.table, system="cortical", listen_seconds=None).save(
            path := self.scratch / "model"
        )
        extract_features(self.paths[0])  # Compiles, if training found its features stored.
        return path

    def cochlea(self) -> Iterator[Ratio]:
        signals = []
        for clip in self.clips[::3]:
            with open_audio(clip, 30) as audio:
                signals.append(np.resize(audio.read(0, audio.samples), 480_000))
        return kernels.cochlea(np.array(signals), self.scratch)

    def l1(self) -> Iterator[Ratio]:
        yield from kernels.l1_graph(self.tags)
        if self.is_seeded:  # The peers gain from sparse tags, like 4Q's.
            yield from kernels.l1_graph(
                seeded.tag_matrix(_TRACKS, sized(192, 7), 5, max(5, _TRACKS // 9))
            )

    def factorization(self) -> Iterator[Ratio]:
        views = [extract_features(path, kind="modulations") for path in self.paths]
        tensor = np.array([each["modulations"] for each in views], float)
        return kernels.factorization(tensor, self.tags)

    def features(self) -> Iterator[Ratio]:
        return costs.features(self.clips)

    def pretrained(self) -> Iterator[Ratio]:
        return costs.pretrained(self.clips, self.scratch)

    def tagging(self) -> Iterator[Ratio]:
        long = libraries.four_minutes(self.whole, _LONG, self.scratch / "long")
        return first_run.ratios(long, self.collection.tracks, self.model, self.scratch)

    def waits(self) -> Iterator[Ratio]:
        return waits.ratios(libraries.Shelf(self.collection.tracks, sized(20_000, 40), self.kept))

    def cores(self) -> Iterator[Ratio]:
        return costs.two_cores(self.whole, self.model)

    def training(self) -> Iterator[Ratio]:
        return costs.training()

    def workflow(self) -> Iterator[Ratio]:
        return costs.workflow(self.table, self.scratch)


def _line(row: Ratio) -> str:
    marks = [
        f"{name} {mark:g}{'' if row.reaches(mark) else ', missed'}"
        for name, mark in (("target", row.target), ("aim", row.aim))
        if mark is not None
    ]
    return "; ".join([f"{row.name}, against {row.peer}: {row.ratio:.2f}", *marks])


def _cells(row: Ratio) -> list[str]:
    ratio = f"{row.ratio:.3g}" if row.reaches(row.target) else f"**{row.ratio:.3g}, missed**"
    marks = ("" if mark is None else f"{mark:g}" for mark in (row.target, row.aim))
    return [row.name, row.peer, ratio, *marks]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--collection", help="a real collection, in place of the seeded inputs")
    parser.add_argument("--whole", type=Path, help="a folder of whole tracks, as MP3 files")
    parser.add_argument("--only", nargs="+", choices=_PARTS, default=list(_PARTS))
    parser.add_argument("--out", default=common.TOP / "results/benchmarks.csv")
    parser.add_argument("--keep", type=Path, default=libraries.KEPT, help=libraries.KEPT_HELP)
    options, rows = parser.parse_args(), []
    if options.whole and not any(options.whole.glob("*.mp3")):
        parser.error(f"{options.whole} holds no MP3 files")
    logging.disable(logging.WARNING)
    with tempfile.TemporaryDirectory() as scratch:
        bench = Bench(options.collection, options.whole, Path(scratch), options.keep)
        for part in options.only:
            if bench.collection.has_audio or part in _WITHOUT_AUDIO:
                for row in getattr(bench, part)():
                    print(_line(row), flush=True)
                    rows.append(row)
    table = [(*row._replace(ratio=round(row.ratio, 2)), row.reaches(row.target)) for row in rows]
    write_csv(options.out, [(*Ratio._fields, "met"), *table])
    if options.collection and options.whole and options.only == _PARTS:
        fill_in({"speed": grid(["", "Against", "Ratio", "Target", "Aim"], list(map(_cells, rows)))})
    missed = [_line(row) for row in rows if not row.reaches(row.target)]
    if missed and not IS_TINY:
        sys.exit("\n".join(["Missed:", *missed]))


if __name__ == "__main__":
    try:
        main()
    except SmlentfError as error:
        sys.exit(f"Error: {error}")
