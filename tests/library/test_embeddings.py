"""Embeddings from elsewhere: tables, folders of .npy files, and .npz files."""

import pickle
import tracemalloc
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from smlentf import SmlentfError
from smlentf.core.errors import Failure
from smlentf.core.tracks import Track
from smlentf.library.features import look_up
from smlentf.systems.configure import resolve
from smlentf.systems.system import features_named

TRACKS = [Track(f"id{n}", f"/music/{name}.mp3") for n, name in enumerate(("a/1", "b/1", "b/é"))]
LAYERED = np.random.default_rng(0).normal(3, 1, (3, 4, 5000, 6)).astype(np.float32)


def read(source, tracks=TRACKS, **settings):
    part = features_named("precomputed", resolve({"precomputed": str(source), **settings}))
    found = look_up(part, tracks, Path("/music"))
    return [each.cause if isinstance(each, Failure) else each["embedding"] for each in found]


def folder_of(folder, arrays):
    for name, array in arrays.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        np.save(folder / f"{name}.npy", array)
    return folder


def archive_of(folder, arrays):
    np.savez_compressed(folder / "e.npz", **arrays)
    return folder / "e.npz"


@pytest.mark.parametrize("save", [folder_of, archive_of])
@pytest.mark.parametrize(
    "names", [("id0", "id1", "id2"), ("a/1", "b/1", "e\u0301"), ("a/1.mp3", "music/b/1", "é.mp3")]
)
def test_arrays_are_found_by_track_or_by_file_and_pooled_as_numpy_would(tmp_path, save, names):
    source, frames = save(tmp_path, dict(zip(names, LAYERED))), LAYERED[:, 1].astype(float)
    np.testing.assert_allclose(read(source), LAYERED[:, -1].mean(axis=1), rtol=1e-5)
    np.testing.assert_array_equal(read(source, layer=1, pooling="max"), frames.max(axis=1))
    both = np.hstack([frames.mean(axis=1), frames.std(axis=1)])
    np.testing.assert_allclose(read(source, layer=-3, pooling="mean_std"), both, rtol=1e-6)


@pytest.mark.parametrize("shape", [(6,), (1, 1, 6), (1, 1, 1, 6)])
def test_a_vector_may_come_with_axes_of_one(tmp_path, shape, caplog):
    source = folder_of(tmp_path, {t.id: np.arange(6).reshape(shape) for t in TRACKS})
    np.testing.assert_array_equal(read(source, layer=2), [range(6)] * 3)
    assert "`layer` does nothing" in caplog.text


@pytest.mark.parametrize("save", [folder_of, archive_of])
@pytest.mark.parametrize(
    ("array", "cause"),
    [
        (None, "has no array"),
        (np.ones((6, 9)), "1 layer(s) of 9 dimensions"),
        (np.ones((2, 9, 6)), "2 layer(s) of 6 dimensions"),
        (np.ones((0, 6)), "shape (0, 6)"),
        (np.ones((2, 2, 2, 6)), "shape (2, 2, 2, 6)"),
        (np.array(1.0), "shape ()"),
        (np.full((9, 6), np.nan), "NaN or infinite"),
        (np.full((9, 6), 1e300), "NaN or infinite"),
        (np.array(["1"] * 6), "save real numbers"),
        (np.array([{}] * 6), "pickled objects"),
    ],
)
def test_a_bad_array_fails_only_its_track_with_the_cause(tmp_path, save, array, cause, monkeypatch):
    arrays = {"id0": np.ones((9, 6)), "id1": np.ones((7, 6))}
    source = save(tmp_path, arrays if array is None else arrays | {"id2": array})
    for name in ("load", "loads"):
        monkeypatch.setattr(pickle, name, lambda *_, **__: pytest.fail("unpickled"))
    *good, bad = read(source)
    assert cause in bad and str(source) in bad
    np.testing.assert_array_equal(good, np.ones((2, 6)))


