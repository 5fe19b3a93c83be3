"""The compiled kernels of the cortical views, against plain NumPy and SciPy."""

import numpy as np
import pytest
from numpy.lib.stride_tricks import sliding_window_view
from scipy.ndimage import uniform_filter1d

from smlentf.method.features import cochlea, envelopes, partials, spectra


def noise(*shape):
    return np.random.default_rng(0).normal(size=shape).astype(np.float32)


def plain_log_spectra(signal, size, bins, floor):
    frames = sliding_window_view(signal.astype(float), size)[:: size // 4]
    sizes = np.abs(np.fft.rfft(frames * np.hanning(size)))[:, :bins]
    return np.log1p(sizes / (floor * sizes.mean() + spectra.TINY))


def plain_peaks(rows, width):
    return rows - uniform_filter1d(rows, width, axis=1, mode="reflect")


def test_the_logarithm_is_right_to_single_precision():
    values = np.append(np.geomspace(1e-9, 1e12, 799), 0).astype(np.float32)
    expected = np.log1p(values.astype(float) / 0.3)
    np.testing.assert_allclose(spectra.compressed(values, 0.3), expected, rtol=1e-6, atol=2e-7)


@pytest.mark.parametrize("samples", [4096, 48_000, 50_001])
@pytest.mark.parametrize("size, bins", [(1024, 448), (4096, 900)])
def test_spectra_match_numpys_transform(size, bins, samples):
    signal = noise(samples)
    expected = plain_log_spectra(signal, size, bins, 0.02)
    found = spectra.log_spectra(signal, size, bins, 0.02)
    np.testing.assert_allclose(spectra.in_order(found, len(expected)), expected, atol=1e-4)
    peaks = spectra.in_order(partials._peaks(found, 21), len(expected))
    np.testing.assert_allclose(peaks, plain_peaks(expected, 21), atol=1e-4)


def test_bands_match_plain_sums():
    signal, edges = noise(50_001), np.array([3, 13, 100, 448])
    rows = plain_log_spectra(signal, 1024, 448, 0.02)
    peaks = plain_peaks(rows, 11)
    change, slope = peaks[2:] - peaks[:-2], np.gradient(peaks[2:] + peaks[:-2], axis=1)
    lanes = spectra.log_spectra(signal, 1024, 448, 0.02, overlap=2)
    found = spectra.in_order(partials._by_band(lanes, partials._peaks(lanes, 11), edges), len(rows))
    for band, bins in enumerate(map(slice, edges[:-1], edges[1:])):
        squares, height, shift = found[:, :, band].T
        np.testing.assert_allclose(squares, np.square(peaks[:, bins]).mean(axis=1), atol=1e-4)
        np.testing.assert_allclose(height, rows[:, bins].max(1) - rows[:, bins].mean(1), atol=1e-4)
        flow = (change * slope)[:, bins].sum(1) / (np.square(slope)[:, bins].sum(1) + 1e-3)
        np.testing.assert_allclose(shift[:-2], flow, atol=1e-4)


def test_quantiles_match_numpys():
    rows, shares = noise(3, 101), [0.1, 0.5, 0.98]
    expected = np.quantile(rows, shares, axis=1).T
    np.testing.assert_allclose(partials._quantiles(rows, shares), expected, atol=1e-6)


def test_ripple_sizes_are_those_of_complex_filters():
    parts = noise(5, 2, 3, 2, 37)
    low, real, imaginary = (
        each[..., 0, :] + 1j * each[..., 1, :] for each in (parts[:1], parts[1::2], parts[2::2])
    )
    found = envelopes._sizes(parts)
    for own, response in [
        (found[:1], low),
        (found[1::2], real + 1j * imaginary),
        (found[2::2], real - 1j * imaginary),
    ]:
        np.testing.assert_allclose(own, np.abs(response).sum(axis=2), rtol=1e-5)


def test_pooled_frames_of_the_cochlea_are_means():
    def frames(pool):
        settings = {"low": 50, "high": 7000, "per_octave": 10, "integration_ms": 2}
        blocks = np.array_split(noise(8100), 7)
        return np.vstack(list(cochlea.spectrogram(blocks, hair_cell=False, pool=pool, **settings)))

    np.testing.assert_allclose(frames(10), envelopes.pooled(frames(1), 10), rtol=1e-4)
