"""The batches of the target `tags`.

Only the main process reads the source. It leaves a list for each batch, so that a cluster's jobs
need not each go through a million files.
"""

import json
from functools import cached_property
from pathlib import Path
from typing import Any

import msgspec
from msgspec.structs import replace

from smlentf.core.errors import SmlentfError
from smlentf.core.settings import Settings
from smlentf.core.tracks import Collection, Source
from smlentf.io.files import digest, identity, stamp, write_text
from smlentf.pipeline.batches import BATCH_SIZE, Batches
from smlentf.systems.configure import part_files
from smlentf.systems.parts import Features

_LARGE, _LARGE_BATCH = 100_000, 1000  # Tracks.
_INDEX = "batches"


class Untagged:
    def __init__(self, settings: Settings, reads_source: bool) -> None:
        self._settings, self._reads_source = settings, reads_source
        self._listings: dict[str, str] = {}
        self.notes: list[str] = []

    def _place(self, name: str) -> Path:
        return self._settings.results_folder / f"work/untagged/{name}.json"

    @property
    def model_file(self) -> Path:
        """Return the model that tags the music: the user's own, or the one that the run trains."""
        return Path(self._settings.model or self._settings.results_folder / "model.smlentf")

    @property
    def given(self) -> dict[str, Any]:
        """Return those of the user's settings that a trained model takes."""
        from smlentf.model.tagger import ADJUSTABLE

        settings = self._settings
        names = {*ADJUSTABLE, *part_files(settings)} - {"weights"}  # A rule supplies those.
        return settings.pick(*sorted(names.intersection(settings.given)))

    @cached_property
    def features(self) -> tuple[Features, ...]:
        """Return the feature sets of the user's own model, or nothing if the run trains one."""
        from smlentf.model.loading import load_model

        return load_model(self.model_file).system.features if self._settings.model else ()

    def _list(self) -> dict[str, tuple[str, float]]:
        """Read the source as `smlentf tag` would, and make the list of each batch."""
        from smlentf.library.answers import load_answers, lost_answers
        from smlentf.library.sources import sources_to_tag
        from smlentf.model.loading import load_model
        from smlentf.model.tagger import settings_for

        if not (path := (settings := self._settings).untagged):
            raise SmlentfError("The target `tags` needs the music to tag: set untagged=SOURCE.")
        if not stamp(path):
            raise SmlentfError(f"{path}: no such file or folder; correct the setting untagged.")
        if settings.model:  # A bad one is then reported once, and not by every job.
            settings = settings_for(load_model(settings.model), self.given)
        (about, tracks, _), scan = sources_to_tag([Path(path)], settings)
        failures = [f"{failure}." for failure in scan.failures]
        if not tracks:
            raise SmlentfError("\n".join(failures))
        self.notes += about.notes + failures + lost_answers(load_answers(settings), [], [])
        about = Collection(about.source, fields=about.fields, read=about.read)
        batches, stamps = Batches(tracks), {t.path: identity(t.path) for t in tracks}
        if (size := self._settings.tracks_per_job) == "auto":
            size = _LARGE_BATCH if len(tracks) > _LARGE else BATCH_SIZE
        found = {}
        for batch in batches.of_size(size):
            own = [replace(track, row=0, facts=()) for track in batches.tracks(batch)]
            listed = msgspec.to_builtins(Source(about, own), order="deterministic")
            self._listings[batch], seen = json.dumps(listed), [stamps[t.path] for t in own]
            megabytes = sum(each[0] for each in seen if each) / 2**20
            found[batch] = digest(self._listings[batch], seen), megabytes
        return found

    @cached_property
    def batches(self) -> dict[str, tuple[str, float]]:
        """Return each batch with a hash of its list and its files, and its audio's megabytes."""
        if self._reads_source:
            return self._list()
        return dict(json.loads(self._place(_INDEX).read_bytes()))

    def leave_lists(self) -> None:
        """Write the lists for the jobs, and remove the files of batches that are gone."""
        texts = {_INDEX: json.dumps(self.batches)} | self._listings
        for name, text in texts.items():
            place = self._place(name)
            if not place.exists() or place.read_bytes() != text.encode():
                write_text(place, text)
        work = self._settings.results_folder / "work"
        for place in (*work.glob("untagged/*.json"), *work.glob("tagged/*.parquet")):
            if place.stem not in texts:
                place.unlink()

    def arguments(self, batch: str = _INDEX) -> dict[str, Any]:
        return {"listing": str(self._place(batch))}
