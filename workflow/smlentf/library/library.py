"""Open a person's tracks, labels, answers and features. Every command starts here."""

import logging
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from collections.abc import Collection as Names
from functools import cached_property, partial
from itertools import filterfalse
from pathlib import Path

import numpy as np
from msgspec.structs import replace

from smlentf.core.arrays import Array, Segment, State
from smlentf.core.errors import Failure, SmlentfError, did_you_mean
from smlentf.core.facts import NUMERIC, is_readable, usual_name
from smlentf.core.files import digest
from smlentf.core.names import name_key
from smlentf.core.platforms import real_path
from smlentf.core.progress import progress
from smlentf.core.settings import Settings
from smlentf.core.tracks import (
    FIELDS,
    GENERAL,
    PLAYLIST,
    USUAL_FIELDS,
    Collection,
    Label,
    Track,
    home_of,
)
from smlentf.library import answers, readers
from smlentf.library.albums import Albums
from smlentf.library.analysis import TrackFeatures, joined_windows
from smlentf.library.assembly import assemble
from smlentf.library.decisions import Answer
from smlentf.library.features import analyses, track_features
from smlentf.library.index import (
    FileRecord,
    KnownTags,
    file_index,
    file_tags,
    recording_of,
    store_folder,
)
from smlentf.library.labels import FieldReader, chosen_fields
from smlentf.library.scan import Scan, kind_of
from smlentf.library.sources import source_paths, sources_to_learn, sources_to_tag
from smlentf.library.store import Compute, cache_key, cached_rows, is_analysed
from smlentf.library.tables.cells import column_key
from smlentf.library.tables.labels import field_named
from smlentf.method.parts import Features, FeatureSet
from smlentf.tagfile.content import Applied

log = logging.getLogger(__name__)
_MOST_PROBLEMS = 50
_NO_TAGS = KnownTags()
_MIXED = (GENERAL, PLAYLIST, "grouping", "comment")  # These gather tags that are no rivals.


def _sets(parts: Sequence[Features]) -> list[FeatureSet]:
    return [part for part in parts if isinstance(part, FeatureSet)]


