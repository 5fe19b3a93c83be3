"""List the batches of the target `tags`.

Each batch's list is a file and an input of its job, so that a cluster's jobs need not each go
through a million files.
"""

import json
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Any

import msgspec
from msgspec.structs import replace

from smlentf.core.errors import SmlentfError, short_errors, warn
from smlentf.core.files import digest, identity, stamp, write_text
from smlentf.core.settings import Settings
from smlentf.core.tracks import Collection
from smlentf.library.answers import load_answers, lost_answers, with_answers_of
from smlentf.library.library import Library
from smlentf.method.parts import Part
from smlentf.pipeline.batches import BATCH_SIZE, of_size
from smlentf.systems.configure import part_files, portable
from smlentf.tagging.model.loading import load_model
from smlentf.tagging.model.tagged_table import adjustments
from smlentf.tagging.model.tagger import settings_for

_LARGE, _LARGE_BATCH = 100_000, 1000  # Tracks.


class Untagged:
    def __init__(self, settings: Settings, folder: str) -> None:
        self._settings, self._folder = settings, Path(folder)
        self.settings = portable(adjustments(settings))

    @cached_property
    @short_errors()
    def parts(self) -> list[Part]:
        """Return the parts of the user's own model, or nothing if the run trains one."""
        return load_model(self._settings.model).system.parts if self._settings.model else []

    @cached_property
    @short_errors()
    def other_files(self) -> str:
        """Return a hash that changes with the user's model, answers or tables of embeddings."""
        settings = with_answers_of(self._settings.model_file, self._settings)
        tables = [file for files in part_files(settings).values() for file in files]
        stamps = [stamp(path) for path in (settings.model, settings.decisions, *tables) if path]
        return f"model and answers {digest(stamps, [a.audio for a in load_answers(settings)])}"

    def _read(self) -> Collection:
        """Read the source as `smlentf tag` would."""
        settings = self._settings
        if not (path := settings.untagged):
            raise SmlentfError("The target `tags` needs the music to tag: set untagged=SOURCE.")
        if not stamp(path):
            raise SmlentfError(f"{path}: no such file or folder; correct the setting untagged.")
        if settings.model:  # A bad one is then reported once, and not by every job.
            settings = settings_for(load_model(settings.model), adjustments(settings))
        library = Library.open(settings, [Path(path)])
        about, failures = library.about, [f"{failure}." for failure in library.failures]
        if not about.entries:
            raise SmlentfError("\n".join(failures))
        warn(about.notes + failures + lost_answers(load_answers(settings), [], []))
        return about

    @cached_property
    @short_errors()
    def batches(self) -> list[str]:
        """Return the batches' names, and write each list that has changed."""
        about = self._read()
        tracks = about.entries
        size = self._settings.tracks_per_job
        if size == "auto":
            size = _LARGE_BATCH if len(tracks) > _LARGE else BATCH_SIZE
        batches = of_size(tracks, size)
        for name, batch in batches.items():
            entries = [replace(track, row=0, facts=()) for track in batch]
            source = Collection(about.source, entries=entries, fields=about.fields, read=about.read)
            listing = {
                "source": msgspec.to_builtins(source, order="deterministic"),
                "files": [identity(track.path) for track in batch],
            }
            if self._listing(name) != json.loads(text := json.dumps(listing)):
                write_text(self._folder / f"{name}.json", text)
        return list(batches)

    def _listing(self, batch: str) -> dict[str, Any]:
        with suppress(FileNotFoundError, ValueError):
            return dict(json.loads((self._folder / f"{batch}.json").read_bytes()))
        return {}

    def megabytes(self, batch: str) -> float:
        return sum(file[0] for file in self._listing(batch)["files"] if file) / 2**20
