"""Apply the policies that make a collection out of a source's entries."""

from collections import Counter, defaultdict

from msgspec.structs import replace

from smlentf.core import lists
from smlentf.core.errors import some
from smlentf.core.limits import MAX_TAG_LETTERS, MAX_TAGS, MAX_TRACKS, MIN_TRACKS
from smlentf.core.names import name_key
from smlentf.core.settings import Settings
from smlentf.core.tracks import PLAYLIST, RARE, TAUGHT, Collection, Track

_FEWEST_NEGATIVES, _MOST_NEGATIVES = 100, 2000
_NAMES = ("path", "artist", "album", "title", "fold")
_FEWEST_PLAYLISTS = 4  # Fewer are not taken to sort a whole library.


def merged(first: Track, other: Track, about: Collection) -> Track:
    """Return one entry with all that two entries say of a track. The first one's names win."""
    unknown = (
        key
        for key in first.unknown | other.unknown
        if all(track.is_unknown(key, about.fields.get(key, "")) for track in (first, other))
    )
    return replace(
        first,
        labels=tuple(dict.fromkeys(first.labels + other.labels)),
        blank=first.blank & other.blank,
        unknown=frozenset(unknown),
        overruled=first.overruled | other.overruled,
        facts=tuple((dict(other.facts) | dict(first.facts)).items()),
        **{name: getattr(first, name) or getattr(other, name) for name in _NAMES},
    )


def _merge_repeats(entries: list[Track], collection: Collection, expected: bool) -> list[Track]:
    by_id: dict[str, Track] = {}
    for entry in entries:
        first = by_id.setdefault(entry.id, entry)
        if first is entry:
            continue
        for what in ("path", "fold", "artist"):
            one, other = getattr(first, what), getattr(entry, what)
            if (
                one
                and other
                and (one != other if what == "path" else name_key(one) != name_key(other))
            ):
                remedy = (
                    "correct one, or rename the `track` column if it is not an id"
                    if what == "path"
                    else "correct one"
                )
                collection.problems.append(
                    f"{collection.source}, rows {first.row} and {entry.row}: "
                    f"the track {entry.id!r} has a different {what} in each; {remedy}."
                )
        # The order of a table's rows must not decide which spelling of a name is kept.
        names = {name: max(getattr(first, name), getattr(entry, name)) for name in _NAMES}
        by_id[entry.id] = replace(merged(first, entry, collection), **names)
    if len(by_id) < len(entries) and not expected:
        repeated = sorted(
            track for track, rows in Counter(entry.id for entry in entries).items() if rows > 1
        )
        collection.notes.append(
            f"{len(repeated)} repeated track(s) were merged, and have the tags of all their rows: "
            f"{some(repeated)}."
        )
    return [by_id[track] for track in sorted(by_id)]


def _respelt(entries: list[Track], collection: Collection) -> list[Track]:
    """Give each tag its commonest spelling."""
    spellings: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for tag, uses in Counter(tag for entry in entries for tag in entry.weights).items():
        spellings[name_key(tag)][tag] = uses
    common = {
        tag: max(sorted(uses), key=uses.__getitem__) for uses in spellings.values() for tag in uses
    }
    respelt = sorted({usual for tag, usual in common.items() if tag != usual})
    if not respelt:
        return entries
    collection.notes.append(
        f"{len(respelt)} tag(s) written in several letter cases were merged: {some(respelt)}."
    )
    return [
        replace(
            entry,
            labels=tuple(
                each._replace(tag=common.get(each.tag, each.tag)) for each in entry.labels
            ),
        )
        for entry in entries
    ]


def _vocabulary(tracks: list[Track], collection: Collection, settings: Settings) -> list[str]:
    counts = Counter(tag for track in tracks for tag in track.tags)
    for tag in [tag for tag in counts if len(tag) > MAX_TAG_LETTERS]:
        owner = next(track.path or track.id for track in tracks if tag in track.tags)
        collection.problems.append(
            f"{owner}: has a tag of {len(tag):,} letters ({tag[:30]}...), past the limit of "
            f"{MAX_TAG_LETTERS:,}; correct it, or drop it with tag_aliases."
        )
        del counts[tag]
    commonest = sorted(counts, key=lambda tag: (-counts[tag], name_key(tag)))
    kept = [tag for tag in commonest if counts[tag] >= settings.min_tag_tracks][: settings.top_tags]
    if len(kept) < len(counts):
        collection.notes.append(
            f"{len(counts) - len(kept)} tag(s) are left out by min_tag_tracks or top_tags."
        )
    if rare := [tag for tag in kept[::-1] if counts[tag] < RARE]:
        collection.notes.append(
            f"{len(rare)} tag(s) have fewer than {RARE} tracks and can hardly be learned "
            f"(min_tag_tracks={RARE} leaves them out): {some(rare, 3)}."
        )
    return sorted(kept, key=name_key)


