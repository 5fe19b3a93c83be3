"""Rank tracks or passages for some tags, against others, or by similarity to some tracks."""

import logging
import re
import shlex
from collections.abc import Callable, Iterator, Mapping, Sequence
from difflib import get_close_matches
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import numpy as np

from smlentf.core.arrays import Array, State, take
from smlentf.core.errors import Failure, SmlentfError, coded, some
from smlentf.core.files import file_id
from smlentf.core.guard import guard
from smlentf.core.names import name_key
from smlentf.core.tracks import RARE
from smlentf.library.library import Library
from smlentf.method.annotation import starter
from smlentf.systems.configure import Values, input_files, resolve
from smlentf.systems.system import audio_features
from smlentf.tagging.model.doubts import NOT_MUSIC
from smlentf.tagging.model.model import Model
from smlentf.tagging.model.own_tagger import own_tagger
from smlentf.tagging.model.starter import StarterModel, starter_model, with_starter
from smlentf.tagging.model.tagger import Tagger, settings_for
from smlentf.tagging.model.timeline import sets_to_window
from smlentf.tagging.search.playlists import Limits, Match, limited, playlist_output, save
from smlentf.tagging.search.rows import SearchRows, Similarity
from smlentf.tagging.search.where import condition, passing

log = logging.getLogger(__name__)
_DENIAL = re.compile(r"(?:no|not|without)\s+(.+)", re.IGNORECASE)
_RANGE = re.compile(r"([\d:]+)\s*(?:to|-|–|\.\.)\s*([\d:]+)\s*(bpm|s|sec|seconds)", re.IGNORECASE)
_WEAK = 0.2  # A probability below which a track does not really match.
_MATCHES = 0.5  # From this probability up, a track is taken to have a tag.
_SHORT = 0.75  # Of the minutes that were asked for.
_CLOSE = 0.75  # Of two spellings.


def hint(text: str) -> str:
    """Return a sentence with the arguments that a list with commas stands for, if it is one."""
    words = []
    for part in filter(None, map(str.strip, text.split(","))):
        if found := _RANGE.fullmatch(part):
            name = "bpm" if found[3].lower() == "bpm" else "seconds"
            words += ["--where", f"{name}={found[1]}..{found[2]}"]
        elif found := _DENIAL.fullmatch(part):
            words += ["--not", found[1]]
        elif part.lower().startswith("like "):
            words += ["--like", "FILE"]
        else:
            words.append(part)
    if not words or words == [text]:
        return ""
    return f" Give each part as an argument of its own: {shlex.join(words)}"


class Query(NamedTuple):
    tags: Sequence[str] = ()
    without: Sequence[str] = ()
    like: Sequence[Path] = ()
    min_probability: float | None = None
    passages: bool = False
    where: Sequence[str] = ()
    only_new: bool = False

    def check(self, model: Model | None) -> None:
        """Raise an error if the model cannot answer this query, before any audio is read."""
        has_tags = bool(self.tags or self.without)
        if not has_tags and not self.like:
            raise SmlentfError("Name a tag to search for, or a track with --like.")
        for each in self.where:
            condition(each)
        if model is None and self.passages:
            raise SmlentfError("Searching for passages needs a tag, or --model FILE.")
        if self.min_probability is not None and not (
            has_tags and model and model.header.probabilities
        ):
            raise SmlentfError(
                "--min-probability needs a tag, and a model that gives probabilities."
            )

    def check_words(self, model: Model) -> None:
        """Raise an error if a model lacks one of the tags, or one is on both sides."""
        self.check_sides(lambda tag: model.vocabulary[tag_of(model, tag)])

    def check_sides(self, key: Callable[[str], str]) -> None:
        """Raise an error if one tag is both wanted and not wanted."""
        if both := set(map(key, self.tags)) & set(map(key, self.without)):
            raise SmlentfError(f"No track can have {min(both)!r} and lack it too; leave one out.")


def _named(vocabulary: Sequence[str], wanted: str) -> int | None:
    """Find a tag by its name in any case, or without its category: `rock` for `genre: rock`."""
    key, keys = name_key(wanted), [name_key(tag) for tag in vocabulary]
    if key in keys:
        return keys.index(key)
    short = list(map(_bare, keys))
    return short.index(key) if short.count(key) == 1 else None


def _bare(key: str) -> str:
    return key.replace("---", ":").rpartition(":")[2].strip()


