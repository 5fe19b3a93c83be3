"""One sitting with a library and its model: teach, check, browse and apply."""

import os
from collections.abc import Sequence
from pathlib import Path

from smlentf.core.errors import SmlentfError
from smlentf.core.names import name_key
from smlentf.core.tracks import TAUGHT
from smlentf.datasets.sources import read_collection
from smlentf.experiment.suggestions import Suggestion
from smlentf.io import decisions
from smlentf.io.files import stamp
from smlentf.io.guard import Output, guard
from smlentf.io.playlist import is_our_playlist
from smlentf.io.sources.kinds import kind_of
from smlentf.io.tags.journal import Change, journals
from smlentf.systems.configure import Values, portable, resolve
from smlentf.systems.system import features_named
from smlentf.tagging.choosing import TagOptions
from smlentf.tagging.doubts import Doubt, Reasons, doubts, reasons
from smlentf.tagging.fill import Filling, fill
from smlentf.tagging.lessons import Lessons
from smlentf.tagging.library import Library
from smlentf.tagging.loading import load_model
from smlentf.tagging.model import Model
from smlentf.tagging.modelfile import is_model
from smlentf.tagging.playlists import Limits, Match, save
from smlentf.tagging.search import Query, Search
from smlentf.tagging.tag import ADJUSTABLE, Tagger
from smlentf.tagging.timeline import sets_to_window
from smlentf.tagging.train import TrainingFiles, train
from smlentf.writing.apply import preview, write
from smlentf.writing.plan import Destinations, plan
from smlentf.writing.undo import Undoing

_SAME_LIBRARY = 0.9  # The share of a model's training tracks that the source must still have.


