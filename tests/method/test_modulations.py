import numpy as np
import pytest
from scipy import signal

from smlentf import extract_features
from smlentf.method.features import cochlea, partials
from smlentf.method.features.modulations import energies
from sounds import melody, tone

PAPER = {"low": 200, "high": 3200, "per_octave": 24, "integration_ms": 2}
RATES = [2, 4, 8, 16, 32, 64, 128, 256]


def spectrogram(samples, block=10**9, **settings):
    blocks = (samples[at : at + block] for at in range(0, len(samples), block))
    return np.vstack(list(cochlea.spectrogram(blocks, **{**PAPER, **settings})))


def modulation_energy(blocks, rates):
    sums, frames = zip(*energies(blocks, rates))
    return np.sum(sums, axis=0) / sum(frames)


def modulations(samples, **settings):
    return extract_features(samples, 16_000, kind="modulations", **settings)["modulations"]


@pytest.mark.parametrize("anti_alias", [False, True])
@pytest.mark.parametrize("per_octave", [24, 36])
@pytest.mark.parametrize("hair_cell", [False, True])
def test_the_kernel_matches_scipys_filters(hair_cell, per_octave, anti_alias):
    samples = np.random.default_rng(0).normal(size=8000)
    sections = cochlea.design(cochlea.centre_frequencies(200, 3200, per_octave))
    waves = np.array([signal.sosfilt(each, samples) for each in sections])
    if hair_cell:
        waves = 1 / (1 + np.exp(-np.diff(waves, prepend=0) / 0.1)) - 0.5
        waves = signal.lfilter([1 - np.exp(-1 / 8)], [1, -np.exp(-1 / 8)], waves)
    inhibited = np.maximum(waves[:-1] - waves[1:], 0)
    expected = signal.lfilter([1 - np.exp(-1 / 32)], [1, -np.exp(-1 / 32)], inhibited)
    for _ in range(3 if anti_alias else 0):
        expected = signal.lfilter(np.ones(16) / 16, [1], expected)
    expected = expected[:, 15::16].T
    found = spectrogram(samples, hair_cell=hair_cell, per_octave=per_octave, anti_alias=anti_alias)
    assert np.linalg.norm(found - expected) < (0.04 if hair_cell else 1e-3) * np.linalg.norm(
        expected
    )


@pytest.mark.parametrize("centre", [250.0, 1000.0, 2500.0])
def test_a_filter_has_the_reference_selectivity(centre):
    octaves = np.array([-1, -0.5, -0.25, 0.1, 0.25, 0.5])
    sections = cochlea.design(np.array([centre]))[0]
    gain = np.abs(signal.sosfreqz(sections, centre * 2**octaves, fs=16_000)[1])
    np.testing.assert_allclose(20 * np.log10(gain), [-16, -10, -5, -18, -21, -26], atol=1.5)
    grid = centre * np.linspace(0.8, 1.2, 2000)
    passed = grid[np.abs(signal.sosfreqz(sections, grid, fs=16_000)[1]) > 2**-0.5]
    assert centre / np.ptp(passed) == pytest.approx(8, abs=0.5)


@pytest.mark.parametrize("hair_cell", [False, True])
@pytest.mark.parametrize("frequency", [300, 800, 2400])
def test_a_tone_lands_in_its_channel(frequency, hair_cell):
    channel = spectrogram(tone(frequency), hair_cell=hair_cell).mean(axis=0).argmax()
    assert abs(channel - 24 * np.log2(frequency / 200)) <= 1.5


@pytest.mark.parametrize("rate", RATES[:6])
def test_amplitude_modulation_lands_in_its_rate(rate):
    matrix = modulations(tone(2000, 9, tremolo=rate))
    assert matrix.shape == (96, 8) and np.linalg.norm(matrix) == pytest.approx(1)
    assert RATES[matrix.sum(axis=0).argmax()] == rate


@pytest.mark.parametrize("carrier", [1016, 2032, 1128, 2936])
def test_a_carrier_near_a_multiple_of_the_frame_rate_is_no_modulation(carrier):
    def shares(frequency, **settings):
        energy = modulations(tone(frequency, 9, tremolo=4), exponent=1, **settings).sum(axis=0)
        return energy / energy.sum()

    nearest = round(carrier, -3)
    folded = RATES.index(abs(carrier - nearest))
    assert shares(carrier, anti_alias=False)[folded] > 2 * shares(nearest)[folded]
    assert shares(carrier)[folded] == pytest.approx(shares(nearest)[folded], rel=0.25)