def test_an_array_that_two_tracks_could_mean_serves_neither(tmp_path):
    one, other, own = read(folder_of(tmp_path, {"1": np.ones(2), "é": np.ones(2)}))
    assert "shares its array" in one and "shares its array" in other and len(own) == 2


def test_what_is_wrong_with_the_whole_source_is_said_once(tmp_path):
    with pytest.raises(SmlentfError, match="no array for any track, such as id0.*It has x"):
        read(folder_of(tmp_path / "a", {"x": np.ones(2)}))
    with pytest.raises(SmlentfError, match="x.npy: is not a table.*an .npy file for each track"):
        read(tmp_path / "a/x.npy")
    with pytest.raises(SmlentfError, match="has 4 layers, and `layer` is 4; give 0 to 3"):
        read(folder_of(tmp_path / "b", {"id0": LAYERED[0]}), layer=4)
    with pytest.raises(SmlentfError, match=r"If those are layers, save it as \(layers, 1, "):
        read(folder_of(tmp_path / "c", {"id0": LAYERED[0, :, 0]}), layer=1)
    TABLE.assign(e=VECTORS.tolist()).to_csv(tmp_path / "e.csv")
    with pytest.raises(SmlentfError, match="column e holds lists as text"):
        read(tmp_path / "e.csv")
    (tmp_path / "e.npz").write_text("cut")
    with pytest.raises(SmlentfError, match="damaged, or not an .npz"):
        read(tmp_path / "e.npz")


@pytest.mark.parametrize("save", [folder_of, archive_of])
def test_memory_does_not_grow_with_the_collections_frames(tmp_path, save):
    tracks, frames = [Track(str(n)) for n in range(60)], np.ones((2000, 64), np.float32)
    source = save(tmp_path, {track.id: frames for track in tracks})
    read(source, tracks[:1])
    tracemalloc.start()
    assert np.shape(read(source, tracks)) == (60, 64)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 10 * frames.nbytes


TABLE = pd.DataFrame(
    {"track": ["id0", "id1", "id2"], "album": [1989, 21, 4], "note": ["こんにちは", "b", "7"]}
).assign(x=[0.1, 0.2, 0.3], y=[1, 2, 3])
VECTORS = TABLE[["x", "y"]].to_numpy(np.float32)


def test_a_table_may_have_an_album_other_text_and_its_own_encoding(tmp_path, caplog):
    TABLE.assign(track=["曲0", "曲1", "曲2"]).to_csv(tmp_path / "e.csv", encoding="shift_jis")
    tracks = [Track(f"曲{n}") for n in range(3)]
    np.testing.assert_array_equal(read(tmp_path / "e.csv", tracks, encoding="shift_jis"), VECTORS)
    assert "do not hold numbers: note" in caplog.text


def test_parquets_numbers_never_become_text(tmp_path, monkeypatch):
    TABLE.to_parquet(tmp_path / "wide.parquet")
    TABLE[["track"]].assign(e=list(VECTORS)).to_parquet(tmp_path / "lists.parquet")
    seen = []
    monkeypatch.setattr(
        "smlentf.library.tables.formats._as_text", lambda value: seen.append(value) or str(value)
    )
    for name in ("wide", "lists"):
        np.testing.assert_array_equal(read(tmp_path / f"{name}.parquet"), VECTORS)
    assert "id0" in seen and not any(isinstance(value, float | list) for value in seen)


def test_a_bad_cell_or_list_is_named_by_its_row_and_column(tmp_path):
    TABLE.assign(y=[1, "oops", 3]).to_csv(tmp_path / "e.csv", index=False)
    assert "row 3, column y" in read(tmp_path / "e.csv")[1]
    TABLE[["track"]].assign(e=[[1.0], [1, 2], [3, 4]]).to_parquet(tmp_path / "e.parquet")
    first, *others = read(tmp_path / "e.parquet")
    assert "row 1, column e" in first and np.array_equal(others, [[1, 2], [3, 4]])