class Library:
    """Holds the tracks of some sources. A track that cannot be used joins `failures`."""

    def __init__(self, listed: Collection | None, settings: Settings, cores: int = 1) -> None:
        """Hold the tracks that are `listed`, or else those of the sources that `open` names."""
        self.settings = self.settings_as_given = settings
        self.cores = cores
        self.sources: Sequence[Path] = ()
        self.answers = answers.load_answers(settings)
        self.file_tags: dict[str, KnownTags] = {}  # Those of each track's file, by the track's id.
        self.file_fields: list[str] = []  # The fields of the files that are read as tags.
        self._listed, self._scan = listed, Scan()
        self._is_examined = False
        self._records: list[FileRecord] = []
        self._given: dict[str, Array] = {}  # Whether the owner gave each track a tag, by its key.
        self._failed: dict[str, str] = {}  # The cause, by the track's id.

    @classmethod
    def open(
        cls,
        settings: Settings,
        sources: Sequence[Path] | None = None,
        cores: int = 1,
        fields: Names[str] = (),
    ) -> "Library":
        """Open some sources, or those that the settings name. They are read at their first use.

        Each file's own tags are read too, from the usual fields and from `fields`.
        """
        library = cls(None, settings, cores).with_file_tags(fields)
        library.sources = source_paths(settings) if sources is None else sources
        return library

    @cached_property
    def training(self) -> "Library":
        """Return the view to learn from: only the labels that the sources give, within the limits.

        A table's files are not opened, and a track's id does not depend on where its source is.
        """
        settings = self.settings_as_given
        view = Library(sources_to_learn(self.sources, settings), settings, self.cores)
        file_index().save()
        return view

    def with_file_tags(self, further: Names[str]) -> "Library":
        """Have each file's own names and labels added to what its source says."""
        # `blank=no` is for learning. Here a blank field is one to be filled.
        self.settings = self.settings.changed({"blank": "unknown"})
        self.file_fields = chosen_fields(self.settings, {*USUAL_FIELDS, *further})
        return self

    @cached_property
    def about(self) -> Collection:
        """Return what the sources list, and what was found while reading them."""
        about = self._listed
        if about is None:
            about, self._scan = sources_to_tag(self.sources, self.settings)
        about.read = list(dict.fromkeys([*about.read, *self.file_fields]))
        return about

    @property
    def scan(self) -> Scan:
        """Return what was found, and what was passed over, in the folders among the sources."""
        _ = self.about
        return self._scan

    @property
    def failures(self) -> list[Failure]:
        return self.scan.failures

    @cached_property
    def _entries(self) -> list[Track]:
        """Return what the sources list, with the tags of the files if those are read."""
        listed = self.about.entries
        if not self.file_fields:
            return listed
        index, reader, entries = file_index(), FieldReader(self.file_fields, self.settings), []
        for track in progress(listed, len(listed), "Reading tags"):
            self._records.append(record := index.look_up(track.path))
            tags = self.file_tags[track.id] = file_tags(track.path, record) or _NO_TAGS
            entries.append(reader.with_file_tags(track, tags))
        index.save()
        return entries

    def prepared_for(self, parts: Sequence[Features]) -> "Library":
        """Say what was passed over, and store the features that a tagged.parquet brings along."""
        for note in self.about.notes:
            log.warning("%s", note)
        if self.scan.summary:
            log.info("%s", self.scan.summary)
        for path in (path for path in self.sources if kind_of(path, "files") == "tagged"):
            from smlentf.library.tagged import import_features  # It needs Arrow.

            import_features(path, _sets(parts), self.settings.path_prefixes)
        return self

    def read_again(self, left_out: Mapping[int, str]) -> "Library":
        """Return the same tracks with their files' present tags, and some rows failed unopened."""
        again = Library(self.about, self.settings).with_file_tags(self.file_fields)
        again.sources, entries = self.sources, again._entries
        for row, cause in left_out.items():
            again._records[row] = FileRecord(None)
            again.fail(entries[row], cause)
        return again

    def without_labels(self, is_unwanted: Callable[[Label], bool]) -> "Library":
        """Return the same library, with the same list of failures, but without some labels."""
        again = self.read_again({})
        again.cores, again._scan = self.cores, self.scan
        again._entries = [
            replace(track, labels=tuple(filterfalse(is_unwanted, track.labels)))
            for track in again._entries
        ]
        return again

    def unanalysed(self, parts: Sequence[Features]) -> dict[int, str]:
        """Return the path of each row that has to be decoded before it has these features."""
        return {
            row: track.path
            for row, (track, own) in enumerate(zip(self._entries, self._records))
            if not is_analysed(_sets(parts), own)
        }

    def fail(self, track: Track, cause: str) -> None:
        """Record, once, why a track cannot be used."""
        if track.id not in self._failed:
            self._failed[track.id] = cause
            self.failures.append(Failure(track.id, cause))

    def examine(self, parts: Sequence[Features] = ()) -> list[FileRecord]:
        """Hash and measure each new or changed file, and analyse it while it is in memory."""
        if self._is_examined:
            return self._records
        index, paths = file_index(), [track.path for track in self._entries]
        records = self._records = self._records or list(map(index.look_up, paths))
        rows = [row for row, each in enumerate(records) if each.identity and each.seconds is None]
        for _, row in zip(analyses(_sets(parts), [paths[row] for row in rows], self.cores), rows):
            records[row] = index.look_up(paths[row])
        index.save()
        self._is_examined = True
        return records

    def fact(self, name: str, rows: Sequence[int] | None = None) -> list[str]:
        """Return a fact, a name or a field of each track, or of some `rows`, as text or as nothing.

        What a source says outranks the file, since a table may describe the whole of a preview.
        """
        name = field_named(usual_name(column_key(name)))

        def of(track: Track, record: FileRecord) -> str:
            for own, value in (*track.facts, *((record.tags and record.tags.facts) or ())):
                if own == name and is_readable(name, value):
                    return value
            if name in FIELDS:
                own_labels = (each for each in track.counted if each.field == name)
                return "; ".join(dict.fromkeys(each.tag for each in own_labels))
            return f"{record.seconds:.1f}" if name == "seconds" and record.seconds else ""

        entries, rows = self._entries, range(len(self._entries)) if rows is None else rows
        if name in ("artist", "album", "title"):
            return [getattr(entries[row], name) for row in rows]
        if name not in (*NUMERIC, "key", *FIELDS):
            columns = {own for track in self._entries for own, _ in track.facts}
            if name not in columns:
                known = sorted({*NUMERIC, "key", "artist", "album", "title", *FIELDS, *columns})
                advice = did_you_mean(name, known) or f" Choose from {', '.join(known)}."
                raise SmlentfError(f"These tracks have no fact or column {name!r}.{advice}")
        records = self.examine()
        return [of(entries[row], records[row]) for row in rows]

    @cached_property
    def recordings(self) -> list[str]:
        """Return the hash of each track's audio, or nothing where it cannot be read."""
        return [each.audio or "" for each in self.examine()]

    @cached_property
    def _copies(self) -> dict[str, list[int]]:
        folder = Path(self.settings.decisions or "").parent
        return answers.rows_by_recording(self._entries, self.recordings, folder)

    @cached_property
    def _paired_answers(self) -> list[tuple[int, Answer]]:
        return [
            (row, each)
            for each in self.answers
            for name in (each.audio, each.path)
            for row in self._copies.get(name, ())
        ]

    @cached_property
    def last_answers(self) -> dict[str, list[Applied]]:
        """Return each track's last yes or no on each tag, by the track's id."""
        by_id = defaultdict(list)
        for row, answer in self._paired_answers:
            by_id[self._entries[row].id].append(answer)
        return {name: answers.last_answers(own) for name, own in by_id.items()}

    @cached_property
    def answers_by_track(self) -> list[tuple[int, Answer]]:
        """Return the answers in order of time, each with the row of a track that it is about.

        An answer that has been written, and that the owner has then edited away, counts no more.
        """

        def is_overruled(track: Track, tag: str) -> bool:
            said = ((name_key(e.tag), e.is_yes, e.number) for e in self.last_answers[track.id])
            return any(key == name_key(tag) for key, *_ in track.overruled.intersection(said))

        return [
            (row, each)
            for row, each in self._paired_answers
            if not (self._entries[row].overruled and is_overruled(self._entries[row], each.tag))
        ]

    @cached_property
    def _answers_identity(self) -> str:
        return answers.identity_of(Path(self.settings.decisions)) if self.settings.decisions else ""

    def answer_source(self, track: Track) -> str:
        """Return what stands for the file of answers and for a track's recording, in its marks."""
        identity = self._answers_identity
        return identity and digest(identity, recording_of(track.path))[:8]

    @cached_property
    def tracks(self) -> list[Track]:
        """Return every track, with its answers."""
        tracks, by_row = list(self._entries), defaultdict(list)
        for row, answer in self.answers_by_track:
            by_row[row].append(answer)
        for row, own in by_row.items():
            tracks[row] = self._without_replaced(answers.answered(tracks[row], own, self.settings))
        return tracks

    @cached_property
    def skipped(self) -> dict[str, set[str]]:
        """Return the keys of the tags that a person has put off deciding, by the track's id."""
        found = defaultdict(set)
        for row, each in self.answers_by_track:
            if each.answer == "skip" and name_key(each.tag) not in self.tracks[row].answers:
                found[self.tracks[row].id].add(name_key(each.tag))
        return dict(found)

    def reload_answers(self, file: Path) -> None:
        """Read the answers again, from a file that need not exist."""
        self.settings = self.settings.changed({"decisions": str(file) if file.exists() else None})
        self.answers = answers.load_answers(self.settings)
        derived = "_paired_answers", "last_answers", "answers_by_track", "_answers_identity"
        for name in (*derived, "tracks", "skipped"):
            vars(self).pop(name, None)

    def lost_answers(self) -> list[str]:
        """Return a warning about any answers whose recording is not where they say."""
        return answers.lost_answers(self.answers, self._paired_answers, self._entries)

    @cached_property
    def collection(self) -> Collection:
        """Return the tracks that can be learned from. Problems are listed in it, not raised."""
        tracks = self.tracks
        if self.answers:
            file = Path(self.settings.decisions or "")
            tracks = answers.with_taught_fields(self.about, tracks, self.answers, file)
            self.about.notes += self.lost_answers()
        collection = assemble(self.about, tracks, self.settings)
        if collection.has_folds and not all(track.fold for track in collection.tracks):
            collection.problems.append(
                f"{collection.source}: only some of the sources' tracks have a fold; "
                "remove that column."
            )
        return collection

    def checked_collection(self) -> Collection:
        """Return the tracks that can be learned from, or raise an error with their problems."""
        if problems := self.collection.problems:
            rest = len(problems) - _MOST_PROBLEMS
            more = [f"... and {rest} more; `smlentf check` lists them all."] * (rest > 0)
            more += [note for note in self.about.notes if readers.NOTE in note]
            raise SmlentfError("\n".join(problems[:_MOST_PROBLEMS] + more))
        return self.collection

    @cached_property
    def _label_uses(self) -> Counter[Label]:
        return Counter(each for track in self._entries for each in track.labels)

    @cached_property
    def spellings(self) -> dict[tuple[str, str], str]:
        """Return the owner's usual spelling of each tag, by field and key, the commonest first."""
        spellings: dict[tuple[str, str], str] = {}
        for label, _ in self._label_uses.most_common():
            if label.origin == "owner":
                spellings.setdefault((label.field, name_key(label.tag)), label.tag)
        return spellings

    @cached_property
    def guess_spellings(self) -> dict[tuple[str, str], str]:
        """Return a spelling of each guess, by its field and key. One with capitals is preferred."""
        guesses = sorted(
            (each for each in self._label_uses if each.origin == "guess"), reverse=True
        )
        return {(each.field, name_key(each.tag)): each.tag for each in guesses}

    @cached_property
    def usual_fields(self) -> dict[str, str]:
        """Return the field in which the owner most often has each tag, by the tag's key.

        A tag that the answers have taken out of every file keeps the field that it was in.
        """
        answered = {
            name_key(each.tag): field
            for tags in self.file_tags.values()
            for field, _, mark in tags.fields
            if mark and mark.before and field in ("genre", "mood")
            for each in mark.answers
        }
        return answered | {key: field for field, key in reversed(self.spellings)}

    @cached_property
    def _homes_of_several(self) -> set[str]:
        several = set()
        for labels in {track.labels for track in self._entries}:
            own = (each for each in labels if each.origin == "owner" and each.is_true)
            tags = {(home_of(each.tag, each.field)[0], name_key(each.tag)) for each in own}
            several |= {home for home, uses in Counter(at for at, _ in tags).items() if uses > 1}
        return several

    def holds_one_value(self, home: str) -> bool:
        """Tell whether the tags of a field are rivals, of which the owner never gives two."""
        return home not in _MIXED and home not in self._homes_of_several

    def _without_replaced(self, track: Track) -> Track:
        """Return a track without the tags whose place a later yes has taken."""

        def home(label: Label) -> str:
            return home_of(
                label.tag, label.field or self.usual_fields.get(name_key(label.tag), "")
            )[0]

        yeses = {home(each): name_key(each.tag) for each in track.answers.values() if each.is_true}
        winners = {at: key for at, key in yeses.items() if self.holds_one_value(at)}
        if not winners:
            return track
        labels = (
            each
            for each in track.labels
            if not each.is_true or winners.get(home(each)) in (None, name_key(each.tag))
        )
        return replace(track, labels=tuple(labels))

    @cached_property
    def albums(self) -> Albums:
        """Return the albums that the tracks form."""
        return Albums(self._entries, self.settings)

    def tags_in_use(self) -> set[tuple[str, str]]:
        """Return each tag that a label or an answer names, with its field."""
        return {each[:2] for each in self._label_uses} | {(each.tag, "") for each in self.answers}

    def certain(self, tag: str) -> tuple[Array, Array]:
        """Return, for each track, whether a person has given it a tag, and whether denied it."""
        if (key := name_key(tag)) not in self._given:
            matching = {
                each
                for each in self._label_uses
                if each.origin == "owner"
                and each.is_true
                and key in (name_key(each.tag), name_key(f"{each.field}: {each.tag}"))
            }
            given = [not matching.isdisjoint(track.labels) for track in self._entries]
            self._given[key] = np.array(given, bool)
        yes, no = self._given[key].copy(), np.zeros(len(self._entries), bool)
        for row, _ in self.answers_by_track:
            if answer := self.tracks[row].answers.get(key):
                yes[row], no[row] = answer.is_true, not answer.is_true
        return yes, no

    def features(
        self, parts: Sequence[Features], tracks: Sequence[Track]
    ) -> Iterator[tuple[Track, TrackFeatures]]:
        """Yield the tracks that can be analysed, each with its features."""
        for found, track in zip(
            track_features(parts, tracks, self.about.folder, self.cores), tracks
        ):
            if isinstance(found, Failure):
                self.fail(track, found.cause)
            else:
                yield track, found

    def windows(
        self, parts: Sequence[FeatureSet], tracks: Sequence[Track]
    ) -> Iterator[tuple[Track, list[Segment]]]:
        """Yield the tracks that can be analysed, each with the features of its windows."""
        paths = [track.path for track in tracks]
        for found, track in zip(analyses(parts, paths, self.cores, in_windows=True), tracks):
            if isinstance(found, Failure):
                self.fail(track, found.cause)
            else:
                yield track, joined_windows(parts, found)

    def known_recordings(self, tracks: Sequence[Track]) -> list[str]:
        """Return the hash of each track's audio, or nothing where that is yet to be read."""
        known = {track.path: own.audio for track, own in zip(self._entries, self._records)}
        return [known.get(t.path) or file_index().look_up(t.path).audio or "" for t in tracks]

    def cached(
        self, parts: Sequence[Features], tracks: Sequence[Track], compute: Compute, *what: object
    ) -> Iterator[State]:
        """Yield arrays with rows for each usable track, and compute only those not yet stored."""

        def of_usable(rows: list[int]) -> Iterable[State]:
            return compute([row for row in rows if tracks[row].id not in self._failed])

        sets = _sets(parts)
        if len(sets) < len(parts):  # A table's rows do not go with the audio.
            return iter(of_usable(list(range(len(tracks)))))
        keys = [(part.name, cache_key(part)) for part in sets]
        name = digest(list(map(real_path, self.sources)), keys, what)
        return cached_rows(
            store_folder("searches") / f"{name}.npz",
            partial(self.known_recordings, tracks),
            of_usable,
            partial(self.known_recordings, self._entries),
        )


def load_collection(settings: Settings) -> Collection:
    """Return the collection that the settings name, or raise an error with its problems."""
    return Library.open(settings).training.checked_collection()
