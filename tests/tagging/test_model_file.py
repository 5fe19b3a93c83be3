import io
import json
import sys
import zipfile

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from running import TOP
from smlentf import SmlentfError, extract_features, load_model
from smlentf.library.parquet import read_features
from smlentf.tagging.model.choosing import TagOptions

STORED = TOP / "tests/stored/v1"
SMALLEST = STORED / "smlentf.smlentf"


@pytest.mark.parametrize("system", ["cortical", "smlentf"])
def test_a_version_1_model_still_gives_its_scores(system):
    expected = json.loads((STORED / "scores.json").read_text())[system]
    tags = load_model(STORED / f"{system}.smlentf").tag(STORED / "clip.flac", top="all")
    assert {tag.name: tag.score for tag in tags} == pytest.approx(expected, abs=2e-3)


def test_a_version_2_model_still_gives_its_scores_with_and_without_clues():
    folder = TOP / "tests/stored/v2"
    model = load_model(folder / "cortical.smlentf")
    cases = json.loads((folder / "scores.json").read_text())
    for case in cases:
        tags = model.tag(STORED / "clip.flac", **case["arguments"])
        assert {tag.name: tag.score for tag in tags} == pytest.approx(case["scores"], abs=2e-3)
    assert len({json.dumps(case["scores"]) for case in cases}) == 4


@pytest.mark.parametrize(("system", "scores"), [("cortical", "scores"), ("hybrid", "hybrid")])
def test_a_version_3_model_still_gives_its_scores(system, scores):
    folder = TOP / "tests/stored/v3"
    tags = load_model(folder / f"{system}.smlentf").tag(STORED / "clip.flac", top="all")
    expected = json.loads((folder / f"{scores}.json").read_text())
    assert {tag.name: tag.score for tag in tags} == pytest.approx(expected, abs=2e-3)


def test_a_version_1_model_passes_over_clues_and_has_no_thresholds():
    model, clip = load_model(STORED / "cortical.smlentf"), STORED / "clip.flac"
    assert model.tag(clip, artist=model.header.tracks[0][1]) == model.tag(clip)
    with pytest.raises(SmlentfError, match="train it again"):
        model.tag(clip, top="trusted")


def test_a_version_1_feature_table_still_opens():
    stored = read_features(STORED / "modulations.parquet", ["clip.flac"])["modulations"]
    np.testing.assert_allclose(
        stored[0],
        extract_features(STORED / "clip.flac", kind="modulations", anti_alias=False)["modulations"],
        atol=1e-4,
    )
    assert len(pd.read_parquet(STORED / "modulations.parquet").modulations[0]) == 768


def rewritten(path, header=None, **members):
    with zipfile.ZipFile(SMALLEST) as old, zipfile.ZipFile(path, "w") as new:
        contents = {name: old.read(name) for name in old.namelist()}
        contents["model.json"] = json.dumps(json.loads(contents["model.json"]) | (header or {}))
        for name, content in (contents | members).items():
            if content is not None:
                new.writestr(name, content)
    return path


def npy(array):
    np.save(buffer := io.BytesIO(), array)
    return buffer.getvalue()


def test_a_newer_version_asks_for_an_upgrade(tmp_path):
    with pytest.raises(SmlentfError, match="version 5, newer.*upgrade"):
        load_model(rewritten(tmp_path / "m", {"version": 5}))


@pytest.mark.parametrize(
    "header",
    [
        {"system": "this"},
        {"system": "this:s", "plugins": ["this"]},
        {"settings": {"solver": "this"}},
    ],
)
def test_a_model_cannot_name_code_to_import(tmp_path, header):
    with pytest.raises(SmlentfError, match="m: "):
        load_model(rewritten(tmp_path / "m", header))
    assert "this" not in sys.modules


def test_a_model_of_another_version_of_a_part_is_refused(tmp_path):
    with pytest.raises(SmlentfError, match="version 2 of the features modulations.*train it again"):
        load_model(rewritten(tmp_path / "m", {"part_versions": {"features/modulations": 2}}))


@pytest.mark.parametrize("system", ["cortical", "smlentf"])
def test_a_version_1_model_is_saved_again_whole(tmp_path, system):
    load_model(STORED / f"{system}.smlentf").save(tmp_path / "m")
    assert (tmp_path / "m").read_bytes() == (STORED / f"{system}.smlentf").read_bytes()


@pytest.mark.parametrize(
    "content",
    [
        None,
        npy(np.array([print], object)),
        npy(np.ones((3, 3))),
        npy(np.full((768, 4), np.nan)),
        npy(np.ones(1)).replace(b"(1,), }           ", b"(999999999999,), }"),
    ],
)
def test_a_missing_pickled_or_wrong_array_is_refused(tmp_path, content):
    with pytest.raises(SmlentfError, match="m: is damaged"):
        load_model(rewritten(tmp_path / "m", **{"state/projection.npy": content}))


def loads_whole_or_is_refused(path, same):
    try:
        model = load_model(path)
    except SmlentfError as error:
        assert str(path) in str(error)
    else:
        features = {"modulations": np.linspace(1, 2, 768).reshape(1, 96, 8)}
        found, expected = (
            each.choose(each.scores(features), TagOptions("all", explain=True), features)[0]
            for each in (model, load_model(SMALLEST))
        )
        assert found == expected if same else len(found) == len(expected)


@given(st.floats(0, 1), st.integers(0, 255), st.booleans())
def test_a_changed_byte_or_a_cut_never_gives_other_scores(tmp_path, where, byte, cut):
    content = bytearray(SMALLEST.read_bytes())
    at = round(where * (len(content) - 1))
    content[at : None if cut else at + 1] = [byte]
    (tmp_path / "m").write_bytes(content)
    loads_whole_or_is_refused(tmp_path / "m", same=True)


anything = st.recursive(
    st.none() | st.integers() | st.text(max_size=5),
    lambda inner: (
        st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=3), inner, max_size=2)
    ),
    max_leaves=4,
)


@given(
    st.sampled_from(
        [
            "format",
            "version",
            "system",
            "settings",
            "vocabulary",
            "views",
            "tracks",
            "probabilities",
            "usual_tags",
            "quality",
            "plugins",
            "part_versions",
            "fields",
            "min_precision",
            "uses_context",
            "known_artist_quality",
        ]
    ),
    anything,
)
def test_any_header_is_used_or_refused(tmp_path, key, value):
    loads_whole_or_is_refused(rewritten(tmp_path / "m", {key: value}), same=False)
