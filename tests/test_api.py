import wave
from pathlib import Path

import numpy as np
import pytest

import smlentf
from running import TOP


def test_every_public_name_exists_and_is_documented():
    page = (TOP / "docs/api.md").read_text()
    assert all(f"`{name}" in page for name in smlentf.__all__)
    assert Path(smlentf.SNAKEFILE).is_file()
    classes_and_functions = {*smlentf.__all__} - {"SNAKEFILE"}
    assert all(getattr(smlentf, name).__name__ == name for name in classes_and_functions)


def test_an_array_is_tagged_like_its_file(music, model_file):
    with wave.open(str(music / "piece-000.wav")) as file:
        samples = np.frombuffer(file.readframes(10**7), "<i2")
    model = smlentf.load_model(model_file)
    from_file = model.tag(music / "piece-000.wav", top=3)
    from_array = model.tag(samples, 16_000, top=3)
    assert len(from_file) == 3 and {tag.name: tag.score for tag in from_array} == pytest.approx(
        {tag.name: tag.score for tag in from_file}, abs=1e-4
    )
    with pytest.raises(smlentf.AudioError, match="sample rate"):
        model.tag(samples)


def test_tags_per_track_counts_when_it_is_given_as_ten(music):
    def usual(**settings):
        model = smlentf.train(music / "tracks.csv", folds=2, **settings)
        return len(model.tag(music / "piece-000.wav"))

    assert usual(tags_per_track=10) == 10 and usual() < 9


def test_the_papers_system_says_that_it_has_no_probabilities():
    with pytest.raises(smlentf.SmlentfError, match="gives no probabilities"):
        smlentf.load_model(TOP / "tests/stored/v1/smlentf.smlentf").tag(
            TOP / "tests/stored/v1/clip.flac", min_probability=0.5
        )
