import numpy as np
import pytest

from smlentf import extract_features
from smlentf.audio.sound import open_array
from sounds import melody, tone

MUSIC = melody(8) + 0.01 * np.random.default_rng(0).normal(size=128_000)


def quiet(seconds, level=0.0):
    return level * np.random.default_rng(1).normal(size=round(seconds * 16_000))


@pytest.mark.parametrize("kind", ["cortical", "modulations", "mfcc"])
@pytest.mark.parametrize(
    "parts",
    [
        (quiet(5.013), MUSIC),
        (MUSIC, quiet(0.13)),
        (MUSIC[:50_001], quiet(1.2), MUSIC[50_001:]),
        (quiet(200, 1e-5), MUSIC, quiet(3, 1e-5)),
    ],
    ids=["before", "after", "inside", "long hiss"],
)
def test_silence_changes_no_feature(parts, kind):
    found = extract_features(np.concatenate(parts), 16_000, kind=kind)
    for name, view in extract_features(MUSIC, 16_000, kind=kind).items():
        np.testing.assert_allclose(found[name], view, atol=1e-4, err_msg=name)


@pytest.mark.parametrize(
    "parts",
    [
        (MUSIC, quiet(0.9), MUSIC),
        (MUSIC, MUSIC / 50),
        (MUSIC / 3000, np.array([1.0, -1.0] * 50), MUSIC / 3000),
    ],
    ids=["a rest", "a quiet passage", "quiet music with a click"],
)
def test_music_is_not_cut(parts):
    with open_array(signal := np.concatenate(parts), 16_000) as audio:
        assert audio.samples == len(signal)


def test_the_time_in_the_recording_is_known_for_every_sample():
    parts = quiet(2), tone(440, 4) + 0.01, quiet(10), tone(660, 4) + 0.01, quiet(1)
    with open_array(np.concatenate(parts), 16_000) as audio:
        assert [audio.seconds_at(16_000 * second) for second in (0, 3, 4, 7)] == [2, 5, 16, 19]
    with open_array(np.concatenate(parts), 16_000, excerpt_seconds=4) as audio:
        assert [audio.seconds_at(16_000 * second) for second in (0, 3)] == [4, 17]
