"""Define a trained model, which scores features and chooses a track's tags."""

import hashlib
import logging
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, ClassVar

import msgspec
import numpy as np

from smlentf.core.arrays import (
    Array,
    Context,
    Scores,
    Segment,
    State,
    Views,
    context_of,
    count,
    joined_views,
    prefixed,
    section,
    stack,
    weighted_mean,
)
from smlentf.core.errors import AudioError, SmlentfError
from smlentf.core.names import PLACEHOLDERS
from smlentf.core.tracks import Collection, Label, Track, home_of
from smlentf.library.aliases import Aliases
from smlentf.library.analysis import Analysis, TrackFeatures, analyse, joined_windows
from smlentf.library.answers import with_answers_of
from smlentf.library.library import Library
from smlentf.library.tables.labels import field_named
from smlentf.method.annotation import starter
from smlentf.method.annotation.passages import of_the_whole, passages
from smlentf.method.parts import FeatureSet
from smlentf.method.ranking import best_first
from smlentf.systems import fitting
from smlentf.systems.configure import from_values, portable
from smlentf.systems.system import System
from smlentf.tagging.model.choosing import (
    AllowedTags,
    Evidence,
    Tag,
    TagOptions,
    TimedTags,
    with_certain,
    within,
)
from smlentf.tagging.model.doubts import NOT_MUSIC, OTHER_GENRE, doubts_about
from smlentf.tagging.model.header import Header
from smlentf.tagging.model.modelfile import write_model
from smlentf.tagging.model.timeline import Timeline, sets_to_window, timeline_of

log = logging.getLogger(__name__)
_EVIDENCE = 3


