"""Guess the genres and moods of a beets library from its sound. docs/beets.md is the guide."""

import os
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from optparse import Values
from pathlib import Path
from typing import TYPE_CHECKING, Any

import mediafile
from beets import config, ui
from beets.dbcore import types
from beets.exceptions import UserError
from beets.library import Item, Library
from beets.plugins import BeetsPlugin

from smlentf.core.errors import SmlentfError, describe, printable
from smlentf.tagfile.content import JOINER, Content, Mark, marks_text, read_marks

if TYPE_CHECKING:  # These are slow to import, and most of beets' commands need none of them.
    from smlentf.tagging.writing.database import Database, Edit

_FIELDS = {"genre": "genres", "mood": "mood"}  # These are smlentf's names, and then beets'.
_MARKS, _MARKS_IN_FILES = "smlentf_guessed", "SMLENTF_GUESSED"
_ITUNES = "----:com.apple.iTunes:"


class _JoinedField(mediafile.MediaField):
    """Keeps several values apart in a file, and shows them to beets as one text."""

    def __init__(self, *styles: Any) -> None:
        self._values = mediafile.ListMediaField(*styles)

    def __get__(self, file: Any, owner: Any = None) -> str | None:
        return JOINER.join(self._values.__get__(file) or ()) or None

    def __set__(self, file: Any, text: str | None) -> None:
        self._values.__set__(file, _words(text) or None)

    def __delete__(self, file: Any) -> None:
        self._values.__delete__(file)


