"""A person's answers, in a CSV file of theirs. docs/review.md describes it."""

import time
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from smlentf.core.aliases import Aliases
from smlentf.core.errors import AudioError, SmlentfError
from smlentf.core.names import name_key, tidy
from smlentf.core.settings import Settings
from smlentf.core.tracks import Track
from smlentf.io.cache import cache_folder
from smlentf.io.files import digest, stamp
from smlentf.io.index import audio_hash
from smlentf.io.locks import take_lock
from smlentf.io.paths import locate
from smlentf.io.tables.delimited import read_delimited
from smlentf.io.tables.escaping import write_csv

VERSION = 1
ANSWERS = ("yes", "no", "skip")
_COLUMNS = ("version", "time", "path", "audio", "tag", "answer", "percentile")
Rows = list[dict[str, str]]


class Decision(NamedTuple):
    path: str
    audio: str  # The hash of its audio, by which it is known after a move.
    tag: str
    answer: str
    percentile: float | None = None  # Where the tag ranked the track, if that chose the question.


def beside(model: Path) -> Path:
    """Where a model's decisions are, unless the setting says otherwise."""
    return model.absolute().with_name(f"{model.stem}.decisions.csv")


def _rows(path: Path) -> Rows:
    sheet = read_delimited(path, None)
    names = [name.lower() if name.lower() in _COLUMNS else name for name in sheet.header]
    if not {"path", "tag", "answer"} <= set(names):
        raise SmlentfError(
            f"{path}: is no file of decisions, which has path, tag and answer; name another."
        )
    rows = []
    for row in sheet.body():
        cells = dict.fromkeys(_COLUMNS, "") | {name: row.cell(at) for at, name in enumerate(names)}
        if cells["version"] not in ("", str(VERSION)):
            raise SmlentfError(
                f"{path}, row {row.number}: is from a newer smlentf; upgrade smlentf."
            )
        if cells["answer"].lower() not in ANSWERS or not tidy(cells["tag"]):
            raise SmlentfError(
                f"{path}, row {row.number}: give a tag, and yes, no or skip as the answer."
            )
        rows.append(cells)
    return rows


def _percentile(cell: str) -> float | None:
    with suppress(ValueError):
        if 0 < (number := float(cell.replace(",", "."))) < 1:
            return number
    return None


def read_decisions(settings: Settings) -> list[Decision]:
    """In order of time, under the tags' aliases."""
    if not settings.decisions:
        return []
    path, aliases = Path(settings.decisions), Aliases(settings.tag_aliases)
    if not path.is_file():
        raise SmlentfError(f"{path}: no such file; correct the setting decisions.")
    return [
        Decision(
            locate(path.parent, row["path"], settings.path_prefixes),
            row["audio"],
            tag,
            row["answer"].lower(),
            _percentile(row["percentile"]),
        )
        for row in _rows(path)
        if (tag := aliases.name(tidy(row["tag"])))
    ]


def _change(path: Path, edit: Callable[[Rows], object]) -> None:
    """It is read again under a lock and replaced whole, so no kill or second tab loses a row."""
    with (cache_folder("locks") / digest(str(path.resolve()))).open("ab") as lock:
        take_lock(lock)
        rows = _rows(path) if stamp(path) else []
        edit(rows)
        names = list(rows[0] if rows else _COLUMNS)
        write_csv(path, [names, *([row.get(name, "") for name in names] for row in rows)])


def add(path: Path, decision: Decision) -> None:
    cells = {
        **decision._asdict(),
        "version": str(VERSION),
        "time": time.strftime("%Y-%m-%d %H:%M:%S"),
        "percentile": "" if decision.percentile is None else f"{decision.percentile:.6f}",
    }
    _change(path, lambda rows: rows.append({name: cells[name] for name in _COLUMNS}))


def take_back(path: Path, audio: str, tag: str) -> None:
    """The last answer on this track and tag."""

    def edit(rows: Rows) -> None:
        own = [
            at
            for at, row in enumerate(rows)
            if (row["audio"], name_key(row["tag"])) == (audio, name_key(tag))
        ]
        if own:
            del rows[own[-1]]

    _change(path, edit)


def by_track(
    paths: Sequence[str], hashes: Sequence[str], decisions: Iterable[Decision]
) -> dict[int, list[Decision]]:
    """A decision goes to the files with its audio or, if there is none, to its path."""
    with_audio, with_path, found = defaultdict(list), defaultdict(list), defaultdict(list)
    for number, (path, audio) in enumerate(zip(paths, hashes)):
        with_audio[audio or None].append(number)
        with_path[path].append(number)
    for decision in decisions:
        for number in with_audio.get(decision.audio) or with_path[decision.path]:
            found[number].append(decision)
    return found


def _hash_of(path: str) -> str:
    with suppress(AudioError):
        return audio_hash(path)
    return ""


def answered(tracks: Sequence[Track], decisions: Sequence[Decision]) -> list[Track]:
    """With the last yes or no on each tag, in place of what the source says."""
    if not decisions:
        return list(tracks)
    paths = [track.path for track in tracks]
    hashes = {
        path: _hash_of(path) for path in {each.path for each in decisions}.intersection(paths)
    }
    if any(each.audio and hashes.get(each.path) != each.audio for each in decisions):
        hashes = {path: _hash_of(path) for path in paths if path}  # Some file has moved.
    tracks = list(tracks)
    for number, own in by_track(paths, [hashes.get(path, "") for path in paths], decisions).items():
        last = {name_key(each.tag): each for each in own if each.answer != "skip"}
        track = tracks[number]
        yes = frozenset(each.tag for each in last.values() if each.answer == "yes")
        weights = {
            tag: weight for tag, weight in track.weights.items() if name_key(tag) not in last
        }
        tracks[number] = replace(
            track,
            tags=yes.union(tag for tag in track.tags if name_key(tag) not in last),
            weights=weights | dict.fromkeys(sorted(yes), 1.0),
            yes=yes,
            no=frozenset(key for key, each in last.items() if each.answer == "no"),
        )
    return tracks
