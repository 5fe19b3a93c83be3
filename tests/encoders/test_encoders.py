"""Encoders against plain calls of transformers. `make test-encoders` runs these."""

import json
import shutil

import numpy as np
import pandas as pd
import pytest
import torch
import transformers

from running import jobs, read_rows, smlentf, write_rows
from smlentf import SmlentfError
from smlentf.core.cache import cache_folder
from smlentf.library.embeddings import frame_statistics
from smlentf.method.features.encoders import Network, fetch, folder_of
from sounds import melody, write_audio

WHISPER, WAV2VEC = "openai/whisper-tiny", "facebook/wav2vec2-base-960h"
TINY = {
    "hidden_size": 16,
    "num_hidden_layers": 2,
    "num_attention_heads": 2,
    "intermediate_size": 16,
}


def saved(path, signal, rate=16_000, **options):
    return str(write_audio(path, signal, rate, codec="pcm_f32le", **options))


@pytest.fixture(autouse=True)
def without_gradients():
    with torch.no_grad():
        yield


def test_whisper_and_wav2vec2_through_the_workflow_equal_a_plain_call(tmp_path, monkeypatch):
    shutil.copytree(cache_folder("kernels"), tmp_path / "cache/kernels")
    monkeypatch.setenv("SMLENTF_CACHE", str(tmp_path / "cache"))  # Nothing may be stored yet.
    signals = {f"{n}.wav": melody(4 + n / 2, seed=n).astype(np.float32) for n in range(8)}
    for name, signal in signals.items():
        saved(tmp_path / name, signal, layout="stereo" if name == "0.wav" else "mono")
    (tmp_path / "bad.wav").write_text("no sound")
    rows = [{"path": name, "tags": "ab"[n % 2]} for n, name in enumerate([*signals, "bad.wav"])]
    settings = {
        "encoders": {"whisper": WHISPER, "w2v": WAV2VEC},
        "variants": {"early": {"system": "whisper", "layer": 1, "pooling": "mean_std"}},
        "systems": ["whisper", "w2v", "early"],
        "folds": 2,
        "skip_bad_tracks": True,
    }
    (tmp_path / "s.yaml").write_text(json.dumps(settings))
    run = "run", write_rows(tmp_path / "t.csv", rows), "--out", "r", "--configfile", "s.yaml"
    assert jobs(smlentf(*run, "--verbose", cwd=tmp_path))["encode"] == 2
    assert [row["track"] for row in read_rows(tmp_path / "r/left_out.csv")] == ["bad.wav"]

    def stored(pattern):
        (path,) = tmp_path.glob(f"r/features/{pattern}.parquet")
        return pd.read_parquet(path).set_index("track").embedding

    whisper = transformers.WhisperModel.from_pretrained(WHISPER).encoder
    wav2vec = transformers.Wav2Vec2Model.from_pretrained(WAV2VEC)
    extractors = list(map(transformers.AutoFeatureExtractor.from_pretrained, (WHISPER, WAV2VEC)))
    for name, signal in signals.items():
        mels, wave = (
            each(signal, sampling_rate=16_000, return_tensors="pt") for each in extractors
        )
        states = whisper(**mels, output_hidden_states=True).hidden_states
        last, early = (states[at][0, : len(signal) // 320].numpy() for at in (-1, 1))
        expected = {
            "whisper": last.mean(axis=0),
            "whisper-*": np.concatenate([early.mean(axis=0), early.std(axis=0)]),
            "w2v": wav2vec(**wave).last_hidden_state[0].mean(axis=0).numpy(),
        }
        for pattern, vector in expected.items():
            np.testing.assert_allclose(stored(pattern)[name], vector, atol=2e-4)

    revision = json.loads((tmp_path / "r/encoders/whisper.json").read_text())["revision"]
    assert len(revision) == 40 and revision in (tmp_path / "r/report.html").read_text()
    again = jobs(smlentf(*run, "--config", "layer=2", "--", "-n", cwd=tmp_path))
    assert again["pool"] == 2 and not again["encode"]
    assert len(list(tmp_path.glob("cache/store/features/encoders/*/*/*/*.npz"))) == 2 * len(signals)


def network_of(folder, model, extractor):
    model.eval().save_pretrained(folder)
    extractor.save_pretrained(folder)
    assert fetch(str(folder), False)["model"] == folder.name
    return Network(str(folder), folder, False, 1)


@pytest.fixture
def ast(tmp_path):
    torch.manual_seed(0)
    model = transformers.ASTModel(transformers.ASTConfig(**TINY))
    extractor = transformers.ASTFeatureExtractor()
    return network_of(tmp_path / "ast", model, extractor), model, extractor


def test_ast_hears_all_of_a_clip_that_is_longer_than_its_window_and_no_padding(ast, tmp_path):
    (network, model, extractor), signal = ast, melody(14).astype(np.float32)
    patches = []
    for piece, steps in ((signal[:164_080], 101), (signal[164_080:], 36)):
        inputs = extractor(piece, sampling_rate=16_000, return_tensors="pt")
        tokens = model(**inputs, output_hidden_states=True).hidden_states
        patches.append(tokens[1][0, 2:].reshape(12, 101, -1)[:, :steps].flatten(0, 1))
    found = frame_statistics(network.frames(saved(tmp_path / "a.wav", signal)))
    np.testing.assert_allclose(found["mean"][1], torch.cat(patches).mean(axis=0), atol=1e-5)


def test_an_encoder_heeds_the_excerpt_the_parts_and_the_degradation(ast, tmp_path):
    network, signal = ast[0], melody(40).astype(np.float32)
    path = saved(tmp_path / "a.wav", signal)

    def mean(file, **settings):
        return frame_statistics(network.frames(file, **settings))["mean"]

    for settings, start in (({"excerpt_seconds": 8}, 16), ({"listen_seconds": 15}, 12.5)):
        middle = saved(tmp_path / "b.wav", signal[int(start * 16_000) : -int(start * 16_000)])
        np.testing.assert_allclose(mean(path, **settings), mean(middle), atol=1e-6)
    assert np.abs(mean(path, degradation="noise_0") - mean(path)).max() > 0.01


def test_clap_hears_all_of_a_long_clip_at_its_own_rate_with_no_random_crop(tmp_path):
    torch.manual_seed(0)
    audio = {"patch_embeds_hidden_size": 8, "hidden_size": 64, "depths": [1] * 4}
    audio["num_attention_heads"] = [1] * 4
    config = transformers.ClapConfig(text_config=TINY, audio_config=audio, projection_dim=12)
    model = transformers.ClapModel(config)
    extractor = transformers.ClapFeatureExtractor(truncation="rand_trunc")
    network, signal = network_of(tmp_path / "clap", model, extractor), melody(24, 48_000)
    vectors = [
        model.get_audio_features(
            **extractor(
                signal[start * 48_000 :][:480_000], sampling_rate=48_000, return_tensors="pt"
            )
        ).pooler_output
        for start in (0, 10, 14)
    ]
    found = frame_statistics(network.frames(saved(tmp_path / "a.wav", signal, 48_000)))
    np.testing.assert_allclose(found["mean"], torch.cat(vectors).mean(axis=0)[None], atol=1e-5)
    at_16_khz = frame_statistics(network.frames(saved(tmp_path / "b.wav", melody(24))))
    assert at_16_khz["mean"].shape == (1, 12)


def test_a_models_own_code_runs_only_if_it_is_trusted(ast, tmp_path, monkeypatch):
    folder, mark = tmp_path / "ast", tmp_path / "ran"
    monkeypatch.setattr(transformers.dynamic_module_utils, "HF_MODULES_CACHE", str(tmp_path / "m"))
    (folder / "own.py").write_text(
        "from transformers import ASTFeatureExtractor\n"
        f"open({str(mark)!r}, 'w').close()\n"
        "class Own(ASTFeatureExtractor): pass\n"
    )
    file, own = folder / "preprocessor_config.json", {"AutoFeatureExtractor": "own.Own"}
    file.write_text(json.dumps(json.loads(file.read_text()) | {"auto_map": own}))
    with pytest.raises(SmlentfError, match="runs code of its own.*trust_remote_code"):
        fetch(str(folder), False)
    assert not mark.exists()
    fetch(str(folder), True)
    Network(str(folder), folder, True, 1)
    assert mark.exists()


def test_pickled_and_missing_weights_are_refused(ast, tmp_path):
    folder, weights = tmp_path / "ast", ast[1].state_dict()
    (folder / "model.safetensors").unlink()
    torch.save(dict(list(weights.items())[1:]), folder / "pytorch_model.bin")
    with pytest.raises(SmlentfError, match="pickled weights"):
        fetch(str(folder), False)
    with pytest.raises(SmlentfError, match="lacks some of its weights"):
        Network(str(folder), folder, True, 1)


def test_a_revision_that_has_left_the_hubs_cache_is_fetched_again(tmp_path):
    (record := tmp_path / "w.json").write_text(json.dumps({"model": WHISPER, "revision": "0" * 40}))
    with pytest.raises(SmlentfError, match="made anew"):
        folder_of(WHISPER, record)