@dataclass(repr=False, eq=False)
class Model:
    """Tags music. Its public parts are `vocabulary`, `quality`, `tag`, `timeline` and `save`."""

    system: System
    state: State
    training_tags: Array  # (training tracks, tags)
    header: Header
    path: Path | None = None  # Where it was loaded from or saved to. Its answers lie beside that.
    # For each artist whose tags have been counted again since training, a hash of those tags.
    recounted: Mapping[str, str] = field(default_factory=dict)
    on_request: ClassVar[Sequence[str]] = ()  # The homes that go into files only if asked for.

    def __repr__(self) -> str:
        return f"<Model {self.system.name}: {len(self.vocabulary)} tags>"

    @property
    def vocabulary(self) -> list[str]:
        """Return the model's tags."""
        return list(self.header.vocabulary)

    @property
    def quality(self) -> list[dict[str, Any]]:
        """Return a dictionary for each tag, which says how well it did on held-out tracks."""
        return [msgspec.structs.asdict(row) for row in self.header.quality]

    @cached_property
    def fields(self) -> Sequence[str]:
        """Return the field that each tag came from, such as genre."""
        return [field_named(name) for name in self.header.fields] or [""] * len(self.vocabulary)

    def of_one_value(self, fields: Array) -> list[Array]:
        """Return the tags of each field that never held two in training."""
        each_field = (fields == field for field in np.unique(fields))
        return [
            tags
            for tags in each_field
            if self.training_tags[:, tags].sum(axis=1).max(initial=0) <= 1
        ]

    @property
    def frequency(self) -> Array:
        """Return each tag's share of the training tracks for which it is known."""
        known = self.state.get("annotator/known", True)
        return self.training_tags.mean(axis=0, where=known)

    @cached_property
    def cache_key(self) -> str:
        """Return a hash of the model as it was trained, before anything was `recounted`."""
        facts = self.header.settings, self.header.by_passages, self.vocabulary
        hashed = hashlib.sha256(msgspec.json.encode(facts, order="sorted"))
        for name in sorted(self.state):
            hashed.update(self.state[name].tobytes())
        return hashed.hexdigest()[:12]

    def takes(self, views: Views) -> bool:
        return {name: list(view.shape) for name, view in views.items()} == self.header.views

    def scores(self, views: Views) -> Scores:
        return fitting.predict(self.system.annotator, self.state, views)

    def doubts(self, views: Views) -> Array:
        """Return why each track is none of the model's words, if it is not."""
        return doubts_about(views, section("limits", self.state))

    def by_starter(self, views: Views) -> Array:
        """Return each starter word's probability, or 1 if the model's features cannot tell it."""
        if not starter.can_score(views):
            return np.ones((count(views), len(starter.WORDS)), np.float32)
        return starter.scores(views).ranked_by("likely").astype(np.float32)

    @cached_property
    def _owners_genres(self) -> Array:
        homes = [home_of(tag, field)[0] for tag, field in zip(self.vocabulary, self.fields)]
        return (np.array(homes) == "genre") & self.training_tags.any(axis=0)

    def ruled_out(self, doubts: Array) -> Array:
        """Return which tags some tracks cannot get because of the doubts about them."""
        is_foreign = np.outer(doubts == OTHER_GENRE, self._owners_genres)
        return is_foreign | (doubts == NOT_MUSIC)[:, None]

    def passages_of(self, features: TrackFeatures) -> list[Segment]:
        """Return the passages that a track is judged by, if there are several."""
        part, segments = self.system.features[0], features.segments
        if not (self.header.by_passages and isinstance(part, FeatureSet) and len(segments) > 1):
            return []
        views = stack([part.pool([each]) for each in segments])
        seconds = np.array([each.end - each.start for each in segments])
        cuts = passages(self.scores(views).score, seconds)
        runs = [segments[cut] for cut in cuts] if len(cuts) > 1 else []
        return [
            Segment(run[0].start, run[-1].end, weighted_mean(run), sum(each.weight for each in run))
            for run in runs
        ]

    def predict(self, tracks: Sequence[TrackFeatures]) -> tuple[Views, Scores]:
        """Return some tracks' features side by side, and their scores by sound."""
        views, part = stack([each.views for each in tracks]), self.system.features[0]
        whole = self.scores(views)
        for row, runs in enumerate(map(self.passages_of, tracks)):
            if runs and whole.probability is not None and isinstance(part, FeatureSet):
                own = self.scores(stack([part.pool([each]) for each in runs]))
                seconds = np.array([each.end - each.start for each in runs])
                whole.score[row], whole.probability[row] = of_the_whole(own, seconds)
        return views, whole

    def in_context(self, by_sound: Scores, context: Context | None) -> Scores:
        if context is None or not self.header.uses_context:
            return by_sound
        return fitting.in_context(self.system.annotator, self.state, by_sound, context)

    def gains(self, by_sound: Scores, context: Context) -> dict[str, Array]:
        """Return the probabilities by sound alone, and what each kind of context then adds."""
        names = context.only(False)
        steps = {"artist": names._replace(albums=np.full(len(context.albums), "")), "album": names}
        found = {"sound": by_sound.ranked_by("likely")}
        before = found["sound"]
        for name, given in (steps | {"tags": context}).items():
            after = self.in_context(by_sound, given).ranked_by("likely")
            found[name], before = after - before, after
        return found

    @cached_property
    def _names(self) -> tuple[set[str], set[str]]:
        """Return the artists and albums that have tags. Others only stood in for a no."""
        own = section("annotator/context", self.state)
        artists, albums = (own[f"{of}/yes"].any(axis=1) for of in ("artist", "album"))
        return {*own["artist/names"][artists].tolist()}, {*own["album/names"][albums].tolist()}

    @cached_property
    def _thresholds(self) -> list[Array]:
        """Return each tag's threshold for new artists, and for known ones."""
        return [
            np.array([np.inf if each.threshold is None else each.threshold for each in qualities])
            for qualities in (self.header.quality, self.header.known_artist_quality)
        ]

    def thresholds(self, context: Context | None) -> Array:
        """Return each tag's threshold, perhaps for each track. An untrusted tag's is infinite."""
        if_new, if_known = self._thresholds
        if context is None or not len(if_known):
            return if_new
        artists, albums = self._names
        names = zip(context.artists.tolist(), context.albums.tolist())
        is_known = np.array([artist in artists or album in albums for artist, album in names], bool)
        return np.where(is_known[:, None], if_known, if_new)

    def similarity(self, views: Views, example: Views) -> Array:
        return fitting.likeness(self.system.annotator, self.state, views, example)

    def check_options(self, options: TagOptions) -> None:
        top, min_probability, ranking, explain = options
        if top == "trusted" and self.header.min_precision is None:
            raise SmlentfError(
                "This model has no thresholds; train it again, or give --top or --min-probability."
            )
        if top not in (None, "all", "trusted") and not (isinstance(top, int) and top > 0):
            raise SmlentfError(
                f"The number of tags cannot be {top!r}; give a number from 1 up, all or trusted."
            )
        if ranking not in ("likely", "distinctive"):
            raise SmlentfError(f"There is no ranking {ranking!r}; choose likely or distinctive.")
        if min_probability is not None and not self.header.probabilities:
            raise SmlentfError(
                f"The system {self.system.name} gives no probabilities; "
                "limit the number of tags instead, or train cortical or smlentf+kernel."
            )
        if explain and not self.system.annotator.explains:
            raise SmlentfError(
                f"The system {self.system.name} keeps no training tracks to explain with; "
                "train cortical."
            )

    def evidence(self, views: Views) -> dict[int, Array]:
        """Return how much each training track counted, as (tracks, training tracks), by tag."""
        return fitting.explain(self.system.annotator, self.state, views)

    def _evidence(self, weights: Array, tag: int) -> tuple[Evidence, ...]:
        carried = weights * self.training_tags[:, tag]
        rows = [row for row in best_first(carried)[:_EVIDENCE] if carried[row] > 0]
        return tuple(
            Evidence._make([*self.header.tracks[row], float(carried[row])]) for row in rows
        )

    def choose(
        self,
        scores: Scores,
        options: TagOptions,
        views: Views = {},  # noqa: B006
        context: Context | None = None,
        allowed: AllowedTags | None = None,
        answers: Array | None = None,
        doubts: Array | None = None,
    ) -> list[list[Tag]]:
        """Return each track's tags, the best first. `views` are needed only to explain them.

        `answers` (tracks, tags) is 1 where a person has said yes, and -1 for no.
        """
        self.check_options(options)
        top, min_probability, ranking, explain = options
        if top is None:
            top = self.header.usual_tags if min_probability is None else "all"
        answers = np.zeros(scores.score.shape) if answers is None else answers
        scores, names = with_certain(scores, answers), self.vocabulary
        values, probabilities = scores.ranked_by(ranking), scores.probability
        weights = self.evidence(views) if explain else {}
        likely = scores.ranked_by("likely")
        kept = answers >= 0
        if doubts is not None and not options.is_forced:
            kept &= ~self.ruled_out(doubts) | (answers > 0)
        if min_probability is not None:
            kept &= likely >= min_probability
        if top == "trusted":
            kept &= (likely >= self.thresholds(context)) | (answers > 0)
        if allowed is not None:
            kept = within(allowed, kept, likely)
        tagged = []
        for row, order in enumerate(best_first(values)):
            order = order[kept[row, order]]
            tagged.append(
                [
                    Tag(
                        names[tag],
                        float(values[row, tag]),
                        None if probabilities is None else float(probabilities[row, tag]),
                        self._evidence(weights[tag][row], tag) if tag in weights else (),
                    )
                    for tag in (order[:top] if isinstance(top, int) else order)
                ]
            )
        return tagged

    def _features(self, audio: str | Path | Array, sample_rate: int | None) -> TrackFeatures:
        parts = [part for part in self.system.features if isinstance(part, FeatureSet)]
        if len(parts) == len(self.system.features):
            found = named_analyses(parts, audio, sample_rate)
            views = joined_views([part.name for part in parts], [each.views for each in found])
            return TrackFeatures(views, found[0].segments if len(parts) == 1 else ())
        if len(self.header.views) > 1:
            raise SmlentfError("This model also reads a table of embeddings; use `smlentf tag`.")
        ((name, shape),) = self.header.views.items()
        if list(np.shape(np.asarray(audio))) != shape:
            raise SmlentfError(f"This model takes an embedding of {shape[0]} numbers, not audio.")
        return TrackFeatures({name: np.asarray(audio, np.float32)})

    def answer_signs(self, tracks: Sequence[Track]) -> Array:
        """Return, for each track and tag, 1 for a person's yes, -1 for a no, and otherwise 0."""
        decided = [Track("", labels=tuple(track.answers.values())) for track in tracks]
        _, _, yes, known = context_of(decided, self.vocabulary, {})
        return 2 * yes.astype(int) - known

    def _answers_on(self, audio: str | Path | Array) -> Array | None:
        """Return the signs of the answers on one file, as every command would read them."""
        settings = with_answers_of(self.path, from_values(portable(self.header.settings)))
        if not (settings.decisions and isinstance(audio, str | Path)):
            return None
        source = Collection("", entries=[Track(str(audio), str(Path(audio).absolute()))])
        return self.answer_signs(Library(source, settings).with_file_tags(()).tracks)

    def tag(
        self,
        audio: str | Path | Array,
        sample_rate: int | None = None,
        *,
        top: int | str | None = None,
        min_probability: float | None = None,
        ranking: str = "likely",
        explain: bool = False,
        artist: str = "",
        album: str = "",
        known_tags: Iterable[str] = (),
    ) -> list[Tag]:
        """Return a list of `Tag` for one track, the best first.

        `audio` is a path, or an array of samples at `sample_rate`. The array has one or two axes,
        and holds integers, or floats from -1 to 1. A model of precomputed features takes one
        embedding in its place.

        `top` is a number, "all" or "trusted". By default, it is the usual number of tags of a
        training track. `artist`, `album` and `known_tags` are used as clues beside the sound, and
        the known tags are left out of the result. The answers beside the model's file count.
        Speech and noise get no tags, unless `top` is a number or "all".
        """
        views, by_sound = self.predict([self._features(audio, sample_rate)])
        own = self.header.settings
        aliases = Aliases(own.get("tag_aliases", {}), own.get("placeholders", PLACEHOLDERS))
        tags = [known_tags] if isinstance(known_tags, str) else known_tags
        labels = aliases.labels(map(Label, tags))
        track = aliases.without_placeholders(Track("", "", labels, artist, album))
        context = context_of([track], self.vocabulary, {})
        options = TagOptions(top, min_probability, ranking, explain)
        scores, allowed = self.in_context(by_sound, context), AllowedTags(~context.positive, ())
        answers, doubts = self._answers_on(audio), self.doubts(views)
        return self.choose(scores, options, views, context, allowed, answers, doubts)[0]

    def timed_tags(
        self, timeline: Timeline, options: TagOptions, merged: bool = False
    ) -> list[TimedTags]:
        """Return the tags of a timeline's windows or, if `merged`, of its passages."""
        if merged:
            timeline = timeline.merged(timeline.cuts(self.system))
        found = self.choose(timeline.scores, options)
        return [
            TimedTags(start, end, tags)
            for (start, end), tags in zip(timeline.times.round(3).tolist(), found)
        ]

    def timeline(
        self,
        audio: str | Path | Array,
        sample_rate: int | None = None,
        *,
        top: int | str | None = None,
        min_probability: float | None = None,
        passages: bool = False,
    ) -> list[TimedTags]:
        """Return a `TimedTags` for each window of about 15 s.

        With `passages`, neighbouring windows that have the same tags are joined.
        """
        parts = sets_to_window(self.system)
        windows = joined_windows(parts, named_analyses(parts, audio, sample_rate, in_windows=True))
        found = timeline_of(self.scores, windows)
        return self.timed_tags(found, TagOptions(top, min_probability), passages)

    def save(self, path: str | Path) -> None:
        """Write the model to a file. The starter cannot be saved."""
        arrays = {"training_tags": self.training_tags, **prefixed("state", self.state)}
        write_model(Path(path), self.header, arrays)
        self.path = Path(path).absolute()


def named_analyses(
    parts: Sequence[FeatureSet],
    audio: str | Path | Array,
    sample_rate: int | None,
    in_windows: bool = False,
) -> list[Analysis]:
    """Analyse one recording, and put its name in any error or warning."""
    name = audio if isinstance(audio, str | Path) else "The array"
    try:
        analyses = analyse(parts, audio, sample_rate, in_windows)
    except AudioError as cause:
        raise AudioError(f"{name}: {cause}.") from None
    if warning := analyses[0].warning:
        log.warning("%s: %s.", name, warning)
    return analyses