def _note_lists(collection: Collection) -> None:
    """Point out the tags that seem to be lists of other tags, such as `Rock, Pop`."""
    keys = set(map(name_key, collection.vocabulary))
    for mark in ",|":
        parts = {tag: lists.split(tag, (mark,)) for tag in collection.vocabulary if mark in tag}
        listing = [tag for tag, own in parts.items() if sum(name_key(p) in keys for p in own) > 1]
        if listing:
            collection.notes.append(
                f"{len(listing)} tag(s) look like lists of your other tags, such as "
                f'{listing[0]!r}; --config "tag_separator={mark}" splits them.'
            )


def _says_no(track: Track, tag: str, collection: Collection) -> bool:
    return tag not in track.tags and not track.is_unknown(name_key(tag), collection.field_of(tag))


def _unanswered(tracks: list[Track], tag: str, field: str) -> int:
    key = name_key(tag)
    return sum(field in t.blank and tag not in t.tags and key not in t.answers for t in tracks)


def _assume_negatives(collection: Collection, untagged: list[Track]) -> list[Track]:
    """Take blanks for a no wherever nothing else says no, and return the tracks still untagged.

    Most tracks would otherwise seem to have a field's only tag, one of a few playlists, or a tag
    that has chosen its own questions. Untagged tracks join the collection if there are few others.
    """
    by_field = defaultdict(list)
    for tag in collection.vocabulary:
        by_field[collection.field_of(tag)].append(tag)
    for own, tags in by_field.items():
        tracks = collection.tracks
        is_lone = len(tags) == 1 and not any(_says_no(each, tags[0], collection) for each in tracks)
        are_few = own == PLAYLIST and len(tags) < _FEWEST_PLAYLISTS
        if not (is_lone or are_few or name_key(tags[0]) in collection.questions):
            continue
        if _unanswered(tracks, tags[0], own) < _FEWEST_NEGATIVES:
            usable = [
                t for t in untagged if own in t.blank and (t.fold or not collection.has_folds)
            ]
            joining = {track.id: track for track in usable[:: 1 + len(usable) // _MOST_NEGATIVES]}
            tracks = sorted([*tracks, *joining.values()], key=lambda track: track.id)
            untagged = [track for track in untagged if track.id not in joining]
        if blanks := _unanswered(tracks, tags[0], own):
            collection.presumed |= set(tags) if len(tags) == 1 else set()
            collection.stood_in |= set(tags)
            collection.tracks = [replace(track, blank=track.blank - {own}) for track in tracks]
            collection.notes.append(
                f"{blanks} other track(s) are used as negative examples of {some(tags)}. Some of "
                "them may deserve such a tag, so its measured quality and its probabilities come "
                "out too low. `smlentf search` still ranks well."
            )
    return untagged


def _note_blanks(collection: Collection) -> None:
    tracks = collection.tracks
    fields = dict.fromkeys(map(collection.field_of, collection.vocabulary))
    blanks = Counter(
        name for track in tracks for name in track.blank if not name.startswith(TAUGHT)
    )
    parts = [f"{name} in {blanks[name]}" for name in fields if blanks[name]]
    keys = set(map(name_key, collection.vocabulary))
    if cells := sum(len(track.unknown & keys) for track in tracks):
        parts.append(f"{cells} single tag(s)")
    if parts:
        collection.notes.append(
            f"Of the {len(tracks)} tracks, some are partly blank: {some(parts)}. "
            "A blank is read as unknown; blank=no reads it as no."
        )


def assemble(collection: Collection, entries: list[Track], settings: Settings) -> Collection:
    """Fill a collection from its entries, with their answers. No guess gets past this point."""
    tracks = _merge_repeats(_respelt(entries, collection), collection, collection.row_per_tag)
    collection.vocabulary = _vocabulary(tracks, collection, settings)
    _note_lists(collection)
    known = frozenset(collection.vocabulary)
    asked = [tag for tag in collection.vocabulary if name_key(tag) in collection.asked]
    keys = set(map(name_key, known))
    untagged: list[Track] = []
    for track in tracks:
        kept = sorted(each for each in track.counted if name_key(each.tag) in keys)
        track = replace(track, labels=tuple(kept))
        says_no = track.answers or any(_says_no(track, tag, collection) for tag in asked)
        (collection.tracks if track.tags or says_no else untagged).append(track)
    untagged = _assume_negatives(collection, untagged)
    _note_blanks(collection)
    if untagged:
        collection.left_out += [(track, "has no tags") for track in untagged]
        collection.notes.append(
            f"{len(untagged)} untagged track(s) are left out: "
            f"{some([track.id for track in untagged], 3)}."
        )
    for failed, problem in (
        (
            len(collection.tracks) > MAX_TRACKS,
            f"{len(collection.tracks):,} tagged tracks, past the limit of {MAX_TRACKS:,}; "
            "use a part of it",
        ),
        (
            len(known) > MAX_TAGS,
            f"{len(known):,} tags, past the limit of {MAX_TAGS:,}; set top_tags or min_tag_tracks",
        ),
        (
            len(collection.tracks) < MIN_TRACKS,
            f"{len(collection.tracks)} tagged track(s); tag at least {MIN_TRACKS}",
        ),
        (
            len(known) == 1 and all(track.tags for track in collection.tracks),
            "only one tag, so nothing to tell apart; check tag_columns and tag_separator",
        ),
    ):
        if failed:
            collection.problems.append(f"{collection.source}: has {problem}.")
    return collection
