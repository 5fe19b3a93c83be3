"""What `train` measures from its one fit, and what it says of it. The features are synthetic."""

import numpy as np
import pandas as pd
import pytest

from running import collection_of, smlentf
from smlentf.core.arrays import Context, Labels, TrainingContext
from smlentf.method.annotation import smoothing
from smlentf.systems import fitting
from smlentf.systems.configure import resolve
from smlentf.systems.selection import choose_trainable
from smlentf.systems.system import system
from smlentf.tagging.model.train import fit_model
from smlentf.tagging.model.trust import looser_options, use_of
from worlds import world

TRACKS = 900


def trained(folder, tags, sound, names, **given):
    cells = ["; ".join(tag for tag in tags if tags[tag][n]) for n in range(len(sound))]
    ids = [f"{n:03}" for n in range(len(sound))]
    pd.DataFrame({"track": ids, **names, "tags": cells}).to_csv(folder / "t.csv", index=False)
    settings = resolve({"collection": str(folder / "t.csv"), "precomputed": "e.csv"} | given)
    collection = collection_of(folder / "t.csv")
    chosen = choose_trainable("precomputed", collection, settings)
    return fit_model(chosen, collection, {"precomputed": sound}, settings)


def by_tag(quality):
    return {each.tag: each for each in quality}


def test_one_fit_gives_much_the_same_quality_as_refits_and_holds_out_whole_albums(tmp_path):
    random, number = np.random.default_rng(0), np.arange(TRACKS)
    artist, album, is_calm = number % 60, number % 180, random.random(TRACKS) < 0.5
    sound = is_calm[:, None] + random.normal(0, 0.4, (TRACKS, 4))
    tags = {
        "calm": is_calm.copy(),
        "of the artist": artist % 3 == 0,
        "of the album": (random.random(180) < 0.4)[album],
        "lucky": random.random(TRACKS) < 0.05,
        "music": np.ones(TRACKS, bool),
    }
    sound[100], sound[200] = 1, -0.4
    tags["calm"][[100, 200]] = False, True
    names = {"artist": artist, "album": album}
    one, every = (trained(tmp_path, tags, sound, names, **given) for given in ({}, {"folds": 10}))
    assert (one.model.header.provenance.folds, every.model.header.provenance.folds) == (1, 10)
    assert all(np.array_equal(one.model.state[k], v) for k, v in every.model.state.items())
    for training in (one, every):
        header = training.model.header
        new, known = by_tag(header.quality), by_tag(header.known_artist_quality)
        assert new["calm"].roc_auc > 0.98 and new["of the artist"].roc_auc < 0.6
        assert known["of the artist"].roc_auc > 0.95
        assert known["of the album"].roc_auc < 0.65 and known["of the album"].threshold is None
        found = {(each.track, each.tag, each.suggestion) for each in training.suggestions}
        assert {("100", "calm", "probably missing"), ("200", "calm", "looks wrong")} <= found
    uses = {tag: use_of(one.model.header, at) for at, tag in enumerate(one.model.vocabulary)}
    assert uses["calm"] == "filled in" and uses["of the artist"] == "filled in for known artists"
    assert uses["lucky"].startswith("needs about") and uses["of the album"].startswith("hard to")


def test_tags_that_have_nothing_to_do_with_the_sound_are_measured_at_chance(tmp_path):
    """Label smoothing learns from every track, so it must be held out as the regression is."""
    _, labels = world(300, 120)
    tags = {f"t{at}": column for at, column in enumerate(labels.matrix.T)} | {"all": [True] * 300}
    sound = np.random.default_rng(1).normal(size=(300, 30))
    model = trained(tmp_path, tags, sound, {}).model
    assert model.state["annotator/smoothing"] > 0
    areas = [each.roc_auc for each in model.header.quality if 5 <= each.tracks < 40]
    assert len(areas) > 20 and np.mean(areas) < 0.53


def test_an_artist_whose_tracks_disagree_counts_for_little():
    random = np.random.default_rng(0)
    genre = np.concatenate([np.arange(400) // 4 % 4, np.arange(12) % 2])
    artists = np.array([*(f"a{n // 4}" for n in range(400)), *["samplers"] * 12])
    matrix = np.eye(4, dtype=bool)[genre]
    views = {"x": matrix + random.normal(0, 0.4, matrix.shape)}
    names = TrainingContext(artists, np.full(412, ""), np.zeros(4, int))
    labels = Labels(
        matrix, matrix.astype(float), np.unique(artists, return_inverse=True)[1], None, names
    )
    chosen = system("cortical", resolve({}))
    state = fitting.fit_system(chosen, views, labels, None)
    by_sound = fitting.predict(chosen.annotator, state, {"x": np.eye(4)[[3, 3]]})
    clues = Context(np.array(["samplers", "a0"]), np.full(2, ""), *np.zeros((2, 2, 4), bool))
    mixed, steady = fitting.in_context(chosen.annotator, state, by_sound, clues).probability
    assert mixed.argmax() == 3 and mixed[3] > 0.6 and steady.argmax() == 0


def test_with_more_tags_than_tracks_the_smoother_is_the_same_map():
    rows = np.random.default_rng(0).normal(size=(20, 50))
    factored, plain = smoothing._of_rows(rows, 4), smoothing._of_products(rows.T @ rows, 4)
    np.testing.assert_allclose(factored(np.eye(50)), plain(np.eye(50)), atol=1e-9)


def test_train_folds_away_rare_tags_and_shows_no_figure_for_a_lone_playlist(home):
    (home / "rare.csv").write_text("path,tags\nMusic/01.flac,odd\nMusic/02.flac,even")
    sources = "Music", "low end.m3u", "rare.csv"
    done = smlentf("train", *sources, "--model", "m", "--quality", "q.csv", "--cores", 1, cwd=home)
    rows = {line.split("  ")[0]: line for line in done.stdout.splitlines()}
    assert rows["low end"].rstrip().endswith(("search only", "filled in")) and "odd" not in rows
    assert "fewer than 5 tracks. Each needs about 10" in done.stderr
    assert pd.read_csv(home / "q.csv", index_col="tag").trust["odd"] == "too few to tell"


def test_when_little_is_written_it_says_what_would_write_more(tmp_path):
    random = np.random.default_rng(0)
    genre = random.integers(4, size=300)
    sound = np.eye(4)[genre] + random.normal(size=(300, 4))
    header = trained(tmp_path, {f"g{n}": genre == n for n in range(4)}, sound, {}).model.header
    default, *_, top = header.yields
    assert default.reached < 0.3 and top.reached == 1
    assert top.precision == pytest.approx(np.mean(sound.argmax(axis=1) == genre), abs=0.07)
    assert f"--top 1 would tag 100% of them and be right {top.precision:.0%}" in looser_options(
        header
    )
