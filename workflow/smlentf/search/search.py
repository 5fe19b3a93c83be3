"""Rank tracks or passages for some tags, against others, or by similarity to some tracks."""

import logging
from collections.abc import Callable, Iterator, Mapping, Sequence
from difflib import get_close_matches
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import numpy as np

from smlentf.annotation import starter
from smlentf.core.arrays import Array, State, take
from smlentf.core.errors import Failure, SmlentfError, did_you_mean, some
from smlentf.core.names import name_key
from smlentf.core.tracks import RARE
from smlentf.io.files import file_id
from smlentf.io.guard import guard
from smlentf.library.library import Library
from smlentf.model.model import Model
from smlentf.model.starter import StarterModel, model_or_starter
from smlentf.model.tagger import Tagger, settings_for
from smlentf.model.timeline import sets_to_window
from smlentf.search.brief import hint
from smlentf.search.playlists import Limits, Match, limited, playlist_output, save
from smlentf.search.rows import SearchRows
from smlentf.search.similarity import Similarity
from smlentf.search.where import condition, passing
from smlentf.systems.configure import Values, input_files, resolve
from smlentf.systems.system import audio_features

log = logging.getLogger(__name__)
_WEAK = 0.2  # A probability below which a track does not really match.
_POOR_ROC_AUC = 0.7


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
        if model:
            self.check_sides(lambda tag: model.vocabulary[tag_of(model, tag)])

    def check_sides(self, key: Callable[[str], str]) -> None:
        """Raise an error if one tag is both wanted and not wanted."""
        if both := set(map(key, self.tags)) & set(map(key, self.without)):
            raise SmlentfError(f"No track can have {min(both)!r} and lack it too; leave one out.")


def find_tag(vocabulary: Sequence[str], wanted: str) -> int:
    """Find a tag by its name in any case, or without its category: `rock` for `genre: rock`."""
    key, keys = name_key(wanted), [name_key(tag) for tag in vocabulary]
    if key in keys:
        return keys.index(key)
    short = [name.replace("---", ":").rpartition(":")[2].strip() for name in keys]
    if short.count(key) == 1:
        return short.index(key)
    near = get_close_matches(key, short, n=3)
    names = [tag for tag, name in zip(vocabulary, short) if name in near or key in name]
    advice = (
        f" Did you mean {some([repr(name) for name in names])}?"
        if names
        else did_you_mean(wanted, vocabulary, cutoff=0)
    )
    raise SmlentfError(f"The model has no tag {wanted!r}.{hint(wanted) or advice}")


def tag_of(model: Model, wanted: str) -> int:
    """Find one of a model's tags. A starter word also goes by its synonyms."""
    if not isinstance(model, StarterModel):
        return find_tag(model.vocabulary, wanted)
    keys, column = list(map(name_key, model.vocabulary)), starter.column_of(wanted)
    name = wanted if column is None or name_key(wanted) in keys else starter.WORDS[column].name
    if name_key(name) not in keys:
        advice = hint(wanted) or (
            f" They are {', '.join(model.vocabulary)}.{did_you_mean(wanted, model.vocabulary)} "
            "`smlentf review` teaches a word of your own."
        )
        raise SmlentfError(f"{wanted!r} is not a starter word.{advice}")
    return keys.index(name_key(name))


def _warn_of_trust(model: Model, tag: int) -> None:
    quality = model.header.quality[tag]
    if not quality.tracks:  # It is a starter word.
        return
    if quality.roc_auc is None or quality.tracks < RARE:
        log.warning(
            "The tag %r has only %d example(s), too few to trust it.", quality.tag, quality.tracks
        )
    elif quality.roc_auc < _POOR_ROC_AUC and quality.tag not in model.header.unmeasured:
        log.warning(
            "The tag %r ranks tracks poorly (ROC-AUC %.2f), so expect wrong ones.",
            quality.tag,
            quality.roc_auc,
        )


def _certain(library: Library, model: Model, name: str) -> tuple[Array, Array]:
    """Return where a person has given a tag and where denied it, also under a word's synonyms."""
    yes, no = library.certain(tag := model.vocabulary[tag_of(model, name)])
    if isinstance(model, StarterModel) and (word := starter.column_of(tag)) is not None:
        for other in library.tags_in_use():
            if starter.column_of(*other) == word:
                more, fewer = library.certain(other[0])
                yes, no = yes | more, no | fewer
    return yes & ~no, no


