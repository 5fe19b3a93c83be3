"""Offer the embeddings and the annotators as scikit-learn estimators.

X has one row a track. y is a (tracks, tags) matrix of 0 and 1 or of grades between them, or one
class for each track.
"""

from abc import ABC, abstractmethod
from typing import Any, Literal, Self

import numpy as np
from sklearn.base import (
    BaseEstimator,
    ClassifierMixin,
    ClassNamePrefixFeaturesOutMixin,
    TransformerMixin,
)
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import (
    check_array,
    check_consistent_length,
    check_is_fitted,
    check_non_negative,
    validate_data,
)

from smlentf.core.arrays import Array, Labels, Scores, Views, flat, lasting
from smlentf.core.declarations import checked
from smlentf.core.settings import L1Solver
from smlentf.method.annotation.kernel import Kernel
from smlentf.method.annotation.sparse import Sparse
from smlentf.method.embedding.mle import Mle
from smlentf.method.embedding.smlentf import Smlentf
from smlentf.method.graph.labels import LabelGraph, build_graph
from smlentf.method.parts import Annotator
from smlentf.method.ranking import roc_auc, top_tags
from smlentf.systems import fitting
from smlentf.systems.configure import declared
from smlentf.systems.fitting import projector

DEFAULTS = {name: each.default for name, each in declared().items()}


class Estimator(BaseEstimator):
    def _check_parameters(self) -> None:
        """Those that are also settings have the settings' limits."""
        known, given = declared(), self.get_params()
        if "label_weight" in given:
            given["lambda"] = given["label_weight"]
        checked({name: given[name] for name in given.keys() & known.keys()}, known)

    def _checked(self, X: Any, fitting: bool = False) -> Array:
        """X may have any number of axes. Its features are counted as if it were flat."""
        if fitting:
            self._check_parameters()
        else:
            check_is_fitted(self)
        fewest = 2 if fitting else 1
        tensor = check_array(
            X, allow_nd=True, dtype=float, order="C", ensure_min_samples=fewest, estimator=self
        )
        # A data frame goes in as it is, so that its columns' names are checked.
        validate_data(
            self, X if tensor.ndim == 2 else flat(tensor), reset=fitting, skip_check_array=True
        )
        return tensor

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.three_d_array = True
        tags.target_tags.multi_output = True
        return tags


def labels_of(X: Array, y: Any, groups: Any = None) -> tuple[Labels, Array | None]:
    """And the classes, if y has one for each track."""
    if y is None:
        raise ValueError("This estimator requires y to be passed, but the target y is None.")
    target = check_array(y, dtype=None, ensure_2d=False, input_name="y")
    check_consistent_length(X, target, groups)
    classes = None
    if target.ndim == 1:
        check_classification_targets(target)
        classes = np.unique(target)
        target = target[:, None] == classes
    weights = target.astype(np.float32)
    if weights.min() < 0 or not 0.5 <= weights.max() <= 1:
        raise ValueError("y must hold weights from 0 to 1, and some of 0.5 or more.")
    codes = np.arange(len(X)) if groups is None else np.unique(groups, return_inverse=True)[1]
    return Labels(weights >= 0.5, weights, codes), classes


class _Embedding(ClassNamePrefixFeaturesOutMixin, TransformerMixin, Estimator):
    beta: float
    components_: Array

    @property
    def _n_features_out(self) -> int:
        return len(self.components_)

    def _graph(self, tensor: Array, y: Any) -> LabelGraph:
        labels, _ = labels_of(tensor, y)
        return build_graph(labels.matrix, beta=self.beta, l1_solver=DEFAULTS["l1_solver"])

    def transform(self, X: Any) -> Array:
        """P'x for each track, or pinv(P) x."""
        rows = flat(self._checked(X))
        return rows @ projector(self.components_.T, getattr(self, "projection", "transpose"))


