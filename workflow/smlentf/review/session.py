"""Keep what the page works on: a library, a person's answers on it, and its model."""

import os
import threading
import time
from collections.abc import Sequence
from math import isnan
from pathlib import Path
from typing import NamedTuple

from smlentf.core.errors import Failure, SmlentfError, some
from smlentf.core.files import stamp
from smlentf.core.guard import Output, guard
from smlentf.core.kept import Kept
from smlentf.core.names import name_key
from smlentf.core.settings import Settings
from smlentf.core.tracks import TAUGHT
from smlentf.experiment.suggestions import Suggestion
from smlentf.library.answers import answers_digest, answers_file, load_answers
from smlentf.library.features import analyses
from smlentf.library.library import Library
from smlentf.library.scan import kind_of
from smlentf.method.parts import FeatureSet
from smlentf.review.answers import Answers, History
from smlentf.review.learner import ActiveLearner
from smlentf.review.queue import ReviewItem, guesses_to_review
from smlentf.review.snapshot import Snapshot
from smlentf.systems.configure import Values, resolve
from smlentf.systems.system import audio_features
from smlentf.tagging.model.loading import load_model, system_of
from smlentf.tagging.model.model import Model
from smlentf.tagging.model.modelfile import is_model
from smlentf.tagging.model.own_tagger import learn
from smlentf.tagging.model.retraining import stored_settings, was_trained_on
from smlentf.tagging.model.starter import answers_anchor, starter_model, with_starter
from smlentf.tagging.model.tagger import ADJUSTABLE, Tagger, settings_for
from smlentf.tagging.model.timeline import sets_to_window
from smlentf.tagging.model.train import TrainingFiles, train
from smlentf.tagging.search.rows import SearchRows
from smlentf.tagging.writing.left_out import kept_beside

NO_MODEL = "There is no model yet. Teach a tag first, with four answers or more."
_NOTHING_LEFT = "Too few answers are left for a model, so there is none now."
_WAITING = "has not been analysed yet"
_MOST_TRAININGS = 3  # In a row, while further answers keep coming in.
_FIRST_PAUSE, _PAUSE_FACTOR = 2, 10  # The page's tracks are renewed for a tenth of the time.


class View(NamedTuple):
    """Holds the library as it was last read, with what works on it. It is replaced as a whole."""

    snapshot: Snapshot
    answers: Answers
    learner: ActiveLearner


