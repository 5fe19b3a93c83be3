"""Nothing is analysed twice."""

import os
import shutil

import av
import mediafile
import numpy as np
import pyarrow as pa
import pytest
from mutagen.apev2 import BINARY, APEv2, APEValue
from mutagen.id3 import ID3

from running import SMALL, jobs, smlentf
from smlentf.audio import decode
from smlentf.core.errors import AudioError
from smlentf.core.npz import load_arrays, save_arrays
from smlentf.experiment import check
from smlentf.library import index, prune, store
from smlentf.library.analysis import analyse
from smlentf.library.answers import load_answers
from smlentf.library.parquet import to_arrow
from smlentf.method.features.modulations import Modulations
from smlentf.systems.configure import resolve
from smlentf.systems.system import features_named
from smlentf.tagfile.content import Content
from smlentf.tagfile.file import read_tags
from smlentf.tagfile.journal import Change
from smlentf.tagging.writing.rewrite import write
from smlentf.tagging.writing.undo import Undoing
from sounds import CODECS, melody, write_audio


@pytest.fixture
def analyses(tmp_path, monkeypatch):
    """Gets a file's features from an empty store, and returns how many analyses there have been."""
    calls = []
    monkeypatch.setattr(store, "analyse", lambda *given: calls.append(1) or analyse(*given))
    for module in (index, store, prune):
        monkeypatch.setattr(
            module, "store_folder", lambda *parts: tmp_path.joinpath("store", *parts)
        )
    monkeypatch.setattr(prune, "cache_folder", lambda: tmp_path)

    def count(path, **settings):
        (found,) = store.stored_analyses([Modulations.configured(resolve(settings))], str(path))
        assert found.views["modulations"].shape == (96, 8)
        return len(calls)

    return count


def test_features_go_by_audio_settings_and_version(analyses, tmp_path, monkeypatch):
    one = write_audio(tmp_path / "a.wav", melody())
    assert analyses(one) == analyses(one.rename(tmp_path / "b.wav"), seed=5) == 1
    assert analyses(one := write_audio(one, melody(seed=1))) == 2
    assert analyses(one, exponent=1) == 3
    monkeypatch.setattr(Modulations, "version", 2)
    assert analyses(one) == 4


@pytest.mark.parametrize(
    ("suffix", "codec"), [*CODECS.items(), ("wma", "wmav2"), ("wv", "wavpack")]
)
def test_editing_tags_analyses_nothing_again(analyses, tmp_path, suffix, codec):
    path, rate = tmp_path / f"a.{suffix}", 48_000
    write_audio(path, melody(rate=rate), rate, "stereo", codec, bit_rate=128_000)
    assert analyses(path) == 1
    picture = b"\xff\xd8\xff\xe0\0\x10JFIF" + np.random.default_rng(0).bytes(80_000)
    tags = mediafile.MediaFile(path)
    tags.update({"genre": "Rock", "title": "É" * 500, "images": [mediafile.Image(picture)]})
    tags.save()
    if suffix == "mp3":
        ape = APEv2()
        ape["Cover Art (Front)"] = APEValue(picture, BINARY)
        ape.save(path)
        ID3(path).save(v1=2)
    assert path.stat().st_size > len(picture) and analyses(path) == 1


def test_a_known_file_is_not_read(analyses, tmp_path, monkeypatch):
    path = write_audio(tmp_path / "a.wav", melody())
    known = analyses(path), index.opening_of(str(path))
    monkeypatch.setattr(decode, "Decoder", None)
    assert (analyses(path), index.opening_of(str(path))) == known


def test_two_writes_in_one_second_of_a_coarse_clock_are_told_apart(analyses, tmp_path):
    second = int(tmp_path.stat().st_mtime) + 2
    for seed in (0, 1):
        os.utime(path := write_audio(tmp_path / "a.wav", melody(seed=seed)), (second, second))
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(index.time, "time_ns", lambda: second * 10**9)
            assert analyses(path) == seed + 1


def test_whatever_is_damaged_is_made_again(analyses, tmp_path):
    path = write_audio(tmp_path / "a.wav", melody())
    for pattern, expected in (("*.msgpack", 1), ("*.npz", 2)):
        analyses(path)
        index.save_index()
        (place,) = tmp_path.rglob(pattern)
        content = bytearray(place.read_bytes())
        content[-10] ^= 1
        place.write_bytes(content)
        index._indexes.clear()
        assert analyses(path) == expected
        index.save_index()
        assert place.read_bytes() != content


