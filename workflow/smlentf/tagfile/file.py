"""Read the fields of an audio file from all its tags, and work out the bytes that change them."""

import os
import stat
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import IO, NamedTuple

from smlentf.core.errors import AudioError
from smlentf.core.facts import Facts, facts_of
from smlentf.core.names import tidy
from smlentf.core.tracks import FIELDS
from smlentf.tagfile.content import (
    JOINER,
    WORK_MARK,
    Content,
    Mark,
    marks_text,
    read_marks,
    readable,
)
from smlentf.tagfile.formats.block import Block, Entries, Number
from smlentf.tagfile.formats.find import find_blocks
from smlentf.tagfile.pieces import FileBytes, Piece, Splice, spliced
from smlentf.tagfile.words import WORK

Places = dict[str, Entries]
_NOT_REPEATED = ("marks", "tempo", "key", "year")


class FileTags(NamedTuple):
    """Holds a file's names, and the content of each field that can hold tags."""

    artist: str
    album: str
    title: str
    fields: dict[str, Content]
    # ID3v1 reads a byte that was never set as Blues. Beside a newer tag with no genre, it is that.
    has_zeroed_genre: bool = False
    facts: Facts = ()


class Edit(NamedTuple):
    """Describes a changed copy of a file."""

    pieces: list[Piece]
    places: Places  # The new values of the places that were asked for.
    touched: set[str]  # Those places, and any that only repeat what another tag holds.


def _values(entries: Entries) -> list[str]:
    return [value for entry in entries for value in entry if value.strip()]