class Sitting:
    """The arguments are checked at once. `open` then reads the library, which may take long."""

    library: Library
    lessons: Lessons

    def __init__(
        self, sources: Sequence[Path], model_file: Path, given: Values, cores: int
    ) -> None:
        self.sources = [each.absolute() for each in sources]
        self.model_file = model_file
        self._cores = cores
        for source in sources:
            if not os.path.lexists(source):
                raise SmlentfError(f"{source}: no such file or folder; correct the path.")
        self.model: Model | None = load_model(model_file) if stamp(model_file) else None
        if self.model:
            sets_to_window(self.model.system)
        else:
            guard([Output(model_file, "a model", is_model)], sources, force=False)
        stored = portable(self.model.header.settings) if self.model else {}
        if self.model and self.model.header.min_precision:
            stored["min_precision"] = self.model.header.min_precision
        self._values = {**stored, **given, "collection": self.sources}
        self.decisions = Path(resolve(self._values).decisions or decisions.beside(model_file))
        self._given = {name: value for name, value in given.items() if name in ADJUSTABLE}
        self._given.pop("decisions", None)
        self._values.pop("decisions", None)
        if stamp(self.decisions):
            decisions.read_decisions(resolve({**self._values, "decisions": self.decisions}))
        self._suggestions: list[Suggestion] | None = None
        self._planned: list[Change] = []
        self._written: int | None = None
        self.is_table = len(sources) == 1 and kind_of(sources[0]) == "table"

    def open(self) -> None:
        settings = resolve(self._values)
        parts = self.model.system.features if self.model else [features_named("cortical", settings)]
        self.library = Library(self.sources, settings, parts, self._cores)
        self.lessons = Lessons(self.library, self.decisions)
        self._number = {track.path: at for at, track in enumerate(self.library.tracks)}

    def _with_decisions(self, values: Values) -> Values:
        return {**values, "decisions": self.decisions} if stamp(self.decisions) else values

    def _tagger(self) -> Tagger:
        if self.model is None:
            raise SmlentfError(
                "There is no model yet. Teach a tag first, with four answers or more."
            )
        tagger = Tagger(self.model, self._with_decisions(self._given), self._cores)
        tagger.protected_paths.append(str(self.model_file))
        return tagger

    def _is_ours_to_replace(self) -> bool:
        """Not if it was trained on other sources, since it would lose what they taught it."""
        if self.model is None:
            return True
        header = self.model.header
        collection = read_collection(resolve(self._with_decisions(self._values)))
        ids = {each.id for each in (*collection.tracks, *(own for own, _ in collection.left_out))}
        still_here = sum(track in ids for track, *_ in header.tracks) / len(header.tracks)
        has_tags = set(map(name_key, collection.vocabulary)).issuperset(
            name_key(tag)
            for tag, field in zip(header.vocabulary, self.model.fields)
            if not field.startswith(TAUGHT)
        )
        return has_tags and still_here >= _SAME_LIBRARY and not header.recipe

    def update_model(self, with_suggestions: bool = False) -> str:
        """Train it again if there are newer answers. Returns what the user should know."""
        times = [(stamp(each) or (0, 0))[1] for each in (self.decisions, self.model_file)]
        is_stale = self.model is None or times[0] > times[1]
        if not is_stale and not (with_suggestions and self._suggestions is None):
            return ""
        if not self._is_ours_to_replace():
            self._suggestions = []
            return (
                f"{self.model_file.name} was trained on other sources, so it is left as it is. "
                "Your answers are saved; `smlentf train` with those sources learns from them."
            )
        settings = resolve(self._with_decisions({**self._values, "skip_bad_tracks": True}))
        if self.model is None and read_collection(settings).problems:
            return "There is no model yet. Teach a tag first, with four answers or more."
        system = self.model.header.system if self.model else "cortical"
        trained = train(
            settings, system, self._cores, TrainingFiles(self.model_file if is_stale else None)
        )
        self._suggestions = trained.suggestions
        if is_stale:
            self.model = trained.model
        return ""

    def doubts(self) -> list[tuple[int, Doubt]]:
        """Those that have no answer yet, each with its track's number."""
        collection = read_collection(resolve(self._with_decisions(self._values)))
        done = {(track, name_key(each.tag)) for track, each in self.lessons.answers()}
        found = (
            (self._number.get(each.track.path), each)
            for each in doubts(self._tagger(), collection, self._suggestions or [])
        )
        return [
            (track, each)
            for track, each in found
            if track is not None and (track, name_key(each.tag)) not in done
        ]

    def reasons(self, track: int, tag: str) -> Reasons:
        tagger = self._tagger()
        return reasons(tagger, tagger.with_file_tags(self.library.tracks[track]), tag)

    def tags(self) -> list[str]:
        every = [*self.lessons.tags(), *(self.model.vocabulary if self.model else ())]
        return sorted({name_key(tag): tag for tag in every}.values(), key=name_key)

    def browse(
        self,
        tags: Sequence[str],
        without: Sequence[str],
        like: Sequence[int],
        top: int,
        playlist: str = "",
    ) -> tuple[list[tuple[int, Match]], Path | None]:
        """With the playlist's file, if one is named. It goes into the source's folder."""
        query = Query(tags, without, [Path(self.library.tracks[each].path) for each in like])
        if not (tags or without or like):
            raise SmlentfError("Choose a tag, or a track to find more like.")
        fields = (
            dict(zip(map(name_key, self.model.vocabulary), self.model.fields)) if self.model else {}
        )
        taught = {
            tag: self.lessons.chances(tag)
            for tag in (*tags, *without)
            if fields.get(name_key(tag), TAUGHT).startswith(TAUGHT)
        }
        self.library.decisions = [each for _, each in self.lessons.answers()]
        found = Search(self.library, self.model, query, taught)
        chosen, path = found.best(Limits(top, one_copy=True)), None
        if playlist and chosen:
            if "/" in playlist or "\0" in playlist or len(playlist.encode(errors="replace")) > 200:
                raise SmlentfError("Give the playlist a short name with no slash.")
            first = self.sources[0]
            path = (first if first.is_dir() else first.parent) / f"{playlist}.m3u8"
            guard([Output(path, "a playlist", is_our_playlist)], self.sources, force=False)
            save(path, chosen, found.likeness, self.sources)
        return [(self._number[match.path], match) for _, match in chosen], path

    def plan(self, field: str) -> tuple[list[Change], list[tuple[str, str]]]:
        """What `apply` will write to the files, and the files that cannot take it."""
        tagger = self._tagger()
        planned = plan(tagger, self.sources, TagOptions(), Destinations(field))
        self._planned = list(preview(planned, tagger.failures))
        return self._planned, tagger.failures

    def apply(self) -> tuple[int, list[tuple[str, str]]]:
        """The number of files changed, and those that failed."""
        planned, self._planned, failures = self._planned, [], list[tuple[str, str]]()
        changed = len(list(write(planned, self.model_file, failures)))
        if planned:
            self._written = journals()[-1].id
        return changed, failures

    def undo(self) -> tuple[int, list[tuple[str, str]]]:
        """Of this sitting's last write."""
        if self._written is None:
            raise SmlentfError(
                "Nothing has been written from this page; `smlentf undo` has earlier runs."
            )
        undoing = Undoing(self._written)
        changed = len(list(undoing.changes()))
        self._written = self._written if undoing.failures else None
        return changed, undoing.failures + undoing.left_alone

    def fill_table(self, dry_run: bool) -> Filling:
        return fill(self._tagger(), self.sources[0], None, TagOptions(), dry_run=dry_run)