def _of_tag(library: Library, model: Model, rows: State, name: str) -> Array:
    """Return a tag's chance in each row twice: with what people have said, and by sound alone."""
    _warn_of_trust(model, tag := tag_of(model, name))
    by_sound = rows["scores"][:, tag].astype(float)
    if "times" in rows:  # A track's tag does not say which of its passages is meant.
        return np.stack([by_sound, by_sound])
    yes, no = (each[rows["track"]] for each in _certain(library, model, name))
    return np.stack(
        [np.select([yes, no], [max(1, by_sound.max()), min(0, by_sound.min())], by_sound), by_sound]
    )


def _warn_of_weakness(chances: Array) -> None:
    if not len(chances):
        log.warning("Nothing matches.")
    elif chances.max() < _WEAK:
        log.warning("Nothing really matches: the best has a chance of %.0f%%.", 100 * chances.max())
    elif weak := np.count_nonzero(chances < _WEAK):
        log.warning(
            "%d of these %d have a chance under %.0f%%; --min-probability leaves those out.",
            *(weak, len(chances), 100 * _WEAK),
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

    def _by_tags(self, rows: State) -> Array:
        """Return the chance that each row suits the tags, and that chance by sound alone.

        A system with no probabilities adds its scores instead.
        """
        model, query = self._model if "scores" in rows else None, self._query
        are_chances = model is None or model.header.probabilities
        both = np.full((2, len(rows["track"])), float(are_chances))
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
            else:
                both += values if is_wanted else -values
        return both

    @cached_property
    def _said(self) -> tuple[Array, Array]:
        """Return where a person has given each wanted tag, and where denied it: (tags, tracks)."""
        library, model = self._library, self._model
        both = [
            _certain(library, model, name)
            if model and name not in self._taught
            else library.certain(name)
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

    def _ranked(self, needs_features: bool) -> Iterator[tuple[int, Match, float]]:
        """Yield the matches, the best first, each with its row of features and its chance."""
        library, model, query = self._library, self._model, self._query
        rows, places = self._candidates(needs_features or bool(query.like))
        if not len(places):
            return
        scores, by_sound = chances, _ = self._by_tags(rows)
        if query.like:
            if (alike := self.similarity.to(query.like)) is None:
                return
            alike = alike[places]
            adds = model and not model.header.probabilities and "scores" in rows
            scores = scores + alike if adds else scores * alike
        files, records = set(map(file_id, query.like)), library.examine()
        order = np.lexsort((-by_sound, -scores))
        is_sure = chances >= (query.min_probability or -np.inf)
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
            for row, match, chances[row] in self._ranked(limits.one_copy):
                yield row, match

        chosen = list(islice(limited(ranked(), limits, self.similarity), limits.top))
        has_chances = self._taught or (self._model and self._model.header.probabilities)
        is_filtered = self._query.where or self._query.only_new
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
) -> Found:
    """Rank the tracks of some sources. A bad example matches nothing.

    With no model, the starter gives the tags, and `system_name` says which features to compare.
    """
    if model and system_name:
        raise SmlentfError("A model has its own system; leave out --system or --model.")
    if model is None and (query.tags or query.without):
        model = model_or_starter(None, system_name or "hybrid" * bool(query.like))
    settings = settings_for(model, given) if model else resolve(given)
    query.check(model)
    if model and query.passages:
        sets_to_window(model.system)
    inputs = [*sources, *query.like, *input_files(settings), model.path if model else None]
    guard(outputs := [playlist_output(playlist)], inputs, force)
    if model:
        tagger = Tagger.open(model, settings, sources, cores)
        rows = SearchRows(tagger.library, tagger.parts, tagger, query.passages)
    else:
        parts = audio_features(system_name or "cortical", settings)
        rows = SearchRows(Library.to_tag(sources, settings, cores, parts), parts)
    guard(outputs, (track.path for track in rows.library.tracks), force)
    found = Search(rows, query)
    chosen = found.best(
        limits._replace(one_copy=bool(playlist or limits.per_artist or limits.minutes))
    )
    if playlist and chosen:
        save(playlist, chosen, found.similarity, rows.library)
    matches, shown = [match for _, match in chosen], {}
    for name in columns:
        values = [] if name.lower() == "match" else rows.library.fact(name)
        shown[name] = [
            values[found.track_numbers[each.track]] if values else found.origin(each)
            for each in matches
        ]
    return Found(matches, shown, rows.library.failures)
