"""Fit and apply an annotator after an optional embedding.

Cross-validation and trained models both come through here. An annotator is a module with

    fit(views, labels, **settings) -> state
    predict(state, views) -> {"score": (tracks, tags), and perhaps "probability"}
    explain(state, views) -> (tracks, training tracks) weights, if it can
    likeness(state, views, example) -> (tracks,), if it has a measure of its own
"""

import numpy as np

from smlentf.arrays import (
    Array,
    Labels,
    State,
    Views,
    count,
    flat,
    prefixed,
    section,
    take,
    unit_rows,
)
from smlentf.steps import Step

_TRACKS_AT_ONCE = 4096


def projector(basis: Array, projection: str) -> Array:
    """(features, k): P, or pinv(P)'. Components can coincide, so P may be short of full rank."""
    basis = basis.astype(float)
    return np.linalg.pinv(basis, rtol=1e-6).T if projection == "pinv" else basis


def _project(state: State, views: Views) -> Views:
    if "projection" not in state:
        return views
    (tensor,) = views.values()
    return {"embedding": flat(tensor).astype(float) @ state["projection"]}


def fit_annotator(step: Step, views: Views, labels: Labels, embedding: State | None) -> State:
    settings = dict(step.settings)
    state: State = {}
    if embedding is not None:
        state["projection"] = projector(embedding["basis"], settings.pop("projection"))
    known, state["seen"] = labels.seen()
    return state | prefixed("annotator", step.load().fit(_project(state, views), known, **settings))


def predict(step: Step, state: State, views: Views) -> dict[str, Array]:
    """Scores for every tag. One that no training track had ranks last, with probability 0."""
    own, seen, tracks = section("annotator", state), state["seen"], count(views)
    scores: dict[str, Array] = {}
    for start in range(0, tracks, _TRACKS_AT_ONCE):
        rows = slice(start, start + _TRACKS_AT_ONCE)
        for kind, values in step.load().predict(own, _project(state, take(views, rows))).items():
            if kind not in scores:
                scores[kind] = np.full((tracks, len(seen)), -np.inf if kind == "score" else 0.0)
            scores[kind][rows, seen] = values
    return scores


def explain(step: Step, state: State, views: Views) -> Array:
    return step.load().explain(section("annotator", state), _project(state, views))


def likeness(step: Step, state: State, views: Views, example: Views) -> Array:
    """How like one example each track is, up to 1. By default, the cosine between their scores."""
    module, own = step.load(), section("annotator", state)
    views, example = _project(state, views), _project(state, example)
    if hasattr(module, "likeness"):
        return module.likeness(own, views, example)
    scores, wanted = (unit_rows(module.predict(own, each)["score"]) for each in (views, example))
    return scores @ wanted[0]
