"""Time the tagging of new four-minute tracks, against FFmpeg's decoding and against the peers.

Start-up is set aside: each program also runs on one file, and that time is subtracted.
"""

import shutil
import subprocess
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from pathlib import Path
from tempfile import mkdtemp

import numpy as np

import costs
import libraries
import peers
from common import IS_TINY, Ratio, cost, python_cost, sized
from smlentf.core.tracks import Track

_TURNS = sized(3, 1)
_FFMPEG = "FFmpeg's decoding"
_EACH_FILE = "import sys, {}\nfor path in sys.argv[1:]:\n    {}"
_EXTRACT = _EACH_FILE.format("smlentf", "smlentf.extract_features(path)")
_ESSENTIA = _EACH_FILE.format("essentia.standard", "essentia.standard.MusicExtractor()(path)")
_SONARA = _EACH_FILE.format("sonara", "sonara.analyze_file(path, mode='full')")
Work = Callable[[Sequence[str]], float]
"""Returns the CPU time that a program takes for some files."""


def _per_track(paths: Sequence[str], *works: Work, turns: int = _TURNS) -> list[float]:
    """Return each program's time for one more track, from the least of some runs taken in turn."""
    if IS_TINY:
        return [work(paths) for work in works]
    times = [[(work(paths[:1]), work(paths)) for work in works] for _ in range(turns)]
    return [(many - one) / (len(paths) - 1) for one, many in np.min(times, axis=0).tolist()]


def _decoding(scratch: Path, paths: Sequence[str]) -> float:
    """Time FFmpeg at its best: started once, on one thread, and with nothing to write."""
    listing = scratch / "files.ffconcat"
    listing.write_text("".join(f"file '{path}'\n" for path in paths))
    joined = "-threads", 1, "-f", "concat", "-safe", 0, "-i", listing, "-map", "0:a:0"
    mono = "-ac", 1, "-ar", 16_000, "-f", "null", "-"
    return cost(peers.ffmpeg(), "-nostdin", "-v", "error", *joined, *mono).cpu


def _tagging(tagged: Path | None, scratch: Path, paths: Sequence[str]) -> float:
    """Time `tag` as it is given no option. Beside some `tagged` files, it learns from those."""
    words = "-m", "smlentf", "tag", *filter(None, [tagged]), *paths, "--cores", 1
    environment = costs.empty_store(scratch) | {"XDG_DATA_HOME": mkdtemp(dir=scratch)}
    used = python_cost(*words, env=environment).cpu
    shutil.rmtree(environment["SMLENTF_CACHE"])
    return used


def _script(python: Path | str, code: str, paths: Sequence[str]) -> float:
    return cost(python, "-c", code, *paths).cpu


def _default_tagger(name: str, paths: Sequence[str], tagged: Path) -> Iterator[Ratio]:
    scratch = tagged.parent
    own, starter, decoding = _per_track(
        paths,
        partial(_tagging, tagged, scratch),
        partial(_tagging, None, scratch),
        partial(_decoding, scratch),
    )
    print(f"  {name}: {own:.3f} s and {starter:.3f} s a track, against {decoding:.3f} s")
    what = f"CPU of the default tagger on four-minute {name} files"
    yield Ratio(f"{what} (at most)", _FFMPEG, own / decoding, 1, 0.6, "lower")
    yield Ratio(
        f"{what}, with no tags to learn (at most)", _FFMPEG, starter / decoding, 1, 0.6, "lower"
    )
    if not IS_TINY:
        sonara = partial(_script, peers.python_with("sonara", "sonara==0.3.6"), _SONARA)
        (theirs,) = _per_track(paths[:7], sonara, turns=1)
        yield Ratio(
            f"the default tagger on {name} files, times faster", "sonara", theirs / own, 5, 8
        )
    if name == "MP3" and not IS_TINY:
        python = peers.python_with("essentia", "essentia==2.1b6.dev1389")
        (theirs,) = _per_track(paths[:3], partial(_script, python, _ESSENTIA), turns=1)
        yield Ratio("the same, times faster", "Essentia's music extractor", theirs / own)


def _hearing_more(paths: Sequence[str], model: Path) -> Iterator[Ratio]:
    """Time a model of `cortical` that hears everything, or 90 s."""
    whole, part, bare, decoding = _per_track(
        paths,
        lambda some: costs.tag(some, model).cpu,
        lambda some: costs.tag(some, model, "--config", "listen_seconds=90").cpu,
        lambda some: python_cost("-c", _EXTRACT, *some).cpu,
        partial(_decoding, model.parent),
        turns=2,
    )
    name = "CPU of `cortical` on whole tracks (at most)"
    yield Ratio(name, _FFMPEG, whole / decoding, 1.9, 1.5, "lower")
    yield Ratio(name, "extracting their features", whole / bare, 1.3, better="lower")
    name = "CPU of `cortical` on 90 s of each track (at most)"
    yield Ratio(name, _FFMPEG, part / decoding, 1.1, 0.7, "lower")


def ratios(
    long: Mapping[str, Sequence[str]], clips: Sequence[Track], model: Path, scratch: Path
) -> Iterator[Ratio]:
    """Yield the ratios for the files of each encoding. The `clips` give tags to learn from."""
    # One build of FFmpeg can take twice as long as another, so a ratio needs the build's name.
    version = subprocess.check_output([peers.ffmpeg(), "-version"], text=True)
    print(" ", version.partition(" Copyright")[0])
    libraries.short_files(clips[:: 1 + len(clips) // 8], range(sized(8, 4)), scratch / "tagged")
    for name, paths in list(long.items())[: sized(None, 1)]:
        yield from _default_tagger(name, paths, scratch / "tagged")
    yield from _hearing_more(long["MP3"][:9], model)
