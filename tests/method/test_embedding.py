from itertools import islice

import numpy as np
import pytest
from scipy import linalg
from scipy.optimize import linear_sum_assignment, nnls

from smlentf.core.arrays import flat, unit_rows
from smlentf.method.embedding import coordinate, hals, mle, projected_gradient, smlentf
from smlentf.method.embedding.objective import Problem, initial_factors, khatri_rao, project
from smlentf.method.graph.labels import build_graph
from smlentf.method.native.simd import padded

SOLVERS = {"hals": hals.sweeps, "projected-gradient": projected_gradient.sweeps}


def labelled(shape, seed=0):
    random = np.random.default_rng(seed)
    tags = random.random((shape[0], 6)) < 0.4
    tags[:5] = tags[0]
    return random.random(shape), build_graph(tags, beta=0.5, l1_solver="active-set")


def fit(tensor, graph, k, **settings):
    usual = {"max_sweeps": 300, "seed": 0, "label_weight": 0.0}
    return smlentf.Smlentf(**usual | settings).fit(tensor, graph, k)


def plain_objective(tensor, graph, weight, factors):
    model = sum(
        np.einsum("i,j,t->tij", *(factor[:, c] for factor in factors))
        for c in range(factors[0].shape[1])
    )
    m = graph @ np.eye(len(tensor))
    return np.square(tensor - model).sum() / 2 + weight / 2 * np.trace(
        factors[2].T @ m @ factors[2]
    )


def test_the_objective_and_the_unfolding_are_the_papers():
    tensor, graph = labelled((20, 5, 4))
    factors = initial_factors(tensor, 3, 0)
    assert Problem(tensor, graph, 0.5).value(factors) == pytest.approx(
        plain_objective(tensor, graph, 0.5, factors)
    )
    np.testing.assert_allclose(
        khatri_rao(factors[:2])[:, 1], flat(np.outer(factors[0][:, 1], factors[1][:, 1])[None])[0]
    )


@pytest.mark.parametrize("shape", [(12, 5), (12, 5, 4), (12, 3, 4, 2)])
def test_gradients_match_finite_differences(shape):
    problem = Problem(*labelled(shape), 0.7)
    factors = initial_factors(problem.tensor, 3, 0)
    for factor, gradient in zip(factors, problem.gradients(factors)):
        for index in np.ndindex(factor.shape):
            factor[index] += 1e-5
            above = problem.value(factors)
            factor[index] -= 2e-5
            assert (above - problem.value(factors)) / 2e-5 == pytest.approx(
                gradient[index], abs=1e-6
            )
            factor[index] += 1e-5


@pytest.mark.parametrize("shape", [(30, 7), (30, 6, 4), (30, 4, 3, 3)])
@pytest.mark.parametrize("solver", SOLVERS)
def test_a_solver_lowers_the_true_objective_to_a_stationary_point(solver, shape):
    tensor, graph = labelled(shape)
    state = fit(tensor, graph, 3, solver=solver, label_weight=0.5, max_sweeps=3000, tolerance=1e-3)
    factors = [
        *(state[f"mode_{mode}"].astype(float) for mode in range(len(shape) - 1)),
        state["tracks"].astype(float),
    ]
    history = state["objective"]
    assert history[-1] < 0.9 * history[0]
    assert history[-1] == pytest.approx(Problem(tensor, graph, 0.5).value(factors), rel=1e-4)
    assert state["converged"] and state["gradient_ratio"] <= 1e-3
    for mode in factors[:-1]:
        np.testing.assert_allclose(project(mode, bounded=True), mode, atol=1e-6)


@pytest.mark.parametrize("solver", SOLVERS)
def test_every_sweep_lowers_the_objective_and_reports_it_truly(solver, either_form):
    """Measured on the factors, since HALS reports the least value so far."""
    tensor, graph = labelled((30, 6, 4))
    start = initial_factors(tensor, 5, 0)
    values = [plain_objective(tensor, graph, 0.5, start)]
    sweeps = SOLVERS[solver](Problem(tensor, graph, 0.5), start, 1e-9)
    for factors, reported in islice(sweeps, 60):
        values.append(plain_objective(tensor, graph, 0.5, [each.astype(float) for each in factors]))
        assert reported == pytest.approx(values[-1], rel=1e-4)
    steps = np.diff(values)
    assert steps.max() < 1e-5 * values[-1] and np.mean(steps < 0) > 0.7


def test_a_capped_run_says_that_it_did_not_converge():
    state = fit(*labelled((30, 6, 4)), 5, label_weight=0.5, max_sweeps=2)
    assert len(state["objective"]) == 3 and not state["converged"]


@pytest.mark.parametrize("solver", SOLVERS)
def test_a_solver_recovers_planted_factors(solver):
    random = np.random.default_rng(1)
    planted = [random.random((size, 4)) ** 3 for size in (20, 8, 40)]
    state = fit(np.einsum("ic,jc,tc->tij", *planted), None, 4, solver=solver, max_sweeps=1000)
    truth = khatri_rao(planted[:2])
    cosines = (truth / np.linalg.norm(truth, axis=0)).T @ (
        state["basis"] / np.linalg.norm(state["basis"], axis=0)
    )
    assert cosines[linear_sum_assignment(-cosines)].min() > 0.999


