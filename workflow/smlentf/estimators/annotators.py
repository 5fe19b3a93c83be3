"""The annotators as scikit-learn classifiers."""

from abc import ABC, abstractmethod
from typing import Any, Self

import numpy as np
from sklearn.base import ClassifierMixin, ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils.validation import check_is_fitted

from smlentf.core.arrays import Array, Scores, Views, flat, lasting
from smlentf.core.ranking import roc_auc
from smlentf.core.settings import L1Solver
from smlentf.estimators.base import DEFAULTS, Estimator, labels_of
from smlentf.experiment.metrics import top_tags
from smlentf.systems import fitting
from smlentf.systems.builtin.annotators import Kernel, Sparse
from smlentf.systems.parts import Annotator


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
        """With one class a track, the likeliest wins."""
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
