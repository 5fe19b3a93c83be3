"""Fit the usual probes of features with scikit-learn: logistic regression, or one hidden layer."""

import logging
import warnings
from collections.abc import Iterable

import numpy as np
from scipy.special import expit, logit

from smlentf.core.arrays import Labels, Scores, State, Views, side_by_side, standardisation
from smlentf.core.trials import Trial

log = logging.getLogger(__name__)
_LINEAR_PENALTIES = (10_000, 1000, 100, 10, 1)
_MLP_PENALTIES = (100, 10, 1, 0.1)
_BATCH, _UPDATES, _FEWEST_EPOCHS = 128, 400, 20


def fit(views: Views, labels: Labels, *, hidden_units: int, penalty: float, seed: int) -> State:
    """Fit a logistic output for each tag to standardised features, with an l2 penalty."""
    from sklearn.exceptions import ConvergenceWarning  # A stored model needs no scikit-learn.
    from sklearn.neural_network import MLPClassifier

    rows, (tracks, tags) = side_by_side(views), labels.matrix.shape
    centre, scale = standardisation(rows)
    network = MLPClassifier((), solver="lbfgs", alpha=penalty, random_state=seed)
    if hidden_units:
        network.set_params(
            hidden_layer_sizes=(hidden_units,),
            solver="adam",
            batch_size=min(_BATCH, tracks),
            max_iter=max(_FEWEST_EPOCHS, _UPDATES // -(-tracks // _BATCH)),
        )
    # scikit-learn would take a lone column for classes, and a tag may have only one class.
    targets = np.tile(labels.matrix, 2) if tags == 1 else labels.matrix
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        network.fit(((rows - centre) / scale).astype(np.float32), targets.astype(int))
    prior = (labels.matrix.sum(axis=0) + 0.5) / (tracks + 1)
    state = {"centre": centre, "scale": scale, "prior": prior}
    if hidden_units:
        state |= {"hidden": network.coefs_[0], "hidden_bias": network.intercepts_[0]}
    return state | {"output": network.coefs_[-1][:, :tags], "bias": network.intercepts_[-1][:tags]}


def predict(state: State, views: Views) -> Scores:
    """Return each tag's probability, and as its score the log odds less those of its frequency."""
    rows = (side_by_side(views) - state["centre"]) / state["scale"]
    if "hidden" in state:
        rows = np.maximum(rows @ state["hidden"] + state["hidden_bias"], 0)
    log_odds = rows @ state["output"] + state["bias"]
    return Scores(log_odds - logit(state["prior"]), expit(log_odds))


def choose_penalty(trials: Iterable[Trial], *, hidden_units: int, seed: int) -> float:
    """Return the penalty that scores held-out tracks best."""
    penalties = _MLP_PENALTIES if hidden_units else _LINEAR_PENALTIES
    merits = np.zeros(len(penalties))
    for trial in trials:
        for at, penalty in enumerate(penalties):
            state = fit(
                trial.training, trial.labels, hidden_units=hidden_units, penalty=penalty, seed=seed
            )
            merits[at] += trial.merit(predict(state, trial.held_out).score)
    log.info("Chosen on held-out tracks: probe_penalty %g", chosen := penalties[merits.argmax()])
    return chosen