def _advice(model: Model, wanted: str) -> str:
    """Return the tags whose names are close to a word, or else where the word can come from."""
    key, names = name_key(wanted), [_bare(name_key(tag)) for tag in model.vocabulary]
    near = get_close_matches(key, names, n=3, cutoff=_CLOSE)
    near += [name for name in names if key in re.split(r"\W+", name)]
    if close := [repr(tag) for tag, name in zip(model.vocabulary, names) if name in near]:
        return f" Did you mean {some(close)}?"
    if starter.column_of(wanted) is not None:
        return " It is a starter word, which this model cannot hear; leave out --model."
    return f" The tags are {some(model.vocabulary, 40)}. `smlentf review` teaches a new one."


def tag_of(model: Model, wanted: str) -> int:
    """Find one of a model's tags. A starter word also goes by its synonyms."""
    if (found := _named(model.vocabulary, wanted)) is not None:
        return found
    words = list(map(starter.column_of, model.vocabulary, model.fields))
    if (word := starter.column_of(wanted)) is not None and word in words:
        same = (at for at, each in enumerate(words) if each == word)
        return max(same, key=lambda at: model.header.quality[at].tracks)
    raise SmlentfError(f"There is no tag {wanted!r}.{hint(wanted) or _advice(model, wanted)}")


def _warn_of_trust(model: Model, tag: int) -> None:
    quality, has_prior = model.header.quality[tag], "limits/words" in model.state
    if has_prior and starter.column_of(quality.tag, model.fields[tag]) is not None:
        return
    if 0 < quality.tracks < RARE:
        log.warning(
            "The tag %r has only %d example(s), too few to trust it.", quality.tag, quality.tracks
        )


def with_synonyms(library: Library, tag: str) -> tuple[Array, Array]:
    """Return where a person has given a tag and where denied it, also under a word's synonyms."""
    yes, no = library.certain(tag)
    if (word := starter.column_of(tag)) is not None:
        for other in {
            each[0] for each in library.tags_in_use() if starter.column_of(*each) == word
        }:
            more, fewer = library.certain(other)
            yes, no = yes | more, no | fewer
    return yes & ~no, no


def _certain(library: Library, model: Model, name: str) -> tuple[Array, Array]:
    tag = model.vocabulary[tag_of(model, name)]
    return with_synonyms(library, tag) if isinstance(model, StarterModel) else library.certain(tag)


def _of_tag(library: Library, model: Model, rows: State, name: str) -> Array:
    """Return a tag's chance in each row twice: with what people have said, and by sound alone."""
    _warn_of_trust(model, tag := tag_of(model, name))
    by_sound = rows["scores"][:, tag].astype(float)
    if "times" in rows:  # A track's tag does not say which of its passages is meant.
        return np.stack([by_sound, by_sound])
    by_sound[rows["doubts"] == NOT_MUSIC] = min(0, by_sound.min())
    yes, no = (each[rows["track"]] for each in _certain(library, model, name))
    return np.stack(
        [np.select([yes, no], [max(1, by_sound.max()), min(0, by_sound.min())], by_sound), by_sound]
    )


def _warn_of_weakness(chances: Array) -> None:
    if not len(chances):
        log.warning("Nothing matches.", extra=coded("no_match"))
    elif chances.max() < _WEAK:
        log.warning("Nothing really matches: the best has a chance of %.0f%%.", 100 * chances.max())
    elif weak := np.count_nonzero(chances < _WEAK):
        log.warning(
            "%d of these %d have a chance under %.0f%%; --min-probability leaves those out.",
            *(weak, len(chances), 100 * _WEAK),
            extra=coded("weak_matches", tracks=int(weak), chance=_WEAK),
        )


