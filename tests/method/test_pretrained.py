"""The pretrained networks: their arithmetic, their weights, and their place in the workflow."""

import os
import shutil
import socket
import sys
import zipfile

import librosa
import numpy as np
import pandas as pd
import pytest
from scipy.signal import correlate2d

from running import SMALL, command, jobs, read_rows, smlentf, write_rows
from smlentf import extract_features
from smlentf.core.arrays import section
from smlentf.core.npz import load_arrays
from smlentf.library.analysis import analyse
from smlentf.method.features.pretrained import Pretrained, mel_patch, networks
from smlentf.method.features.weights import NETWORKS, layer_name, weights_file
from smlentf.systems.configure import resolve
from sounds import melody, write_audio

WHEEL = "musicnn-0.1.0-py3-none-any.whl"


@pytest.fixture(scope="session")
def package(once):
    pip = sys.executable, "-m", "pip", "download", "--no-deps", "musicnn==0.1.0", "--dest"
    return once("musicnn", lambda folder: command(*pip, folder)) / WHEEL


def offline(cache, **more):
    """An environment with an empty cache, in which pip has no index."""
    variables = {"SMLENTF_CACHE": cache, "PIP_NO_INDEX": 1, "PIP_FIND_LINKS": "", **more}
    return os.environ | {name: str(value) for name, value in variables.items()}


def sound(seconds, seed=0):
    noise = np.random.default_rng(seed).normal(0, 0.01, round(seconds * 16_000))
    return (melody(seconds, 16_000, seed) + noise).astype(np.float32)


