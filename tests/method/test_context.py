"""Unknown labels and clues, on arrays."""

from dataclasses import replace

import numpy as np
import pytest

from smlentf.core.arrays import Labels, TrainingContext, take
from smlentf.method.annotation import context
from smlentf.method.annotation.name_counts import tally as tally_of
from smlentf.method.ranking import average_precision, roc_auc, where_known
from smlentf.systems import fitting
from smlentf.systems.configure import resolve
from smlentf.systems.system import system
from smlentf.tagging.model.trust import threshold

CORTICAL = system("cortical", resolve({}))
FIELDS = np.arange(20) // 10


def world(tracks=900):
    """Tags follow the sound, and unheard causes of the artist, of the album and of the track."""
    random = np.random.default_rng(0)
    albums = random.permutation(tracks) // 4
    heard = random.normal(size=(tracks, 2))
    of_artist, of_album = random.normal(size=(2, tracks, 1))
    causes = np.hstack(
        [heard, of_artist[albums // 3], of_album[albums], random.normal(size=(tracks, 1))]
    )
    matrix = causes @ random.normal(size=(5, 20)) + random.normal(size=(tracks, 20)) > 1.5
    views = {"sound": heard @ random.normal(size=(2, 8)) + random.normal(size=(tracks, 8)) / 2}
    names = TrainingContext((albums // 3).astype(str), albums.astype(str), FIELDS)
    return views, Labels(matrix, matrix.astype(np.float32), albums // 3, None, names)


def trained(views, labels, rows):
    return fitting.fit_system(CORTICAL, take(views, rows), labels.take(rows), None)


@pytest.fixture(scope="module")
def split():
    views, labels = world()
    state, test = trained(views, labels, np.arange(600)), np.arange(600, 900)
    by_sound = fitting.predict(CORTICAL.annotator, state, take(views, test))

    def given(clues):
        return fitting.in_context(CORTICAL.annotator, state, by_sound, clues).probability

    return by_sound, given, labels.take(test), state


def strangers(clues):
    names = np.full(len(clues.artists), "new")
    return clues._replace(artists=names, albums=names)


def test_each_clue_helps_and_stays_calibrated(split):
    by_sound, given, tested, _ = split
    clues, truth = tested.as_context(), tested.matrix
    half = truth & (np.random.default_rng(0).random(truth.shape) < 0.5)
    names = clues.only(False)
    artist = given(names._replace(albums=np.full(300, "")))
    cases = [
        (by_sound.probability, artist, truth | True),
        (artist, given(names), truth | True),
        (
            by_sound.probability,
            given(strangers(clues).only(FIELDS == 0)),
            (truth | True) & (FIELDS == 1),
        ),
        (by_sound.probability, given(strangers(clues).only(half)), ~half),
    ]
    for without, with_clue, judged in cases:
        before, after = (
            where_known(average_precision, p, truth, judged) for p in (without, with_clue)
        )
        assert np.nanmean(after - before) > 0.015
    for _, probability, judged in cases[:3]:
        for low, high in ((0, 0.1), (0.1, 0.5), (0.5, 1)):
            chosen = judged & (probability >= low) & (probability < high)
            assert probability[chosen].mean() == pytest.approx(truth[chosen].mean(), abs=0.05)


def test_with_no_clue_the_sound_alone_counts(split):
    by_sound, given, tested, _ = split
    np.testing.assert_allclose(
        given(strangers(tested.as_context()).only(False)), by_sound.probability
    )


def test_no_tag_is_a_clue_to_itself(split):
    _, given, tested, _ = split
    clues = tested.as_context()
    flipped = clues._replace(positive=clues.positive ^ (np.arange(20) == 3))
    np.testing.assert_array_equal(given(flipped)[:, 3], given(clues)[:, 3])
    assert not np.allclose(given(flipped)[:, 4], given(clues)[:, 4])


def test_a_field_is_judged_without_its_own_tags(split):
    by_sound, _, tested, state = split
    clues = tested.as_context()
    flipped = clues._replace(positive=clues.positive ^ (FIELDS == 0))
    one, other = (
        fitting.field_by_field(CORTICAL.annotator, state, by_sound, each, FIELDS).score
        for each in (clues, flipped)
    )
    np.testing.assert_array_equal(one[:, :10], other[:, :10])
    assert not np.allclose(one[:, 10:], other[:, 10:])


@pytest.mark.parametrize("clue_tags", [np.arange(20), np.arange(1, 20, 2), np.arange(0, 20, 2)])
def test_the_regressions_on_other_tags_equal_plain_ones(clue_tags):
    coded = np.random.default_rng(0).normal(size=(50, 20))
    found = context._from_tags(coded, FIELDS, clue_tags, 3.0)
    for regressions, used in zip(found, (FIELDS[clue_tags] != 0, clue_tags != 3)):
        x = coded[:, clue_tags[used]]
        plain = np.linalg.solve(x.T @ x + 3 * np.eye(used.sum()), x.T @ coded[:, 3])
        np.testing.assert_allclose(regressions[used, 3], plain, atol=1e-10)
        assert not regressions[~used, 3].any()


def test_a_name_with_many_tracks_is_counted_in_full():
    matrix = np.arange(700)[:, None] < [300, 2]
    tally = tally_of(np.full(700, "a"), matrix, np.ones_like(matrix))
    assert tally["yes"].tolist() == [[300, 2]] and tally["answers"].tolist() == [[700, 700]]


def test_rows_with_a_blank_field_do_it_no_harm():
    views, labels = world()
    unknown = (np.arange(900) >= 60)[:, None] & (FIELDS == 1)
    as_no = replace(labels, matrix=labels.matrix & ~unknown, weights=labels.weights * ~unknown)
    truth = labels.matrix[600:, 10:]

    def judged(labels, tracks):
        state = trained(views, labels, np.arange(tracks))
        found = fitting.predict(CORTICAL.annotator, state, take(views, slice(600, None)))
        probability = found.probability[:, 10:]
        return roc_auc(probability, truth).mean(), probability.sum() / truth.sum()

    area, expected = judged(replace(as_no, unknown=unknown), 600)
    assert area > judged(labels, 60)[0] - 0.005 and 0.8 < expected < 1.25
    assert judged(as_no, 600)[1] < 0.2


def test_a_threshold_is_the_lowest_that_is_right_often_enough():
    values = np.linspace(0.99, 0.8, 20)
    truth = np.isin(np.arange(20), [0, 1, 2, 3, 5, 6, 7, 8, 15])
    assert threshold(values, truth, 0.8, False) == values[8]
    assert threshold(values, truth, 0.9, False) is None
    assert threshold(np.ones(20), truth, 0.8, False) is None
    assert threshold(values, truth, 0.8, True) == values[10]
    assert threshold(values - 0.3, truth, 0.8, True) is None  # The same hits, taken for luck.
