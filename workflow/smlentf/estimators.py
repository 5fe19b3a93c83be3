"""The factorization and the annotators as scikit-learn estimators.

X has one row a track. y is a (tracks, tags) matrix of 0 and 1, or of grades between them.
"""

from abc import ABC, abstractmethod
from typing import Any, Self

import numpy as np
from sklearn.base import (
    BaseEstimator,
    ClassNamePrefixFeaturesOutMixin,
    MultiOutputMixin,
    TransformerMixin,
)
from sklearn.utils.validation import (
    check_array,
    check_consistent_length,
    check_is_fitted,
    check_non_negative,
)

from smlentf.annotation import stage
from smlentf.arrays import Array, Labels, Views, flat
from smlentf.embedding import linear, smlentf
from smlentf.evaluation.metrics import top_tags
from smlentf.graph.labels import build_graph
from smlentf.ranking import ranked_by, roc_auc
from smlentf.settings import defaults, validated
from smlentf.steps import Step
from smlentf.systems import ANNOTATORS


class _Estimator(BaseEstimator):
    def _checked(self, X: Any, fitting: bool = False) -> Array:
        tensor = check_array(X, allow_nd=True, dtype=float, ensure_min_samples=2 if fitting else 1)
        if fitting:
            settings = defaults()
            own = {
                "lambda" if key == "label_weight" else key: value
                for key, value in self.get_params().items()
            }
            validated(settings | {key: own[key] for key in own.keys() & settings.keys()})
            self.n_features_in_ = tensor[0].size
        else:
            check_is_fitted(self)
            if tensor[0].size != self.n_features_in_:
                raise ValueError(
                    f"X has {tensor[0].size} features, but was fitted with {self.n_features_in_}."
                )
        return tensor


def _labels(X: Array, y: Any, groups: Any = None) -> Labels:
    if y is None:
        raise ValueError("y is needed: a (tracks, tags) matrix.")
    weights = check_array(y, dtype=np.float32, input_name="y")
    check_consistent_length(X, weights, groups)
    if weights.min() < 0 or not 0.5 <= weights.max() <= 1:
        raise ValueError("y must hold weights from 0 to 1, and some of 0.5 or more.")
    codes = np.arange(len(X)) if groups is None else np.unique(groups, return_inverse=True)[1]
    return Labels(weights >= 0.5, weights, codes)


class _Embedding(ClassNamePrefixFeaturesOutMixin, TransformerMixin, _Estimator):
    components_: Array

    @property
    def _n_features_out(self) -> int:
        return len(self.components_)

    def transform(self, X: Any) -> Array:
        """P'x for each track, or pinv(P) x."""
        rows = flat(self._checked(X))
        return rows @ stage.projector(self.components_.T, getattr(self, "projection", "transpose"))


class SMLENTF(_Embedding):
    """The paper's factorization of a nonnegative tensor (tracks, I_1, ..., I_N).

    Without y, or with `label_weight=0`, it is plain NTF. `shape` folds flat rows into a tensor.
    Fitted: `components_` (k, features), `factors_`, `objective_`, `n_iter_` and `converged_`.
    """

    def __init__(
        self,
        n_components: int = 150,
        *,
        label_weight: float = 0.5,
        beta: float = 0.5,
        shape: tuple[int, ...] | None = None,
        solver: str = "hals",
        max_sweeps: int = 400,
        tolerance: float = 1e-5,
        projection: str = "transpose",
        random_state: int = 0,
    ) -> None:
        self.n_components = n_components
        self.label_weight = label_weight
        self.beta = beta
        self.shape = shape
        self.solver = solver
        self.max_sweeps = max_sweeps
        self.tolerance = tolerance
        self.projection = projection
        self.random_state = random_state

    def fit(self, X: Any, y: Any = None) -> Self:
        tensor = self._checked(X, fitting=True)
        check_non_negative(tensor, "SMLENTF")
        if self.n_components < 1 or not tensor.any():
            raise ValueError("n_components must be 1 or more, and X must not be all zero.")
        tensor = tensor.reshape(len(tensor), *(self.shape or tensor.shape[1:]))
        labelled = y is not None and self.label_weight
        graph = (
            build_graph(_labels(tensor, y).matrix, beta=self.beta, l1_solver="active-set")
            if labelled
            else None
        )
        state = smlentf.fit(
            tensor,
            graph,
            self.n_components,
            label_weight=self.label_weight,
            solver=self.solver,
            max_sweeps=self.max_sweeps,
            tolerance=self.tolerance,
            seed=self.random_state,
        )
        self.components_ = state["basis"].T
        self.factors_ = [
            *(state[f"mode_{mode}"] for mode in range(tensor.ndim - 1)),
            state["tracks"],
        ]
        self.objective_, self.converged_ = state["objective"], bool(state["converged"])
        self.n_iter_ = len(self.objective_) - 1
        return self


