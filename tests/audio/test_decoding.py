import hashlib
import struct
import subprocess
import sys
import wave
from itertools import product

import av
import numpy as np
import pytest

from smlentf import AudioError, extract_features
from smlentf.audio.decode import Decoder
from smlentf.audio.sound import open_audio
from sounds import CODECS, melody, tone, write_audio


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


@pytest.mark.parametrize("channels", [2, 3, 6, 9, 12])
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
    "silent but for 2.00 s": lambda folder: write_audio(
        folder / "a.flac", np.append(tone(440, 2), np.zeros(80_000))
    ),
    "is silent": lambda folder: plain_wav(
        folder / "a.wav", np.random.default_rng(0).integers(0, 2, 80_000, "<i2").tobytes()
    ),
    "copy-protected": lambda folder: with_bytes(
        folder / "a.m4p",
        write_audio(folder / "a.m4a", melody()).read_bytes().replace(b"mp4a", b"drms"),
    ),
    "a playlist": lambda folder: with_bytes(folder / "a.mp3", b"#EXTM3U\nb.mp3\n"),
    "an XML file": lambda folder: with_bytes(folder / "a.mp3", "<?xml ?><a/>".encode("utf-16")),
    "a web page": lambda folder: with_bytes(folder / "a.mp3", b"\n<!DOCTYPE html><p>Not found"),
    "MIDI, a format that is not supported": lambda folder: with_bytes(
        folder / "a.mid", b"MThd\0\0\0\6" + bytes(99)
    ),
}


@pytest.mark.parametrize("cause", BAD)
def test_a_bad_file_is_named_with_its_cause(tmp_path, cause):
    path = BAD[cause](tmp_path)
    with pytest.raises(AudioError) as error:
        extract_features(path)
    name, _, message = str(error.value).partition(": ")
    assert name == str(path) and cause in message


@pytest.mark.parametrize("suffix", sorted(CODECS.keys() - {"m4a"}))
def test_a_truncated_file_is_analysed_with_a_warning(tmp_path, caplog, suffix):
    path = write_audio(tmp_path / f"a.{suffix}", melody(12, 48_000), 48_000, "stereo")
    whole = modulations(path)
    assert not caplog.text
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 6 // 10])
    assert modulations(path) @ whole > 0.9
    assert f"{path}: " in caplog.text and "truncated" in caplog.text


