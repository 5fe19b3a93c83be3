"""Rank tracks or passages for some tags, against others, or by likeness to some tracks."""

import logging
import os
from collections.abc import Iterator, Mapping, Sequence
from difflib import get_close_matches
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import numpy as np

from smlentf.core.arrays import Array, State
from smlentf.core.errors import SmlentfError, did_you_mean, some
from smlentf.core.names import name_key
from smlentf.core.tracks import Track
from smlentf.io.guard import Output, guard
from smlentf.io.playlist import is_our_playlist
from smlentf.library.features import features_of
from smlentf.systems.configure import Values, resolve
from smlentf.systems.system import features_named
from smlentf.tagging.library import Library
from smlentf.tagging.likeness import Likeness
from smlentf.tagging.model import Model
from smlentf.tagging.playlists import Limits, Match, limited, save
from smlentf.tagging.tag import Tagger
from smlentf.tagging.timeline import sets_to_window
from smlentf.tagging.trust import trust

log = logging.getLogger(__name__)
_WEAK = 0.2  # A probability below which a track does not really match.
_POOR_ROC_AUC = 0.7


class Query(NamedTuple):
    tags: Sequence[str] = ()
    without: Sequence[str] = ()
    like: Sequence[Path] = ()
    min_probability: float | None = None
    passages: bool = False

    def check(self, model: Model | None) -> None:
        """Before any audio is read."""
        has_tags = bool(self.tags or self.without)
        if not has_tags and not self.like:
            raise SmlentfError("Name a tag to search for, or a track with --like.")
        if model is None and (has_tags or self.passages):
            raise SmlentfError("Searching for tags or passages needs a model; add --model FILE.")
        if self.min_probability is not None and not (
            has_tags and model and model.header.probabilities
        ):
            raise SmlentfError(
                "--min-probability needs a tag, and a model that gives probabilities."
            )
        for tag in (*self.tags, *self.without) if model else ():
            find_tag(model.vocabulary if model else [], tag)


def find_tag(vocabulary: Sequence[str], wanted: str) -> int:
    """By its name in any case, or by the part after its category: `rock` for `genre: rock`."""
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
    raise SmlentfError(f"The model has no tag {wanted!r}.{advice}")


def _warn_of_trust(model: Model, tag: int) -> None:
    quality = model.header.quality[tag]
    rating = trust(quality)
    if model.header.min_precision is None and (quality.roc_auc or 0) >= _POOR_ROC_AUC:
        rating = rating.replace("poor", "fair")  # It has no thresholds to be rated by.
    if rating == "poor":
        log.warning(
            "The tag %r is rated poor (ROC-AUC %.2f), so expect wrong tracks.",
            quality.tag,
            quality.roc_auc,
        )
    elif rating == "too few to tell":
        log.warning(
            "The tag %r has only %d example(s), too few to trust it.", quality.tag, quality.tracks
        )


def _of_tag(library: Library, model: Model, rows: State, name: str) -> Array:
    """(2, rows): with what people have said of it, and by sound alone."""
    _warn_of_trust(model, tag := find_tag(model.vocabulary, name))
    heard = rows["scores"][:, tag].astype(float)
    if "times" in rows:  # A track's tag does not say which of its passages is meant.
        return np.stack([heard, heard])
    yes, no = (each[rows["track"]] for each in library.certain(model.vocabulary[tag]))
    return np.stack(
        [np.select([yes, no], [max(1, heard.max()), min(0, heard.min())], heard), heard]
    )


def _warn_of_weakness(chances: Array) -> None:
    if not len(chances):
        log.warning("Nothing matches.")
    elif chances.max() < _WEAK:
        log.warning("Nothing really matches: the best has a chance of %.0f%%.", 100 * chances.max())
    elif weak := np.count_nonzero(chances < _WEAK):
        log.warning(
            "%d of these %d have a chance under %.0f%%; --min-probability leaves such out.",
            *(weak, len(chances), 100 * _WEAK),
        )


