"""Each kernel beside its peers at their best, on one core and the same input."""

import os
import subprocess
import sys
import warnings
from collections.abc import Callable, Iterator
from copy import deepcopy
from itertools import islice
from pathlib import Path
from typing import Any

import cvxpy
import numpy as np
from scipy import sparse
from scipy.optimize import linprog
from sklearn.linear_model import lars_path

import peers
from common import IS_TINY, Ratio, agree, seconds, sized
from smlentf.core.arrays import Array, unit_rows
from smlentf.method.embedding import hals, projected_gradient
from smlentf.method.embedding.objective import Problem, initial_factors
from smlentf.method.graph.l1 import leave_one_out_codes
from smlentf.method.graph.labels import LabelGraph, build_graph
from smlentf.method.native.jit import processor

_K, _TURNS = sized((150, 5), (4, 1))
_AVX2 = {"NUMBA_CPU_NAME": "haswell", "NUMBA_CPU_FEATURES": "+avx,+avx2,+fma,+bmi,+bmi2,+sse4.2"}
_NAPLIB = """
from naplib.features import auditory_spectrogram
def hear(signal):
    return [auditory_spectrogram(signal.astype(float), 16000, 8, 8, "linear")]
"""
_OUR_COCHLEA = """
from smlentf.method.features.cochlea import spectrogram
def hear(signal):
    blocks = (signal[at : at + 2**15] for at in range(0, len(signal), 2**15))
    options = dict(low=200, high=3200, per_octave=24, hair_cell=False, integration_ms=8)
    return list(spectrogram(blocks, **options))
"""
_TIME_EACH = """
import sys, time, numpy
signals, times = numpy.load(sys.argv[1]), []
frames = [numpy.vstack(hear(signal)) for signal in signals]
for signal in signals:
    start = time.process_time()
    hear(signal)
    times.append(time.process_time() - start)
numpy.savez(sys.argv[2], frames=frames, seconds=numpy.median(times))
"""


def cochlea(signals: Array, scratch: Path) -> Iterator[Ratio]:
    """naplib's filters are not ours, so the two spectrograms are only alike."""
    files = scratch / "signals.npy", scratch / "frames.npz"
    np.save(files[0], signals)
    held_back = _AVX2 if "+avx512f" in processor() else {}

    def heard(python: Path | str, code: str) -> tuple[Array, float]:
        command = [python, "-c", code + _TIME_EACH, *files]
        subprocess.run(command, check=True, env=os.environ | held_back)
        with np.load(files[1]) as found:
            return found["frames"], float(found["seconds"])

    ours, own = heard(sys.executable, _OUR_COCHLEA)
    if IS_TINY:
        return
    theirs, peer = heard(peers.python_with("naplib", "naplib==2.6.0", "numpy==1.26.4"), _NAPLIB)
    # Channel 3 of naplib's 128 is the nearest to 200 Hz.
    likeness = [
        np.corrcoef(a[7::8].ravel(), b[:, 3:99].ravel())[0, 1] for a, b in zip(ours, theirs)
    ]
    agree(
        min(likeness) >= 0.9,
        f"{own:.3f} s against {peer:.2f} s; correlation {min(likeness):.3f} to {max(likeness):.3f}",
    )
    yield Ratio(
        "auditory spectrogram, 30 s, per channel", "naplib", peer / 128 / (own / 96), 28, 50
    )


def _clarabel(atoms: Array) -> Iterator[float]:
    """One problem serves every row: a parameter picks the atom to code and to leave out."""
    x, own = cvxpy.Variable(len(atoms)), cvxpy.Parameter(len(atoms))
    columns = sparse.csc_array(atoms.T)
    constraints = [columns @ x == columns @ own, own @ x == 0]
    problem = cvxpy.Problem(cvxpy.Minimize(cvxpy.norm1(x)), constraints)
    for own.value in np.eye(len(atoms)):
        yield problem.solve(solver=cvxpy.CLARABEL)


def _highs(atoms: Array) -> Iterator[float]:
    both = sparse.csc_array(np.vstack([atoms, -atoms]).T)
    for row, target in enumerate(atoms):
        bounds = np.tile([0, np.inf], (2 * len(atoms), 1))
        bounds[row :: len(atoms)] = 0
        options = {"presolve": False}  # It costs more than it saves here.
        result = linprog(
            np.ones(len(bounds)), A_eq=both, b_eq=target, bounds=bounds, options=options
        )
        yield result.fun if result.success else np.inf