class Search:
    """Answers one query, `among` some tracks or all of them.

    `taught` has each track's chance for tags that are not the model's.
    """

    def __init__(
        self,
        rows: SearchRows,
        query: Query,
        taught: Mapping[str, Array] = {},
        similarity: Similarity | None = None,
        among: Array | bool = True,
    ) -> None:
        self._rows, self._library, self._model = rows, rows.library, rows.model
        self._query, self._taught, self._among = query, taught, among
        self.similarity = similarity or Similarity(rows)
        self.candidates = 0  # How many rows have passed the filters.
        self.track_numbers: dict[str, int] = {}  # Each match's place in the library, by its id.

    def _candidates(self, needs_features: bool) -> tuple[State, Array]:
        """Return the rows to rank, and where each is among the features, if those are needed."""
        if self._taught.keys() >= {*self._query.tags, *self._query.without}:
            rows = {name: own for name, own in self._rows.features.items() if "/" not in name}
            return rows, np.arange(len(rows["track"]))
        rows = self._rows.scores
        if not needs_features:
            return rows, np.arange(len(rows["track"]))
        # A track may have stored scores, and yet have failed since. So they are joined by track.
        others = self._rows.features["track"]
        kept = take(rows, np.isin(rows["track"], others))
        return kept, np.flatnonzero(np.isin(others, kept["track"]))

    def _by_tags(self, rows: State, least: float) -> tuple[Array, Array]:
        """Return the chance that each row suits the tags, with that chance by sound alone.

        A system with no probabilities adds its scores instead. Also return which rows have at
        `least` some chance of each wanted tag, and have none of the unwanted ones.
        """
        model, query = self._model if "scores" in rows else None, self._query
        are_chances = model is None or model.header.probabilities
        both = np.full((2, len(rows["track"])), float(are_chances))
        matches = np.ones(len(rows["track"]), bool)
        for name, is_wanted in (
            *((t, True) for t in query.tags),
            *((t, False) for t in query.without),
        ):
            if model and name not in self._taught:
                values = _of_tag(self._library, model, rows, name)
            else:
                values = self._taught[name][rows["track"]]
            if are_chances:
                both *= values if is_wanted else 1 - values
                chance = np.atleast_2d(values)[0]
                matches &= chance >= least if is_wanted else chance < _MATCHES
            else:
                both += values if is_wanted else -values
                if model and not is_wanted and "times" not in rows:
                    matches &= ~_certain(self._library, model, name)[0][rows["track"]]
        return both, matches

    @cached_property
    def _said(self) -> tuple[Array, Array]:
        """Return where a person has given each wanted tag, and where denied it: (tags, tracks)."""
        library, model = self._library, self._model
        both = [
            _certain(library, model, name)
            if model and name not in self._taught
            else with_synonyms(library, name)
            for name in self._query.tags
        ]
        yes, no = np.array(both, bool).reshape(len(both), 2, len(library.tracks)).swapaxes(0, 1)
        return yes, no

    def origin(self, match: Match) -> str:
        """Say whether the wanted tags are the owner's own on a track, or are guessed."""
        own = self._said[0][:, self.track_numbers[match.track]]
        if not len(own):
            return ""
        if match.start is not None or not own.any():  # No tag says which passage it means.
            return "guess"
        return "yours" if own.all() else "partly yours"

    def _allowed(self) -> Array:
        """Return which tracks pass the filters."""
        library, query = self._library, self._query
        allowed = passing(library, list(map(condition, query.where))) & self._among
        if query.only_new and query.tags:
            yes, no = self._said
            return allowed & ~yes.all(axis=0) & ~no.any(axis=0)
        if query.only_new:
            return allowed & np.array([not track.counted for track in library.tracks], bool)
        return allowed

    def _ranked(self, limits: Limits) -> Iterator[tuple[int, Match, float]]:
        """Yield the matches, the best first, each with its row of features and its chance."""
        library, model, query = self._library, self._model, self._query
        rows, places = self._candidates(limits.one_copy or bool(query.like))
        if not len(places):
            return
        # A playlist is played unseen, so it must not be padded with tracks that do not match.
        least = _MATCHES if limits.minutes and query.min_probability is None else 0
        (chances, by_sound), matches = self._by_tags(rows, least)
        scores = chances
        if query.like:
            if (alike := self.similarity.to(query.like)) is None:
                return
            alike = alike[places]
            adds = model and not model.header.probabilities and "scores" in rows
            scores = scores + alike if adds else scores * alike
        files, records = set(map(file_id, query.like)), library.examine()
        order = np.lexsort((-by_sound, -scores))
        is_sure = matches & (chances >= (query.min_probability or -np.inf))
        order = order[(self._allowed()[rows["track"]] & is_sure)[order]]
        self.candidates = len(order)
        for row in order.tolist():
            track = library.tracks[number := int(rows["track"][row])]
            if not (files and file_id(track.path) in files):
                times = rows["times"][row].tolist() if query.passages else ()
                about = track.path, track.artist, track.title, records[number].seconds or 0.0
                self.track_numbers[track.id] = number
                match = Match(track.id, float(scores[row]), *about, *times)
                yield int(places[row]), match, float(chances[row])

    def best(self, limits: Limits) -> list[tuple[int, Match]]:
        """Return the best matches within the limits, each with its row of features."""
        chances: dict[int, float] = {}

        def ranked() -> Iterator[tuple[int, Match]]:
            for row, match, chances[row] in self._ranked(limits):
                yield row, match

        chosen = list(islice(limited(ranked(), limits, self.similarity), limits.top))
        has_chances = self._taught or (self._model and self._model.header.probabilities)
        is_filtered = self._query.where or self._query.only_new or self._query.without
        if (has_chances or (is_filtered and not chosen)) and (
            chances or not self._library.failures
        ):
            _warn_of_weakness(np.array([chances[row] for row, _ in chosen]))
        return chosen


