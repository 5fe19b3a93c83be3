"""Cortical views of what the cochlea's filters are too wide to resolve: single partials."""

import numpy as np
from scipy import fft

from smlentf.core.arrays import SAMPLE_RATE, Array, Views
from smlentf.method.features.envelopes import bell, pooled
from smlentf.method.features.spectra import TINY, frame_count, in_order, log_spectra
from smlentf.method.native.jit import kernel
from smlentf.method.native.lanes import LANES, larger, load, spread, store

_OCTAVES = (3, 13, 26, 51, 102, 205, 448)  # Bins of a 1024-point spectrum: 50 Hz to 7 kHz.
_INTERVAL_PAIRS = [(a, b) for a in range(1, 5) for b in range(a, 6) if a + 2 * b <= 12]
_GLIDE_LAG = 2  # Frames.


@kernel("f4[:, :, ::1](f4[:, :, ::1], i8)")
def _peaks(spectra: Array, width: int) -> Array:
    """Spectra less their moving average along frequency, which is mirrored at the ends."""
    peaks, (steps, bins, _), half = np.empty_like(spectra), spectra.shape, width // 2
    for step in range(steps):
        row, total = spectra[step], spread(0)
        for k in range(-half, half + 1):
            total += load(row, max(k, -1 - k) * LANES)
        for k in range(bins):
            store(
                peaks, (step * bins + k) * LANES, load(row, k * LANES) - total * spread(1 / width)
            )
            entering, leaving = k + half + 1, k - half
            entering, leaving = min(entering, 2 * bins - 1 - entering), max(leaving, -1 - leaving)
            total += load(row, entering * LANES) - load(row, leaving * LANES)
    return peaks


@kernel("f4[:, :, :, ::1](f4[:, :, ::1], f4[:, :, ::1], i8[::1])")
def _by_band(spectra: Array, peaks: Array, edges: Array) -> Array:
    """(steps, 3, bands, lanes): the peaks' mean square, the highest bin over the mean, and shift.

    That is the shift along frequency that best explains the change between frames: optical flow.
    """
    steps, last = len(spectra) - _GLIDE_LAG, spectra.shape[1] - 1
    out = np.empty((steps, 3, len(edges) - 1, LANES), np.float32)
    for step in range(steps):
        row, now, later = spectra[step], peaks[step], peaks[step + _GLIDE_LAG]
        for band in range(len(edges) - 1):
            squares = total = highest = along = steepness = spread(0)
            for k in range(edges[band], edges[band + 1]):
                at, below, above = k * LANES, (k - 1) * LANES, min(k + 1, last) * LANES
                slope = (load(now, above) + load(later, above)) - (
                    load(now, below) + load(later, below)
                )
                slope = slope * spread(0.5 if k < last else 1.0)
                squares += load(now, at) * load(now, at)
                total, highest = total + load(row, at), larger(highest, load(row, at))
                along += (load(later, at) - load(now, at)) * slope
                steepness += slope * slope
            size = spread(edges[band + 1] - edges[band])
            store(out[step, 0], band * LANES, squares / size)
            store(out[step, 1], band * LANES, highest - total / size)
            store(out[step, 2], band * LANES, along / (steepness + spread(1e-3)))
    return out


def _quantiles(rows: Array, shares: list[float]) -> Array:
    """Along the last axis, as `np.quantile` gives them. Sorting is faster on rows this short."""
    rows, places = np.sort(rows), np.array(shares) * (rows.shape[-1] - 1)
    below = places.astype(int)
    return rows[..., below] + (places - below) * (rows[..., below + 1] - rows[..., below])


def contrast_and_glide(signal: Array) -> Views:
    """By octave: how far partials stand above the noise, and how their pitch slides and wavers."""
    spectra = log_spectra(signal, 1024, _OCTAVES[-1], 0.02, overlap=_GLIDE_LAG)
    found = _by_band(spectra, _peaks(spectra, 11), np.array(_OCTAVES))
    squares, height, shift = np.moveaxis(in_order(found, frame_count(signal, 1024)), 0, -1).copy()
    depth, shift = np.log(np.sqrt(squares) + 1e-3), shift[:, :-_GLIDE_LAG]
    contrast = np.stack([_quantiles(each, [0.1, 0.5, 0.9, 0.98]) for each in (depth, height)], -1)
    speeds = np.log(_quantiles(np.abs(shift), [0.25, 0.5, 0.75, 0.9, 0.98]) + TINY)
    power = np.square(shift).mean(axis=1) + TINY**2
    steadiness = [(shift[:, lag:] * shift[:, :-lag]).mean(axis=1) / power for lag in (2, 3, 5, 8)]
    return {"contrast": contrast, "glide": np.column_stack([speeds, *steadiness])}


def harmony_and_chords(signal: Array) -> Views:
    """Statistics of chroma that do not depend on the key.

    Transposing turns only the phases of chroma's Fourier coefficients. Their sizes give the
    intervals in use; triple products, in which the phases cancel, tell major from minor.
    """
    low, high = 21, 768
    hertz = np.arange(low, high) * SAMPLE_RATE / 4096
    peaks = _peaks(log_spectra(signal, 4096, 900, 0.05), 21)
    strength = np.square(np.maximum(peaks, 0, out=peaks), out=peaks)[:, low:high]
    weights, semitones = 1 / np.sqrt(hertz + 100), 12 * np.log2(hertz / 440)
    by_bin = strength.sum(axis=0).sum(axis=1) * weights
    tuning = by_bin @ np.exp(2j * np.pi * semitones) / (by_bin.sum() + TINY)
    distance = (semitones - np.angle(tuning) / (2 * np.pi) - np.arange(12)[:, None] + 6) % 12 - 6
    classes = (weights * bell(distance / 0.35)).astype(np.float32)
    chroma = in_order(classes @ strength, frame_count(signal, 4096)).astype(float)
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