def test_pruning_keeps_just_what_known_files_still_hold(analyses, tmp_path, monkeypatch):
    kept, retagged, gone = (write_audio(tmp_path / f"{n}.flac", melody(seed=n)) for n in range(3))
    analyses(kept)
    monkeypatch.setattr(Modulations, "version", 2)
    assert [analyses(path) for path in (kept, retagged, gone)] == [2, 3, 4]
    gone.unlink()
    (tags := mediafile.MediaFile(retagged)).update({"genre": "Rock"})
    tags.save()
    assert prune.usage()[0][:2] == ("features: modulations", 4)
    prune.prune()
    assert [row.files for row in prune.usage()] == [2, 1]
    assert analyses(kept) == analyses(retagged) == 4


@pytest.mark.parametrize("name", ["modulations", "cortical", "mfcc", "frames"])
def test_stored_segments_have_their_true_times_and_pool_to_the_features(analyses, tmp_path, name):
    signal = np.concatenate([np.zeros(48_000), melody(31), np.zeros(160_000), melody(31, seed=1)])
    path, part = write_audio(tmp_path / "a.wav", signal), features_named(name, resolve({}))
    (fresh,), (stored,) = (store.stored_analyses([part], str(path)) for _ in range(2))
    times = np.ravel([segment[:2] for segment in stored.segments])
    assert len(times) >= 4 and np.diff(times).min() > -1e-9
    np.testing.assert_allclose(times[[0, -1]], [3, 75], atol=0.01)
    for view, pooled in part.pool(stored.segments).items():
        np.testing.assert_array_equal(pooled.astype(np.float32), fresh.views[view])


def test_a_run_a_move_other_batches_and_training_share_one_analysis(music, tmp_path):
    def stored():
        return {path: path.stat().st_mtime_ns for path in tmp_path.glob("cache/store/**/*.npz")}

    options = {"cwd": tmp_path, "env": {**os.environ, "SMLENTF_CACHE": "cache"}}
    table = "features/cortical.parquet"
    config = "--config", *SMALL, "systems=cortical"
    folder = shutil.copytree(music, tmp_path / "music")
    smlentf("run", "music/tracks.csv", "--out", "one", *config, "--", table, **options)
    before = stored()
    folder.rename(tmp_path / "moved")
    again = "run", "moved/tracks.csv", "--out", "two", *config, "tracks_per_job=16", "--", table
    assert jobs(smlentf(*again, "--verbose", **options))["extract"] >= 2
    smlentf("train", "moved/tracks.csv", "--model", "m", "--system", "cortical", *config, **options)
    assert len(before) == 32 and stored() == before
    assert (tmp_path / "one" / table).read_bytes() == (tmp_path / "two" / table).read_bytes()

    assert "features: cortical" in smlentf("cache", "--prune", **options).stdout
    assert stored() == before
    shutil.rmtree(tmp_path / "moved")
    assert (
        "Pruning freed" in smlentf("cache", "--prune", "--force", **options).stdout and not stored()
    )


def test_a_write_and_its_undo_leave_nothing_to_read_again(tmp_path, monkeypatch):
    path = str(write_audio(tmp_path / "a.flac", melody()))
    known = index.audio_hash(path), index.duration(path), index.file_tags(path)
    blank = read_tags(path).fields
    change = Change.between(path, blank, blank | {"genre": Content({"vorbis/GENRE": [["Rock"]]})})

    def remembered():
        with monkeypatch.context() as patch:
            for reader in ("_decoder", "_read_tags"):
                patch.setattr(index, reader, None)
            return index.audio_hash(path), index.duration(path), index.file_tags(path)

    assert list(write([change], "test", [])) and remembered()[:2] == known[:2]
    assert remembered()[2].fields == (("genre", ("Rock",), None),)
    assert list(Undoing(None).changes()) and remembered() == known


