import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import linprog

from smlentf._native.lanes import registers
from smlentf.core.arrays import unit_rows
from smlentf.graph import interior_point, l1
from smlentf.graph.cholesky import NormalEquations, elimination_order


def tag_sets(seed, tracks, tags, density):
    """Some tags are rare and some common."""
    shares = density * np.geomspace(0.3, 2, tags)
    return unit_rows((np.random.default_rng(seed).random((tracks, tags)) < shares).astype(float))


def least_norm(atoms, row):
    """Infinite if the others cannot build the atom."""
    others = np.delete(atoms, row, axis=0).T
    result = linprog(
        np.ones(2 * len(atoms) - 2), A_eq=np.hstack([others, -others]), b_eq=atoms[row]
    )
    return result.fun if result.success else np.inf


@pytest.mark.parametrize(("dtype", "error"), [(np.float32, 1e-4), (np.float64, 1e-12)])
@pytest.mark.parametrize("tracks", [25, 150])  # With 25, the equations are singular.
def test_each_lane_solves_its_own_normal_equations(dtype, error, tracks):
    random, atoms = np.random.default_rng(0), tag_sets(0, tracks, 48, 0.05)
    order, pattern = elimination_order(atoms)
    assert pattern.sum() < 0.8 * 48 * 49 / 2
    atoms = atoms[:, order]
    weights, y = registers(tracks, dtype=dtype), registers(48, dtype=dtype)
    weights[:] = random.uniform(0.5, 2, weights.shape)
    matrices = np.einsum("ai,al,aj->lij", atoms, weights, atoms)
    right = np.einsum("lij,jl->il", matrices, random.normal(size=y.shape))
    equations = NormalEquations(atoms.astype(dtype), pattern)
    for _ in range(2):  # The first factor must leave nothing behind.
        y[:] = right
        equations.factorize(weights, error)
        equations.solve(y)
        np.testing.assert_allclose(np.einsum("lij,jl->il", matrices, y), right, atol=10 * error)


@given(st.integers(0, 10**6), st.integers(2, 40), st.integers(1, 14), st.floats(0.1, 0.5))
def test_a_proven_code_is_optimal_on_any_tags(seed, tracks, tags, density):
    atoms, rows = tag_sets(seed, tracks, tags, density), np.arange(min(tracks, 5))
    codes, proven = interior_point.solve(atoms, atoms[rows], rows)
    for row in rows[proven]:
        assert codes[row, row] == 0
        np.testing.assert_allclose(codes[row] @ atoms, atoms[row], atol=1e-11)
        assert np.abs(codes[row]).sum() == pytest.approx(least_norm(atoms, row), abs=1e-7)


def test_nearly_every_code_is_proven_whichever_share_its_lanes():
    atoms, rows = tag_sets(1, 110, 50, 0.15), np.arange(110)
    codes, proven = interior_point.solve(atoms, atoms, rows)
    assert proven.mean() >= 0.95
    backwards, also = interior_point.solve(atoms, atoms[::-1], rows[::-1])
    both = proven & also[::-1]
    np.testing.assert_allclose(backwards[::-1][both], codes[both], atol=1e-9)


def test_an_atom_that_the_others_cannot_build_is_not_proven():
    atoms = unit_rows(np.array([[1.0, 0, 0], [0, 1, 0], [1, 1, 0], [1, 0, 1]]))
    assert interior_point.solve(atoms, atoms, np.arange(4))[1].tolist() == [True] * 3 + [False]


@pytest.mark.parametrize("steps", [2, 25])
def test_long_codes_go_by_interior_points_and_the_unproven_by_active_sets(monkeypatch, steps):
    atoms, rows = tag_sets(2, 330, 170, 0.08), np.arange(0, 330, 10)
    atoms[:, 0] = 0
    atoms[0, 0] = 1  # A tag of its own.
    proven, solve = [], interior_point.solve

    def watched(*arguments):
        answer = solve(*arguments)
        proven.extend(answer[1])
        return answer

    monkeypatch.setattr(interior_point, "solve", watched)
    monkeypatch.setattr(interior_point, "_MOST_STEPS", steps)
    monkeypatch.setattr(l1, "_ROWS_AT_ONCE", 20)
    expected, _ = l1.leave_one_out_codes(atoms, rows, "active-set")
    assert not proven
    codes, outside = l1.leave_one_out_codes(atoms, rows)
    assert (len(proven), outside) == (len(rows), 1)
    assert np.mean(proven) > 0.9 if steps == 25 else np.mean(proven) < 0.1
    np.testing.assert_allclose(abs(codes).sum(axis=1), abs(expected).sum(axis=1), rtol=1e-9)
    np.testing.assert_allclose(codes @ atoms, expected @ atoms, atol=1e-10)