class Found(NamedTuple):
    """Holds the matches, further columns of text by name, and the files that cannot be used."""

    matches: list[Match]
    columns: dict[str, list[str]]
    failures: list[Failure]


def _lacks_any(model: Model, words: Sequence[str]) -> bool:
    return any(_named(model.vocabulary, word) is None for word in words)


def _advise(found: Search, matches: Sequence[Match], query: Query, limits: Limits) -> None:
    """Name the option that would give a list with more that is new, or a longer one."""
    if len(matches) == limits.top and {found.origin(each) for each in matches} == {"yours"}:
        log.info("You have tagged all of these yourself; --new lists the others.")
    has_all = limits.minutes and len(matches) != limits.top and query.min_probability is None
    minutes = sum(each.length for each in matches) / 60
    if has_all and query.tags and minutes < _SHORT * (limits.minutes or 0):
        log.info(
            "Only %.0f minute(s) are likely to match; --min-probability %g adds less likely ones.",
            *(minutes, _WEAK),
        )


def search(
    sources: Sequence[Path],
    model: Model | None,
    query: Query,
    limits: Limits,
    given: Values,
    cores: int,
    playlist: Path | None = None,
    force: bool = False,
    system_name: str = "",
    columns: Sequence[str] = (),
    learns: bool = True,
) -> Found:
    """Rank the tracks of some sources. A bad example matches nothing.

    With no model, the starter gives the tags, and `learns` from the library unless that is false.
    `system_name` then says which features to use.
    """
    if model and system_name:
        raise SmlentfError("A model has its own system; leave out --system or --model.")
    is_saved, words = model is not None, [*query.tags, *query.without]
    if model is None and words:
        model = starter_model(system_name or ("hybrid" if query.like else "pretrained"))
    elif model and not isinstance(model, StarterModel) and _lacks_any(model, words):
        model = with_starter(model)
    settings = settings_for(model, given) if model else resolve(given)
    query.check(model)
    if model and (is_saved or not learns):
        query.check_words(model)
    if model and query.passages:
        sets_to_window(model.system)
    inputs = [*sources, *query.like, *input_files(settings), model.path if model else None]
    guard(outputs := [playlist_output(playlist)], inputs, force)
    if model:
        tagger = Tagger.open(model, settings, sources, cores)
        if learns and not is_saved:
            tagger = own_tagger(tagger, system_name or "hybrid", words)
            query.check_words(tagger.model)
        rows = SearchRows(tagger.library, tagger.parts, tagger, query.passages)
    else:
        parts = audio_features(system_name or "cortical", settings)
        rows = SearchRows(Library.open(settings, sources, cores).prepared_for(parts), parts)
    guard(outputs, (track.path for track in rows.library.tracks), force)
    found = Search(rows, query, similarity=Similarity(rows, by_model=is_saved))
    chosen = found.best(
        limits._replace(one_copy=bool(playlist or limits.per_artist or limits.minutes))
    )
    if playlist and chosen:
        save(playlist, chosen, found.similarity, rows.library)
    matches, shown = [match for _, match in chosen], {}
    _advise(found, matches, query, limits)
    for name in columns:
        values = [] if name.lower() == "match" else rows.library.fact(name)
        shown[name] = [
            values[found.track_numbers[each.track]] if values else found.origin(each)
            for each in matches
        ]
    return Found(matches, shown, rows.library.failures)
