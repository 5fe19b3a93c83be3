"""The lasso, the probes, the choice of settings on held-out tracks, and the two rankings."""

from dataclasses import replace

import cvxpy
import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import StandardScaler

from smlentf.core.arrays import Labels, side_by_side, take, unit_rows
from smlentf.experiment.crossvalidation import score_fold
from smlentf.experiment.dataset import TRAIN_ONLY, UNUSED, Dataset
from smlentf.method import ranking
from smlentf.method.annotation import probes, sparse
from smlentf.method.annotation.lasso import lasso_codes
from smlentf.method.holdout import trials
from smlentf.systems.configure import resolve
from smlentf.systems.system import system
from worlds import area, scores_of, world


@pytest.mark.parametrize("offset", [0, 5])
def test_the_lasso_reaches_the_objective_that_cvxpy_does_at_every_tolerance(offset):
    random = np.random.default_rng(0)
    atoms, targets = (unit_rows(offset + random.normal(size=(n, 12))) for n in (40, 3))
    atoms, tolerances = np.vstack([atoms, atoms[:5]]), (0.001, 0.03, 0.3, 0.999)
    for tolerance, codes in zip(tolerances, lasso_codes(atoms, targets, tolerances)):
        for target, code in zip(targets, codes.toarray()):
            b = cvxpy.Variable(len(atoms))
            cost = cvxpy.sum_squares(target - atoms.T @ b) / 2 + tolerance * cvxpy.norm1(b)
            least = cvxpy.Problem(cvxpy.Minimize(cost)).solve(solver=cvxpy.CLARABEL)
            b.value = code
            assert cost.value == pytest.approx(least, abs=1e-7)


def test_the_lasso_beats_the_exact_code_on_nearly_parallel_tracks_and_smlentf_stays_exact():
    views, labels = world()
    views = {"x": 5 + np.hstack([views["a"], views["noise"]])}
    exact = scores_of("mfcc+sparse", views, labels)
    assert area(scores_of("mfcc+sparse-lasso", views, labels), labels) > area(exact, labels)
    plain = {"code_tolerance": 0, "standardise_embedding": False}
    assert np.array_equal(scores_of("mfcc+sparse-lasso", views, labels, **plain).score, exact.score)
    same = scores_of(
        "mfcc+sparse", views, labels, code_tolerance="auto", standardise_embedding=True
    )
    assert np.array_equal(same.score, scores_of("mfcc+sparse-lasso", views, labels).score)


def test_identity_atoms_take_up_a_corrupt_dimension_and_carry_no_tags():
    random = np.random.default_rng(0)
    atoms, tags = random.normal(size=(20, 60)), np.eye(20, dtype=bool)
    target = atoms[:1] + 30 * np.eye(60)[:1]
    labels = Labels(tags, tags.astype(float), np.arange(20))
    wang, plain = (
        coder.explain(coder.fit({"x": atoms}, labels), {"x": target})[0]
        for coder in (sparse.Sparse("auto", 0.001, identity_atoms=on) for on in (True, False))
    )
    assert list(np.flatnonzero(abs(wang) > 1e-3)) == [0] and len(wang) == 20
    assert np.count_nonzero(abs(plain) > 1e-3) > 10


def test_the_linear_probe_is_scikit_learns_logistic_regression():
    views, labels = world(tags=4)
    probe = probes.LinearProbe(seed=0, probe_penalty=10)
    state = probe.fit(views, labels)
    rows = StandardScaler().fit_transform(side_by_side(views))
    for found, truth in zip(probe.predict(state, views).probability.T, labels.matrix.T):
        expected = LogisticRegression(C=0.1, tol=1e-8).fit(rows, truth).predict_proba(rows)[:, 1]
        np.testing.assert_allclose(found, expected, atol=0.01)


def test_the_mlp_learns_what_no_linear_probe_can():
    points = np.random.default_rng(0).normal(size=(400, 2))
    matrix = points.prod(axis=1, keepdims=True) > 0
    labels = Labels(matrix, matrix.astype(float), np.arange(400))
    linear, mlp = (
        scores_of(f"mfcc+{name}", {"x": points}, labels, 300) for name in ("linear", "mlp")
    )
    assert area(linear, labels) < 0.7 and area(mlp, labels) > 0.95


def test_trials_keep_artists_apart_or_use_the_validation_tracks():
    _, labels = world()
    rows = {"row": np.arange(240)}
    found = list(trials(rows, labels, 0))
    assert sum(len(each.held_out["row"]) for each in found) >= 100
    assert all({*each.labels.groups}.isdisjoint(each.truth.groups) for each in found)
    validation = take(rows, slice(200, None)), labels.take(np.arange(200, 240))
    (only,) = trials(take(rows, slice(200)), labels.take(np.arange(200)), 0, validation)
    assert len(only.training["row"]) == 200 and sorted(only.held_out["row"]) == [*range(200, 240)]


@pytest.mark.parametrize("annotator", ["sparse", "sparse-lasso", "linear"])
def test_k_and_settings_are_chosen_on_validation_tracks_and_never_on_test_tracks(annotator):
    random = np.random.default_rng(0)
    matrix = np.eye(4, dtype=bool)[random.integers(4, size=180)]
    parts = np.repeat([TRAIN_ONLY, UNUSED, 0], 60)
    labels = Labels(matrix, matrix.astype(float), np.arange(180))
    data = Dataset(np.arange(180).astype(str), list("abcd"), labels, parts)
    chosen, bases = (
        system(f"pca+{annotator}", resolve({})),
        {4: np.eye(9)[:, :4], 5: np.eye(9)[:, 4:]},
    )

    def scored(clear_in_validation, data=data):
        """Both embeddings suit the training tracks, but only one suits each of the other parts."""
        rows = np.hstack([matrix, matrix, np.zeros((180, 1))]) + random.normal(0, 0.1, (180, 9))
        first, second = (slice(0, 4), slice(4, 8))[:: 1 if clear_in_validation == 4 else -1]
        rows[parts == UNUSED, second], rows[parts == 0, first] = random.random((2, 60, 4))
        return score_fold(chosen, {"x": rows}, data, 0, {k: {"basis": bases[k]} for k in bases})

    assert [scored(k).chosen_k for k in bases] == [4, 5]
    wrong = np.where((parts == 0)[:, None], ~matrix, matrix)
    results = []
    for each in (data, replace(data, labels=replace(labels, matrix=wrong))):
        random = np.random.default_rng(1)
        results.append(scored(4, each).by_k[4].score)
    assert np.array_equal(*results)


def test_each_correction_moves_the_common_tag_the_right_way_and_keeps_unseen_tags_last():
    frequency, scores = np.array([0.5, 0.05, 0]), np.array([[0.3, 0.2, -np.inf]])
    assert list(ranking.less_frequency(scores, frequency)[0].argsort()) == [2, 0, 1]
    scores = np.array([[0.2, 0.3, -np.inf]])
    for with_prior in (ranking.times_frequency, ranking.with_prior_odds):
        assert list(with_prior(scores, frequency)[0].argsort()) == [2, 1, 0]
