"""Guess the genres and moods of a beets library from its sound. docs/beets.md is the guide."""

import csv
import json
import os
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from optparse import Values
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import mediafile
from beets import config, ui
from beets.dbcore import types
from beets.exceptions import UserError
from beets.library import Item, Library
from beets.plugins import BeetsPlugin

import smlentf

_FIELDS = {"genre": "genres", "mood": "mood"}  # These are smlentf's names, and then beets'.
_MARKS, _MARKS_IN_FILES = "smlentf_guessed", "SMLENTF_GUESSED"
_JOINER, _ITUNES = "; ", "----:com.apple.iTunes:"


class _JoinedField(mediafile.MediaField):
    """Keeps several values apart in a file, and shows them to beets as one text."""

    def __init__(self, *styles: Any) -> None:
        self._values = mediafile.ListMediaField(*styles)

    def __get__(self, file: Any, owner: Any = None) -> str | None:
        return _JOINER.join(self._values.__get__(file) or ()) or None

    def __set__(self, file: Any, text: str | None) -> None:
        self._values.__set__(file, _words(text) or None)

    def __delete__(self, file: Any) -> None:
        self._values.__delete__(file)


class _TextOrNone(types.String):
    """Treats empty text as None, which is what beets reads from a file that lacks the field.

    If the two differed, every `beet write` would write such a file again.
    """

    def normalize(self, value: Any) -> Any:
        return super().normalize(value) or None


def _words(value: str | Sequence[str] | None) -> list[str]:
    texts = [value] if isinstance(value, str) else value or ()
    return [word.strip() for text in texts for word in text.split(";") if word.strip()]


def _media_fields() -> dict[str, mediafile.MediaField]:
    """Return the fields that beets lacks, in the places where the smlentf command keeps them."""
    # When it saves ID3v2.3, beets drops the frame TMOO.
    spare = [mediafile.MP3ListDescStorageStyle("MOOD", split_v23=True)] * config["id3v23"].get(bool)
    return {
        "mood": _JoinedField(
            mediafile.MP3ListStorageStyle("TMOO"),
            *spare,
            mediafile.MP4ListStorageStyle(f"{_ITUNES}MOOD"),
            mediafile.ListStorageStyle("MOOD"),
            mediafile.ASFStorageStyle("WM/Mood"),
        ),
        _MARKS: mediafile.MediaField(
            mediafile.MP3DescStorageStyle(_MARKS_IN_FILES),
            mediafile.MP4StorageStyle(_ITUNES + _MARKS_IN_FILES),
            mediafile.StorageStyle(_MARKS_IN_FILES),
            mediafile.ASFStorageStyle(_MARKS_IN_FILES),
        ),
    }


def _read_our_fields(item: Item, pretend: bool) -> None:
    """Give an item from before the plug-in the mood and the marks that its file has."""
    if lacking := {"mood", _MARKS}.difference(item.keys(with_album=False)):
        with suppress(mediafile.UnreadableFileError):
            file, mtime = mediafile.MediaFile(os.fsdecode(item.path)), item.mtime
            item.update({name: getattr(file, name) for name in lacking} | {"mtime": mtime})
            if not pretend:
                item.store()


def _set_words(item: Item, field: str, words: list[str]) -> None:
    item[_FIELDS[field]] = words if field == "genre" else _JOINER.join(words)


def _marks(item: Item) -> dict[str, Any]:
    """Return the marks on an item's guesses. docs/writing.md describes their JSON."""
    with suppress(ValueError):
        if isinstance(marks := json.loads(item.get(_MARKS) or "{}"), dict):
            return marks
    return {}


def _own_words(item: Item, field: str, marks: dict[str, Any]) -> list[str]:
    """Return the words of a field that are not guesses."""
    guessed = str(marks.get(field, "")).casefold().split(_JOINER)
    words = _words(item.get(_FIELDS[field], with_album=False))
    # With `value_separator`, the smlentf command joins its guesses into one value.
    separator = marks.get("details", {}).get(field, {}).get("separator") or _JOINER
    own = (
        separator.join(part for part in word.split(separator) if part.casefold() not in guessed)
        for word in words
        if word.casefold() not in guessed
    )
    return [word for word in own if word]


@contextmanager
def _table(items: Sequence[Item]) -> Iterator[Path]:
    """Yield a table of the items with their owner's tags, and turn our errors into beets'."""
    with TemporaryDirectory() as folder:
        path = Path(folder, "beets.csv")
        with path.open("w", newline="", encoding="utf-8", errors="replace") as file:
            out = csv.writer(file)
            out.writerow(["track id", "path", "artist", "album", "title", *_FIELDS, "guessed"])
            for item in items:
                marks, address = _marks(item), Path(os.fsdecode(item.path)).as_uri()
                own = (_JOINER.join(_own_words(item, field, marks)) for field in _FIELDS)
                name = f"{item.artist} - {item.title} #{item.id}"
                out.writerow([name, address, item.artist, item.album, item.title, *own, ""])
        try:
            yield path
        except (smlentf.SmlentfError, OSError) as error:
            raise UserError(str(error).replace(str(path), "Your beets library")) from None


