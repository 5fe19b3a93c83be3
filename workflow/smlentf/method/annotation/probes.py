"""Fit the usual probes of features with scikit-learn: logistic regression, or one hidden layer."""

import logging
import warnings
from collections.abc import Iterable
from typing import Annotated, ClassVar, Literal, Self

import numpy as np
import scipy
from msgspec.structs import replace

from smlentf.core.arrays import Labels, Scores, State, Views, side_by_side, standardisation
from smlentf.core.settings import Setting
from smlentf.method.holdout import Trial
from smlentf.method.parts import Annotator

log = logging.getLogger(__name__)
_BATCH, _UPDATES, _FEWEST_EPOCHS = 128, 400, 20


class LinearProbe(Annotator, frozen=True):
    name, label = "linear", "linear probe"
    hidden_units: ClassVar[int] = 0
    penalties: ClassVar[tuple[float, ...]] = (10_000, 1000, 100, 10, 1)  # Those that `auto` tries.

    seed: int
    probe_penalty: Annotated[
        float | Literal["auto"],
        Setting(
            "The l2 penalty of the annotators linear and mlp. With `auto`, it is chosen on "
            "held-out training tracks.",
            ge=0,
        ),
    ] = "auto"

    def with_settings_from(self, trials: Iterable[Trial]) -> Self:
        """Return the probe with the penalty that scores held-out tracks best."""
        if self.probe_penalty != "auto":
            return self
        candidates = [replace(self, probe_penalty=penalty) for penalty in self.penalties]
        merits = np.zeros(len(candidates))
        for trial in trials:
            for at, probe in enumerate(candidates):
                state = probe.fit(trial.training, trial.labels)
                merits[at] += trial.merit(probe.predict(state, trial.held_out).score)
        chosen = candidates[merits.argmax()]
        log.info("Chosen on held-out tracks: probe_penalty %g", chosen.probe_penalty)
        return chosen

    def fit(self, views: Views, labels: Labels) -> State:
        """Fit a logistic output for each tag to standardised features, with an l2 penalty."""
        from sklearn.exceptions import ConvergenceWarning  # A stored model needs no scikit-learn.
        from sklearn.neural_network import MLPClassifier

        rows, (tracks, tags) = side_by_side(views), labels.matrix.shape
        centre, scale = standardisation(rows)
        network = MLPClassifier(
            (), solver="lbfgs", alpha=float(self.probe_penalty), random_state=self.seed
        )
        if self.hidden_units:
            network.set_params(
                hidden_layer_sizes=(self.hidden_units,),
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
        if self.hidden_units:
            state |= {"hidden": network.coefs_[0], "hidden_bias": network.intercepts_[0]}
        return state | {
            "output": network.coefs_[-1][:, :tags],
            "bias": network.intercepts_[-1][:tags],
        }

    def predict(self, state: State, views: Views) -> Scores:
        """Return each tag's probability, and as its score the log odds less the prior's."""
        rows = (side_by_side(views) - state["centre"]) / state["scale"]
        if "hidden" in state:
            rows = np.maximum(rows @ state["hidden"] + state["hidden_bias"], 0)
        log_odds = rows @ state["output"] + state["bias"]
        return Scores(log_odds - scipy.special.logit(state["prior"]), scipy.special.expit(log_odds))


class MlpProbe(LinearProbe, frozen=True):
    name, label = "mlp", "MLP probe"
    hidden_units = 256
    penalties = (100, 10, 1, 0.1)
