"""Cortical views of what the cochlea's filters are too wide to resolve: single partials."""

from itertools import pairwise

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy import fft

from smlentf.core.arrays import Array, Views
from smlentf.features.envelopes import TINY, pooled
from smlentf.io.audio.resample import SAMPLE_RATE

_OCTAVES = (3, 13, 26, 51, 102, 205, 448)  # Bins of a 1024-point spectrum: 50 Hz to 7 kHz.
_INTERVAL_PAIRS = [(a, b) for a in range(1, 5) for b in range(a, 6) if a + 2 * b <= 12]


def _log_spectra(signal: Array, size: int, bins: int, floor: float) -> Array:
    """(frames, bins), with frames a quarter of a window apart."""
    frames = sliding_window_view(signal, size)[:: size // 4] * np.hanning(size).astype(np.float32)
    spectra = np.abs(fft.rfft(frames)[:, :bins])
    return np.log(spectra / (floor * spectra.mean() + TINY) + 1)


def _peaks(spectra: Array, width: int) -> Array:
    """Spectra less their moving average along frequency."""
    sums = np.pad(spectra, ((0, 0), (width // 2 + 1, width // 2)), "symmetric").cumsum(axis=1)
    return spectra - (sums[:, width:] - sums[:, :-width]) / width


def contrast_and_glide(signal: Array) -> Views:
    """By octave: how far partials stand above the noise, and how their pitch slides and wavers."""
    spectra = _log_spectra(signal, 1024, _OCTAVES[-1], 0.02)
    peaks = _peaks(spectra, 11)
    slopes = np.gradient(peaks, axis=1)
    slopes, changes = slopes[2:] + slopes[:-2], peaks[2:] - peaks[:-2]
    contrast, glide = [], []
    for low, high in pairwise(_OCTAVES):
        band, slope = spectra[:, low:high], slopes[:, low:high]
        depth = np.log(np.sqrt(np.square(peaks[:, low:high]).mean(axis=1)) + 1e-3)
        contrast.append(
            np.quantile(
                [depth, band.max(axis=1) - band.mean(axis=1)], [0.1, 0.5, 0.9, 0.98], axis=1
            )
        )
        # The shift along frequency that best explains the change between frames: optical flow.
        shift = (changes[:, low:high] * slope).sum(axis=1) / (np.square(slope).sum(axis=1) + 1e-3)
        speeds = np.log(np.quantile(np.abs(shift), [0.25, 0.5, 0.75, 0.9, 0.98]) + TINY)
        power = np.square(shift).mean() + TINY**2
        glide.append(
            [*speeds, *((shift[lag:] * shift[:-lag]).mean() / power for lag in (2, 3, 5, 8))]
        )
    return {"contrast": np.array(contrast), "glide": np.array(glide)}


def harmony_and_chords(signal: Array) -> Views:
    """Statistics of chroma that do not depend on the key.

    Transposing turns only the phases of chroma's Fourier coefficients. Their sizes give the
    intervals in use; triple products, in which the phases cancel, tell major from minor.
    """
    bins = np.arange(21, 768)
    hertz = bins * SAMPLE_RATE / 4096
    strength = np.maximum(_peaks(_log_spectra(signal, 4096, 900, 0.05), 21)[:, bins], 0) ** 2
    strength /= np.sqrt(hertz + 100)
    semitones = 12 * np.log2(hertz / 440)
    tuning = strength.sum(axis=0) @ np.exp(2j * np.pi * semitones) / (strength.sum() + TINY)
    distance = (semitones[:, None] - np.angle(tuning) / (2 * np.pi) - np.arange(12) + 6) % 12 - 6
    chroma = strength @ np.exp(-((distance / 0.35) ** 2))
    circle = fft.fft(chroma / (chroma.sum(axis=1, keepdims=True) + TINY**2), axis=1)
    intervals = circle[:, 1:7]
    size, power = (
        np.abs(intervals).mean(axis=0) + TINY,
        (np.abs(circle) ** 2).mean(axis=0) + TINY**2,
    )
    harmony = [
        np.log(size),
        np.log(np.abs(pooled(intervals, 8)).mean(axis=0) + TINY),
        np.abs(intervals.mean(axis=0)) / size,
        [np.abs(tuning)],
        *(
            (intervals[lag:] * intervals[:-lag].conj()).real.mean(axis=0) / power[1:7]
            for lag in (2, 4, 8, 16, 32)
        ),
    ]
    a, b = np.array(_INTERVAL_PAIRS).T
    chords = (circle[:, a] * circle[:, b] * circle[:, a + b].conj()).mean(axis=0)
    chords /= np.sqrt(power[a] * power[b] * power[a + b])
    return {
        "harmony": np.concatenate(harmony),
        "chords": np.concatenate([chords.real, chords.imag]),
    }