class Search:
    def __init__(
        self, library: Library, model: Model | None, query: Query, taught: Mapping[str, Array] = {}
    ) -> None:
        """`taught` has the chances of any tags that are not to come from the model."""
        self._library, self._model, self._query, self._taught = library, model, query, taught
        self.likeness = Likeness(library, model, query.passages)

    def _by_tags(self) -> tuple[State, Array, Array]:
        """The rows; the chance that each suits the query; and that chance by sound alone.

        A system with no probabilities adds its scores instead.
        """
        library, model, query = self._library, self._model, self._query
        if self._taught.keys() >= {*query.tags, *query.without}:
            model = None
        rows = library.scores(model, query.passages) if model else self.likeness.rows
        are_chances = model is None or model.header.probabilities
        both = np.full((2, len(rows["track"])), float(are_chances))
        for name in (*query.tags, *query.without) if len(rows["track"]) else ():
            if model and name not in self._taught:
                values = _of_tag(library, model, rows, name)
            else:
                values = self._taught[name]
            if are_chances:
                both *= values if name in query.tags else 1 - values
            else:
                both += values if name in query.tags else -values
        return rows, both[0], both[1]

    def _by_likeness(self) -> Array | None:
        """The mean over the examples. None if one of them cannot be used."""
        library, paths = self._library, self._query.like
        examples = [Track(str(path), str(path.absolute())) for path in paths]
        found = list(features_of(library.parts, examples, Path.cwd(), 1))
        bad = [(each.id, cause) for each, cause in zip(examples, found) if isinstance(cause, str)]
        library.failures += bad
        return (
            None if bad else self.likeness.to([each for each in found if not isinstance(each, str)])
        )

    def _ranked(self) -> Iterator[tuple[int, Match, float]]:
        """Each with its row, and its chance by the tags."""
        library, model, query = self._library, self._model, self._query
        if query.tags or query.without:
            rows, chances, by_sound = self._by_tags()
            scores = chances
        else:
            rows = self.likeness.rows
            scores = chances = by_sound = np.ones(len(rows["track"]))
        if not len(scores):
            return
        if query.like:
            if (alike := self._by_likeness()) is None:
                return
            adds = model and not model.header.probabilities and (query.tags or query.without)
            scores = scores + alike if adds else scores * alike
        examples = {os.path.realpath(path) for path in query.like}
        for row in np.lexsort((-by_sound, -scores)).tolist():
            number = int(rows["track"][row])
            is_sure = chances[row] >= (query.min_probability or -np.inf)
            track = library.tracks[number]
            if is_sure and not (examples and os.path.realpath(track.path) in examples):
                times = rows["times"][row].tolist() if query.passages else ()
                details = library.details(number)
                match = Match(
                    track.id,
                    float(scores[row]),
                    track.path,
                    details.artist,
                    details.title,
                    details.seconds,
                    *times,
                )
                yield row, match, float(chances[row])

    def best(self, limits: Limits) -> list[tuple[int, Match]]:
        """Each with its row, for `likeness`."""
        chances: dict[int, float] = {}

        def ranked() -> Iterator[tuple[int, Match]]:
            for row, match, chances[row] in self._ranked():
                yield row, match

        chosen = list(islice(limited(ranked(), limits, self.likeness), limits.top))
        has_chances = self._model and self._model.header.probabilities
        if has_chances and not (self._library.failures and not chances):
            _warn_of_weakness(np.array([chances[row] for row, _ in chosen]))
        return chosen


def search(
    sources: Sequence[Path],
    model: Path | Model | None,
    query: Query,
    limits: Limits,
    given: Values,
    cores: int,
    playlist: Path | None = None,
    force: bool = False,
) -> tuple[list[Match], list[tuple[str, str]]]:
    """The best first, and the files that cannot be used. There are none if an example is one."""
    tagger = Tagger(model, given, cores) if model else None
    loaded, settings = (
        (tagger.model, tagger.settings)
        if tagger
        else (None, resolve({"blank": "unknown", **given}))
    )
    query.check(loaded)
    if loaded and query.passages:
        sets_to_window(loaded.system)
    inputs = [*sources, *query.like, *(tagger.protected_paths if tagger else ())]
    guard(outputs := [Output(playlist, "a playlist", is_our_playlist)], inputs, force)
    parts = tagger.parts if tagger else (features_named("cortical", settings),)
    library = Library(sources, settings, parts, cores)
    guard(outputs, (track.path for track in library.tracks), force)
    found = Search(library, loaded, query)
    chosen = found.best(
        limits._replace(one_copy=bool(playlist or limits.per_artist or limits.minutes))
    )
    if playlist and chosen:
        save(playlist, chosen, found.likeness, sources)
    return [match for _, match in chosen], library.failures
