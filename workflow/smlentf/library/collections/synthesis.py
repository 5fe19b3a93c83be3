"""Render the synthetic demo's pieces."""

import wave
from pathlib import Path

import numpy as np

from smlentf.core.arrays import Array
from smlentf.core.files import atomic
from smlentf.library.collections.demo import Piece, compose
from smlentf.library.tables.escaping import write_csv

_RATE, _SECONDS = 16_000, 8
_SCALES = {False: (0, 2, 4, 7, 9, 12, 4, 7), True: (0, 3, 5, 7, 10, 12, 3, 7)}
# Partials as (frequency ratio, amplitude), the attack in seconds, and the decay a second.
_VOICES = {
    "flute": (((1, 1), (2, 0.2), (3, 0.06)), 0.06, 0.5),
    "strings": (tuple((h, 1 / h) for h in range(1, 10)), 0.15, 0.2),
    "guitar": (tuple((h, h**-1.3) for h in range(1, 8)), 0.004, 6),
    "bells": (((1, 1), (2.76, 0.6), (5.4, 0.3)), 0.002, 4),
    "organ": (((1, 1), (2, 0.8), (4, 0.6), (6, 0.3)), 0.01, 0),
    "bass": (((1, 1), (2, 0.6), (3, 0.4), (4, 0.2)), 0.01, 3),
}


def _line(
    voice: str, root: float, piece: Piece, per_beat: int, random: np.random.Generator
) -> Array:
    partials, attack, decay = _VOICES[voice]
    time, length = np.arange(_RATE * _SECONDS) / _RATE, 60 / piece.tempo / per_beat
    note, age = (time // length).astype(int), time % length
    hertz = 440 * 2 ** ((root + random.choice(_SCALES[piece.minor], note[-1] + 1)[note] - 69) / 12)
    signal = np.zeros(len(time))
    for ratio, size in partials:
        signal += (
            size
            * random.uniform(0.5, 1.5)
            * (ratio * hertz < _RATE / 2)
            * np.sin(2 * np.pi * ratio * hertz * age)
        )
    signal *= (
        np.minimum(age / attack, 1) * np.exp(-decay * age) * np.minimum((length - age) / 0.01, 1)
    )
    return signal / signal.std()


def render(piece: Piece) -> Array:
    random = np.random.default_rng(piece.seed)
    time, beat = np.arange(_RATE * _SECONDS) / _RATE, 60 / piece.tempo
    mix = np.zeros(len(time))
    for voice in piece.instruments:
        mix += random.uniform(0.4, 1) * _line(
            voice, piece.root, piece, int(random.integers(1, 3)), random
        )
    if piece.tremolo:
        mix *= 1 + random.uniform(0.3, 0.8) * np.sin(2 * np.pi * random.uniform(6, 12) * time)
    if piece.distorted:
        mix = np.tanh(random.uniform(2, 6) * mix)
    if piece.bass:
        mix += random.uniform(0.3, 0.8) * _line("bass", 36 + piece.root % 12, piece, 1, random)
    if piece.drums:
        kick = np.sin(2 * np.pi * 70 * (time % beat)) * np.exp(-25 * (time % beat))
        snare = random.normal(size=len(time)) * np.exp(-35 * (time % (beat / 2)))
        mix += random.uniform(0.5, 2) * (kick + snare)
    mix += random.uniform(0.01, 0.15) * random.normal(size=len(time))
    return 0.9 * mix / np.abs(mix).max()


def write_demo(folder: Path, seed: int, count: int) -> None:
    """The audio, and last of all `tracks.csv`, which marks the folder as whole."""
    pieces = compose(seed, count)
    for piece in pieces:
        with atomic(folder / piece.name) as partial, wave.open(str(partial), "wb") as file:
            file.setparams((1, 2, _RATE, 0, "NONE", ""))
            file.writeframes((render(piece) * 32767).astype("<i2").tobytes())
    rows = [(piece.name, piece.band, "; ".join(piece.tags())) for piece in pieces]
    write_csv(folder / "tracks.csv", [("path", "artist", "tags"), *rows])
