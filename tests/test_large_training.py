"""Past a size, one fit measures a model's quality. The features are synthetic."""

import numpy as np
import pandas as pd
import pytest

from running import collection_of
from smlentf.model import heldout
from smlentf.model.train import fit_model
from smlentf.systems.configure import resolve
from smlentf.systems.selection import choose_trainable

TRACKS = 900


@pytest.fixture
def fitted(tmp_path, monkeypatch):
    """The tag "calm" can be heard, "live" goes with the artist, and "lucky" is chance."""
    random, number = np.random.default_rng(0), np.arange(TRACKS)
    artist, is_calm = number % 60, random.random(TRACKS) < 0.5
    sound = is_calm[:, None] + random.normal(0, 0.4, (TRACKS, 4))
    tags = {
        "calm": is_calm.copy(),
        "live": artist % 3 == 0,
        "lucky": random.random(TRACKS) < 0.3,
        "rare": number < 6,
        "music": np.ones(TRACKS, bool),
    }
    forgotten, mistaken = 100, 200
    sound[forgotten], sound[mistaken] = 1, -0.2
    tags["calm"][[forgotten, mistaken]] = False, True
    cells = ["; ".join(tag for tag in tags if tags[tag][n]) for n in number]
    ids = [f"{n:03}" for n in number]
    table = pd.DataFrame({"track": ids, "artist": artist, "tags": cells})
    table.to_csv(tmp_path / "t.csv", index=False)

    def fit(large, **given):
        monkeypatch.setattr(heldout, "_LARGE", large)
        settings = resolve({"collection": str(tmp_path / "t.csv"), "precomputed": "e.csv"} | given)
        collection = collection_of(tmp_path / "t.csv")
        system = choose_trainable("precomputed", collection, settings)
        return fit_model(system, collection, {"precomputed": sound}, settings)

    return fit, ids[forgotten], ids[mistaken]


def by_tag(quality):
    return {each.tag: each for each in quality}


def test_one_fit_gives_the_same_model_and_much_the_same_quality(fitted, caplog):
    fit, forgotten, mistaken = fitted
    every, one = fit(TRACKS), fit(TRACKS - 1)
    assert (every.model.header.provenance.folds, one.model.header.provenance.folds) == (10, 1)
    assert every.model.state.keys() == one.model.state.keys()
    assert all(np.array_equal(one.model.state[k], v) for k, v in every.model.state.items())

    full, sampled = by_tag(every.model.header.quality), by_tag(one.model.header.quality)
    assert all(sampled[tag].tracks == full[tag].tracks for tag in full)
    assert sampled["calm"].roc_auc == pytest.approx(full["calm"].roc_auc, abs=0.03)
    assert sampled["lucky"].roc_auc == pytest.approx(0.5, abs=0.12)
    if_known = by_tag(one.model.header.known_artist_quality)
    assert sampled["live"].roc_auc < 0.65 and if_known["live"].roc_auc > 0.95
    assert sampled["rare"].roc_auc is None and "rare" in caplog.text and "folds=10" in caplog.text

    found = {(each.track, each.tag, each.suggestion) for each in one.suggestions}
    assert {(forgotten, "calm", "probably missing"), (mistaken, "calm", "looks wrong")} <= found


def test_folds_that_are_asked_for_are_all_run(fitted):
    assert fitted[0](100, folds=3).model.header.provenance.folds == 3
