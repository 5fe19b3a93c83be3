"""Each kernel beside its peer, on one core and the same input."""

import subprocess
import sys
import time
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

import cvxpy
import numpy as np
from scipy import sparse
from scipy.optimize import linprog

from common import TOP, Ratio, agree, seconds
from smlentf.core.arrays import Array, unit_rows
from smlentf.embedding import hals, projected_gradient
from smlentf.embedding.objective import Problem, initial_factors
from smlentf.features.cochlea import spectrogram
from smlentf.graph.l1 import leave_one_out_codes
from smlentf.graph.labels import LabelGraph, build_graph

_PEERS = TOP / ".venv/peers"
_K = 150
_NAPLIB = """
import sys, time, numpy
from naplib.features import auditory_spectrogram
signals, times = numpy.load(sys.argv[1]), []
frames = []
for signal in signals:
    start = time.process_time()
    frames.append(auditory_spectrogram(signal.astype(float), 16000, 8, 8, "linear"))
    times.append(time.process_time() - start)
numpy.savez(sys.argv[2], frames=frames, seconds=times)
"""


def _peer(name: str, *packages: str) -> Path:
    """naplib needs an older NumPy, and so its own environment. TensorLy shares ours."""
    folder = _PEERS / name
    if not (folder / "installed").exists():
        if name == "naplib":
            subprocess.run([sys.executable, "-m", "venv", folder], check=True)
            pip = [str(folder / "bin/python"), "-m", "pip", "install"]
        else:
            pip = [sys.executable, "-m", "pip", "install", "--no-deps", "--target", str(folder)]
        subprocess.run([*pip, "--quiet", *packages], check=True)
        (folder / "installed").touch()
    return folder


def cochlea(signals: Array, scratch: Path) -> Iterator[Ratio]:
    np.save(scratch / "signals.npy", signals)
    python = _peer("naplib", "naplib==2.6.0", "numpy==1.26.4") / "bin/python"
    subprocess.run(
        [python, "-c", _NAPLIB, scratch / "signals.npy", scratch / "naplib.npz"], check=True
    )
    theirs = dict(np.load(scratch / "naplib.npz"))

    def ours(signal: Array) -> list[Array]:
        blocks = (signal[at : at + 2**15] for at in range(0, len(signal), 2**15))
        return list(
            spectrogram(
                blocks, low=200, high=3200, per_octave=24, hair_cell=False, integration_ms=8
            )
        )

    ours(signals[0])
    times, frames = zip(*(seconds(lambda signal=signal: ours(signal)) for signal in signals))
    # Channel 3 of naplib's 128 is the nearest to 200 Hz.
    likeness = [
        np.corrcoef(np.vstack(own)[7::8].ravel(), peer[:, 3:99].ravel())[0, 1]
        for own, peer in zip(frames, theirs["frames"])
    ]
    own, peer = np.median(times), np.median(theirs["seconds"])
    agree(
        min(likeness) >= 0.9,
        f"{own:.3f} s against {peer:.2f} s; correlation {min(likeness):.3f} to {max(likeness):.3f}",
    )
    yield Ratio("auditory spectrogram, 30 s, per channel", "naplib", (peer / 128) / (own / 96), 20)


def _clarabel(others: sparse.csc_array, target: Array) -> float:
    x = cvxpy.Variable(others.shape[1])
    return cvxpy.Problem(cvxpy.Minimize(cvxpy.norm1(x)), [others @ x == target]).solve(
        solver=cvxpy.CLARABEL
    )


def _highs(others: sparse.csc_array, target: Array) -> float:
    result = linprog(
        np.ones(2 * others.shape[1]), A_eq=sparse.hstack([others, -others]), b_eq=target
    )
    return result.fun if result.success else np.inf


def l1_graph(tags: Array) -> Iterator[Ratio]:
    atoms = unit_rows(np.unique(tags, axis=0).astype(float))
    rows = np.arange(len(atoms))
    leave_one_out_codes(atoms, rows[:1])
    own, (codes, _) = seconds(lambda: leave_one_out_codes(atoms, rows))
    problems = [(sparse.csc_array(np.delete(atoms, row, axis=0).T), atoms[row]) for row in rows]
    for name, solve, target in (
        ("cvxpy with Clarabel", _clarabel, 30),
        ("SciPy's HiGHS", _highs, 8),
    ):
        peer, objectives = seconds(
            lambda solve=solve: np.array([solve(*each) for each in problems])
        )
        gap = np.abs(abs(codes).sum(axis=1) / objectives - 1)[np.isfinite(objectives)].max()
        agree(gap < 1e-5, f"{own:.2f} s against {peer:.1f} s; objectives within {gap:.0e}")
        yield Ratio(
            f"l1 graph, {len(tags)} tracks by {tags.shape[1]} tags", name, peer / own, target
        )


def _race(problem: Problem, start: list[Array], goal: float, peer: float) -> float:
    """How many times sooner our solver reaches the peer's objective, from the same start."""
    next(hals.sweeps(problem, start, 0))
    began = time.process_time()
    for factors, value in islice(hals.sweeps(problem, start, 0), 5000):  # noqa: B007
        if value <= goal:
            break
    own = time.process_time() - began
    reached = problem.value([factor.astype(float) for factor in factors])
    agree(
        reached <= goal * 1.0001,
        f"{own:.2f} s against {peer:.1f} s; objective {reached:.4f} against {goal:.4f}",
    )
    return peer / own


def factorization(tensor: Array, tags: Array) -> Iterator[Ratio]:
    """Each peer runs to its default cap on sweeps."""
    start = initial_factors(tensor, _K, seed=0)
    problem = Problem(tensor, build_graph(tags, beta=0.5, l1_solver="active-set"), 0.5)
    peer, (_, goal) = seconds(
        lambda: next(islice(projected_gradient.sweeps(problem, start, 1e-5), 399, None))
    )
    yield Ratio(
        "SMLENTF, k = 150, time to the same objective",
        "the paper's projected gradient",
        _race(problem, start, goal, peer),
        12,
    )

    sys.path.append(str(_peer("tensorly", "tensorly==0.10.0")))
    from tensorly.decomposition import non_negative_parafac_hals

    problem = Problem(tensor, LabelGraph.empty(len(tensor)), 0)
    given, moved = (
        (np.ones(_K), [factor.copy() for factor in start]),
        np.moveaxis(tensor, 0, -1).copy(),
    )
    peer, (weights, factors) = seconds(lambda: non_negative_parafac_hals(moved, _K, init=given))
    goal = problem.value([*factors[:-1], factors[-1] * weights])
    yield Ratio(
        "lambda = 0, time to the same error",
        "TensorLy's HALS",
        _race(problem, start, goal, peer),
        8,
    )
