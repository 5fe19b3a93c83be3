import subprocess
import sys
import wave

import numpy as np
import pytest

from smlentf import AudioError, extract_features
from sounds import CODECS, melody, write_audio


def modulations(*source):
    return extract_features(*source, kind="modulations")["modulations"].ravel()


@pytest.mark.parametrize(
    ("suffix", "rate", "layout", "codec"),
    [
        *((suffix, 48_000, "stereo", None) for suffix in CODECS),
        ("wav", 8000, "mono", "pcm_u8"),
        ("wav", 96_000, "5.1", "pcm_s24le"),
        ("wav", 44_100, "quad", "pcm_f32le"),
        ("wav", 11_025, "3.0", "pcm_f64le"),
        ("flac", 192_000, "7.1", None),
        ("mp3", 22_050, "mono", None),
    ],
)
def test_the_same_music_gives_the_same_features_in_any_format(
    tmp_path, suffix, rate, layout, codec
):
    path = write_audio(tmp_path / f"a.{suffix}", melody(rate=rate), rate, layout, codec)
    found, reference = modulations(path), modulations(melody(), 16_000)
    assert np.linalg.norm(found - reference) < 0.3 * np.linalg.norm(
        modulations(melody(seed=1), 16_000) - reference
    )


def plain_wav(path, frames, channels=1):
    with wave.open(str(path), "wb") as file:
        file.setparams((channels, 2, 16_000, 0, "NONE", ""))
        file.writeframes(frames)
    return path


@pytest.mark.parametrize("channels", [2, 3, 6])
def test_channels_with_no_stated_layout_are_mixed(tmp_path, channels):
    frames = np.repeat((melody() * 32767).astype("<i2"), channels).tobytes()
    np.testing.assert_allclose(
        modulations(plain_wav(tmp_path / "a.wav", frames, channels)),
        modulations(melody(), 16_000),
        atol=1e-3,
    )


def test_an_array_may_have_its_channels_first_or_last():
    stereo = np.array([melody(rate=44_100)] * 2)
    np.testing.assert_array_equal(modulations(stereo, 44_100), modulations(stereo.T, 44_100))


def with_bytes(path, content):
    path.write_bytes(content)
    return path


BAD = {
    "is missing": lambda folder: folder / "a.mp3",
    "empty file": lambda folder: with_bytes(folder / "a.mp3", b""),
    "holds no audio": lambda folder: with_bytes(
        folder / "a.mp3", b"ID3\x03\0\0\0\0\x01\0" + bytes(128)
    ),
    "cannot be decoded": lambda folder: with_bytes(folder / "a.wav", b"not sound " * 500),
    "zero samples": lambda folder: plain_wav(folder / "a.wav", b""),
    "too short": lambda folder: write_audio(folder / "a.wav", melody(1)),
    "silent": lambda folder: write_audio(folder / "a.mp3", np.zeros(80_000)),
    "digital silence": lambda folder: write_audio(folder / "a.wav", np.full(160_000, 0.25), 44_100),
    "NaN": lambda folder: write_audio(
        folder / "a.wav", np.append(melody(), np.nan), codec="pcm_f32le"
    ),
}


@pytest.mark.parametrize("cause", BAD)
def test_a_bad_file_is_named_with_its_cause(tmp_path, cause):
    path = BAD[cause](tmp_path)
    with pytest.raises(AudioError) as error:
        extract_features(path)
    name, _, message = str(error.value).partition(": ")
    assert name == str(path) and cause in message


@pytest.mark.parametrize("suffix", CODECS)
def test_a_truncated_file_is_called_truncated(tmp_path, suffix):
    path = write_audio(tmp_path / f"a.{suffix}", melody(12, 48_000), 48_000, "stereo")
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 6 // 10])
    with pytest.raises(AudioError, match="is truncated"):
        extract_features(path)


def test_files_that_players_accept_are_not_called_damaged(tmp_path):
    mp3 = write_audio(tmp_path / "a.mp3", melody())
    reference = modulations(mp3)
    tagged = with_bytes(
        tmp_path / "b.mp3", mp3.read_bytes() + b"LYRICSBEGIN" + bytes(range(256)) * 4
    )
    np.testing.assert_allclose(modulations(tagged), reference, atol=0.01)
    piped = bytearray(
        plain_wav(tmp_path / "a.wav", (melody() * 32767).astype("<i2").tobytes()).read_bytes()
    )
    piped[4:8] = piped[40:44] = b"\xff" * 4
    np.testing.assert_allclose(
        modulations(with_bytes(tmp_path / "b.wav", piped)), reference, atol=0.02
    )


def test_a_playlist_in_disguise_is_not_followed(tmp_path):
    write_audio(tmp_path / "real.wav", melody())
    with pytest.raises(AudioError, match="cannot be decoded"):
        extract_features(with_bytes(tmp_path / "a.mp3", b"ffconcat version 1.0\nfile real.wav\n"))


def peak_memory(path):
    program = (
        "import smlentf, sys\n"
        "for kind in ('modulations', 'cortical'): "
        "smlentf.extract_features(sys.argv[1], kind=kind)\n"
        "print(open('/proc/self/status').read().split('VmHWM:')[1].split()[0])"
    )
    return int(
        subprocess.run(
            [sys.executable, "-c", program, path], capture_output=True, check=True
        ).stdout
    )


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_three_hours_need_no_more_memory_than_three_minutes(tmp_path):
    minute = melody(60, 8000)
    short, long = (
        write_audio(tmp_path / f"{n}.wav", minute, 8000, codec="pcm_u8", repeat=n) for n in (3, 180)
    )
    modulations(short)  # Compiling would raise the first peak.
    assert peak_memory(long) < 1.2 * peak_memory(short)
