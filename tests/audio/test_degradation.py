import av
import numpy as np
import pytest

from smlentf import SmlentfError, extract_features
from smlentf.audio.degradation import degraded
from smlentf.audio.sound import plain_samples
from smlentf.systems.configure import resolve
from sounds import melody, tone, write_audio

RATE = 44_100


def before_and_after(tmp_path, signal, degradation):
    path = write_audio(tmp_path / "a.wav", signal, RATE, "stereo", "pcm_f32le")
    content = path.read_bytes()
    with degraded(path, degradation) as copy:
        after = plain_samples(copy, RATE)
    assert path.read_bytes() == content and not copy.exists()
    np.testing.assert_allclose(before := plain_samples(path, RATE), signal, atol=1e-6)
    return before, after


@pytest.mark.parametrize("decibels", [-5, 10, 40])
def test_noise_has_the_stated_ratio_and_is_the_same_each_time(tmp_path, decibels):
    before, after = before_and_after(tmp_path, melody(5, RATE), f"noise_{decibels}")
    assert 20 * np.log10(before.std() / (after - before).std()) == pytest.approx(decibels, abs=0.1)
    assert np.array_equal(
        after, before_and_after(tmp_path, melody(5, RATE), f"noise_{decibels}")[1]
    )


@pytest.mark.parametrize(("hertz", "decibels"), [(250, 0), (1000, -3), (2000, -24)])
def test_the_low_pass_is_a_butterworth_filter_of_the_fourth_order(tmp_path, hertz, decibels):
    before, after = before_and_after(tmp_path, tone(hertz, 4, RATE), "lowpass_1000")
    assert 20 * np.log10(after.std() / before.std()) == pytest.approx(decibels, abs=0.4)


@pytest.mark.parametrize("kilobits", [8, 32, 128])
def test_mp3_has_the_stated_bit_rate_and_keeps_the_sound_in_place(tmp_path, kilobits):
    before, after = before_and_after(tmp_path, tone(440, 4, RATE), f"mp3_{kilobits}")
    assert 0.95 < np.corrcoef(before[:-2000], after[: len(before) - 2000])[0, 1] < 1
    with degraded(tmp_path / "a.wav", f"mp3_{kilobits}") as copy, av.open(copy) as file:
        assert file.streams.audio[0].bit_rate == 1000 * kilobits


@pytest.mark.parametrize("degradation", ["noise", "mp3_33", "lowpass_0", "reverb_1"])
def test_an_unknown_degradation_is_refused_with_the_forms(degradation):
    with pytest.raises(SmlentfError, match="write noise_10"):
        resolve({"degradation": degradation})


def test_the_store_keeps_degraded_features_apart(tmp_path):
    path = write_audio(tmp_path / "a.wav", melody())
    clean, noisy, again = (
        extract_features(path, kind="modulations", degradation=each)["modulations"]
        for each in (None, "noise_0", None)
    )
    assert np.array_equal(clean, again) and not np.allclose(clean, noisy, rtol=0.05)