class TaggedFile:
    """Knows every tag of an open file. A place such as `id3/TCON` names a tag and a key in it."""

    def __init__(self, file: IO[bytes]) -> None:
        self.data = FileBytes(file)
        self.blocks: dict[str, Block] = {}
        seen: Counter[str] = Counter()
        for block in find_blocks(file):
            seen[block.kind] += 1
            self.blocks[block.kind + (f"#{seen[block.kind]}" * (seen[block.kind] > 1))] = block
        # The places that hold each thing that we know, such as genre or title.
        self._named: defaultdict[str, Places] = defaultdict(dict)
        for label, block in self.blocks.items():
            for entry in block.entries:
                if entry.values:
                    places = self._named[block.names[entry.key]]
                    places.setdefault(f"{label}/{entry.key}", []).append(entry.values)
        self._marks = read_marks(self._first("marks"))
        self._work = self._places_of_the_work()

    def _first(self, name: str) -> str:
        values = (value for entries in self._named[name].values() for value in _values(entries))
        return readable(next(values, ""))

    def _places_of_the_work(self) -> set[str]:
        """Find where ID3's TIT1 is not the grouping but a classical work, as iTunes uses it."""
        found, grouping = set(), self._named["grouping"]
        guessed = self._marks.get("grouping")
        ours = [list(guessed.tags), [guessed.separator.join(guessed.tags)]] if guessed else []
        noted = self._marks[WORK_MARK].earlier if WORK_MARK in self._marks else None
        for label in self.blocks:
            old, new = (_values(grouping.get(f"{label}/{key}", [])) for key in ("TIT1", "GRP1"))
            differs = old and new and new != old and new not in ours
            is_named = any(map(WORK.search, old)) or tuple(old) == noted
            if (differs or is_named or self._first("movement").strip("0")) and old not in ours:
                found.add(f"{label}/TIT1")
        return found

    @property
    def tags(self) -> FileTags:
        """Return the names and the fields."""
        fields = {}
        for name in FIELDS:
            places = {at: own for at, own in self._named[name].items() if at not in self._work}
            fields[name] = Content(places, self._marks.get(name, Mark()))
        artist = self._first("artist") or self._first("albumartist")
        album, title = self._first("album"), self._first("title")
        genres = {at: fields["genre"].values_in(at) for at in fields["genre"].places}
        has_newer = "id3" in self.blocks and bool(self.blocks["id3"].entries)
        is_zeroed = has_newer and genres == {"id3v1/genre": ["Blues"]}
        facts = {
            "bpm": self._first("bpm") or self._first("tempo"),
            "key": self._first("key"),
            "year": self._first("date") or self._first("year"),
        }
        return FileTags(tidy(artist), tidy(album), tidy(title), fields, is_zeroed, facts_of(facts))

    @property
    def _home(self) -> str:
        """Return the tag that new fields go into: the first that is in use, so none is hidden."""
        general = [label for label, block in self.blocks.items() if block.is_general]
        return next((label for label in general if self.blocks[label].entries), general[0])

    def homes(self, name: str) -> list[str]:
        """Return the places that a blank field is written to."""
        labels = [self._home, *(label for label, block in self.blocks.items() if block.is_mirror)]
        places = [f"{label}/{key}" for label in labels for key in self.blocks[label].keys_for(name)]
        return [place for place in places if place not in self._work]

    def has_lists(self, place: str) -> bool:
        """Tell whether a place can hold separate values."""
        return self.blocks[place.partition("/")[0]].has_lists

    def _repeats(self, label: str, changed: Places) -> Places:
        """Return what a tag must repeat of the others, since players read only the first."""
        block, repeats = self.blocks[label], {}
        for name, places in self._named.items():
            others = (
                changed.get(at, own) for at, own in places.items() if at.partition("/")[0] != label
            )
            values = [readable(value) for value in next(filter(None, map(_values, others)), [])]
            joined = JOINER.join(values[:1] if name in ("title", "artist", "album") else values)
            for key in block.keys_for(name)[:1] if values and name not in _NOT_REPEATED else ():
                repeats[f"{label}/{key}"] = [values if block.has_lists else [joined]]
        return repeats

    def _shows_names(self, label: str) -> bool:
        """Tell whether a tag holds a title, an artist or an album."""
        places = (
            each for name in ("title", "artist", "album") for each in self._named[name].items()
        )
        return any(_values(own) for at, own in places if at.partition("/")[0] == label)

    def _changed_places(self, fields: Mapping[str, Content]) -> Places:
        changed, old = {}, self.tags.fields
        for name, content in fields.items():
            for place in dict.fromkeys([*content.places, *old[name].places]):
                if content.values_in(place) != old[name].values_in(place):
                    changed[place] = content.places.get(place, [])
        marks = self._marks | {name: each.mark for name, each in fields.items()}
        # Without the owner's GRP1 beside it, nothing else may show that TIT1 is a work.
        for place in self._work if "grouping" in fields and old["grouping"].values else ():
            if work := self.values_in(place):
                marks[WORK_MARK] = Mark(earlier=tuple(work))
        text = marks_text(marks)
        if text != marks_text(self._marks):
            first, *others = list(self._named["marks"]) or self.homes("marks")
            changed |= {first: [[text]] if text else []} | {place: [] for place in others}
        return changed

    def _is_spare(self, label: str, changed: Places) -> bool:
        """Tell whether a tag would be left with nothing but what it repeats of the others."""
        repeats = self._repeats(label, changed)
        for entry in self.blocks[label].entries:
            place = f"{label}/{entry.key}"
            left = _values(changed[place]) if place in changed else entry.values or None
            if left not in ([], _values(repeats.get(place, []))):
                return False
        return bool(self.blocks[label].span)

    def edit(
        self, fields: Mapping[str, Content], added_tags: Collection[str] | None = None
    ) -> Edit:
        """Return the copy in which some fields have new content. Raise AudioError if there is none.

        An undo names the `added_tags`, which go again once they hold nothing but repeats.
        """
        places, home = self._changed_places(fields), self._home
        every = dict(places)
        is_written = added_tags is None and any(at.partition("/")[0] == home for at in places)
        if is_written and not self._shows_names(home):
            # An entry stays as it is, even if it is blank, unless the edit empties it.
            held = {at for own in self._named.values() for at in own}
            for place, entries in self._repeats(home, places).items():
                if not (_values(places[place]) if place in places else place in held):
                    every[place] = entries
                    places.pop(place, None)
        by_tag: defaultdict[str, Places] = defaultdict(dict)
        for place, entries in every.items():
            label, _, key = place.partition("/")
            by_tag[label][key] = entries
        splices, growth = list[Splice](), Counter[Number]()
        for label, edits in by_tag.items():
            block = self.blocks[label]
            if block.damage:
                raise AudioError(f"{block.damage}, and is left alone; repair it with a tag editor")
            if label in (added_tags or ()) and self._is_spare(label, places):
                own = [Splice(block.span.start, block.span.stop)]
                every |= {f"{label}/{entry.key}": [] for entry in block.entries}
            else:
                own = block.splices(edits)
            growth.update(dict.fromkeys(block.offsets(), sum(each.growth for each in own)))
            splices += own
        splices += [number.add(self.data, amount) for number, amount in growth.items() if amount]
        return Edit(spliced([range(len(self.data))], splices), places, set(every))

    def values_in(self, place: str) -> list[str]:
        """Return the values in one place that are not blank."""
        return [each for places in self._named.values() for each in _values(places.get(place, []))]

    def raw_entries(self, without: Collection[str]) -> Iterator[bytes]:
        """Yield the bytes of every entry of every tag, except those in some places."""
        for label, block in self.blocks.items():
            for entry in block.entries:
                if f"{label}/{entry.key}" not in without:
                    yield block.data[entry.start : entry.end]


@contextmanager
def open_tags(path: str | Path) -> Iterator[TaggedFile]:
    """Open a file for reading its tags, or raise AudioError with the cause."""
    try:
        if not stat.S_ISREG(os.stat(path).st_mode):  # noqa: PTH116  (Opening a pipe would hang.)
            raise AudioError("is not a file; correct the path")
        file = Path(path).open("rb")  # noqa: SIM115  (Errors in the caller's block are not ours.)
    except (OSError, ValueError) as error:
        cause = getattr(error, "strerror", error)
        raise AudioError(f"cannot be read ({cause}); check the path") from None
    with file:
        try:
            tagged = TaggedFile(file)
        except OSError as error:
            raise AudioError(f"cannot be read ({error.strerror}); check the drive") from None
        yield tagged


def read_tags(path: str | Path) -> FileTags:
    """Read a file's names and fields, or raise AudioError with the cause."""
    with open_tags(path) as file:
        return file.tags