def _lars(atoms: Array) -> Iterator[float]:
    """The lasso's path ends at basis pursuit, unless ties between atoms lead it astray."""
    for row, target in enumerate(atoms):
        others = np.delete(atoms, row, axis=0).T
        with warnings.catch_warnings(action="ignore"):
            code = lars_path(others, target, method="lasso", max_iter=5000, return_path=False)[2]
        yield np.abs(code).sum() if np.allclose(others @ code, target, atol=1e-6) else np.inf


def _in_turns(ours: Callable[[], Any], theirs: Iterator[float], rows: int) -> tuple[Any, ...]:
    """Our whole work between parts of the peer's, so that a drift in speed touches both."""
    turns = [
        (seconds(ours)[0], *seconds(lambda part=part: list(islice(theirs, len(part)))))
        for part in np.array_split(range(rows), _TURNS)
    ]
    own, peer, objectives = zip(*turns)
    return np.mean(own), sum(peer), np.concatenate(objectives)


def l1_graph(tags: Array) -> Iterator[Ratio]:
    atoms = unit_rows(np.unique(tags, axis=0).astype(float))
    rows, per_track = np.arange(len(atoms)), tags.sum(axis=1).mean()
    codes, _ = leave_one_out_codes(atoms, rows)
    name = f"l1 graph, {len(tags)} tracks by {tags.shape[1]} tags, {per_track:.0f} a track"
    solvers = {
        "cvxpy with Clarabel": _clarabel,
        "SciPy's HiGHS": _highs,
        "scikit-learn's LARS": _lars,
    }
    for peer, solve in solvers.items():
        own, theirs, objectives = _in_turns(
            lambda: leave_one_out_codes(atoms, rows), solve(atoms), len(rows)
        )
        solved = np.isfinite(objectives)
        excess = (abs(codes).sum(axis=1) - objectives)[solved] / np.maximum(objectives[solved], 1)
        same = np.count_nonzero(np.abs(excess) < 1e-5)
        agree(
            excess.max(initial=0) < 1e-5 and (solve is _lars or same == len(excess) > 0),
            f"{own:.2f} s against {theirs:.1f} s; the same objective on {same} of {len(rows)} rows",
        )
        yield Ratio(name, peer, theirs / own, 10, 30)


def _race(problem: Problem, start: list[Array], goal: float, peer: float) -> float:
    """How many times sooner our solver reaches the peer's objective, from the same start."""

    def solve() -> list[Array]:
        for factors, value in islice(hals.sweeps(problem, start, 0), 5000):  # noqa: B007
            if value <= goal:
                break
        return factors

    next(hals.sweeps(problem, start, 0))
    own, factors = seconds(solve, repeats=3)
    reached = problem.value([factor.astype(float) for factor in factors])
    agree(
        reached <= goal * 1.0001,
        f"{own:.2f} s against {peer:.1f} s; objective {reached:.4f} against {goal:.4f}",
    )
    return peer / own


def factorization(tensor: Array, tags: Array) -> Iterator[Ratio]:
    """Each peer runs to its default cap on sweeps."""
    start = initial_factors(tensor, _K, seed=0)
    problem = Problem(tensor, build_graph(tags, beta=0.5, l1_solver="auto"), 0.5)
    peer, (_, goal) = seconds(
        lambda: next(islice(projected_gradient.sweeps(problem, start, 1e-5), 399, None))
    )
    name, ratio = "SMLENTF, k = 150, time to the same objective", _race(problem, start, goal, peer)
    yield Ratio(name, "the paper's projected gradient", ratio, 25, 40)

    if IS_TINY:
        return
    peers.add_to_path("tensorly", "tensorly==0.10.0")
    from tensorly.decomposition import non_negative_parafac_hals

    problem = Problem(tensor, LabelGraph.empty(len(tensor)), 0)
    given = np.ones(_K, np.float32), [factor.astype(np.float32) for factor in start]
    moved = np.ascontiguousarray(np.moveaxis(tensor, 0, -1), np.float32)
    ratios = []
    for _ in range(3):  # Each takes only seconds, so one race would show the machine's drift.
        peer, (weights, factors) = seconds(
            lambda: non_negative_parafac_hals(moved, _K, init=deepcopy(given))
        )
        goal = problem.value(
            [each.astype(float) for each in (*factors[:-1], factors[-1] * weights)]
        )
        ratios.append(_race(problem, start, goal, peer))
    ratio = float(np.median(ratios))
    yield Ratio("lambda = 0, time to the same error", "TensorLy's HALS, single precision", ratio, 8)
