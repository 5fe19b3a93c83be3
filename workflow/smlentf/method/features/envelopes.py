"""Cortical views of a log auditory spectrogram: how its envelopes move in time and frequency.

Every function takes `levels`, of shape (96 channels, frames), at 100 frames a second.
"""

from functools import cache
from itertools import pairwise

import numpy as np
from scipy import fft

from smlentf.core.arrays import Array, Views
from smlentf.method.features.spectra import TINY
from smlentf.method.native.jit import kernel

FRAME_RATE = 100
CHANNELS = 96
LOW, HIGH = 50.0, 7000.0
PER_OCTAVE = float(CHANNELS / np.log2(HIGH / LOW))

_BANDS = 6
_POSITIONS = 4  # Of each spectral filter, in a band.
_SCALES = (0.25, 0.5, 1, 2, 4)  # Cycles an octave.
_RATES = (1, 2, 4, 8, 16, 32)  # Hz.
_PULSE_LAGS = np.round(np.geomspace(10, 800, 13)).astype(int)


def pooled(array: Array, size: int) -> Array:
    """Means of each `size` neighbouring rows."""
    whole = len(array) // size
    return array[: whole * size].reshape(whole, size, *array.shape[1:]).mean(axis=1)


def bell(x: Array) -> Array:
    """exp(-x^2), without the tails: arithmetic is slow in the denormal range."""
    return np.exp(-np.square(x)) * (np.abs(x) < 4.5)


@cache
def _spectral_filters() -> Array:
    """(filters x positions, channels): a low-pass, then each scale's Gabor filter in two parts.

    These are its real and imaginary parts, which give the responses both up and down.
    """
    octaves = (np.arange(CHANNELS) - np.arange(1.5, CHANNELS, 4)[:, None]) / PER_OCTAVE
    filters = [bell(octaves / 0.2)]
    for scale in _SCALES:
        window = bell(octaves * scale / 0.64)
        ripple = window * np.exp(2j * np.pi * scale * octaves)
        ripple -= window * (ripple.sum(axis=1) / window.sum(axis=1))[:, None]
        filters += [ripple.real, ripple.imag]
    return np.vstack(filters).astype(np.float32)


@kernel("f4[:, :, ::1](f4[:, :, :, :, ::1])")
def _sizes(parts: Array) -> Array:
    """From (filters, bands, positions, real and imaginary, times), summed over the positions."""
    filters, bands, positions, _, times = parts.shape
    out = np.zeros((filters, bands, times), np.float32)
    for band in range(bands):
        for position in range(positions):
            a, b, low = parts[0, band, position, 0], parts[0, band, position, 1], out[0, band]
            for t in range(times):
                low[t] += np.sqrt(a[t] * a[t] + b[t] * b[t])
            for at in range(1, filters, 2):
                a, b = parts[at, band, position, 0], parts[at, band, position, 1]
                c, d = parts[at + 1, band, position, 0], parts[at + 1, band, position, 1]
                up, down = out[at, band], out[at + 1, band]
                for t in range(times):
                    up[t] += np.sqrt((a[t] - d[t]) ** 2 + (b[t] + c[t]) ** 2)
                    down[t] += np.sqrt((a[t] + d[t]) ** 2 + (b[t] - c[t]) ** 2)
    return out


def ripples(levels: Array) -> Views:
    """Spectro-temporal Gabor responses by rate, scale, direction and band.

    Their mean size is the texture of the sound; how much it varies is a second-order modulation.
    """
    frames = fft.next_fast_len(levels.shape[1], real=True)
    spectrum = fft.rfft(levels - levels.mean(axis=1, keepdims=True), frames)
    frequencies = fft.rfftfreq(frames, 1 / FRAME_RATE).astype(np.float32)
    means, variations = [], []
    for rate in _RATES:
        # Nothing passes above twice the rate, so a shorter inverse transform loses nothing.
        bins = np.searchsorted(frequencies, 2 * rate)
        gain = np.exp(-((0.64 * np.pi * (frequencies[:bins] / rate - 1)) ** 2))
        moving = fft.ifft(spectrum[:, :bins] * gain, fft.next_fast_len(int(bins)), norm="forward")
        times = moving.shape[1]
        parts = _spectral_filters() @ np.hstack([moving.real, moving.imag])
        sizes = _sizes(parts.reshape(-1, _BANDS, _POSITIONS, 2, times))
        envelope = sizes.reshape(-1, times) / (_POSITIONS * frames)
        mean = envelope.mean(axis=1) + TINY
        means.append(np.log(mean))
        variations.append(np.log(envelope.std(axis=1) / mean + TINY))
    return {
        "slow_ripples": np.array(means[:3]),
        "fast_ripples": np.array(means[3:]),
        "ripple_variation": np.array(variations),
    }


def attack(levels: Array) -> Array:
    """Whether levels rise faster than they fall, and how suddenly, by lag and band."""
    rows = []
    for lag in (1, 2, 4, 8, 16, 32):
        change = (levels[:, lag:] - levels[:, :-lag]).reshape(8, -1)
        spread = np.sqrt(np.vecdot(change, change) / change.shape[1]) + TINY
        skew = np.vecdot(change * change, change) / change.shape[1] / spread**3
        rows += [skew, np.log(np.abs(change, out=change).mean(axis=1) / spread + TINY)]
    return np.array(rows)


def pulse(levels: Array) -> Array:
    """How regular the onsets are: the swing of their autocorrelation, by lag and band."""
    onsets = pooled(np.maximum(levels[:, 2:] - levels[:, :-2], 0), CHANNELS // _BANDS)
    onsets = np.vstack([onsets, onsets.mean(axis=0)])
    frames = onsets.shape[1]
    padded = fft.next_fast_len(2 * frames, real=True)
    power = np.abs(fft.rfft(onsets - onsets.mean(axis=1, keepdims=True), padded)) ** 2
    correlation = fft.irfft(power, padded)
    correlation /= correlation[:, :1] + TINY
    # A clip too short for the long lags repeats the longest that it has.
    spans = [(a, b) for a, b in pairwise(_PULSE_LAGS) if b <= frames / 2]
    spans += spans[-1:] * (len(_PULSE_LAGS) - 1 - len(spans))
    return np.log(np.array([correlation[:, a:b].std(axis=1) for a, b in spans]) + TINY)
