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
from typing import Any, ClassVar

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


def _media_fields() -> dict[str, mediafile.MediaField]:
    """Return the fields that beets lacks, in the places where the smlentf command keeps them."""
    return {
        "mood": mediafile.ListMediaField(
            mediafile.MP3ListStorageStyle("TMOO"),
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


def _value(item: Item, name: str) -> Any:
    """Return a field. An item from before the plug-in has our fields only in its file."""
    if name in item.keys(with_album=False):
        return item[name]
    with suppress(mediafile.UnreadableFileError):
        return getattr(mediafile.MediaFile(os.fsdecode(item.path)), name)
    return None


def _marks(item: Item) -> dict[str, Any]:
    """Return the marks on an item's guesses. docs/writing.md describes their JSON."""
    with suppress(ValueError):
        if isinstance(marks := json.loads(_value(item, _MARKS) or "{}"), dict):
            return marks
    return {}


def _own_words(item: Item, field: str, marks: dict[str, Any]) -> list[str]:
    """Return the words of a field that are not guesses."""
    guessed = str(marks.get(field, "")).casefold().split(_JOINER)
    values = _value(item, _FIELDS[field]) or ()
    words = (word.strip() for value in values for word in value.split(";"))
    return [word for word in words if word and word.casefold() not in guessed]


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
                out.writerow([item.id, address, item.artist, item.album, item.title, *own, ""])
        try:
            yield path
        except (smlentf.SmlentfError, OSError) as error:
            raise UserError(str(error).replace(str(path), "Your beets library")) from None


class SmlentfPlugin(BeetsPlugin):
    item_types: ClassVar[dict[str, Any]] = {"mood": types.MULTI_VALUE_DSV}

    def __init__(self) -> None:
        super().__init__()
        model = str(Path(config.config_dir(), "library.smlentf"))
        self.config.add(
            {"auto": True, "model": model, "system": "cortical", "min_probability": None}
        )
        for name, field in _media_fields().items():
            with suppress(ValueError):  # Another plug-in may have added it.
                self.add_media_field(name, field)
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
        if options.train:
            self._train(items, options.pretend)
        elif options.clear:
            self._clear(items, options.pretend)
        else:
            count = self._guess(items, options.pretend, os.cpu_count() or 1)
            done = "would get" if options.pretend else "got"
            ui.print_(f"{count} of {len(items)} track(s) {done} guesses. `beet write` saves them.")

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
            item.id: {at for at, own in _FIELDS.items() if not _value(item, own)} - {*_marks(item)}
            for item in items
        }
        if not (items := [item for item in items if blank[item.id]]):
            return 0
        file, least = self.config["model"].as_path(), self.config["min_probability"].get()
        found: defaultdict[int | None, defaultdict[str, list[str]]] = defaultdict(
            lambda: defaultdict(list)
        )
        with _table(items) as table:
            model = smlentf.load_model(file) if file.exists() else smlentf.starter_model()
            for each in smlentf.guess(table, model=model, min_probability=least, cores=cores):
                if each.field in blank[int(each.track)]:
                    found[int(each.track)][each.field].append(each.tag)
        changed = [item for item in items if item.id in found]
        for item in changed:
            texts = {field: _JOINER.join(words) for field, words in found[item.id].items()}
            self._log.info("{}: {}", item, ", ".join(f"{at} {own}" for at, own in texts.items()))
            if not pretend:
                item[_MARKS] = json.dumps(_marks(item) | texts, ensure_ascii=False)
                item.update({_FIELDS[field]: words for field, words in found[item.id].items()})
                item.store()
        return len(changed)

    def _clear(self, items: Sequence[Item], pretend: bool) -> None:
        count = 0
        for item in items:
            marks = _marks(item)
            fields = [field for field in _FIELDS if field in marks]
            count += bool(fields)
            for field in () if pretend else fields:
                item[_FIELDS[field]] = _own_words(item, field, marks)
                del marks[field]
                marks.get("details", {}).pop(field, None)
                item[_MARKS] = json.dumps(marks, ensure_ascii=False) if marks else ""
                item.store()
        done = "would lose" if pretend else "lost"
        ui.print_(f"{count} track(s) {done} their guesses. `beet write` saves that.")