@pytest.mark.parametrize("k, size", [(1, 8), (4, 16), (7, 37), (18, 96)])
def test_the_compiled_mode_update_is_one_column_at_a_time(k, size):
    random = np.random.default_rng(k)
    others, start = random.random((30, k)) ** 3, unit_rows(random.random((k, size)))
    others[:, 2:3] = 0  # A component that no track uses keeps its column.
    gram = others.T @ others
    product = gram @ unit_rows(random.random((k, size)) ** 6)
    plain = start.copy()
    for j in [*range(k)] * 2:
        best = np.maximum(product[j] - gram[j] @ plain + gram[j, j] * plain[j], 0)
        if best.any():
            plain[j] = best / np.linalg.norm(best)
    fast, *given = (padded(each, np.float32) for each in (start, gram, product))
    coordinate.update_mode(fast, *given, 2)
    np.testing.assert_allclose(fast, padded(plain, np.float32), atol=1e-4)


@pytest.mark.parametrize("k", [1, 4, 7, 18])
def test_the_compiled_update_of_a_lone_track_is_one_component_at_a_time(k):
    random = np.random.default_rng(k)
    basis, start, pull = random.random((30, k)), random.random((1, k)), random.normal(size=(1, k))
    gram, stiffness = basis.T @ basis, 3.0
    product = random.normal(size=k) + start[0] @ gram / 2
    plain = start[0].copy()
    for j in [*range(k)] * coordinate._LONE_PASSES:
        slope = gram[j] @ plain - product[j] + pull[0, j] + stiffness * (plain[j] - start[0, j])
        plain[j] = max(plain[j] - slope / (gram[j, j] + stiffness), 0)
    given = start, start @ gram - product, gram, np.zeros((3, k)), start, pull
    row, slopes, fast_gram, work, means, pulls = (padded(each, np.float32) for each in given)
    sets = np.zeros(1), np.arange(2), means, pulls, np.full((1, 1), stiffness, np.float32)
    coordinate.update_block(row, slopes, fast_gram, work, *sets)
    np.testing.assert_allclose(row[0, :k], plain, atol=1e-4)
    np.testing.assert_allclose(slopes[0, :k], plain @ gram - product, atol=1e-3)


@pytest.fixture(params=["dense", "sparse"])
def either_form(request, monkeypatch):
    """Of the graph, in HALS."""
    monkeypatch.setattr(hals, "_DENSE_SHARE", 0 if request.param == "dense" else 2)
    monkeypatch.setattr(hals, "_BLOCK", 4)


def test_the_compiled_track_update_ends_at_the_exact_minimum(monkeypatch, either_form):
    """With the other modes held, the tracks' factor solves one nonnegative least squares."""
    tensor, graph = labelled((25, 6, 4))
    tensor **= 6  # So that many constraints hold.
    monkeypatch.setattr(hals, "_MODE_PASSES", 0)
    *_, (factors, _) = islice(
        hals.sweeps(Problem(tensor, graph, 2.0), initial_factors(tensor, 5, 0), 0), 400
    )
    basis = khatri_rao(factors[:2]).astype(float)
    root = linalg.cholesky(
        np.kron(np.eye(25), basis.T @ basis) + 2 * np.kron(graph @ np.eye(25), np.eye(5))
    )
    exact = nnls(root, linalg.solve(root.T, (flat(tensor) @ basis).ravel()))[0]
    assert (exact == 0).any()
    np.testing.assert_allclose(factors[2].ravel(), exact, atol=2e-3)


def test_the_label_term_pulls_twins_together():
    tensor, graph = labelled((30, 6, 4))
    free, tied = (fit(tensor, graph, 3, label_weight=weight)["tracks"][:5] for weight in (0, 5))
    assert tied.std(axis=0).sum() < 0.2 * free.std(axis=0).sum()


def test_mle_solves_its_generalised_eigenproblem():
    tensor, graph = labelled((40, 4, 3))
    rows, basis = flat(tensor), mle.Mle(0, 0.5, "auto", 200).fit(tensor, graph, 4)["basis"]
    smallest = linalg.eigh(rows.T @ (graph @ rows), rows.T @ rows, eigvals_only=True)[:4]
    np.testing.assert_allclose((rows @ basis).T @ (rows @ basis), np.eye(4), atol=1e-5)
    np.testing.assert_allclose(
        np.diag((rows @ basis).T @ (graph @ (rows @ basis))), smallest, atol=1e-5
    )


def test_pca_is_the_leading_singular_directions_up_to_the_rank():
    tensor, _ = labelled((8, 4, 3))
    leading = np.linalg.svd(flat(tensor))[2][:3]
    np.testing.assert_allclose(
        np.abs(leading @ mle.Pca().fit(tensor, None, 3)["basis"]), np.eye(3), atol=1e-5
    )
    assert mle.Pca().fit(tensor, None, 11)["basis"].shape == (12, 8)
