from dataclasses import replace

import mutagen
import numpy as np
import pytest
from msgspec import structs

from smlentf import SmlentfError
from smlentf.core.tracks import Collection, Label, Track
from smlentf.experiment.dataset import Dataset
from smlentf.experiment.folds import draw_folds
from smlentf.library.copies import same_recordings
from smlentf.library.index import recording_of
from sounds import write_audio


def collection(artists, **more):
    tracks = [
        Track(f"{n:02}", labels=(Label("a"),), artist=artist) for n, artist in enumerate(artists)
    ]
    for name, values in more.items():
        tracks = [structs.replace(track, **{name: value}) for track, value in zip(tracks, values)]
    return Collection("t.csv", tracks, ["a"])


def test_an_artist_stays_in_one_fold_however_it_is_spelt():
    artists = [spell(f"Band {n % 10}") for n in range(10) for spell in (str, str.upper, str.lower)]
    one, again, other = (
        draw_folds(collection(artists), 5, seed, []).test_fold for seed in (0, 0, 1)
    )
    assert np.ptp(one.reshape(10, 3), axis=1).max() == 0 and set(one) == set(range(5))
    assert (one == again).all() and (one != other).any()


def test_folds_are_as_equal_as_the_artists_allow():
    sizes = [25, 20, 14, 12, 9, *[5] * 20, *[3] * 40, *[1] * 100]
    artists = [f"artist {n}" for n, size in enumerate(sizes) for _ in range(size)]
    for seed in range(5):
        assert set(np.bincount(draw_folds(collection(artists), 10, seed, []).test_fold)) == {40}
    lopsided = draw_folds(collection("a" * 12 + "bbccddee"), 3, 0, []).test_fold
    assert sorted(np.bincount(lopsided)) == [4, 4, 12]


@pytest.mark.parametrize(("artists", "warned"), [("abab", True), ("aabb", False)])
def test_an_artist_on_both_sides_of_the_users_split_gets_a_warning(artists, warned):
    given = replace(collection(artists, fold=["train"] * 2 + ["test"] * 2), has_split=True)
    assert any("artist" in note for note in draw_folds(given, 10, 0, []).notes) == warned


@pytest.mark.parametrize(
    ("artists", "count", "note"),
    [("aabbcc", 3, "only 3 artists"), ("aaaaaa", 5, "only one artist"), ([""] * 6, 5, "")],
)
def test_few_artists(artists, count, note):
    folds = draw_folds(collection(artists), 5, 0, [])
    assert folds.count == count and note in "".join(folds.notes)


def test_a_guest_artist_leaves_every_fold_enough_to_train_on():
    folds = draw_folds(collection("a" * 47 + "bbc"), 10, 0, [])
    assert folds.fewest_training >= 40 and "47 of the 50" in folds.notes[0]
    assert folds.test_fold[47] == folds.test_fold[48]


@pytest.mark.parametrize("are_known", [False, True])
def test_retagged_copies_stay_together_or_get_a_warning(tmp_path, are_known):
    noise = np.random.default_rng(0).normal(0, 0.1, 64_000)  # They all begin alike.
    paths = [
        write_audio(tmp_path / f"{n}.flac", np.r_[noise, np.full(9, int(end) / 10)])
        for n, end in enumerate("01234560")
    ]
    copy = mutagen.File(paths[7])
    copy["title"] = "Another name " * 1000
    copy.save()
    ours = collection("aabbccdd", path=list(map(str, paths)))
    for path in paths if are_known else ():
        recording_of(str(path))
    copies = same_recordings(ours.tracks)
    assert copies == [[0, 7]]
    for seed in range(5):
        assert len(set(draw_folds(ours, 3, seed, copies).test_fold[[0, 1, 6, 7]])) == 1
    theirs = draw_folds(collection("aabbccdd", fold="11112222"), 3, 0, copies)
    assert theirs.test_fold.tolist() == [0] * 4 + [1] * 4 and "and the test" in theirs.notes[0]


def test_a_split_is_used_as_given_and_validation_is_not_used():
    given = replace(
        collection("abcd", fold=["train", "test", "validation", "train"]), has_split=True
    )
    folds = draw_folds(given, 10, 0, [])
    train, test = Dataset.of(given, folds.test_fold, folds.groups).split(0)
    assert (folds.count, folds.fewest_training, train.tolist(), test.tolist()) == (
        1,
        2,
        [0, 3],
        [1],
    )
    with pytest.raises(SmlentfError, match="needs train and test"):
        draw_folds(replace(collection("ab", fold=["train"] * 2), has_split=True), 10, 0, [])