def test_check_decodes_only_what_is_new_changed_or_bad_or_was_checked_less(tmp_path, monkeypatch):
    paths = [str(write_audio(tmp_path / f"{n}.wav", melody(seed=n) * n)) for n in range(3)]
    decoded, examine = [], check._examine_file
    monkeypatch.setattr(
        check,
        "_examine_file",
        lambda path, whole: decoded.append(path) or examine(path, whole=whole),
    )

    def checked(whole):
        decoded.clear()
        assert [usable for _, usable in map(check._examined(paths, whole, 1).get, paths)] == [
            False,
            True,
            True,
        ]
        return list(map(paths.index, decoded))

    assert [checked(whole) for whole in (False, False, True, False)] == [[0, 1, 2], [0]] * 2
    write_audio(tmp_path / "2.wav", melody(seed=5))
    assert checked(True) == [0, 2]


def test_a_silent_file_is_decoded_once(analyses, tmp_path, monkeypatch):
    path = write_audio(tmp_path / "a.wav", np.zeros(80_000))
    for _ in range(2):
        with pytest.raises(AudioError, match="is silent"):
            analyses(path)
        monkeypatch.setattr(decode, "Decoder", None)
        monkeypatch.setattr(store, "analyse", None)


@pytest.mark.parametrize("kept", [1, 0.7])
def test_an_mp4_file_read_in_runs_gives_the_bytes_of_its_packets(tmp_path, monkeypatch, kept):
    monkeypatch.setattr(decode, "_RUN_BYTES", 5000)
    plain, path = write_audio(tmp_path / "a.m4a", melody()), tmp_path / "b.m4a"
    with av.open(plain) as old, av.open(path, "w", options={"movflags": "faststart"}) as new:
        streams = [new.add_stream_from_template(old.streams.audio[0]) for _ in range(2)]
        for packet in (each for each in old.demux() if each.size):
            for stream in streams:  # The second lies between the packets of the first.
                copy = av.Packet(bytes(packet))
                copy.pts, copy.dts, copy.time_base = packet.pts, packet.dts, packet.time_base
                copy.stream = stream
                new.mux(copy)
    os.truncate(path, int(kept * path.stat().st_size))
    for each in (plain, path):
        with av.open(each) as file:
            runs = b"".join(decode._indexed_bytes(each, stream := file.streams.audio[0]))
            assert runs and runs == b"".join(map(bytes, decode._packets(file, stream)))


def test_arrays_are_read_as_numpy_reads_them(tmp_path):
    matrix = np.arange(12.0).reshape(3, 4)
    arrays = {"a/é": matrix, "f": matrix.T, "none": np.empty((0, 2), "S3"), "text": np.array("é")}
    save_arrays(tmp_path / "a.npz", arrays | {"blank": np.array(""), "flag": np.array(True)})
    found = load_arrays(tmp_path / "a.npz")
    with np.load(tmp_path / "a.npz") as expected:
        assert found.keys() == set(expected)
        for name, array in found.items():
            np.testing.assert_array_equal(array, expected[name], strict=True)
            assert array.flags.writeable and array.flags.aligned


@pytest.mark.parametrize(
    "values",
    [np.arange(11) % 3 == 0, np.arange(9, dtype="f4")[::2], np.arange(3), ["", "é", "ab"], [""]],
)
def test_a_column_is_converted_as_pyarrow_would(values):
    assert to_arrow(values).equals(pa.array(values))


def test_an_answer_finds_a_damaged_flac_file_by_the_hash_of_its_packets(tmp_path):
    path = write_audio(tmp_path / "a.flac", melody(20))
    whole, rng, decoder = path.read_bytes(), np.random.default_rng(0), decode.Decoder(path)
    for _ in range(50):  # FFmpeg passes most damage on as it is.
        damaged = np.frombuffer(whole, np.uint8).copy()
        damaged[rng.integers(9000, len(damaged), 300)] = 0xFF
        path.write_bytes(damaged.tobytes())
        if (stored := decoder.digest(by_packets=True)) != decoder.digest():
            break
    rows = f"path,audio,tag,answer\na.flac,{stored},calm,yes\na.flac,{'0' * 32},sad,yes\n"
    (tmp_path / "answers.csv").write_text(rows)
    found = load_answers(resolve({"decisions": str(tmp_path / "answers.csv")}))
    assert stored != decoder.digest()
    assert [each.audio for each in found] == [decoder.digest(), "0" * 32]
