"""Keep what the page works on: a library, its model, and the changes that wait to be written."""

import os
from collections.abc import Sequence
from math import isnan
from pathlib import Path

from smlentf.core.errors import Failure, SmlentfError, some
from smlentf.core.names import name_key
from smlentf.core.settings import Settings
from smlentf.core.tracks import TAUGHT
from smlentf.io.decisions import Answer
from smlentf.io.files import stamp
from smlentf.io.guard import Output, guard
from smlentf.io.playlist import is_our_playlist
from smlentf.io.source_kinds import kind_of
from smlentf.io.tags.journal import Change, journals
from smlentf.library.answers import answers_digest, answers_file, load_answers
from smlentf.library.library import Library
from smlentf.model.choosing import TagOptions
from smlentf.model.loading import load_model, system_of
from smlentf.model.model import Model
from smlentf.model.modelfile import is_model
from smlentf.model.retraining import stored_settings, was_trained_on
from smlentf.model.starter import own_model_file, starter_model, with_starter
from smlentf.model.tagger import ADJUSTABLE, Tagger, settings_for
from smlentf.model.timeline import sets_to_window
from smlentf.model.train import TrainingFiles, train
from smlentf.review.learner import ActiveLearner
from smlentf.review.queue import Reasons, ReviewItem, guesses_to_review, reasons
from smlentf.search.playlists import Limits, Match, save
from smlentf.search.rows import SearchRows
from smlentf.search.search import Query, Search
from smlentf.systems.configure import Values, resolve
from smlentf.systems.system import audio_features
from smlentf.writing.apply import preview, write
from smlentf.writing.files import Destinations, plan_files
from smlentf.writing.table import Filling, plan_table
from smlentf.writing.undo import Undoing

_NO_MODEL = "There is no model yet. Teach a tag first, with four answers or more."
_MOST_TRAININGS = 3  # In a row, while further answers keep coming in.