class ReviewSession:
    """Checks its arguments at once. `open` then reads the library, which may take long.

    Hold `lock` to use `view`. The long methods take it themselves where they need it.
    """

    def __init__(
        self,
        sources: Sequence[Path],
        model_file: Path | None,
        given: Values,
        cores: int,
        system_name: str = "",
    ) -> None:
        self.sources, self._cores = [each.absolute() for each in sources], cores
        self._system = system_name or "hybrid"
        self.starter = None if model_file else starter_model(self._system)
        self.model_file = model_file = model_file or answers_anchor()
        for source in sources:
            if not os.path.lexists(source):
                raise SmlentfError(f"{source}: no such file or folder; correct the path.")
        self._use(load_model(model_file) if stamp(model_file) and not self.starter else None)
        if self.applied is None:
            guard([Output(model_file, "a model", is_ours=is_model)], sources, force=False)
        elif (
            self.model
            and sets_to_window(self.model.system)
            and system_name not in ("", self.model.system.name)
        ):
            raise SmlentfError(
                f"{model_file}: is a {self.model.system.name} model; leave out --system, or name "
                "a new file with --model."
            )
        self._learned = ""  # With no file for a model: a hash of the answers that it has read.
        self.answers_file = answers_file(resolve(given), model_file)
        self._given = {name: value for name, value in given.items() if name != "decisions"}
        # A file that holds no answers is refused at once.
        self._answered_tags = {name_key(each.tag) for each in load_answers(self.settings())}
        self.history = Kept("answers", History, self.answers_file)
        self.left_out = kept_beside(self.answers_file)
        self.is_table = len(sources) == 1 and kind_of(sources[0]) == "table"
        self.lock, self.is_listening = threading.RLock(), True
        self.queue: list[ReviewItem] = []
        self._view: View | None = None
        self._unheard: dict[int, str] = {}
        self._suggestions: list[ReviewItem] | None = None

    def _use(self, model: Model | None) -> None:
        """Take a model as the user's own. `applied` adds the starter words, if they are in use."""
        self.model = model
        self.applied = with_starter(model) if self.starter and model else model or self.starter

    def _values(self) -> Values:
        return self._given | ({"decisions": self.answers_file} if stamp(self.answers_file) else {})

    def settings(self) -> Settings:
        """Return the settings for training: the model's own, and then those that were given."""
        stored = stored_settings(self.model) if self.model and not self.starter else {}
        needed = {"collection": self.sources, "skip_bad_tracks": True}
        return resolve({**stored, **self._values(), **needed})

    @property
    def is_open(self) -> bool:
        """Tell whether any tracks can be used yet."""
        return self._view is not None

    @property
    def view(self) -> View:
        """Return the tracks that can be used, with the answers that the file holds now."""
        if self._view is None:
            raise SmlentfError("No track has been analysed yet. Try again in a moment.")
        self._view.answers.refresh()
        self._answered_tags.update(
            name_key(each.tag) for each in self._view.snapshot.library.answers
        )
        return self._view

    def open(self) -> None:
        """Read the library and analyse its new tracks, which join the view as they are done."""
        settings = self.settings()
        if self.model:
            self._parts = system_of(self.model.header, settings).features
        else:
            self._parts = audio_features(self._system, settings)
        fields = self.applied.fields if self.applied else ()
        try:
            self._library = Library.open(settings, self.sources, 1, fields).prepared_for(
                self._parts
            )
            self._listen(self._library.unanalysed(self._parts))
        finally:
            self.is_listening = False
        if not self.is_open:
            raise SmlentfError("None of the source's tracks can be used; `smlentf check` says why.")
        if self.starter:
            self._learn_from_library(again=False)

    def _listen(self, waiting: dict[int, str]) -> None:
        sets = [part for part in self._parts if isinstance(part, FeatureSet)]
        self._unheard = dict.fromkeys(waiting, _WAITING)
        due = self._renewed_when_due(0)
        for found, row in zip(analyses(sets, list(waiting.values()), self._cores), waiting):
            if isinstance(found, Failure):
                self._unheard[row] = found.cause
            else:
                del self._unheard[row]
            due = self._renewed_when_due(due)
        if waiting:
            self.read_again()

    def _renewed_when_due(self, due: float) -> float:
        """Read the library again if that is due, and return when it is due next."""
        if (start := time.monotonic()) < due:
            return due
        self.read_again()
        end = time.monotonic()
        return end + max(_FIRST_PAUSE, _PAUSE_FACTOR * (end - start))

    def read_again(self) -> None:
        """Replace the view by one with the files' present tags. The tracks keep their numbers."""
        if len(self._unheard) == len(self._library.tracks):
            return
        rows = SearchRows(self._library.read_again(self._unheard), self._parts)
        if len(rows.features["track"]):
            snapshot = Snapshot(rows)
            answers = Answers(snapshot.library, self.answers_file, self.history)
            if self.applied:
                snapshot.scored(self._tagger_on(snapshot.library, self.applied))
            with self.lock:
                self._view = View(snapshot, answers, ActiveLearner(snapshot, answers))

    @property
    def unusable(self) -> list[Failure]:
        """Return the tracks that could not be analysed, with the causes."""
        return [each for each in self.view.snapshot.library.failures if each.cause != _WAITING]

    def _tagger_on(self, library: Library | None, model: Model) -> Tagger:
        given = {name: own for name, own in self._values().items() if name in ADJUSTABLE}
        settings = settings_for(model, given)
        if library is None:
            return Tagger.open(model, settings, self.sources, self._cores)
        return Tagger(model, settings, library)

    def tagger(self, reads_again: bool = False) -> Tagger:
        """Return the model with the open library, or with the sources as they are on disk now."""
        if self.applied is None:
            raise SmlentfError(NO_MODEL)
        return self._tagger_on(None if reads_again else self.view.snapshot.library, self.applied)

    @property
    def is_up_to_date(self) -> bool:
        """Tell whether there is a model of the user's own, and it has read every answer."""
        with self.lock:
            answers = answers_digest(self.view.snapshot.library.answers)
        if self.starter:
            return self.model is not None and answers == self._learned
        record = self.model.header.training if self.model else None
        return self.model is not None and (record.answers if record else "") == answers

    def taught(self) -> list[str]:
        """Return the keys of the model's tags that it has only from answers."""
        own = zip(self.model.vocabulary, self.model.fields) if self.model else ()
        return [name_key(tag) for tag, field in own if field.startswith(TAUGHT)]

    def was_answered(self, tag: str) -> bool:
        """Tell whether a tag has answers, or had some that the page has seen or has removed."""
        return name_key(tag) in self._answered_tags or name_key(tag) in self.history.get().reduced

    def _why_not_to_train(self, library: Library) -> str:
        """Return why training on a library would fail or lose something, or nothing."""
        has_its_answers = all(map(self.was_answered, self.taught()))
        if self.model and not (has_its_answers and was_trained_on(self.model, library)):
            return (
                f"{self.model_file.name} was trained on other sources or answers, so it is left "
                "as it is. Your answers are saved, and `smlentf train` can learn them."
            )
        if not library.collection.problems:
            return ""
        if self.model is None:
            return NO_MODEL
        own = set(map(name_key, self.model.vocabulary)).difference(self.taught())
        in_use = {name_key(tag) for track in library.tracks for tag in track.tags}
        if own & in_use or not all(map(self.was_answered, own)):
            return f"The model is left as it is. {library.collection.problems[0]}"
        return _NOTHING_LEFT

    def _keep_suggestions(self, suggestions: Sequence[Suggestion], paths: dict[str, str]) -> None:
        """Keep the doubts about the owner's tags. `paths` has each training track's, by its id."""
        rows = {track.path: row for row, track in enumerate(self._library.tracks)}
        self._suggestions = [
            ReviewItem(row, tag, kind, None if isnan(chance) else chance)
            for track, tag, kind, chance, *_ in suggestions
            if (row := rows.get(paths.get(track, track))) is not None
        ]

    def _switch_to(self, model: Model | None) -> None:
        """Use a new model, once it has scored the library."""
        if self._view and model:
            snapshot, applied = self._view.snapshot, with_starter(model) if self.starter else model
            snapshot.scored(self._tagger_on(snapshot.library, applied))
        self._use(model)

    def _learn_from_library(self, again: bool) -> str:
        """Take up the tagger that `tag` would use now, and return any note on that."""
        library = Library.open(self.settings(), self.sources, self._cores).prepared_for(self._parts)
        training = learn(library, self._system, self._cores, again)
        self._switch_to(training.model if training else None)
        earlier, self._learned = self._learned, answers_digest(library.answers)
        if again or (training and training.suggestions):
            self._keep_suggestions(training.suggestions if training else (), {})
        elif earlier != self._learned:
            self._suggestions = None
        if not training and any(track.counted for track in library.tracks):
            return "There are too few tags and answers to learn from yet."
        return ""

    def _train(self, library: Library, replaces: bool) -> str:
        """Train the model of the file, and return any note on the result."""
        settings = library.settings
        system = system_of(self.model.header, settings) if self.model else self._system
        # Answers may be taken back.
        may_shrink = self.model is not None and len(self.taught()) == len(self.model.vocabulary)
        files = TrainingFiles(self.model_file if replaces else None, may_shrink=may_shrink)
        model, suggestions, _ = train(library, system, files)
        self._keep_suggestions(suggestions, {t.id: t.path for t in library.collection.tracks})
        if replaces:
            self._switch_to(model)
            with self.lock:
                if self.is_up_to_date:
                    self.history.change(reduced=[])
        taught = {each.tag for each in library.answers if each.answer == "yes"}
        kept = set(map(name_key, model.vocabulary))
        if settings.top_tags and (rare := [tag for tag in taught if name_key(tag) not in kept]):
            return (
                "The model keeps only the commonest tags (the setting top_tags), which leaves "
                f"out {some(sorted(rare))}."
            )
        return ""

    def update_model(self, with_suggestions: bool = False, again: bool = False) -> str:
        """Train the model again if it has not read every answer, and return any note on that."""
        if self.starter:
            return self._learn_from_library(with_suggestions and self._suggestions is None)
        for _ in range(_MOST_TRAININGS):
            is_stale, again = again or not self.is_up_to_date, False
            if not is_stale and not (with_suggestions and self._suggestions is None):
                return ""
            library = Library.open(self.settings(), cores=self._cores).training
            if note := self._why_not_to_train(library):
                self._suggestions = []
                if note == _NOTHING_LEFT:
                    self.model_file.unlink(missing_ok=True)
                    self._use(None)
                return note
            if note := self._train(library, replaces=is_stale):
                return note
        return "" if self.is_up_to_date else "The model has not learned your newest answers yet."

    def make_queue(self) -> None:
        """List the guesses and the doubts that are worth checking."""
        with self.lock:
            snapshot = self.view.snapshot
            found = guesses_to_review(snapshot, self.tagger()) if self.applied else []
            doubts = [each for each in self._suggestions or () if each.track in snapshot.place]
            doubted = {(each.track, each.tag) for each in doubts}
            self.queue = [*(each for each in found if each[:2] not in doubted), *doubts]
