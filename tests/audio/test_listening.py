"""`listen_seconds`: evenly spaced parts of a track, reached by seeking."""

import numpy as np
import pytest

from smlentf import SmlentfError, extract_features
from smlentf.audio.decode import Decoder
from smlentf.audio.sound import open_array, open_audio
from smlentf.library.store import cache_key
from smlentf.method.features.cortical import Cortical
from smlentf.systems.configure import resolve
from sounds import CODECS, melody, write_audio

RATE = 16_000
MUSIC = melody(80)
PARTS = slice(200_000, 440_000), slice(840_000, 1_080_000)  # 12.5 to 27.5 s, and 52.5 to 67.5 s.


def heard(opened):
    with opened as audio:
        return audio.read(0, audio.samples)


@pytest.mark.parametrize("suffix", CODECS)
def test_the_parts_are_those_of_the_whole_and_no_more_is_decoded(tmp_path, monkeypatch, suffix):
    rate = 48_000 if suffix == "opus" else 22_050
    path = write_audio(tmp_path / f"a.{suffix}", melody(80, rate), rate, "stereo")
    decoded, decode = [], Decoder._decode
    monkeypatch.setattr(Decoder, "_decode", lambda *given: decoded.append(1) or decode(*given))
    whole = heard(open_audio(path))
    packets = len(decoded)
    found = heard(open_audio(path, listen_seconds=30))
    assert len(decoded) - packets < 0.45 * packets
    assert len(found) == pytest.approx(30 * RATE, abs=100)
    sizes = [
        np.abs(each[: 29 * RATE]).reshape(-1, 1600).mean(axis=1)
        for each in (found, np.concatenate([whole[part] for part in PARTS]))
    ]
    assert np.corrcoef(*sizes)[0, 1] > 0.97


def test_an_array_is_heard_at_the_same_places_and_times_are_true(tmp_path):
    path = write_audio(tmp_path / "a.wav", MUSIC, RATE)
    with open_audio(path, listen_seconds=30) as audio:
        times = [(start, end) for start, end, _ in audio.pieces(15)]
        signal = audio.read(0, audio.samples)
    np.testing.assert_allclose(times, [(12.5, 27.5), (52.5, 67.5)], atol=0.01)
    np.testing.assert_allclose(heard(open_array(MUSIC, RATE, listen_seconds=30)), signal, atol=1e-3)
    expected = extract_features(np.concatenate([MUSIC[part] for part in PARTS]), RATE)["pulse"]
    found = extract_features(path, listen_seconds=30)["pulse"]
    np.testing.assert_allclose(found, expected, atol=0.01)


def test_a_track_is_heard_whole_if_it_is_short_or_its_parts_are_silent_or_cut_off(tmp_path):
    short = write_audio(tmp_path / "short.flac", MUSIC[: 32 * RATE], RATE)
    quiet = write_audio(tmp_path / "quiet.flac", MUSIC * (np.arange(len(MUSIC)) < 8 * RATE), RATE)
    cut = write_audio(tmp_path / "cut.mp3", MUSIC, RATE)
    cut.write_bytes(cut.read_bytes()[: cut.stat().st_size * 3 // 4])
    for path in (short, quiet, cut):
        assert np.array_equal(heard(open_audio(path, listen_seconds=30)), heard(open_audio(path)))
    with open_audio(cut, listen_seconds=30) as audio:
        assert "truncated" in audio.warning


def test_the_store_keeps_parts_apart_from_whole_tracks():
    whole, parts = (Cortical.configured(resolve(each)) for each in ({}, {"listen_seconds": 90}))
    assert whole == Cortical(None) and whole.values() == {"excerpt_seconds": None}
    assert cache_key(whole) != cache_key(parts)


def test_an_excerpt_of_parts_is_refused():
    with pytest.raises(SmlentfError, match="excerpt_seconds or listen_seconds"):
        resolve({"excerpt_seconds": 30, "listen_seconds": 90})
