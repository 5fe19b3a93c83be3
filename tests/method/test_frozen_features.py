"""The store and models trust a feature set's version, so its values may not change without it.

After a change on purpose, raise the version and add its values to frozen_features.json.
"""

import json

import numpy as np
import pytest

from running import TOP
from smlentf import FeatureSet, extract_features
from smlentf.library.store import version_name
from smlentf.systems import registry
from sounds import melody, write_audio

STORED = {"network_level": None, "anti_alias": False}  # As stored models have them.
FITTED = ("weights", "means", "variances")  # EM turns rounding into another local optimum.


def sample_values(folder, name):
    """Some numbers of each view, for a stereo file with silences and more than one segment."""
    rate, noise = 22_050, np.random.default_rng(0).normal
    music = [melody(25, rate, seed) + noise(0, 0.003, 25 * rate) for seed in (0, 1)]
    signal = np.concatenate([np.zeros(rate), music[0], np.zeros(2 * rate), music[1]])
    file = write_audio(folder / "a.flac", signal, rate, "stereo")
    views = extract_features(file, kind=name, **STORED)
    return {
        view: values.ravel()[np.linspace(0, values.size - 1, 11).astype(int)].tolist()
        for view, values in views.items()
        if view not in FITTED
    }


@pytest.mark.parametrize(
    "part", [part for part in registry.part_classes(False) if issubclass(part, FeatureSet)]
)
def test_a_version_of_a_feature_set_keeps_its_values(tmp_path, part):
    frozen = json.loads((TOP / "tests/frozen_features.json").read_text())
    expected, found = (
        frozen[f"{part.name} {version_name(part)}"],
        sample_values(tmp_path, part.name),
    )
    assert found.keys() == expected.keys()
    for view, values in expected.items():
        np.testing.assert_allclose(found[view], values, rtol=1e-3, atol=2e-4, err_msg=view)
