"""Present the plan as edits to a music library's database, such as that of beets."""

import logging
from collections import defaultdict
from collections.abc import Collection, Sequence
from pathlib import Path
from typing import NamedTuple

from smlentf.core.settings import Settings
from smlentf.core.tracks import Track
from smlentf.library.answers import with_answers_of
from smlentf.library.index import KnownTags, file_index
from smlentf.library.labels import FieldReader
from smlentf.library.library import Library
from smlentf.library.readers import source_of
from smlentf.systems.configure import resolve
from smlentf.tagfile.content import Content, Mark
from smlentf.tagfile.words import Held
from smlentf.tagging.model.choosing import TagOptions
from smlentf.tagging.model.model import Model
from smlentf.tagging.model.own_tagger import own_tagger
from smlentf.tagging.model.starter import model_or_starter
from smlentf.tagging.model.tagger import Tagger, settings_for
from smlentf.tagging.model.train import TrainingFiles, train
from smlentf.tagging.writing.destination import FileOptions, Files
from smlentf.tagging.writing.fields import FieldEditor
from smlentf.tagging.writing.plan import plan
from smlentf.tagging.writing.planned import Planned, edited

log = logging.getLogger(__name__)
_FIELDS = ("genre", "mood")


class Record(NamedTuple):
    """Holds what the database says of a track."""

    track: Track
    fields: dict[str, Content]
    album: object  # The database spreads one genre over the tracks that share this, if not None.

    @property
    def tags(self) -> KnownTags:
        """Return its fields as a file's are known."""
        fields = tuple((name, tuple(own.values), own.mark) for name, own in self.fields.items())
        return KnownTags(fields=fields)


class Edit(NamedTuple):
    """Holds the new content of the fields of a track that change."""

    track: str
    fields: dict[str, Content]
    has_new_guesses: bool = False
    guesses: Sequence[str] = ()  # Those that it accepts or removes.


class _Fields(Files):
    """Describes the database's fields. A file's own tags still keep guesses out."""

    def __init__(self, library: Library, records: dict[str, Record]) -> None:
        super().__init__(library, FileOptions(only=_FIELDS))
        self._records = records

    def _tags_of(self, track: Track) -> KnownTags:
        return self._records[track.id].tags


def _text(content: Content, name: str, before: Held, after: Held, settings: Settings) -> Content:
    """Return a field's new content. Genres are separate values, and moods are one text."""
    return FieldEditor(name, [""], lambda _: name == "genre", settings).changed(
        content, before, after
    )


class Database:
    """Learns from the tracks of a database, and works out their edits."""

    def __init__(self, name: str, records: Sequence[Record]) -> None:
        self._name, self._records = name, {each.track.id: each for each in records}

    def _library(self, settings: Settings, cores: int) -> Library:
        reader = FieldReader(_FIELDS, settings)
        tracks = [reader.with_file_tags(each.track, each.tags) for each in self._records.values()]
        source = source_of(Path(self._name), tracks, reader.fields, reader.aliases)
        return Library(source, settings, cores)

    def train(self, file: Path, system: str, cores: int, saves: bool, force: bool) -> Model:
        """Learn the owner's tags and the answers beside a model's file, and perhaps save it."""
        given = {"collection": self._name, "tag_columns": list(_FIELDS), "skip_bad_tracks": True}
        library = self._library(with_answers_of(file, resolve(given)), cores)
        model = train(library, system, TrainingFiles(file if saves else None), force=force).model
        file_index().save()
        return model

    def _keep_albums_whole(self, everyone: Sequence[Planned]) -> None:
        """Take back the guessed genres of each album whose tracks would then differ in genre."""
        planned = {each.track.id: each for each in everyone}
        genres = defaultdict(set)
        for name, record in self._records.items():
            own = record.fields["genre"]
            held = (
                planned[name].after["genre"]
                if name in planned
                else Held.of(own.values, own.mark, "auto")
            )
            genres[record.album].add(frozenset(held.words))
        for name, each in planned.items():
            album = self._records[name].album
            if album is not None and len(genres[album]) > 1:
                each.after = each.after | {"genre": each.corrected["genre"]}
                each.guesses = [guess for guess in each.guesses if guess.field != "genre"]

    def edits(
        self, names: Collection[str], model_file: Path | None, least: float | None, cores: int
    ) -> list[Edit]:
        """Return the plan's edits to the tracks of some ids. With no model, the records teach."""
        model = model_or_starter(model_file)
        settings = settings_for(model, {})
        library = self._library(settings, cores).with_file_tags(())
        tracks = [track for track in library.tracks if track.id in names]
        tagger, fields = Tagger(model, settings, library), _Fields(library, self._records)
        tagger = tagger if model_file else own_tagger(tagger)
        everyone = list(plan(tagger, TagOptions(None, least), fields, tracks))
        file_index().save()
        for failure in library.failures:
            log.warning("%s.", failure)
        self._keep_albums_whole(everyone)
        edits = []
        for each in everyone:
            old = self._records[each.track.id].fields
            new = {
                name: _text(old[name], name, each.before[name], each.after[name], settings)
                for name in each.changed_fields
            }
            edits += [Edit(each.track.id, new, bool(each.new_guesses))] if new else []
        return edits

    def settled(self, keeps: bool) -> list[Edit]:
        """Return the edits that make all guesses the owner's, or else take them out."""
        edits = []
        for name, record in self._records.items():
            new, guesses = {}, list[str]()
            for field, content in record.fields.items():
                held = Held.of(content.values, content.mark, "auto")
                if keeps:
                    after = edited(held, own=held.guesses)
                else:
                    after = edited(held, without=held.mark.tags)
                    after = after._replace(mark=Mark(answers=held.mark.answers))
                if after != held:
                    new[field] = _text(content, field, held, after, Settings())
                    guesses += (f"{field} {word}" for word in held.guesses)
            edits += [Edit(name, new, guesses=guesses)] if new else []
        return edits