@pytest.mark.parametrize("rate", [4, 64, 256])
def test_the_droop_of_the_filter_is_made_up_for(rate):
    filtered = plain = np.sin(2 * np.pi * rate * np.arange(8 * 16_000) / 16_000)
    for _ in range(3):
        filtered = signal.lfilter(np.ones(16) / 16, [1], filtered)
    ((expected, _),) = energies([plain[::16, None]], [rate])
    ((found, _),) = energies([filtered[::16, None]], [rate], anti_alias=True)
    assert found == pytest.approx(expected, rel=0.01)


def test_rate_energy_is_that_of_a_convolution_with_the_wavelet():
    envelope = np.random.default_rng(0).normal(size=(2**15, 1)).astype(np.float32)
    time, expected = np.arange(-1500, 1501) / 1000, []
    for rate in RATES[2:]:
        window = np.exp(-((rate * time / 0.64) ** 2))
        wavelet = window * np.exp(2j * np.pi * rate * time) / window.sum()
        expected.append(np.mean(np.abs(signal.fftconvolve(envelope[:, 0], wavelet, "same")) ** 2))
    np.testing.assert_allclose(modulation_energy([envelope], RATES)[0, 2:], expected, rtol=0.04)


@pytest.mark.parametrize("kind", ["modulations", "cortical", "mfcc"])
def test_gain_and_offset_change_nothing(kind):
    # With no noise, the top octave would hold nothing but rounding.
    music = melody() + np.random.default_rng(0).normal(0, 1e-3, len(melody()))
    loud, quiet = (extract_features(x, 16_000, kind=kind) for x in (music, 0.01 * music + 0.002))
    for name in loud:
        np.testing.assert_allclose(quiet[name], loud[name], atol=5e-3, rtol=5e-3, err_msg=name)


@pytest.mark.parametrize("block", [7, 1000, 4099])
def test_block_size_changes_nothing(block):
    samples = melody(9).astype(np.float32)
    blocks = (samples[at : at + block] for at in range(0, len(samples), block))
    energy = modulation_energy(cochlea.spectrogram(blocks, hair_cell=True, **PAPER), RATES)
    np.testing.assert_array_equal(
        energy, modulation_energy([spectrogram(samples, hair_cell=True)], RATES)
    )


def test_an_excerpt_is_the_middle():
    whole = np.concatenate([tone(300, 3), melody(4), tone(900, 3)])
    np.testing.assert_allclose(
        modulations(whole, excerpt_seconds=4), modulations(melody(4)), atol=1e-5
    )


def triad(root, third):
    return sum(tone(root * 2 ** (step / 12)) for step in (0, third, 7)).astype(np.float32)


def test_chords_tell_major_from_minor_in_any_key():
    major, moved, minor = (
        partials.harmony_and_chords(triad(*each))["chords"]
        for each in ((440, 4), (587.33, 4), (440, 3))
    )
    assert np.linalg.norm(major - moved) < 0.3 * np.linalg.norm(major - minor)


def test_glide_hears_vibrato():
    time = np.arange(64_000) / 16_000
    steady, wavering = (
        np.sin(2 * np.pi * 1200 * time + depth * np.sin(2 * np.pi * 5 * time)).astype(np.float32)
        for depth in (0, 3)
    )
    speeds = [partials.contrast_and_glide(each)["glide"][3, 1] for each in (steady, wavering)]
    assert speeds[1] > speeds[0] + 2


@pytest.mark.parametrize("kind", ["modulations", "cortical", "mfcc"])
def test_extreme_but_valid_signals_give_finite_features(kind):
    click = np.zeros(64_000)
    click[::799] = 1
    long_silence = np.concatenate([np.zeros(50 * 16_000), melody(3)])
    for samples in (click, long_silence, tone(7900, 3), tone(20, 3)):
        assert all(
            np.isfinite(view).all()
            for view in extract_features(samples, 16_000, kind=kind).values()
        )
