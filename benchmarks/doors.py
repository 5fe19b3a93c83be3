"""Time each feature through each interface, on a small and a large library. Writes doors.md."""

import common  # isort: skip

import argparse
import json
import shutil
import sys
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

from libraries import KEPT, KEPT_HELP, Shelf
from pages import grid
from smlentf.library.collections.synthesis import write_demo
from smlentf.library.library import load_collection
from smlentf.systems.configure import resolve

Timing = tuple[str, float]  # A key of _FEATURES, and seconds.
_FEATURES = {
    "first": "Hear every file, learn from the tagged half, and tag",
    "open": "Open the library, or import it",
    "first check": "Check the files",
    "check": "Check them again",
    "tag": "Print or store every track's tags",
    "search": "Search for a word",
    "first like": "Search by example, the first time",
    "like": "Search by example",
    "first changes": "Show the first changes",
    "preview": "List every change",
    "write": "Write the guesses",
    "idle": "The same again, with nothing to do",
    "undo": "Undo that",
    "sheet": "Write a delivery sheet",
    "playlists": "Write playlists",
    "timeline": "Show one track's tags over time",
    "question": "Take an answer, and ask the next question",
    "train": "Train a model, or learn new answers",
    "evaluate": "Evaluate a model",
}
_PAGE_LIMITS = {"question": 0.3, "search": 0.5, "like": 0.5, "first changes": 2}  # Seconds.
_HEAD = """\
# What each feature costs through each interface

`make doors` writes this page. Each cell has the seconds for {sizes} files. They are CPU seconds of
the whole command, start-up and all processes included, except that the page's are its longest
wait by the clock. A blank cell is a feature that the interface does not offer or shares with the
command line. The files are MP3s of 4.5 s cut from {source}, and half of them are tagged.
Only the first row has to hear them. [Performance](../docs/performance.md) has the cost of that for
whole tracks.

"""


def _command_line(shelf: Shelf) -> Iterator[Timing]:
    example, write = next(shelf.music.glob("*/*/0.mp3")), ("tag", "music", "--write")
    like = "search", "--like", example, "--in", "music"
    shutil.rmtree(shelf.features, ignore_errors=True)
    for feature, words in (
        ("first", ("tag", "music")),
        ("tag", ("tag", "music")),
        ("first check", ("check", "music")),
        ("check", ("check", "music")),
        ("search", ("search", "calm", "--in", "music")),
        ("first like", like),
        ("like", like),
        ("sheet", ("tag", "music", "--out", "sheet.xlsx")),
        ("playlists", ("tag", "music", "--playlists", "crates")),
        ("timeline", ("tag", example, "--timeline")),
        ("preview", (*write, "--dry-run")),
        ("write", write),
        ("idle", write),
        ("undo", ("undo",)),
        ("train", ("train", "music", "--model", "my.smlentf")),
        ("evaluate", ("evaluate", "music", "--starter")),
    ):
        yield feature, shelf.smlentf(*words).cpu


def _python(shelf: Shelf) -> Iterator[Timing]:
    example = repr(str(next(shelf.music.glob("*/*/0.mp3"))))
    for feature, code in (
        ("open", "read_tracks('music')"),
        ("search", "search('music', 'calm')"),
        ("like", f"search('music', like={example})"),
        ("preview", "guess('music')"),
        ("timeline", f"load_model('my.smlentf').timeline({example})"),
        ("train", "train('music')"),
    ):
        yield feature, shelf.python("-c", f"import smlentf; smlentf.{code}").cpu


def _workflow(shelf: Shelf) -> Iterator[Timing]:
    words = "run", "music", "--config", "model=my.smlentf", "--out", "results", "--", "tags"
    yield "tag", shelf.smlentf(*words).cpu
    yield "idle", shelf.smlentf(*words).cpu


def _beets(shelf: Shelf) -> Iterator[Timing]:
    (folder := shelf.folder / "beets").mkdir()
    (folder / "config.yaml").write_text(
        "plugins: [smlentf]\nsmlentf: {auto: no}\nimport: {copy: no, write: no, autotag: no}\n"
    )
    for feature, words in (
        ("open", ("import", "music")),
        ("train", ("smlentf", "--train")),
        ("preview", ("smlentf", "--pretend")),
        ("write", ("smlentf",)),
        ("idle", ("smlentf",)),
        ("undo", ("smlentf", "--clear", "--yes")),
    ):
        yield feature, shelf.python("-m", "beets", *words, env={"BEETSDIR": str(folder)}).cpu


def _page(shelf: Shelf) -> Iterator[Timing]:
    shelf.python(Path(__file__).with_name("review_page.py"), "music", "page.json")
    yield from json.loads((shelf.folder / "page.json").read_text()).items()


# The page comes last, since its answers change what the others would learn.
_DOORS = {
    "Command line": _command_line,
    "Python": _python,
    "Workflow": _workflow,
    "beets": _beets,
    "Page": _page,
}


def _shown(seconds: float) -> str:
    return f"{seconds:.{(seconds < 1) + (seconds < 10)}f}"


def main(scratch: Path) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--collection", help="a real collection, in place of the synthetic demo")
    parser.add_argument("--sizes", nargs="+", type=int, default=[20, 20_000])
    parser.add_argument("--keep", type=Path, default=KEPT, help=KEPT_HELP)
    parser.add_argument("--out", type=Path, default=Path(__file__).with_name("doors.md"))
    options = parser.parse_args()
    if not options.collection:
        write_demo(scratch, 0, common.sized(450, 8))
    table = Path(options.collection or scratch / "tracks.csv").absolute()
    clips = load_collection(resolve({"collection": str(table)})).tracks
    cells, missed = defaultdict(list), []
    for size in options.sizes:
        shelf = Shelf(clips, size, options.keep)
        for door, timings in _DOORS.items():
            for feature, seconds in timings(shelf):
                print(f"{size} files, {door}: {_FEATURES[feature]}: {seconds:.2f} s", flush=True)
                cells[feature, door].append(_shown(seconds))
                if door == "Page" and seconds > _PAGE_LIMITS.get(feature, seconds):
                    missed.append(
                        f"{_FEATURES[feature]}: over {_PAGE_LIMITS[feature]} s on the page"
                    )
    rows = [
        [text, *(" / ".join(cells[at, door]) for door in _DOORS)] for at, text in _FEATURES.items()
    ]
    sizes = " and ".join(f"{size:,}" for size in options.sizes)
    source = f"the clips of `{table.parent.name}`" if options.collection else "the synthetic demo"
    options.out.write_text(_HEAD.format(sizes=sizes, source=source) + grid(["", *_DOORS], rows))
    if missed and not common.IS_TINY:
        sys.exit("\n".join(["Missed:", *missed]))


if __name__ == "__main__":
    with TemporaryDirectory() as temporary:
        main(Path(temporary))
