"""Make the starter vocabulary into a model, alone or beside a model of the user's own."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from msgspec.structs import replace

from smlentf import __version__
from smlentf.annotation import starter
from smlentf.annotation.starter import THRESHOLD, WORDS
from smlentf.core.arrays import Array, Context, Scores, Views
from smlentf.core.errors import SmlentfError
from smlentf.core.names import name_key
from smlentf.core.tracks import TAUGHT
from smlentf.io.cache import data_folder
from smlentf.model.choosing import AllowedTags, TagOptions, within
from smlentf.model.header import Header, Provenance, TagQuality
from smlentf.model.loading import load_model
from smlentf.model.model import Model
from smlentf.systems.builtin.features import Pretrained
from smlentf.systems.configure import from_values
from smlentf.systems.system import system

NAME = "starter"
_USUAL_TAGS, _ONE_VALUE = 5, ("genre", "voice")


@dataclass(repr=False, eq=False)
class StarterModel(Model):
    """Scores the starter words. The tags of `own` come first, if there is such a model.

    With or without `own`, it has the path of the page's model. So the two read the same answers.
    """

    own: Model | None = None
    columns: Sequence[int] = ()  # Each tag's place among the own tags followed by the words.

    @property
    def _own_columns(self) -> list[int]:
        count = len(self.own.vocabulary) if self.own else 0
        return [column for column in self.columns if column < count]

    @property
    def frequency(self) -> Array:
        return np.full(len(self.columns), _USUAL_TAGS / len(WORDS))

    def of_one_value(self, fields: Array) -> list[Array]:
        """Allow one genre, and vocal or instrumental. Moods and instruments may be several."""
        learned = super().of_one_value(fields) if self.own else []
        own_only = [tags for tags in learned if not tags[len(self._own_columns) :].any()]
        return [*own_only, *(np.array(self.fields) == field for field in _ONE_VALUE)]

    def written(self, probabilities: Array) -> Array:
        """Return which words the default would write for some tracks whose fields are blank."""
        is_sure = probabilities >= THRESHOLD
        allowed = AllowedTags(is_sure, self.of_one_value(np.array(self.fields)))
        return within(allowed, is_sure, probabilities)

    def takes(self, views: Views) -> bool:
        return self.own.takes(views) if self.own else True

    def scores(self, views: Views) -> Scores:
        both = [*([self.own.scores(views)] if self.own else []), starter.scores(views)]
        return Scores(*(np.hstack(each)[:, self.columns] for each in zip(*both)))

    def in_context(self, by_sound: Scores, context: Context | None) -> Scores:
        """Adjust the own model's tags. The starter words go by sound alone."""
        if self.own is None or context is None:
            return by_sound
        own, size = self._own_columns, len(self.own.vocabulary)

        def widened(values: Array) -> Array:
            wide = np.zeros((len(values), size), values.dtype)
            wide[:, own] = values[:, : len(own)]
            return wide

        both = np.array(by_sound)
        clues = context._replace(positive=widened(context.positive), known=widened(context.known))
        adjusted = self.own.in_context(Scores(*map(widened, both)), clues)
        both[:, :, : len(own)] = np.array(adjusted)[:, :, own]
        return Scores(*both)

    def evidence(self, views: Views) -> dict[int, Array]:
        found = self.own.evidence(views) if self.own else {}
        return {at: found[column] for at, column in enumerate(self.columns) if column in found}

    def check_options(self, options: TagOptions) -> None:
        if options.explain and self.own is None:
            raise SmlentfError(
                "The starter words have no training tracks to explain with; train a model of your "
                "own, and give --model."
            )
        super().check_options(options)

    def save(self, path: str | Path) -> None:
        raise SmlentfError("The starter vocabulary is built in, and needs no file.")


def _quality(word: starter.Word) -> TagQuality:
    return TagQuality(word.name, 0, None, None, None, None, THRESHOLD)


def starter_model(system_name: str = "pretrained") -> StarterModel:
    """Return the starter words as a `Model`.

    With `system_name="hybrid"`, the model also has the cortical features, for searches by example.
    """
    built = system(system_name, from_values({}))
    if not any(isinstance(part, Pretrained) for part in built.features):
        raise SmlentfError(
            f"The starter words need the pretrained networks, which the system {system_name} does "
            "not read; leave out --system, or give --model."
        )
    header = Header(
        system=NAME,
        k=0,
        settings={},
        vocabulary=[word.name for word in WORDS],
        views={},
        tracks=[],
        probabilities=True,
        usual_tags=_USUAL_TAGS,
        quality=list(map(_quality, WORDS)),
        provenance=Provenance(__version__, np.__version__, "", 0, 0),
        recipe=system_name,
        fields=[word.field for word in WORDS],
        min_precision=THRESHOLD,
    )
    state, none = {"starter": starter.calibration()}, np.zeros((0, len(WORDS)), bool)
    built, columns = built._replace(name=NAME), range(len(WORDS))
    return StarterModel(built, state, none, header, own_model_file(), columns=columns)


def with_starter(own: Model) -> Model:
    """Return a model with the starter words that it lacks, if its features can give them.

    A word that the model has too stays the starter's, until the model is sure enough to write it.
    """
    header, size = own.header, len(own.vocabulary)
    views = {name: np.empty((0, *shape)) for name, shape in header.views.items()}
    if not (starter.can_score(views) and header.probabilities):
        return own
    fields, kept, taken = own.fields, [], set()
    for at, tag in enumerate(own.vocabulary):
        word = starter.column_of(tag, fields[at])
        if word is not None and header.quality[at].threshold is not None:
            taken.add(word)
            fields[at] = WORDS[word].field if fields[at].startswith(TAUGHT) else fields[at]
        if word is None or word in taken or name_key(tag) != WORDS[word].name:
            kept.append(at)
    columns = [*kept, *(size + word for word in range(len(WORDS)) if word not in taken)]

    def joined(first: Sequence, second: Sequence) -> list:
        return [[*first, *second][column] for column in columns] if first else []

    words = starter_model()
    header = replace(
        header,
        vocabulary=joined(header.vocabulary, words.vocabulary),
        fields=joined(fields, words.fields),
        quality=joined(header.quality, words.header.quality),
        known_artist_quality=joined(header.known_artist_quality, words.header.quality),
        yields=[],
    )
    tags = np.pad(own.training_tags, ((0, 0), (0, len(WORDS))))[:, columns]
    return StarterModel(own.system, own.state | words.state, tags, header, own.path, own, columns)


def own_model_file() -> Path:
    """Return where the page keeps its model, and so its answers, if the user names no file.

    An answer follows its recording, so one file of them serves every folder.
    """
    return data_folder() / "my-tags.smlentf"


def model_or_starter(file: Path | None, system_name: str = "") -> Model:
    """Load a model, or return the starter if there is no file."""
    return load_model(file) if file else starter_model(system_name or "pretrained")
