"""Fit and apply a system's stages, for the workflow's jobs and for trained models alike."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from smlentf.core.arrays import (
    Array,
    Context,
    Labels,
    LeftOutInContext,
    Scores,
    State,
    Views,
    count,
    flat,
    prefixed,
    section,
    take,
)
from smlentf.core.settings import Projection
from smlentf.method.holdout import Validation, trials
from smlentf.method.parts import Annotator, Embedding
from smlentf.systems.system import System

if TYPE_CHECKING:
    from smlentf.method.graph.labels import LabelGraph

_TRACKS_AT_ONCE = 4096
_MOST_HELD_OUT = 1000


def _tensor(views: Views) -> Array:
    """Return the input of an embedding: a lone view as it is, or several side by side."""
    if len(views) == 1:
        return next(iter(views.values()))
    return np.hstack([flat(views[name]) for name in sorted(views)])


def fit_embeddings(
    embedding: Embedding,
    views: Views,
    labels: Labels,
    graph: "LabelGraph | None",
    ks: Sequence[int],
) -> dict[int, State]:
    """Fit an embedding at each of some values of k."""
    states = embedding.fit_at_each_k(_tensor(views), labels, graph, ks)
    for state in states:
        state.pop("tracks", None)  # It is not used, and it grows with the collection.
    return dict(zip(ks, states))


def projector(basis: Array, projection: Projection) -> Array:
    """Return P or pinv(P)', as (features, k). Components can coincide, so P may lack full rank."""
    basis = basis.astype(float)
    return np.linalg.pinv(basis, rtol=1e-6).T if projection == "pinv" else basis


def _project(state: State, views: Views) -> Views:
    if "projection" not in state:
        return views
    return {"embedding": flat(_tensor(views)).astype(float) @ state["projection"]}


def fit_annotator(
    annotator: Annotator,
    views: Views,
    labels: Labels,
    projection: Array | None = None,
    seed: int = 0,
    validation: Validation | None = None,
) -> State:
    """Fit an annotator. `projection` comes from `projector`, if there is an embedding."""
    state: State = {} if projection is None else {"projection": projection}
    known, state["seen"] = labels.seen()
    if not state["seen"].any():  # A lone tag's tracks may all be in the test fold.
        return state
    views = _project(state, views)
    if validation:
        validation = _project(state, validation[0]), validation[1]
    tuned = annotator.with_settings_from(trials(views, labels, seed, validation))
    return state | prefixed("annotator", tuned.fit(views, known))


def fit_basis(system: System, views: Views, labels: Labels, k: int) -> Array | None:
    """Fit the basis as the workflow's graph and embed jobs do. Return None with no embedding."""
    if system.embedding is None:
        return None
    from smlentf.method.graph.labels import (
        graph_of,  # Most jobs have no use for SciPy's sparse arrays.
    )

    settings = system.settings
    graph = graph_of(labels, settings.beta, settings.l1_solver) if system.uses_graph else None
    return fit_embeddings(system.embedding, views, labels, graph, [k])[k]["basis"]


def fit_system(
    system: System,
    views: Views,
    labels: Labels,
    basis: Array | None,
    validation: Validation | None = None,
) -> State:
    settings = system.settings
    projection = None if basis is None else projector(basis, settings.projection)
    return fit_annotator(system.annotator, views, labels, projection, settings.seed, validation)


def held_out_merit(
    system: System, views: Views, labels: Labels, state: State, validation: Validation | None
) -> float:
    """Judge the embedding in a fitted state without a test track, so that k can be chosen."""
    views = _project(state, views)
    if validation:
        validation = _project(state, validation[0]), validation[1]
    seed, merit = system.settings.seed, 0.0
    held_out = [each.at_most(_MOST_HELD_OUT) for each in trials(views, labels, seed, validation)]
    annotator = system.annotator.with_settings_from(held_out)
    for trial in held_out:
        fitted = annotator.fit(trial.training, trial.labels)
        merit += trial.merit(annotator.predict(fitted, trial.held_out).score)
    return merit


def predict(annotator: Annotator, state: State, views: Views) -> Scores:
    """Score every tag. A tag that no training track had ranks last, with probability 0."""
    own, seen, tracks = section("annotator", state), state["seen"], count(views)
    score, probability = np.full((tracks, len(seen)), -np.inf), None
    if not seen.any():
        return Scores(score, np.zeros(score.shape) if annotator.may_give_probabilities else None)
    for start in range(0, tracks, _TRACKS_AT_ONCE):
        rows = slice(start, start + _TRACKS_AT_ONCE)
        found = annotator.predict(own, _project(state, take(views, rows)))
        score[rows, seen] = found.score
        if found.probability is not None:
            probability = np.zeros(score.shape) if probability is None else probability
            probability[rows, seen] = found.probability
    return Scores(score, probability)


def left_out(annotator: Annotator, state: State) -> tuple[Scores, LeftOutInContext | None]:
    """Score each training track by sound without its artist, and in context if that is possible.

    The state must be fitted to labels in which every tag has a track.
    """
    own = section("annotator", state)
    return annotator.left_out(own, with_artist=False), annotator.left_out_in_context(own)


def in_context(annotator: Annotator, state: State, by_sound: Scores, context: Context) -> Scores:
    """Adjust the scores that `predict` gave, using the context of the tracks."""
    seen = state["seen"]
    if not (annotator.uses_context and seen.any()) or by_sound.probability is None:
        return by_sound
    score, probability = by_sound.score.copy(), by_sound.probability.copy()
    for start in range(0, len(score), _TRACKS_AT_ONCE):
        rows = slice(start, start + _TRACKS_AT_ONCE)
        own = context.take(rows)
        own = own._replace(positive=own.positive[:, seen], known=own.known[:, seen])
        part = Scores(score[rows, seen], probability[rows, seen])
        found = annotator.in_context(section("annotator", state), part, own)
        score[rows, seen], probability[rows, seen] = found
    return Scores(score, probability)


def field_by_field(
    annotator: Annotator, state: State, by_sound: Scores, context: Context, fields: Array
) -> Scores:
    """Score each field as if it were blank, with the other fields as context, for evaluation."""
    if by_sound.probability is None:
        return by_sound
    both = np.stack([by_sound.score, by_sound.probability])
    for field in np.unique(fields):
        found = in_context(annotator, state, by_sound, context.only(fields != field))
        both = np.where(fields == field, np.array(found), both)
    return Scores(*both)


def explain(annotator: Annotator, state: State, views: Views) -> dict[int, Array]:
    """Return how much each training track counted, as (tracks, training tracks) for each tag."""
    columns = np.flatnonzero(state["seen"])
    found = annotator.explain_tags(section("annotator", state), _project(state, views))
    return {int(tag): weights for tags, weights in found for tag in columns[tags]}


def remembers(annotator: Annotator, state: State, views: Views) -> Array | None:
    return annotator.remembers(section("annotator", state), _project(state, views))


def likeness(annotator: Annotator, state: State, views: Views, example: Views) -> Array:
    own = section("annotator", state)
    return annotator.likeness(own, _project(state, views), _project(state, example))
