"""Decide which guesses and answers go where, by the rules that open docs/writing.md.

Files, tables, sheets, playlists, the page, `guess` and beets only present what `plan` yields.
"""

import logging
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from smlentf.core.tracks import Track
from smlentf.tagging.model import doubts
from smlentf.tagging.model.choosing import AllowedTags, TagOptions
from smlentf.tagging.model.model import Model
from smlentf.tagging.model.tagger import Tagged, Tagger
from smlentf.tagging.model.trust import LITTLE, looser_options
from smlentf.tagging.writing.album_genres import Album, AlbumGenres
from smlentf.tagging.writing.corrections import Corrections
from smlentf.tagging.writing.destination import Destination
from smlentf.tagging.writing.guessing import Guessing
from smlentf.tagging.writing.planned import Planned
from smlentf.tagging.writing.words import Words

log = logging.getLogger(__name__)


def _scored(
    albums: Sequence[Album], guessing: Guessing, genres: AlbumGenres
) -> Iterator[tuple[Album, dict[str, Tagged]]]:
    """Yield each album with the scores of the tracks that need any, by their ids."""
    needed = [
        (planned.track, album)
        for album in albums
        for planned in album.members
        if planned.is_open or album.is_judged_whole
    ]
    album_of, nothing = {track.id: album for track, album in needed}, np.zeros_like(genres.is_genre)

    def allowed(tracks: Sequence[Track]) -> AllowedTags:
        wanted = np.array([guessing.wanted.get(track.id, nothing) for track in tracks])
        by_album = [album_of[track.id].has_one_genre for track in tracks]
        return guessing.allowed(wanted & ~np.outer(by_album, genres.is_genre))

    stream = guessing.tagger.tag([track for track, _ in needed], guessing.options, allowed)
    tagged = next(stream, None)
    for album in albums:
        scores = {}
        while tagged and album_of[tagged.track.id] is album:
            scores[tagged.track.id] = tagged
            tagged = next(stream, None)
        usable = [each for each in album.members if each.track.id in scores or not each.is_open]
        yield album._replace(members=usable), scores


def _music_of(album: Album, scores: Mapping[str, Tagged]) -> Album:
    """Return an album without its tracks of speech or noise, which do not share its genre."""
    others = {name for name, tagged in scores.items() if tagged.doubt == doubts.NOT_MUSIC}
    return album._replace(members=[each for each in album.members if each.track.id not in others])


def _guess(
    album: Album, scores: Mapping[str, Tagged], guessing: Guessing, genres: AlbumGenres
) -> None:
    """Put the guesses into the fields of an album's tracks."""
    for planned in album.members:
        if planned.is_open and scores[planned.track.id].doubt == doubts.NOT_MUSIC:
            planned.doubt = doubts.NOT_MUSIC
        elif genres.is_open(planned) and album.has_one_genre:
            planned.doubt = genres.doubt_about(album, scores)
        elif genres.is_open(planned):
            planned.doubt = scores[planned.track.id].doubt
    music = album if guessing.options.is_forced else _music_of(album, scores)
    top = guessing.options.top
    genre = genres.judge_whole(music, scores) if album.is_judged_whole else None
    if album.owners_genres:
        genres.give_the_owners(music)
    for planned in album.members:
        tagged = scores.get(planned.track.id)
        if tagged and planned.is_open:
            # The album's genre counts towards a number of tags that the options ask for.
            has_genre = (genre or album.owners_genres) and genres.is_open(planned)
            most = top - 1 if has_genre and isinstance(top, int) else None
            guessing.judge(
                planned, tagged, most, settled=genres.field if album.owners_genres else ""
            )
        chosen = [*(tagged.tags if tagged else ()), *filter(None, [genre])]
        planned.guesses = guessing.listed(planned, tagged, chosen)
        has_one = any(each.home == "genre" for each in planned.guesses)
        if planned.doubt == doubts.OTHER_GENRE and has_one and not guessing.options.is_forced:
            planned.doubt = doubts.NO_DOUBT  # A starter word suits it.


def default_options(model: Model) -> TagOptions:
    """Return the options that choose the trusted tags, or the usual number if none can be told."""
    return TagOptions("trusted" if model.header.min_precision else model.header.usual_tags)


def _with_default(options: TagOptions) -> TagOptions:
    is_unsaid = options.top is None and options.min_probability is None
    return options._replace(top="trusted") if is_unsaid else options


def findings_in(planned: Planned) -> list[str]:
    """Return what `report` counts in a track."""
    found = [doubts.CAUSES[planned.doubt]] if planned.doubt else []
    if planned.is_open:
        found.append("reached" if planned.guesses else "unreached")
    return found


def report(findings: Counter[str], model: Model, options: TagOptions) -> None:
    """Say how many tracks were in doubt, and how to get more tags if few tracks got one."""
    counts = Counter({doubt: findings[cause] for doubt, cause in doubts.CAUSES.items()})
    doubts.report(counts.elements(), options.is_forced)
    reached, with_room = findings["reached"], findings["reached"] + findings["unreached"]
    looser = _with_default(options).top == "trusted" and looser_options(model.header)
    if looser and reached < LITTLE * with_room:
        log.info("%d of %d tracks with blanks get a tag. %s", reached, with_room, looser)


def plan(
    tagger: Tagger,
    options: TagOptions,
    destination: Destination,
    tracks: Sequence[Track] | None = None,
) -> Iterator[Planned]:
    """Yield what becomes of each track of the tagger's library, or of some `tracks` of it.

    A track that has room for a guess and cannot be analysed joins the library's failures instead.
    """
    options = _with_default(options)
    tagger.model.check_options(options)
    library, words = tagger.library, Words(tagger, destination)
    corrections = Corrections(library, words)
    guessing = Guessing(tagger, options._replace(explain=False), words)
    genres = AlbumGenres(guessing)

    asked = library.tracks if tracks is None else tracks
    groups = [
        [corrections.made_in(library.tracks[row]) for row in rows]
        for rows in library.albums.with_their_albums(asked)
    ]
    guessing.find_room([planned for members in groups for planned in members])
    ids, findings = {track.id for track in asked}, Counter[str]()
    for album, scores in _scored(list(map(genres.album, groups)), guessing, genres):
        _guess(album, scores, guessing, genres)
        for planned in album.members:
            if planned.track.id in ids:
                findings.update(findings_in(planned))
                yield planned
    if tracks is None:
        report(findings, tagger.model, options)
