import numpy as np
import pytest
from scipy.special import expit
from sklearn.kernel_ridge import KernelRidge

from smlentf.core.arrays import Labels, take
from smlentf.method.annotation import autotag, cba, kernel, mixhier
from smlentf.method.annotation.calibration import fit_curves
from smlentf.method.annotation.ridge import Regression
from smlentf.method.annotation.similarity import kernel as similarity
from worlds import area, scores_of, world


@pytest.mark.parametrize("known", [30, 22, 5])
@pytest.mark.parametrize("faint", [1, 0.03])
@pytest.mark.parametrize("landmarks", [30, 12])
def test_closed_form_leave_out_equals_refitting_on_the_known_tracks(known, landmarks, faint):
    random = np.random.default_rng(0)
    points, groups = random.normal(size=(30, 4)), random.integers(0, 9, 30)
    rows = np.arange(30) < known
    targets = random.normal(size=(30, 2)) * rows[:, None]
    features, energies, _ = kernel._kernel_features(points, points[:landmarks])
    weights = rows * np.where(np.arange(30) % 3, 1, faint)
    regression, gram = Regression(features, energies, weights), features @ features.T
    if landmarks == 30:
        np.testing.assert_allclose(gram, similarity(points, points) + kernel._INTERCEPT, atol=1e-8)

    def refitted(on):
        return (
            KernelRidge(0.5, kernel="precomputed")
            .fit(gram[on][:, on], targets[on], weights[on])
            .predict(gram[:, on])
        )

    found = regression.held_out(targets, groups, 0.5)
    for out in (groups == group for group in set(groups)):
        np.testing.assert_allclose(found[out], refitted(rows & ~out)[out], atol=1e-7)
    np.testing.assert_allclose(
        features @ regression.weights(targets, 0.5), refitted(rows), atol=1e-7
    )


def test_smoothing_helps_related_tags_and_probabilities_beat_the_prior():
    views, labels = world(600)
    smooth, plain = (
        scores_of("cortical", views, labels, label_smoothing=on) for on in (True, False)
    )
    assert area(smooth, labels) > area(plain, labels) + 0.005 > 0.7
    truth = labels.matrix[160:]
    assert (
        np.square(smooth.probability - truth).mean()
        < 0.8 * np.square(labels.matrix[:160].mean(axis=0) - truth).mean()
    )


def test_a_low_rank_kernel_loses_little():
    views, labels = world(600)
    exact, rough = (
        area(scores_of("cortical", views, labels, 400, kernel_landmarks=n), labels)
        for n in (4000, 100)
    )
    assert rough != exact and rough > exact - 0.02


def test_graded_weights_are_used():
    views, labels = world()
    misleading = Labels(labels.matrix, np.roll(labels.weights, 7, axis=0), labels.groups)
    assert (
        area(scores_of("cortical", views, misleading), labels)
        < area(scores_of("cortical", views, labels), labels) - 0.1
    )


def test_a_track_is_scored_alike_whatever_is_scored_with_it():
    views, labels = world()
    np.testing.assert_allclose(
        scores_of("cortical", take(views, slice(161)), labels).score[0],
        scores_of("cortical", views, labels).score[0],
        atol=1e-6,
    )


def test_tags_that_all_or_no_tracks_have_and_constant_features():
    views, labels = world(tags=5)
    labels.matrix[:, 0], labels.matrix[:, 1] = True, False
    views["flat"] = np.ones((240, 3))
    scores = scores_of("cortical", views, Labels(labels.matrix, labels.matrix * 1.0, np.zeros(240)))
    assert scores.probability[:, 0].min() > 0.95 and not scores.probability[:, 1].any()
    assert np.isneginf(scores.score[:, 1]).all() and np.isfinite(scores.score[:, 2:]).all()


def test_calibration_finds_known_curves():
    random = np.random.default_rng(0)
    scores = random.normal(size=(20_000, 3))
    slopes = np.array([0.5, 1, 2])
    offsets = np.array([0, -2, -4])
    known = random.random(scores.shape) < 0.8
    truth = known & (random.random(scores.shape) < expit(slopes * scores + offsets))
    found = fit_curves(scores, truth, known)
    np.testing.assert_allclose(found, [slopes, offsets], atol=0.12)


@pytest.mark.parametrize("projection", ["transpose", "pinv"])
def test_sparse_coding_carries_a_training_tracks_tags_even_with_a_repeated_component(projection):
    random = np.random.default_rng(0)
    tensor, basis = random.random((40, 5, 4)), random.random((20, 8))
    basis[:, 7], basis[:, 6] = basis[:, 0], 0
    _, labels = world(40, 4)
    views = {"m": np.concatenate([tensor, 3 * tensor[:5]])}
    scores = scores_of("smlentf", views, labels, 40, basis, projection=projection)
    np.testing.assert_allclose(np.maximum(scores.score, 0), labels.matrix[:5], atol=1e-7)


def test_cbas_likelihood_rises_towards_the_planted_averages():
    random = np.random.default_rng(0)
    shares, beta = random.dirichlet(np.full(4, 0.2), 3000), random.random((4, 3))
    found, history = cba.fit_averages(shares, random.random((3000, 3)) < shares @ beta)
    assert len(history) > 3 and np.all(np.diff(history) > 0)
    np.testing.assert_allclose(found, beta, atol=0.12)


def test_hierarchical_ems_likelihood_rises_and_follows_the_weights():
    random = np.random.default_rng(0)
    means = np.repeat([[-4.0, 0], [4, 0]], 50, axis=0) + random.normal(size=(100, 2))
    parts = mixhier.Mixture(np.ones(100), means, np.ones((100, 2)))
    mixture, history = mixhier.reduce_mixture(parts, np.repeat([1, 0.25], 50), 4, random)
    assert len(history) > 3 and np.all(np.diff(history) > -1e-9) and history[-1] > history[0]
    assert mixture.weights[mixture.means[:, 0] < 0].sum() == pytest.approx(0.8, abs=0.02)


def test_boosting_matches_plain_adaboost():
    random = np.random.default_rng(0)
    binned = random.integers(0, autotag.BINS, (200, 3)).astype(np.uint8)
    signs = np.where(binned[:, 0] + binned[:, 2] * 1.0 + random.normal(0, 6, 200) > 40, 1.0, -1.0)
    stumps = np.array(
        [np.where(column > cut, 1, -1) for column in binned.T for cut in range(autotag.BINS)]
    )
    weights, margin, total = 1 / np.where(signs > 0, (signs > 0).sum(), (signs < 0).sum()), 0, 0
    for _ in range(15):
        edges = stumps @ (weights * signs) / weights.sum()
        best = np.abs(edges).argmax()
        strength = np.arctanh(edges[best])
        margin, total, weights = (
            margin + strength * stumps[best],
            total + abs(strength),
            weights * np.exp(-strength * signs * stumps[best]),
        )
    np.testing.assert_allclose(
        autotag.boost(binned, signs, 15)[np.arange(3), binned].sum(axis=1),
        margin / total,
        atol=1e-9,
    )