class _SpareMood(mediafile.MP3ListDescStorageStyle):
    """Reads the mood that ID3v2.3 keeps in TXXX, and writes it there only in that version."""

    def store(self, file: Any, values: Any) -> None:
        self.delete(file)
        if config["id3v23"].get(bool):  # beets then drops the frame TMOO.
            super().store(file, values)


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
    return {
        "mood": _JoinedField(
            mediafile.MP3ListStorageStyle("TMOO"),
            _SpareMood("MOOD", split_v23=True),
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


def _fields(item: Item) -> dict[str, Content]:
    """Return an item's genre and mood as beets' database has them, with their marks."""
    marks = read_marks(item.get(_MARKS) or "")
    texts = {"genre": list(item.genres or ()), "mood": [item.get("mood", with_album=False) or ""]}
    return {name: Content({"": [own]}, marks.get(name, Mark())) for name, own in texts.items()}


def _store(item: Item, fields: Mapping[str, Content]) -> None:
    """Store some fields, and keep the time by which beets knows that the file is unchanged.

    Otherwise `beet update` would read the blank back, and could copy it over the album's genres.
    """
    marks, mtime = read_marks(item.get(_MARKS) or ""), item.mtime
    for name, content in fields.items():
        item[_FIELDS[name]] = content.values if name == "genre" else JOINER.join(content.values)
        marks[name] = content.mark
    item[_MARKS], item.mtime = marks_text(marks), mtime
    item.store()


def _forget_unwritten_guesses(item: Item) -> None:
    """Drop the mark of a guess that a reimport has lost, since only the database had it."""
    if lost := [at for at, own in _fields(item).items() if own.mark.tags and not own.values]:
        with suppress(mediafile.UnreadableFileError):
            in_file = read_marks(getattr(mediafile.MediaFile(item.filepath), _MARKS) or "")
            _store(item, {name: Content(mark=in_file.get(name, Mark())) for name in lost})


def _with_their_albums(items: Sequence[Item]) -> list[Item]:
    """Return some items, and after them the other items of their albums."""
    albums = (item.get_album() for item in {item.album_id: item for item in items}.values())
    ids = {item.id for item in items}
    others = (each for album in albums if album for each in album.items())
    return [*items, *(each for each in others if each.id not in ids)]


def _name(item: Item) -> str:
    return f"{item.artist} - {item.title} #{item.id}"


def _database(items: Sequence[Item]) -> "Database":
    from smlentf.core.tracks import Track
    from smlentf.tagging.writing.database import Database, Record

    records = []
    for item in items:
        names = {"artist": item.artist, "album": item.album, "title": item.title}
        track = Track(_name(item), os.fsdecode(item.path), **names)
        records.append(Record(track, _fields(item), item.album_id))
    return Database("Your beets library", records)


def _save(items: Sequence[Item], edits: Sequence["Edit"]) -> None:
    by_name = {_name(item): item for item in items}
    for edit in edits:
        _store(by_name[edit.track], edit.fields)


@contextmanager
def _as_beets_errors() -> Iterator[None]:
    try:
        yield
    except (SmlentfError, OSError) as error:
        raise UserError(describe(error)) from None


class SmlentfPlugin(BeetsPlugin):
    item_types = dict.fromkeys(("mood", _MARKS), _TextOrNone())

    def __init__(self) -> None:
        super().__init__()
        self._usual_model = Path(config.config_dir(), "library.smlentf")
        model = str(self._usual_model)
        self.config.add({"auto": True, "model": model, "system": "hybrid", "min_probability": None})
        for name, field in _media_fields().items():
            with suppress(ValueError):  # Another plug-in may have added it.
                self.add_media_field(name, field)
            Item._media_tag_fields.add(name)  # `beet write` looks for changes only in these.
        if self.config["auto"].get(bool):
            self.import_stages = [self._imported]
            self.register_listener("import_task_files", self._placed)
        self._marks_being_written: dict[bytes, str | None] = {}
        # One listener goes before those of all other plug-ins, and one after.
        self.listeners["write"].insert(0, self._note_marks)
        self.register_listener(
            "pluginload", lambda: self.register_listener("write", self._keep_marks)
        )

    def _note_marks(self, item: Item, path: bytes, tags: dict[str, Any]) -> None:
        self._marks_being_written[path] = item.get(_MARKS)

    def _keep_marks(self, item: Item, path: bytes, tags: dict[str, Any]) -> None:
        """Put back a mark that a plug-in such as `zero` has taken out of a write.

        Without its mark, a guess would pass for the owner's.
        """
        if marks := self._marks_being_written.pop(path, None):
            tags[_MARKS] = item[_MARKS] = marks

    def commands(self) -> list[ui.Subcommand]:
        command = ui.Subcommand("smlentf", help="guess blank genres and moods from the sound")
        for flags, text in {
            ("-t", "--train"): "learn from the genres and moods that you gave",
            ("-p", "--pretend"): "show the changes, and store nothing",
            ("-a", "--accept"): "make the guesses yours",
            ("-c", "--clear"): "take the guesses out again",
            ("-y", "--yes"): "do not ask before --clear, or before --accept with no query",
            ("-f", "--force"): "with --train, replace a model that has learned from far more",
        }.items():
            command.parser.add_option(*flags, action="store_true", help=text)
        command.func = self._command
        return [command]

    def _command(self, library: Library, options: Values, query: list[str]) -> None:
        if sum(map(bool, (options.train, options.accept, options.clear))) > 1:
            raise UserError("Give only one of --train, --accept and --clear.")
        if not (items := list(library.items(query))):
            raise UserError("No track matches that query.")
        everyone = items if options.train else _with_their_albums(items)
        for item in everyone:
            _read_our_fields(item, options.pretend)
        with _as_beets_errors():
            if options.train:
                self._train(items, options)
            elif options.accept or options.clear:
                self._settle(items, options, asks=options.clear or not query)
            else:
                edits = self._guess(items, everyone, options.pretend, os.cpu_count() or 1)
                done = "would get" if options.pretend else "got"
                guessed = sum(edit.has_new_guesses for edit in edits)
                ui.print_(f"{guessed} of {len(items)} track(s) {done} guesses.")

    def _imported(self, session: Any, task: Any) -> None:
        items = task.imported_items()
        for item in items:
            _forget_unwritten_guesses(item)
        try:
            with _as_beets_errors():
                self._guess(items, items, pretend=False, cores=1)
        except UserError as error:  # The music is imported all the same.
            self._log.warning("{}", error)

    def _placed(self, session: Any, task: Any) -> None:
        """Note the time of each file that an import has just copied, for the reason in `_store`."""
        for item in task.imported_items():
            if item.get(_MARKS):
                with suppress(OSError):
                    item.mtime = item.current_mtime()
                    item.store()

    def _train(self, items: Sequence[Item], options: Values) -> None:
        from smlentf.tagging.model.trust import FILLED, use_of

        file, system = self.config["model"].as_path(), self.config["system"].as_str()
        cores = os.cpu_count() or 1
        model = _database(items).train(file, system, cores, not options.pretend, options.force)
        uses = defaultdict(list)
        for at, tag in enumerate(model.vocabulary):
            uses[use_of(model.header, at)].append(tag)
        sure, if_known = uses[FILLED], uses[f"{FILLED} for known artists"]
        text = f"Learned {len(model.vocabulary)} tags."
        if (least := self._min_probability()) is not None:
            text += f" Each is filled in from a probability of {least}, as min_probability says."
        else:
            text += f" Sure enough to fill in: {', '.join(sure) or 'none'}."
            text += f" For artists that it knows, also: {', '.join(if_known)}." if if_known else ""
        ui.print_(printable(text))

    def _min_probability(self) -> float | None:
        least = self.config["min_probability"].get()
        if least is not None and not (isinstance(least, int | float) and 0 <= least <= 1):
            raise UserError(f"smlentf's min_probability is {least}; give a number from 0 to 1.")
        return least

    def _guess(
        self, items: Sequence[Item], everyone: Sequence[Item], pretend: bool, cores: int
    ) -> list["Edit"]:
        """Make the plan's changes to some items. `everyone` has them and their albums."""
        file = self.config["model"].as_path()
        model = file if file.exists() or file != self._usual_model else None
        names = set(map(_name, items))
        edits = _database(everyone).edits(names, model, self._min_probability(), cores)
        by_name = {_name(item): item for item in items}
        for edit in edits:
            texts = (
                f"{at} {JOINER.join(own.values) or '(blank)'}" for at, own in edit.fields.items()
            )
            self._log.info("{}", printable(f"{by_name[edit.track]}: {', '.join(texts)}"))
        if not pretend:
            _save(items, edits)
        return edits

    def _settle(self, items: Sequence[Item], options: Values, asks: bool) -> None:
        """Show some items' guesses, and then accept them or take them out."""
        by_name, keeps = {_name(item): item for item in items}, bool(options.accept)
        edits = _database(items).settled(keeps)
        for edit in edits:
            if edit.guesses:
                ui.print_(printable(f"{by_name[edit.track]}: {', '.join(edit.guesses)}"))
        count = sum(bool(edit.guesses) for edit in edits)
        if options.pretend:
            ui.print_(f"{count} track(s) would {'keep' if keeps else 'lose'} their guesses.")
            return
        question = f"{'Accept' if keeps else 'Remove'} the guesses of {count} track(s)? (y/n)"
        if count and asks and not (options.yes or ui.input_yn(question, require=True)):
            return
        _save(items, edits)
        outcome = "now have their guesses as your own tags" if keeps else "lost their guesses"
        ui.print_(f"{count} track(s) {outcome}.")