class ReviewSession:
    """Checks its arguments at once. `open` then reads the library, which may take long."""

    library: Library
    learner: ActiveLearner

    def __init__(
        self,
        sources: Sequence[Path],
        model_file: Path | None,
        given: Values,
        cores: int,
        system_name: str = "",
    ) -> None:
        self.sources = [each.absolute() for each in sources]
        self._system = system_name or ("cortical" if model_file else "hybrid")
        self._starter = None if model_file else starter_model(self._system)
        model_file = model_file or own_model_file()
        self.model_file, self._cores = model_file, cores
        for source in sources:
            if not os.path.lexists(source):
                raise SmlentfError(f"{source}: no such file or folder; correct the path.")
        self.model: Model | None = load_model(model_file) if stamp(model_file) else None
        if self.model:
            sets_to_window(self.model.system)
            if system_name not in ("", self.model.system.name):
                raise SmlentfError(
                    f"{model_file}: is a {self.model.system.name} model; leave out --system, or "
                    "name a new file with --model."
                )
        else:
            guard([Output(model_file, "a model", is_model)], sources, force=False)
        self.answers_file = answers_file(resolve(given), model_file)
        self._given = {name: value for name, value in given.items() if name != "decisions"}
        load_answers(self._settings())  # A file that holds no answers is refused at once.
        self._suggestions: list[ReviewItem] | None = None
        self._planned: list[Change] = []
        self._planned_with: list[Answer] = []
        self._filling: Filling | None = None
        self._written: int | None = None
        self.is_table = len(sources) == 1 and kind_of(sources[0]) == "table"

    def _values(self) -> Values:
        return self._given | ({"decisions": self.answers_file} if stamp(self.answers_file) else {})

    def _settings(self) -> Settings:
        """Return the settings for training: the model's own, and then those that were given."""
        stored = stored_settings(self.model) if self.model else {}
        needed = {"collection": self.sources, "skip_bad_tracks": True}
        return resolve({**stored, **self._values(), **needed})

    @property
    def applied(self) -> Model | None:
        """Return the model that tags the music, with the starter words if no model was named."""
        if self._starter and self.model:
            return with_starter(self.model)
        return self.model or self._starter

    def open(self) -> None:
        """Read the library, and analyse the tracks that are new."""
        settings = self._settings()
        parts = audio_features(self._system, settings)
        parts = system_of(self.model.header, settings).features if self.model else parts
        fields = self.applied.fields if self.applied else ()
        self.library = Library.to_tag(self.sources, settings, self._cores, parts, fields)
        self.library.examine(parts)
        self._parts, self._row = parts, {t.path: at for at, t in enumerate(self.library.tracks)}
        self.learner = ActiveLearner(SearchRows(self.library, parts), self.answers_file)
        self._answered_tags = {name_key(each.tag) for each in self.library.answers}

    def _tagger(self, reads_again: bool = False) -> Tagger:
        """Return the model with the open library, or with the library as it is on the disk now."""
        if (model := self.applied) is None:
            raise SmlentfError(_NO_MODEL)
        given = {name: own for name, own in self._values().items() if name in ADJUSTABLE}
        settings = settings_for(model, given)
        if reads_again:
            return Tagger.open(model, settings, self.sources, self._cores)
        self.learner.refresh()
        return Tagger(model, settings, self.library)

    def _is_up_to_date(self) -> bool:
        if self.model is None:
            return False
        record = self.model.header.training
        return (record.answers if record else "") == answers_digest(load_answers(self._settings()))

    def update_model(self, with_suggestions: bool = False) -> str:
        """Train the model again if it has not read every answer, and return any note on that."""
        for _ in range(_MOST_TRAININGS):
            is_stale, settings = not self._is_up_to_date(), self._settings()
            if not is_stale and not (with_suggestions and self._suggestions is None):
                return ""
            if self._starter and not (self.model or self.library.answers_by_track):
                return ""
            library = Library.to_learn(settings, self._cores)
            if self.model is None and library.collection.problems:
                return "" if self._starter else _NO_MODEL
            self._answered_tags |= {name_key(each.tag) for each in library.answers}
            has_its_answers = self._answered_tags.issuperset(self._taught())
            # The page's own model serves whichever library was taught last.
            is_given = self.model and not self._starter
            if (
                is_given
                and self.model
                and not (has_its_answers and was_trained_on(self.model, library))
            ):
                self._suggestions = []
                return (
                    f"{self.model_file.name} was trained on other sources or answers, so it is "
                    "left as it is. Your answers are saved, and `smlentf train` can learn them."
                )
            system = system_of(self.model.header, settings) if self.model else self._system
            files = TrainingFiles(self.model_file if is_stale else None)
            model, suggestions = train(library, system, files)
            paths = {track.id: track.path for track in library.collection.tracks}
            self._suggestions = [
                ReviewItem(paths[track], tag, kind, None if isnan(chance) else chance)
                for track, tag, kind, chance, *_ in suggestions
            ]
            self.model = model if is_stale else self.model
            taught = {each.tag for each in library.answers if each.answer == "yes"}
            kept = set(map(name_key, model.vocabulary))
            if settings.top_tags and (rare := [tag for tag in taught if name_key(tag) not in kept]):
                return f"The model keeps only its top_tags, which leaves out {some(sorted(rare))}."
        return "" if self._is_up_to_date() else "The model has not learned your newest answers yet."

    def review_queue(self) -> list[tuple[int, ReviewItem]]:
        """Return the suggestions and the guesses that have no answer yet, with their tracks."""
        items = [*(self._suggestions or ()), *guesses_to_review(self._tagger(reads_again=True))]
        done = {(row, name_key(each.tag)) for row, each in self.learner.answers()}
        rows = ((self._row.get(each.path), each) for each in items)
        return [(at, e) for at, e in rows if at is not None and (at, name_key(e.tag)) not in done]

    def reasons(self, track: int, tag: str) -> Reasons:
        """Explain one tag of a track."""
        return reasons(self._tagger(), self.library.tracks[track], tag)

    def tags(self) -> list[str]:
        """Return every tag that has been taught or that the model has."""
        every = [*self.learner.tags(), *(self.applied.vocabulary if self.applied else ())]
        return sorted({name_key(tag): tag for tag in every}.values(), key=name_key)

    def browse(
        self,
        tags: Sequence[str],
        without: Sequence[str],
        like: Sequence[int],
        top: int,
        playlist: str = "",
    ) -> tuple[list[tuple[int, Match]], Path | None]:
        """Return the matches, and the playlist's file in the source's folder if one is named."""
        query = Query(tags, without, [Path(self.library.tracks[each].path) for each in like])
        if not (tags or without or like):
            raise SmlentfError("Choose a tag, or a track to find more like.")
        query.check_sides(name_key)
        # A tag that the model does not have yet is ranked by the answers alone.
        known = set(map(name_key, self.applied.vocabulary if self.applied else ()))
        known -= set() if self._is_up_to_date() else set(self._taught())
        known -= set(map(name_key, self.learner.tags())) if self._starter else set()
        taught = {t: self.learner.chances(t) for t in (*tags, *without) if name_key(t) not in known}
        self.learner.refresh()
        rows = SearchRows(self.library, self._parts, self._tagger() if self.applied else None)
        found = Search(rows, query, taught)
        chosen, path = found.best(Limits(top, one_copy=True)), None
        if playlist and chosen:
            if "/" in playlist or "\0" in playlist or len(playlist.encode(errors="replace")) > 200:
                raise SmlentfError("Give the playlist a short name with no slash.")
            first = self.sources[0]
            path = (first if first.is_dir() else first.parent) / f"{playlist}.m3u8"
            guard([Output(path, "a playlist", is_our_playlist)], self.sources, force=False)
            save(path, chosen, found.similarity, self.library)
        return [(self._row[match.path], match) for _, match in chosen], path

    def _taught(self) -> list[str]:
        own = zip(self.model.vocabulary, self.model.fields) if self.model else ()
        return [name_key(tag) for tag, field in own if field.startswith(TAUGHT)]

    def plan(self, field: str) -> tuple[list[Sequence[str]], list[Failure]]:
        """Work out what `apply` will write, and return it as rows, with the files that fail."""
        tagger = self._tagger(reads_again=True)
        failures, self._planned_with = tagger.library.failures, tagger.library.answers
        if self.is_table:
            self._filling = plan_table(tagger, None, TagOptions())
            return list(self._filling.rows()), failures
        planned = plan_files(tagger, TagOptions(), Destinations(field))
        self._planned = list(preview(planned, failures))
        return [row for change in self._planned for row in change.rows()], failures

    def apply(self) -> dict[str, object]:
        """Write exactly what `plan` showed, and return what came of it."""
        if load_answers(self._settings()) != self._planned_with:
            raise SmlentfError("There are newer answers than this list; open Apply again.")
        if self._filling:
            self._filling.write()
            return {"saved": str(self._filling.path)}
        planned, self._planned, failures = self._planned, [], list[Failure]()
        changed = len(list(write(planned, self.model_file, failures)))
        if planned:
            self._written = journals()[-1].id
        return {"files": changed, "failures": failures}

    def undo(self) -> dict[str, object]:
        """Take back the last write of this session, and return what came of it."""
        if self._written is None:
            raise SmlentfError(
                "Nothing has been written from this page; `smlentf undo` has earlier runs."
            )
        undoing = Undoing(self._written)
        changed = len(list(undoing.changes()))
        self._written = self._written if undoing.failures else None
        return {"files": changed, "failures": undoing.failures + undoing.left_alone}