class SMLENTF(_Embedding):
    """Fits the paper's factorization to a nonnegative tensor whose first axis is the tracks.

    `label_weight` is the paper's λ. Without y, or with `label_weight=0`, this is plain NTF.
    If X has flat rows, `shape` folds each into a tensor. `components_` has the shape (k, features).
    """

    def __init__(
        self,
        n_components: int = 150,
        *,
        label_weight: float = DEFAULTS["lambda"],
        beta: float = DEFAULTS["beta"],
        shape: tuple[int, ...] | None = None,
        solver: Literal["hals", "projected-gradient"] = DEFAULTS["solver"],
        max_sweeps: int = DEFAULTS["max_sweeps"],
        tolerance: float = DEFAULTS["tolerance"],
        projection: str = DEFAULTS["projection"],
        random_state: int = DEFAULTS["seed"],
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
        graph = self._graph(tensor, y) if y is not None and self.label_weight else None
        part = Smlentf(
            self.random_state, self.solver, self.max_sweeps, self.tolerance, self.label_weight
        )
        state = part.fit(tensor, graph, self.n_components)
        self.components_ = state["basis"].T
        self.factors_ = [
            *(state[f"mode_{mode}"] for mode in range(tensor.ndim - 1)),
            state["tracks"],
        ]
        self.objective_, self.converged_ = state["objective"], bool(state["converged"])
        self.n_iter_ = len(self.objective_) - 1
        return self

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.positive_only = True
        return tags


class MLE(_Embedding):
    """Fits a multi-label linear embedding in X's `mle_directions` leading singular directions."""

    def __init__(
        self,
        n_components: int = 150,
        *,
        beta: float = DEFAULTS["beta"],
        mle_directions: int | Literal["auto"] = DEFAULTS["mle_directions"],
    ) -> None:
        self.n_components = n_components
        self.beta = beta
        self.mle_directions = mle_directions

    def fit(self, X: Any, y: Any) -> Self:
        tensor = self._checked(X, fitting=True)
        part = Mle(DEFAULTS["seed"], self.beta, DEFAULTS["l1_solver"], self.mle_directions)
        labels, graph = labels_of(tensor, y)[0], self._graph(tensor, y)
        (state,) = part.fit_at_each_k(tensor, labels, graph, [self.n_components])
        self.components_ = state["basis"].T
        return self

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        return tags


class _Annotator(
    ClassNamePrefixFeaturesOutMixin, ClassifierMixin, TransformerMixin, Estimator, ABC
):
    tags_per_track: int

    @abstractmethod
    def _part(self) -> Annotator: ...

    def _views(self, tensor: Array) -> Views:
        return {"features": flat(tensor)}

    def _scores(self, X: Any) -> Scores:
        views = self._views(self._checked(X))
        return fitting.predict(self._part(), self.state_, views)

    @property
    def _n_features_out(self) -> int:
        return len(self.classes_)

    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        """`groups`, such as artists, are left out together when settings are chosen."""
        tensor = self._checked(X, fitting=True)
        labels, classes = labels_of(tensor, y, groups)
        self.multilabel_ = classes is None
        self.classes_ = np.arange(labels.matrix.shape[1]) if classes is None else classes
        self.state_ = lasting(fitting.fit_annotator(self._part(), self._views(tensor), labels))
        return self

    def _finite_scores(self, X: Any) -> Array:
        return np.maximum(self._scores(X).score, np.finfo(np.float32).min)

    def _class_scores(self, X: Any) -> Array:
        """Score the classes so that the likeliest wins, for tracks that have one class each."""
        return self._scores(X).ranked_by("likely")

    def transform(self, X: Any) -> Array:
        """Scores (tracks, tags). A tag with no training track gets the lowest finite float32."""
        return self._finite_scores(X)

    def decision_function(self, X: Any) -> Array:
        """The scores. Between two classes, how far the second is ahead."""
        if self._is_multilabel():
            return self._finite_scores(X)
        scores = self._class_scores(X)
        return scores[:, 1] - scores[:, 0] if len(self.classes_) == 2 else scores

    def predict(self, X: Any) -> Array:
        """1 for each track's `tags_per_track` best tags; or its class."""
        if not self._is_multilabel():
            return self.classes_[self._class_scores(X).argmax(axis=1)]
        scores = self._scores(X).ranked_by(getattr(self, "ranking", "distinctive"))
        return top_tags(scores, self.tags_per_track).astype(int)

    def score(self, X: Any, y: Any) -> float:
        """The mean ROC-AUC of the tags that have one."""
        y = np.asarray(y)
        truth = y >= 0.5 if self._is_multilabel() else y[:, None] == self.classes_
        return float(np.nanmean(roc_auc(self._finite_scores(X), truth)))

    def _is_multilabel(self) -> bool:
        check_is_fitted(self)
        return self.multilabel_

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_label = True
        return tags


class SparseAnnotator(_Annotator):
    """Tags by sparse coding, as in the paper's equations (8) and (9)."""

    def __init__(
        self,
        *,
        tags_per_track: int = DEFAULTS["tags_per_track"],
        l1_solver: L1Solver = DEFAULTS["l1_solver"],
    ) -> None:
        self.tags_per_track = tags_per_track
        self.l1_solver = l1_solver

    def _part(self) -> Annotator:
        return Sparse(self.l1_solver)


class KernelAnnotator(_Annotator):
    """Tags by kernel ridge regression. `view_sizes` divides X's columns into views."""

    def __init__(
        self,
        *,
        tags_per_track: int = DEFAULTS["tags_per_track"],
        ranking: str = DEFAULTS["ranking"],
        view_sizes: tuple[int, ...] | None = None,
        label_smoothing: bool = DEFAULTS["label_smoothing"],
        kernel_landmarks: int = DEFAULTS["kernel_landmarks"],
        random_state: int = DEFAULTS["seed"],
    ) -> None:
        self.tags_per_track = tags_per_track
        self.ranking = ranking
        self.view_sizes = view_sizes
        self.label_smoothing = label_smoothing
        self.kernel_landmarks = kernel_landmarks
        self.random_state = random_state

    def _part(self) -> Annotator:
        return Kernel(self.random_state, self.label_smoothing, self.kernel_landmarks)

    def _views(self, tensor: Array) -> Views:
        sizes = (self.n_features_in_,) if self.view_sizes is None else self.view_sizes
        if sum(sizes) != self.n_features_in_:
            raise ValueError(
                f"view_sizes add up to {sum(sizes)}, but X has {self.n_features_in_} features."
            )
        views = np.split(flat(tensor), np.cumsum(sizes)[:-1], axis=1)
        return {f"view_{at}": view for at, view in enumerate(views)}

    def _class_scores(self, X: Any) -> Array:
        probability = super()._class_scores(X)
        return probability / probability.sum(axis=1, keepdims=True)

    def predict_proba(self, X: Any) -> Array:
        """Calibrated probabilities (tracks, tags). Those of classes add up to 1."""
        return (
            self._scores(X).ranked_by("likely") if self._is_multilabel() else self._class_scores(X)
        )