class MLE(_Embedding):
    """Multi-label linear embedding, among X's `mle_directions` leading singular directions."""

    def __init__(
        self, n_components: int = 150, *, beta: float = 0.5, mle_directions: int = 200
    ) -> None:
        self.n_components = n_components
        self.beta = beta
        self.mle_directions = mle_directions

    def fit(self, X: Any, y: Any) -> Self:
        tensor = self._checked(X, fitting=True)
        graph = build_graph(_labels(tensor, y).matrix, beta=self.beta, l1_solver="active-set")
        self.components_ = linear.fit(
            tensor, graph, self.n_components, mle_directions=self.mle_directions
        )["basis"].T
        return self


class _Annotator(MultiOutputMixin, _Estimator, ABC):
    tags_per_track: int

    @abstractmethod
    def _step(self) -> Step:
        """The annotator's module and settings."""

    def _views(self, tensor: Array) -> Views:
        return {"features": flat(tensor)}

    def _scores(self, X: Any) -> dict[str, Array]:
        views = self._views(self._checked(X))
        return stage.predict(self._step(), self.state_, views)

    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        """`groups`, such as artists, are left out together when settings are chosen."""
        tensor = self._checked(X, fitting=True)
        self.state_ = stage.fit_annotator(
            self._step(), self._views(tensor), _labels(tensor, y, groups), None
        )
        return self

    def decision_function(self, X: Any) -> Array:
        """Scores (tracks, tags). A tag with no training track gets the lowest finite float32."""
        return np.maximum(self._scores(X)["score"], np.finfo(np.float32).min)

    def transform(self, X: Any) -> Array:
        """The scores, as features."""
        return self.decision_function(X)

    def predict(self, X: Any) -> Array:
        """1 for each track's `tags_per_track` best tags."""
        scores = ranked_by(self._scores(X), getattr(self, "ranking", "distinctive"))
        return top_tags(scores, self.tags_per_track).astype(int)

    def score(self, X: Any, y: Any) -> float:
        """The mean ROC-AUC of the tags that have one."""
        return float(np.nanmean(roc_auc(self.decision_function(X), np.asarray(y) >= 0.5)))


class SparseAnnotator(_Annotator):
    """Equations (8) and (9): tags carried over by a sparse code."""

    def __init__(self, *, tags_per_track: int = 10, l1_solver: str = "active-set") -> None:
        self.tags_per_track = tags_per_track
        self.l1_solver = l1_solver

    def _step(self) -> Step:
        return Step("sparse", ANNOTATORS["sparse"].module, {"l1_solver": self.l1_solver})


class KernelAnnotator(_Annotator):
    """Kernel ridge regression with label smoothing. `view_sizes` cuts X's columns into views."""

    def __init__(
        self,
        *,
        tags_per_track: int = 10,
        ranking: str = "distinctive",
        view_sizes: tuple[int, ...] | None = None,
        label_smoothing: bool = True,
        kernel_landmarks: int = 3000,
        random_state: int = 0,
    ) -> None:
        self.tags_per_track = tags_per_track
        self.ranking = ranking
        self.view_sizes = view_sizes
        self.label_smoothing = label_smoothing
        self.kernel_landmarks = kernel_landmarks
        self.random_state = random_state

    def _step(self) -> Step:
        settings = {
            "label_smoothing": self.label_smoothing,
            "kernel_landmarks": self.kernel_landmarks,
            "seed": self.random_state,
        }
        return Step("kernel", ANNOTATORS["kernel"].module, settings)

    def _views(self, tensor: Array) -> Views:
        sizes = self.view_sizes or (self.n_features_in_,)
        if sum(sizes) != self.n_features_in_:
            raise ValueError(
                f"view_sizes add up to {sum(sizes)}, but X has {self.n_features_in_} features."
            )
        return {
            f"view_{at}": view
            for at, view in enumerate(np.split(flat(tensor), np.cumsum(sizes)[:-1], axis=1))
        }

    def predict_proba(self, X: Any) -> Array:
        """Calibrated probabilities (tracks, tags)."""
        return self._scores(X)["probability"]
