"""The batches of the target `tags`.

Only the main process reads the source. It leaves a list for each batch, so that a cluster's jobs
need not each go through a million files.
"""

import json
from functools import cached_property
from pathlib import Path
from typing import Any

from smlentf.core.errors import SmlentfError
from smlentf.core.settings import Settings
from smlentf.io.files import digest, stamp, write_text
from smlentf.pipeline.batches import BATCH_SIZE, Batches

_LARGE, _LARGE_BATCH = 100_000, 1000  # Tracks.
_INDEX = "batches"


class Untagged:
    def __init__(self, settings: Settings, reads_source: bool) -> None:
        self._settings, self._reads_source = settings, reads_source
        self._listings: dict[str, str] = {}
        self.notes: list[str] = []

    def _place(self, name: str) -> Path:
        return self._settings.results_folder / f"work/untagged/{name}.json"

    @cached_property
    def _listed(self) -> tuple[Batches, int]:
        from smlentf.io.sources.listing import list_tracks

        if not (source := self._settings.untagged):
            raise SmlentfError("The target `tags` needs the music to tag: set untagged=SOURCE.")
        if not stamp(source):
            raise SmlentfError(f"{source}: no such file or folder; correct the setting untagged.")
        scan, notes = list_tracks([Path(source)], self._settings)
        failures = [f"{place}: {cause}." for place, cause in scan.failures]
        if not scan.tracks:
            raise SmlentfError("\n".join(failures))
        self.notes += notes + failures
        return Batches(scan.tracks), len(scan.tracks)

    def _listing(self, batch: str) -> str:
        batches, _ = self._listed
        rows = [
            [t.id, t.path, t.artist, t.album, sorted(t.tags), stamp(t.path)]
            for t in batches.tracks(batch)
        ]
        return json.dumps(rows)

    @cached_property
    def batches(self) -> dict[str, tuple[str, float]]:
        """Each with a hash of its list, and the megabytes of its audio."""
        if not self._reads_source:
            return dict(json.loads(self._place(_INDEX).read_bytes()))
        batches, tracks = self._listed
        size = self._settings.tracks_per_job
        if size == "auto":
            size = _LARGE_BATCH if tracks > _LARGE else BATCH_SIZE
        self._listings = {batch: self._listing(batch) for batch in batches.of_size(size)}
        found = {}
        for batch, text in self._listings.items():
            rows = json.loads(text)
            found[batch] = digest(text), sum(row[-1][0] for row in rows if row[-1]) / 2**20
        return found

    def leave_lists(self) -> None:
        """For the jobs. The files of batches that are gone are removed."""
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
