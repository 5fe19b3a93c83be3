import cvxpy
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import linprog

from smlentf.core.arrays import unit_rows
from smlentf.method.graph import l1
from smlentf.method.graph.labels import build_graph


def shadow(atoms, target):
    """The nearest point to the target that the atoms can reach."""
    return atoms.T @ np.linalg.lstsq(atoms.T, target, rcond=1e-10)[0]


def assert_optimal(atoms, target, code, oracle="cvxpy"):
    reachable = shadow(atoms, target)
    if oracle == "cvxpy":
        x = cvxpy.Variable(len(atoms))
        best = cvxpy.Problem(cvxpy.Minimize(cvxpy.norm1(x)), [atoms.T @ x == reachable]).solve(
            solver="CLARABEL"
        )
    else:
        best = linprog(
            np.ones(2 * len(atoms)), A_eq=np.hstack([atoms.T, -atoms.T]), b_eq=reachable
        ).fun
    np.testing.assert_allclose(code @ atoms, reachable, atol=1e-8)
    assert np.abs(code).sum() == pytest.approx(best, rel=1e-6, abs=1e-7)


def problems():
    random = np.random.default_rng(0)
    dense = unit_rows(random.normal(size=(90, 25)))
    yield "dense", dense
    yield "repeated atoms", np.vstack([dense[:30], dense[:30], -dense[:10], np.zeros((2, 25))])
    yield "too few atoms", dense[:10]
    yield "low rank", unit_rows(dense[:, :6] @ random.normal(size=(6, 25)))
    yield "nearly parallel", unit_rows(1 + 0.01 * dense)
    yield "ties", unit_rows((random.random((80, 25)) < 0.15).astype(float))


@pytest.mark.parametrize("solver", ["auto", "active-set", "cvxpy"])
@pytest.mark.parametrize(("name", "atoms"), list(problems()))
def test_codes_reach_cvxpys_objective(name, atoms, solver):
    targets = np.vstack(
        [
            unit_rows(np.random.default_rng(1).random((3, 25))),
            atoms[3],
            atoms[1] + atoms[2],
            np.zeros(25),
        ]
    )
    for target, code in zip(targets, l1.sparse_codes(atoms, targets, solver).toarray()):
        assert_optimal(atoms, target, code)


@given(st.integers(0, 10**6), st.integers(2, 30), st.integers(2, 12), st.floats(0.1, 0.7))
def test_leave_one_out_codes_are_optimal_on_any_tags(seed, tracks, tags, density):
    atoms = unit_rows((np.random.default_rng(seed).random((tracks, tags)) < density).astype(float))
    rows = np.arange(min(tracks, 5))
    codes, infeasible = l1.leave_one_out_codes(atoms, rows)
    outside = 0
    for row, code in zip(rows, codes.toarray()):
        others = np.delete(atoms, row, axis=0)
        assert code[row] == 0
        assert_optimal(others, atoms[row], np.delete(code, row), "highs")
        outside += not np.allclose(shadow(others, atoms[row]), atoms[row])
    assert infeasible == outside


@pytest.mark.parametrize("binary", [False, True])
def test_a_working_set_finds_the_same_optimum(monkeypatch, binary):
    random = np.random.default_rng(0)
    atoms = unit_rows(
        (random.random((700, 20)) < 0.15).astype(float) if binary else random.normal(size=(700, 20))
    )
    targets, rows = random.normal(size=(10, 20)), np.arange(40)
    direct = l1.sparse_codes(atoms, targets), l1.leave_one_out_codes(atoms, rows)[0]
    monkeypatch.setattr(l1, "_DIRECT_ATOMS", 0)
    monkeypatch.setattr(l1, "_CANDIDATES", 10)
    for one, other in zip(
        direct, (l1.sparse_codes(atoms, targets), l1.leave_one_out_codes(atoms, rows)[0])
    ):
        np.testing.assert_allclose(abs(other).sum(axis=1), abs(one).sum(axis=1), rtol=1e-8)
        np.testing.assert_allclose(other @ atoms, one @ atoms, atol=1e-8)


def tag_matrix():
    random = np.random.default_rng(3)
    sets = np.unique(random.random((25, 8)) < 0.4, axis=0)
    return sets[np.repeat(np.arange(len(sets)), random.choice([1, 1, 1, 2, 5], len(sets)))]


def test_the_operator_is_the_papers_m():
    tags = tag_matrix()
    sets, which, sizes = np.unique(tags, axis=0, return_inverse=True, return_counts=True)
    w1 = (which[:, None] == which) - np.eye(len(tags))
    codes = l1.leave_one_out_codes(unit_rows(sets.astype(float)), np.arange(len(sets)))[0].toarray()
    w2 = np.where(
        sizes[which, None] > 1,
        w1 / np.maximum(w1.sum(axis=1, keepdims=True), 1),
        (codes / sizes)[which][:, which],
    )
    rest = np.eye(len(tags)) - w2
    expected = np.diag(w1.sum(axis=1)) - w1 + 0.25 * rest.T @ rest
    graph = build_graph(tags, beta=0.5, l1_solver="active-set")
    np.testing.assert_allclose(graph @ np.eye(len(tags)), expected, atol=1e-10)
    np.testing.assert_allclose(graph._apply(np.eye(len(tags)), graph.misfit), expected, atol=1e-10)


def test_the_order_of_tracks_does_not_change_the_graph():
    tags = tag_matrix()
    order = np.random.default_rng(0).permutation(len(tags))
    one, other = (
        build_graph(each, beta=0.5, l1_solver="active-set") @ np.eye(len(tags))
        for each in (tags, tags[order])
    )
    np.testing.assert_allclose(other, one[order][:, order], atol=1e-12)