def plain_network(weights, patch):
    """Every filter of every layer, one at a time and in double precision."""
    weights = {name: each.astype(float) for name, each in weights.items()}

    def normalised(values, number):
        own = section(layer_name("batch_normalization", number), weights)
        deviation = np.sqrt(own["moving_variance"] + 1e-3)
        return own["gamma"] * (values - own["moving_mean"]) / deviation + own["beta"]

    def convolved(values, number):
        own = section(layer_name("conv2d", number), weights)
        height = len(own["kernel"])
        padded = np.pad(values, (((height - 1) // 2, height // 2), (0, 0)))
        filters = np.moveaxis(own["kernel"][:, :, 0], -1, 0)
        responses = np.stack([correlate2d(padded, each, "valid") for each in filters], axis=-1)
        return normalised(np.maximum(responses + own["bias"], 0), number + 1).max(axis=1)

    layers = [np.hstack([convolved(normalised(patch, 0), number) for number in range(5)])]
    layers.append(convolved(layers[0], 5))
    layers.append(convolved(layers[1], 6) + layers[1])
    layers.append(convolved(layers[2], 7) + layers[2])
    frames = np.hstack(layers)
    pooled = normalised(np.stack([frames.max(axis=0), frames.mean(axis=0)], axis=1).ravel(), 9)
    dense = np.maximum(pooled @ weights["dense/kernel"] + weights["dense/bias"], 0)
    embedding = normalised(dense, 10)
    logits = embedding @ weights["dense_1/kernel"] + weights["dense_1/bias"]
    return layers, embedding, 1 / (1 + np.exp(-logits))


@pytest.mark.parametrize("name", NETWORKS)
def test_each_layer_equals_its_plain_version(name):
    file, patch = weights_file(None), mel_patch(sound(4)[: 186 * 256 + 512])
    layers, embedding, tags = plain_network(section(name, load_arrays(file)), patch)
    network = networks(file)[name]
    found = network.layers(patch)
    np.testing.assert_allclose(found[0], layers[0][:, network.live], atol=2e-3)
    for own, plain in zip([*found[1:], *network(patch)], [*layers[1:], embedding, tags]):
        np.testing.assert_allclose(own, plain, atol=1e-4 * np.abs(plain).max())


def test_the_input_is_librosas_mel_spectrogram():
    signal = sound(4)[: 186 * 256 + 512]
    options = {"sr": 16_000, "n_fft": 512, "hop_length": 256, "n_mels": 96, "center": False}
    expected = np.log10(1 + 10_000 * librosa.feature.melspectrogram(y=signal, **options).T)
    found = mel_patch(signal)
    np.testing.assert_allclose(found[:, :93], expected[:, :93], atol=1e-3)
    assert (found[:, -1] < expected[:, -1]).all()  # The top of the range is rolled off.


def test_embeddings_agree_with_the_makers_own_code(real_data):
    table = pd.read_csv(real_data / "4q/musicnn.csv", index_col="path")[::25]
    settings = {"kind": "pretrained", "network_level": None}
    found = (extract_features(real_data / "4q" / path, **settings) for path in table.index)
    pairs = zip(found, table.to_numpy())
    assert np.mean([np.corrcoef(own["embedding"], row)[0, 1] for own, row in pairs]) > 0.98


def test_volume_changes_nothing_unless_the_level_is_null():
    def heard(gain, **settings):
        return extract_features(gain * sound(9), 16_000, kind="pretrained", **settings)["embedding"]

    assert np.abs(heard(1) - heard(0.1)).max() < 0.01
    assert np.abs(heard(1, network_level=None) - heard(0.7, network_level=None)).max() > 0.01


def test_a_stereo_or_an_integer_copy_has_the_same_level_of_its_own(tmp_path):
    signal, own = sound(9), {"kind": "pretrained", "network_level": None}
    mono = extract_features(signal, 16_000, **own)["embedding"]
    stereo = write_audio(tmp_path / "a.flac", signal, 16_000, "stereo")
    whole = extract_features((signal * 2**15).astype("i2"), 16_000, **own)["embedding"]
    assert np.abs(whole - mono).max() < 0.01
    assert np.abs(extract_features(stereo, **own)["embedding"] - mono).max() < 0.01


@pytest.mark.parametrize(
    ("settings", "patches"), [({}, 30), ({"listen_seconds": 60}, 8), ({"network_level": None}, 8)]
)
def test_the_networks_hear_everything_unless_told_to_listen_to_parts(settings, patches):
    part = Pretrained.configured(resolve(settings))
    assert len(analyse([part], sound(90), 16_000)[0].segments) == patches


def test_the_shortest_track_has_a_patch():
    assert extract_features(sound(3), 16_000, kind="pretrained")["msd_tags"].shape == (50,)


def test_the_weights_are_fetched_once_and_with_notice(tmp_path, music, package):
    track, cache = music / read_rows(music / "tracks.csv")[0]["path"], tmp_path / "cache"
    (tmp_path / "pip.py").write_text("raise SystemExit('a stray file was run')")
    strict = offline(cache, PIP_FIND_LINKS=package.parent, PIP_REQUIRE_HASHES=1)
    first = smlentf("tag", track, env=strict, cwd=tmp_path)
    assert all(each in first.stderr for each in ("musicnn==0.1.0", "ISC licence", "BY-NC-SA"))
    second = smlentf("tag", track, "--starter", env=offline(cache))
    assert (second.stdout, second.stderr) == (first.stdout, "")
    (kept,) = (cache / "weights").iterdir()
    kept.write_bytes(kept.read_bytes()[:1000])
    assert smlentf("tag", track, env=offline(cache)).stdout == first.stdout  # It is in the store.
    shutil.rmtree(cache / "store")
    mended = smlentf("tag", track, "--config", f"weights={package.parent}", env=offline(cache))
    assert mended.stdout == first.stdout and "Fetching" not in mended.stderr


def test_a_failed_or_damaged_download_leaves_nothing(tmp_path, music, package):
    track, cache = music / read_rows(music / "tracks.csv")[0]["path"], tmp_path / "cache"
    (other := tmp_path / "other").mkdir()
    (scratch := tmp_path / "scratch").mkdir()

    def error(*options, **more):
        done = smlentf("tag", track, *options, env=offline(cache, TMPDIR=scratch, **more), status=1)
        assert not [*(cache / "weights").iterdir(), *scratch.iterdir()]
        assert "pip download" in done.stderr
        return done.stderr

    assert all(each in error() for each in ("could not fetch it", "--system cortical", "weights="))
    with socket.socket() as closed:  # It is bound and does not listen, so it refuses.
        closed.bind(("127.0.0.1", 0))
        address = f"http://127.0.0.1:{closed.getsockname()[1]}"
        index = {"PIP_NO_INDEX": 0, "PIP_INDEX_URL": address, "PIP_EXTRA_INDEX_URL": address}
        assert "index cannot be reached" in error(**index, PIP_PROXY=address)
    assert f"{other}: does not hold {WHEEL}" in error("--config", f"weights={other}")
    with zipfile.ZipFile(shutil.copy(package, other), "a") as archive:
        archive.writestr("musicnn/more.py", "")
    assert "SHA-256 is wrong" in error(PIP_FIND_LINKS=other)
    assert "SHA-256 is wrong" in error("--config", f"weights={other}")


def test_one_local_rule_hands_the_weights_to_the_jobs(tmp_path, music, package):
    rows = read_rows(music / "tracks.csv")[:16]
    table = write_rows(tmp_path / "t.csv", [row | {"path": music / row["path"]} for row in rows])
    run = "run", table, "--out", tmp_path / "r", "--verbose", "--config", *SMALL
    first = smlentf(
        *run, "systems=pretrained", f"weights={package.parent}", env=offline(tmp_path / "a")
    )
    assert jobs(first)["weights"] == 1 and "localrule weights" in first.stderr
    # Like a cluster's node, this run has no network and an empty cache.
    shutil.rmtree(tmp_path / "r/work/shards")
    (tmp_path / "r/features/pretrained.parquet").unlink()
    second = smlentf(*run, "systems=pretrained,pretrained+linear", env=offline(tmp_path / "b"))
    assert jobs(second)["extract"] and not jobs(second)["weights"]
    everything = smlentf(*run, "systems=all", "--", "--dry-run", env=offline(tmp_path / "b"))
    assert "hybrid" not in everything.stdout + everything.stderr
