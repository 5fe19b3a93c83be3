"""Fit an embedding to the training tracks, whichever the embedding."""

from smlentf.arrays import State, Views
from smlentf.graph.labels import LabelGraph
from smlentf.steps import Step


def fit_embedding(step: Step, views: Views, graph: LabelGraph | None, k: int) -> State:
    (tensor,) = views.values()
    state: State = step.load().fit(tensor, graph, k, **step.settings)
    state.pop("tracks", None)  # Only the basis is used, and this part grows with the collection.
    return state
