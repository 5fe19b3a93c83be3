"""The synthetic demo's table. Each piece is a recipe, and its tags state the recipe."""

import random
from dataclasses import dataclass
from pathlib import Path

from smlentf.core.settings import Settings
from smlentf.core.tracks import Collection, Label, Track

INSTRUMENTS = ("flute", "strings", "guitar", "bells", "organ")
_PIECES_PER_BAND = 4


@dataclass(frozen=True)
class Piece:
    name: str
    band: str
    seed: int
    instruments: tuple[str, ...]
    tempo: float  # Beats a minute.
    root: float  # A MIDI note.
    minor: bool
    drums: bool
    bass: bool
    tremolo: bool
    distorted: bool

    def tags(self) -> list[str]:
        facts = {
            "slow": self.tempo < 95,
            "fast": self.tempo > 130,
            "low": self.root < 55,
            "high": self.root > 65,
            "major": not self.minor,
            "minor": self.minor,
            "drums": self.drums,
            "bass": self.bass,
            "tremolo": self.tremolo,
            "distorted": self.distorted,
        }
        return [*self.instruments, *(tag for tag, true in facts.items() if true)]


def compose(seed: int, count: int) -> list[Piece]:
    """Tempo and register vary smoothly, and tags lean on each other, so none is trivial."""
    pieces = []
    for number in range(count):
        band = number // _PIECES_PER_BAND
        favourite = random.Random(f"{seed} band {band}").choice(INSTRUMENTS)
        rng = random.Random(f"{seed} piece {number}")
        instruments = tuple(sorted({favourite, rng.choice(INSTRUMENTS)}))
        tempo = rng.uniform(60, 170)
        pieces.append(
            Piece(
                name=f"piece-{number:03}.wav",
                band=f"Synthetic band {band:02}",
                seed=rng.getrandbits(32),
                instruments=instruments,
                tempo=tempo,
                root=rng.uniform(46, 74),
                minor=rng.random() < 0.7 - tempo / 500,
                drums=rng.random() < tempo / 230,
                bass=rng.random() < 0.4,
                tremolo=rng.random() < (0.5 if "organ" in instruments else 0.15),
                distorted=rng.random() < (0.5 if "guitar" in instruments else 0.08),
            )
        )
    return pieces


def read(settings: Settings) -> Collection:
    folder = Path(settings.data_dir or "")
    entries = [
        Track(piece.name, str(folder / piece.name), tuple(map(Label, piece.tags())), piece.band)
        for piece in compose(settings.seed, settings.demo_tracks)
    ]
    return Collection("the synthetic demo", entries=entries)