class SmlentfPlugin(BeetsPlugin):
    item_types = dict.fromkeys(("mood", _MARKS), _TextOrNone())

    def __init__(self) -> None:
        super().__init__()
        self._usual_model = Path(config.config_dir(), "library.smlentf")
        model = str(self._usual_model)
        self.config.add(
            {"auto": True, "model": model, "system": "cortical", "min_probability": None}
        )
        for name, field in _media_fields().items():
            with suppress(ValueError):  # Another plug-in may have added it.
                self.add_media_field(name, field)
            Item._media_tag_fields.add(name)  # `beet write` looks for changes only in these.
        if self.config["auto"].get(bool):
            self.import_stages = [self._imported]

    def commands(self) -> list[ui.Subcommand]:
        command = ui.Subcommand("smlentf", help="guess blank genres and moods from the sound")
        for flags, text in {
            ("-t", "--train"): "learn from the genres and moods that you gave",
            ("-p", "--pretend"): "show the guesses, and store nothing",
            ("-c", "--clear"): "take the guesses out again",
        }.items():
            command.parser.add_option(*flags, action="store_true", help=text)
        command.func = self._command
        return [command]

    def _command(self, library: Library, options: Values, query: list[str]) -> None:
        if not (items := list(library.items(query))):
            raise UserError("No track matches that query.")
        for item in items:
            _read_our_fields(item, options.pretend)
        if options.train:
            self._train(items, options.pretend)
        elif options.clear:
            self._clear(items, options.pretend)
        else:
            count = self._guess(items, options.pretend, os.cpu_count() or 1)
            done = "would get" if options.pretend else "got"
            ui.print_(f"{count} of {len(items)} track(s) {done} guesses.")

    def _imported(self, session: Any, task: Any) -> None:
        try:
            self._guess(task.imported_items(), pretend=False, cores=1)
        except UserError as error:  # The music is imported all the same.
            self._log.warning("{}", error)

    def _train(self, items: Sequence[Item], pretend: bool) -> None:
        settings: dict[str, Any] = {"tag_columns": list(_FIELDS), "skip_bad_tracks": True}
        settings |= {"system": self.config["system"].as_str(), "cores": os.cpu_count() or 1}
        with _table(items) as table:
            model = smlentf.train(table, tag_separator=";", **settings)
            if not pretend:
                model.save(self.config["model"].as_path())
        sure = [each["tag"] for each in model.quality if each["threshold"] is not None]
        named = ", ".join(sure) or "none"
        ui.print_(f"Learned {len(model.vocabulary)} tags. Sure enough to fill in: {named}.")

    def _guess(self, items: Sequence[Item], pretend: bool, cores: int) -> int:
        """Fill the fields that are blank and were never guessed, and count the items changed."""
        blank = {
            item.id: {at for at, own in _FIELDS.items() if not item.get(own, with_album=False)}
            - {*_marks(item)}
            for item in items
        }
        if not (items := [item for item in items if blank[item.id]]):
            return 0
        file, least = self.config["model"].as_path(), self.config["min_probability"].get()
        if least is not None and not (isinstance(least, int | float) and 0 <= least <= 1):
            raise UserError(f"smlentf's min_probability is {least}; give a number from 0 to 1.")
        has_model = file.exists() or file != self._usual_model
        found: defaultdict[int | None, defaultdict[str, list[str]]] = defaultdict(
            lambda: defaultdict(list)
        )
        with _table(items) as table:
            model = smlentf.load_model(file) if has_model else smlentf.starter_model()
            for each in smlentf.guess(table, model=model, min_probability=least, cores=cores):
                if each.field in blank[number := int(each.track.rpartition("#")[2])]:
                    found[number][each.field].append(each.tag)
        changed = [item for item in items if item.id in found]
        for item in changed:
            texts = {field: _JOINER.join(words) for field, words in sorted(found[item.id].items())}
            self._log.info("{}: {}", item, ", ".join(f"{at} {own}" for at, own in texts.items()))
            if not pretend:
                item[_MARKS] = json.dumps(_marks(item) | texts, ensure_ascii=False)
                for field, words in found[item.id].items():
                    _set_words(item, field, words)
                item.store()
        return len(changed)

    def _clear(self, items: Sequence[Item], pretend: bool) -> None:
        count = 0
        for item in items:
            marks = _marks(item)
            fields = [field for field in _FIELDS if field in marks]
            count += bool(fields)
            for field in () if pretend else fields:
                _set_words(item, field, _own_words(item, field, marks))
                del marks[field]
                marks.get("details", {}).pop(field, None)
                left = {name: own for name, own in marks.items() if own}
                item[_MARKS] = json.dumps(left, ensure_ascii=False) if left else ""
                item.store()
        done = "would lose" if pretend else "lost"
        ui.print_(f"{count} track(s) {done} their guesses.")
