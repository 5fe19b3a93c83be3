"""Make the starter words into a model, alone or beside the words that an owner has taught."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import ClassVar

import numpy as np
from msgspec.structs import replace

from smlentf import __version__
from smlentf.core.arrays import Array, Context, Scores, State, Views
from smlentf.core.cache import data_folder
from smlentf.core.errors import SmlentfError
from smlentf.core.files import digest
from smlentf.core.names import name_key
from smlentf.core.tracks import PLAYLIST, TAUGHT
from smlentf.method.annotation import starter
from smlentf.method.annotation.starter import WORDS
from smlentf.method.features.pretrained import Pretrained
from smlentf.systems.configure import from_values
from smlentf.systems.system import for_tagging, system
from smlentf.tagging.model.choosing import AllowedTags, TagOptions, within
from smlentf.tagging.model.header import Header, Provenance, TagQuality
from smlentf.tagging.model.loading import load_model
from smlentf.tagging.model.model import Model

NAME = "starter"
_USUAL_TAGS, _ONE_VALUE = 5, ("genre", "voice")
_STATED_PRECISION = 0.8


@dataclass(repr=False, eq=False)
class StarterModel(Model):
    """Scores the tags of `own`, if there is such a model, and then the starter words it lacks."""

    own: Model | None = None
    words: Sequence[int] = ()  # The places in WORDS of those that it adds.
    on_request: ClassVar[Sequence[str]] = ("voice", "instrument", PLAYLIST)

    @property
    def frequency(self) -> Array:
        return np.full(len(self.vocabulary), _USUAL_TAGS / len(WORDS))

    @cached_property
    def cache_key(self) -> str:
        if self.own is None:
            return super().cache_key
        return digest(self.own.cache_key, self.vocabulary, self.state["starter"].tolist())

    def of_one_value(self, fields: Array) -> list[Array]:
        """Follow the owner's habit in each field. Where there is none, moods may be several."""
        is_used = self.training_tags.any(axis=0)
        return [
            tags
            for tags in super().of_one_value(fields)
            if (tags & is_used).any() or set(np.array(self.fields)[tags]) <= set(_ONE_VALUE)
        ]

    def written(self, probabilities: Array) -> Array:
        """Return which words the default would write for some tracks whose fields are blank."""
        is_sure = probabilities >= self.thresholds(None)
        allowed = AllowedTags(is_sure, self.of_one_value(np.array(self.fields)))
        return within(allowed, is_sure, probabilities)

    def takes(self, views: Views) -> bool:
        return self.own.takes(views) if self.own else True

    def scores(self, views: Views) -> Scores:
        found = np.array(starter.scores(views))[:, :, self.words]
        if self.own:
            found = np.concatenate([np.array(self.own.scores(views)), found], axis=2)
        return Scores(*found)

    def in_context(self, by_sound: Scores, context: Context | None) -> Scores:
        """Adjust the owner's tags. The other starter words go by sound alone."""
        if self.own is None or context is None:
            return by_sound
        own, both = slice(len(self.own.vocabulary)), np.array(by_sound)
        clues = context._replace(positive=context.positive[:, own], known=context.known[:, own])
        both[:, :, own] = self.own.in_context(Scores(*both[:, :, own]), clues)
        return Scores(*both)

    def evidence(self, views: Views) -> dict[int, Array]:
        return self.own.evidence(views) if self.own else {}

    def check_options(self, options: TagOptions) -> None:
        if options.explain and self.own is None:
            raise SmlentfError(
                "The starter words have no training tracks to explain with; name music that you "
                "have tagged too, or give --model."
            )
        super().check_options(options)

    def save(self, path: str | Path) -> None:
        raise SmlentfError("The starter vocabulary is built in, and needs no file.")


def _quality(word: int, least: float = 0.0) -> TagQuality:
    threshold = max(float(starter.calibration().thresholds[word]), least)
    cut = threshold if np.isfinite(threshold) else None
    return TagQuality(WORDS[word].name, 0, None, None, None, None, cut)


def _state() -> State:
    return {"starter": np.array(starter.calibration())}


def answers_anchor() -> Path:
    """Return the path that a tagger with no file goes by, so that its answers lie beside it.

    An answer follows its recording, so one file of them serves every folder.
    """
    return data_folder() / "my-tags.smlentf"


def starter_model(system_name: str = "pretrained") -> StarterModel:
    """Return the starter words as a `Model`.

    With `system_name="hybrid"`, the model also has the cortical features, for searches by example.
    """
    built = for_tagging(system(system_name, from_values({})))
    if not any(isinstance(part, Pretrained) for part in built.features):
        raise SmlentfError(
            f"The starter words need the pretrained networks, which the system {system_name} does "
            "not read; leave out --system, or give --model."
        )
    words = list(range(len(WORDS)))
    header = Header(
        system=NAME,
        k=0,
        settings=built.settings.pick("listen_seconds"),
        vocabulary=[word.name for word in WORDS],
        views={},
        tracks=[],
        probabilities=True,
        usual_tags=_USUAL_TAGS,
        quality=list(map(_quality, words)),
        provenance=Provenance(__version__, np.__version__, "", 0, 0),
        recipe=system_name,
        fields=[word.field for word in WORDS],
        min_precision=_STATED_PRECISION,
    )
    state, none = _state() | {"limits/sounds": np.zeros(1)}, np.zeros((0, len(WORDS)), bool)
    return StarterModel(
        built._replace(name=NAME), state, none, header, answers_anchor(), words=words
    )


def with_starter(own: Model) -> Model:
    """Return a model with the starter words that it lacks, if its features can give them.

    A word that the owner has declined to use must be stronger than it was on their tracks.
    """
    header, fields = own.header, list(own.fields)
    views = {name: np.empty((0, *shape)) for name, shape in header.views.items()}
    if not (starter.can_score(views) and header.probabilities):
        return own
    columns = list(map(starter.column_of, own.vocabulary, fields))
    for at, column in enumerate(columns):
        if column is not None and fields[at].startswith(TAUGHT):
            fields[at] = WORDS[column].field
    keys = set(map(name_key, own.vocabulary))
    words = [at for at, word in enumerate(WORDS) if at not in columns and word.name not in keys]
    limits = np.zeros(len(WORDS))
    if "limits/words" in own.state:
        limits = own.state["limits/words"] * own.state["limits/declined"]
    quality = [_quality(word, limits[word]) for word in words]
    header = replace(
        header,
        vocabulary=[*header.vocabulary, *(WORDS[word].name for word in words)],
        fields=[*fields, *(WORDS[word].field for word in words)],
        quality=[*header.quality, *quality],
        known_artist_quality=header.known_artist_quality and header.known_artist_quality + quality,
        usual_tags=_USUAL_TAGS,
        yields=[],
    )
    tags = np.pad(own.training_tags, ((0, 0), (0, len(words))))
    state = own.state | _state()
    return StarterModel(own.system, state, tags, header, own.path, own.recounted, own, words)


def model_or_starter(file: Path | None) -> Model:
    """Load a model, or return the starter if there is no file."""
    return load_model(file) if file else starter_model()
