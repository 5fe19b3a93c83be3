"""Find a person's answers, and give each to the recording that it is about."""

import os
from collections import defaultdict
from collections.abc import Iterable, Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path

from msgspec.structs import replace

from smlentf.core.cache import data_folder
from smlentf.core.errors import SmlentfError, some
from smlentf.core.files import digest, write_text
from smlentf.core.names import name_key
from smlentf.core.platforms import real_path
from smlentf.core.settings import Settings
from smlentf.core.tracks import TAUGHT, Collection, Label, Track
from smlentf.library.aliases import Aliases
from smlentf.library.decisions import Answer, read_answers
from smlentf.library.index import recording_of
from smlentf.library.paths import locate
from smlentf.tagfile.content import Applied


def answers_file(settings: Settings, model: Path) -> Path:
    """Return where the answers are kept: where the setting says, or else beside the model."""
    return Path(settings.decisions or model.absolute().with_name(f"{model.stem}.decisions.csv"))


def with_answers_of(model: Path | None, settings: Settings) -> Settings:
    """Return settings that name the answers beside a model, unless they name others."""
    if model and model.name and answers_file(settings, model).is_file():
        return settings.changed({"decisions": str(answers_file(settings, model))})
    return settings


def _recording(path: str, stored: str) -> str:
    """Return the hash of the audio that an answer is about.

    Earlier releases stored that of FFmpeg's packets, which may differ for a damaged FLAC file.
    """
    if stored and not path.lower().endswith(".flac"):
        return stored
    present = recording_of(path)
    if stored and present not in ("", stored):
        from smlentf.audio.decode import Decoder  # Files that are known need no decoder.

        return present if Decoder(Path(path)).digest(by_packets=True) == stored else stored
    return stored or present


def load_answers(settings: Settings) -> list[Answer]:
    """Return the answers under their tags' aliases. One written by hand gets its file's audio."""
    if not settings.decisions:
        return []
    path, aliases = Path(settings.decisions), Aliases(settings.tag_aliases)
    if not path.is_file():
        raise SmlentfError(f"{path}: no such file; correct the setting decisions.")
    recording = cache(_recording)
    return [
        each._replace(tag=tag, audio=recording(each.path, each.audio))
        for each in read_answers(path, settings.path_prefixes)
        if (tag := aliases.name(each.tag))
    ]


def answers_digest(answers: Iterable[Answer]) -> str:
    """Return a hash of all that a model could learn from some answers, or nothing if none."""
    said = [
        (each.audio or Path(each.path).name, *each[2:]) for each in answers if each.answer != "skip"
    ]
    return digest(said) if said else ""


def rows_by_recording(
    tracks: Sequence[Track], recordings: Sequence[str], folder: Path
) -> dict[str, list[int]]:
    """Return the rows of all copies of each recording, under the name that an answer gives it.

    A track whose audio cannot be read, as in a table of embeddings, goes by its path or its id.
    """
    rows = defaultdict(list)
    for row, (track, audio) in enumerate(zip(tracks, recordings)):
        rows[audio or track.path or locate(folder, track.id, {})].append(row)
    return rows


def lost_answers(
    answers: Sequence[Answer], paired: Sequence[tuple[int, Answer]], tracks: Sequence[Track]
) -> list[str]:
    """Return a warning about answers that name no audio, or audio that their file has lost."""
    used, paths = {each for _, each in paired}, {track.path for track in tracks}
    unused = (each for each in answers if each not in used)
    lost = [each.path for each in unused if not each.audio or each.path in paths]
    note = f"{len(lost)} answer(s) are not used, since their file is missing or holds other audio"
    return [f"{note}: {some(list(dict.fromkeys(lost)), 3)}."] if lost else []


def last_answers(answers: Iterable[Answer]) -> list[Applied]:
    """Return the last yes or no on each tag of one track, in order of time."""
    last: dict[str, Applied] = {}
    for each in answers:
        if each.answer != "skip":
            earlier = last.pop(key := name_key(each.tag), None)
            last[key] = Applied(
                each.tag, each.answer == "yes", earlier.number + 1 if earlier else 1
            )
    return list(last.values())


def identity_of(file: Path) -> str:
    """Return what stands for a file of answers in the marks, or nothing if that cannot be told.

    A new computer may have another file under the same path, which must not take back the answers
    that this one wrote. So the data folder gets a random name.
    """
    name = data_folder() / "name"
    with suppress(OSError):
        if not name.exists():
            write_text(name, os.urandom(8).hex())
        return digest(name.read_text(), real_path(file))
    return ""


def answered(track: Track, answers: Iterable[Answer], settings: Settings) -> Track:
    """Return a track with the last yes or no on each tag. A field denied in full is blank."""
    labels = [Label(each.tag, "", "answer", each.is_yes) for each in last_answers(answers)]
    denied = {name_key(each.tag) for each in labels if not each.is_true}
    own = [each for each in track.labels if each.origin == "owner" and each.field]
    emptied = {each.field for each in own} - {e.field for e in own if name_key(e.tag) not in denied}
    blank = track.blank if settings.blank == "no" else track.blank | emptied
    return replace(track, labels=(*track.labels, *labels), blank=blank)


def with_taught_fields(
    about: Collection, entries: list[Track], answers: Sequence[Answer], file: Path
) -> list[Track]:
    """Give each tag that only answers have a field of its own, which is blank in every track."""
    labels = [each for track in entries for each in track.answers.values()]
    keys = sorted({name_key(each.tag) for each in labels if each.is_true} - about.fields.keys())
    taught = {key: f"{TAUGHT} {key}" for key in keys}
    about.fields, about.read = about.fields | taught, [*about.read, *taught.values()]
    for each in answers:
        if name_key(each.tag) in taught and each.percentile and each.answer != "skip":
            asked = about.questions.setdefault(name_key(each.tag), [])
            asked.append((each.percentile, each.answer == "yes"))
    about.notes.append(f"{len(labels)} answer(s) from {file.name} are used.")
    about.answers_digest = answers_digest(answers)
    blanks = {blank: blank.union(taught.values()) for blank in {each.blank for each in entries}}
    return [replace(each, blank=blanks[each.blank]) for each in entries]