def test_what_is_left_of_a_truncated_file_may_be_too_little(tmp_path):
    for suffix in ("flac", "m4a"):  # The index of an M4A file is at its end.
        path = write_audio(tmp_path / f"a.{suffix}", melody(12))
        path.write_bytes(path.read_bytes()[: path.stat().st_size // 6])
        with pytest.raises(AudioError, match="truncated"):
            extract_features(path)


def test_nan_is_a_warning_in_a_file_and_an_error_in_an_array(tmp_path, caplog):
    signal = np.append(melody(), np.nan)
    found = modulations(write_audio(tmp_path / "a.wav", signal, codec="pcm_f32le"))
    np.testing.assert_allclose(found, modulations(melody(), 16_000), atol=1e-3)
    assert "NaN" in caplog.text
    with pytest.raises(AudioError, match="NaN"):
        modulations(signal, 16_000)


def encoded(folder, suffix, rate=48_000, part=slice(None), layout="stereo", **options):
    signal = melody(8, rate)[slice(*(at and at * rate for at in (part.start, part.stop)))]
    return write_audio(folder / f"part.{suffix}", signal, rate, layout, **options).read_bytes()


def with_count(mp3, factor):
    at = max(mp3.find(b"Xing"), mp3.find(b"Info")) + 8
    count = round(int.from_bytes(mp3[at : at + 4]) * factor)
    return mp3[:at] + count.to_bytes(4) + mp3[at + 4 :]


def with_opus_header(opus, at, new):
    """Changes the first Ogg page, and its checksum."""
    page = bytearray(opus[: 28 + opus[27]])
    page[28 + at : 28 + at + len(new)], page[22:26], checksum = new, bytes(4), 0
    for byte in page:
        checksum ^= byte << 24
        for _ in range(8):
            checksum = checksum << 1 ^ (0x104C11DB7 if checksum >> 31 else 0)
    page[22:26] = checksum.to_bytes(4, "little")
    return bytes(page) + opus[len(page) :]


def one_bit():
    """A DSF file: a first-order modulator, whose output is the steps of a rounded running sum."""
    levels = np.repeat((melody(8, 44_100) + 1) / 2, 64)
    bits = np.packbits(np.diff(np.floor(np.cumsum(levels)), prepend=0) > 0, bitorder="little")
    data = bits.tobytes() + b"\x69" * (-len(bits) % 4096)
    return b"".join(
        [
            b"DSD " + struct.pack("<3Q", 28, 92 + len(data), 0),
            b"fmt " + struct.pack("<Q6IQ2I", 52, 1, 0, 1, 1, 2_822_400, 1, len(levels), 4096, 0),
            b"data" + struct.pack("<Q", 12 + len(data)) + data,
        ]
    )


FIRST, SECOND = slice(None, 4), slice(4, None)
ID3 = b"ID3\3\0\0\0\0\1\0" + bytes(128)
PLAYABLE = {
    "joined.mp3": lambda f: (
        encoded(f, "mp3", part=FIRST, bit_rate=96_000)
        + encoded(f, "mp3", part=SECOND, bit_rate=320_000)
    ),
    "picture-after.mp3": lambda f: encoded(f, "mp3") + b"APETAGEX" + bytes(range(250)) * 400,
    "count-too-high.mp3": lambda f: with_count(encoded(f, "mp3"), 1.06),
    "late-start.opus": lambda f: encoded(f, "opus", start=8 * 3600),
    "long-pre-skip.opus": lambda f: with_opus_header(encoded(f, "opus"), 10, b"\0\x60"),
    "chain-of-rates.ogg": lambda f: (
        encoded(f, "ogg", 44_100, FIRST) + encoded(f, "ogg", part=SECOND)
    ),
    "chain-of-layouts.opus": lambda f: (
        encoded(f, "opus", part=FIRST) + encoded(f, "opus", part=SECOND, layout="mono")
    ),
    "ambisonic.opus": lambda f: with_opus_header(encoded(f, "opus", layout="quad"), 18, b"\2"),
    "id3-before-riff.mp3": lambda f: ID3 + encoded(f, "wav", codec="libmp3lame"),
    "id3-before-mp4.mp3": lambda f: ID3 + encoded(f, "m4a"),
    "id3v1-after.wv": lambda f: encoded(f, "wv", codec="wavpack") + b"TAG" + bytes(125),
    "a.tta": lambda f: encoded(f, "tta", codec="tta"),
    "a.ac3": lambda f: encoded(f, "ac3", codec="ac3"),
    "a.dsf": lambda f: one_bit(),
}


@pytest.mark.parametrize("name", PLAYABLE)
def test_what_a_player_plays_is_analysed_whole(tmp_path, name):
    found = modulations(with_bytes(tmp_path / name, PLAYABLE[name](tmp_path)))
    reference = modulations(melody(8), 16_000)
    half = modulations(melody(8)[:64_000], 16_000)
    assert np.linalg.norm(found - reference) < 0.5 * np.linalg.norm(half - reference)


@pytest.mark.parametrize("hiss", [0, 0.002])
def test_an_inverted_channel_does_not_cancel_the_other(tmp_path, hiss):
    noise = hiss * np.random.default_rng(0).normal(size=96_000)
    stereo = np.column_stack([melody(), noise - melody()])
    path = plain_wav(tmp_path / "a.wav", (stereo * 32767).astype("<i2").tobytes(), 2)
    for found in (modulations(path), modulations(stereo, 16_000)):
        np.testing.assert_allclose(found, modulations(melody(), 16_000), atol=5e-3)


def test_wide_stereo_is_still_added():
    stereo = np.array([melody(), melody(seed=1) - 0.1 * melody()])
    np.testing.assert_allclose(
        modulations(stereo, 16_000), modulations(stereo.sum(axis=0), 16_000), atol=1e-5
    )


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
    peak_memory(short)  # Compiling would raise the first peak.
    assert peak_memory(long) < 1.2 * peak_memory(short)


def test_a_dts_cd_that_was_ripped_to_flac_is_refused_and_not_heard_as_noise(tmp_path):
    words = np.random.default_rng(0).integers(-(2**13), 2**13, (300, 2048), np.int16)
    for has_sync in (False, True):
        if has_sync:
            words[:, :3] = 0x1FFF, -0x1800, 0x07F0  # Each of its frames starts with these.
        samples = np.concatenate([np.zeros(88_200, np.int16), words.ravel()])
        with av.open(path := tmp_path / f"{has_sync}.flac", "w") as container:
            stream = container.add_stream("flac", rate=44_100, layout="stereo")
            frame = av.AudioFrame.from_ndarray(samples[None], format="s16", layout="stereo")
            frame.sample_rate = 44_100
            container.mux([*stream.encode(frame), *stream.encode(None)])
    with open_audio(tmp_path / "False.flac") as audio:
        assert audio.samples
    with pytest.raises(AudioError, match="DTS"), open_audio(path):
        pass


@pytest.mark.parametrize(
    ("suffix", "damage"),
    [
        ("m4a", bytes),
        *product(
            ("flac", "mp3"),
            (
                bytes,
                lambda sound: sound[:-5001],
                lambda sound: sound + bytes(9000),
                lambda sound: sound + b"TAG" + bytes(300),
                lambda sound: sound[:10_000] + b"junk" * 3000 + sound[11_000:],
            ),
        ),
    ],
)
def test_the_hash_is_that_of_the_packets_one_by_one(tmp_path, suffix, damage):
    path = tmp_path / f"a.{suffix}"
    write_audio(path, melody(6))
    path.write_bytes(damage(path.read_bytes()))
    with av.open(path) as container:
        header = next(Decoder(path)._content(container))
        packets = b"".join(map(bytes, container.demux(audio=0)))
    assert Decoder(path).digest() == hashlib.sha256(header + packets).hexdigest()[:32]
