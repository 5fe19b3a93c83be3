"""The embeddings as scikit-learn transformers."""

from typing import Any, Self

from sklearn.base import ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils.validation import check_non_negative

from smlentf.core.arrays import Array, flat
from smlentf.embedding import linear, smlentf
from smlentf.estimators.base import DEFAULTS, Estimator, labels_of
from smlentf.graph.labels import LabelGraph, build_graph
from smlentf.systems.directions import choose_directions
from smlentf.systems.fitting import projector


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
        solver: str = DEFAULTS["solver"],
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
        mle_directions: int | str = DEFAULTS["mle_directions"],
    ) -> None:
        self.n_components = n_components
        self.beta = beta
        self.mle_directions = mle_directions

    def fit(self, X: Any, y: Any) -> Self:
        tensor = self._checked(X, fitting=True)
        graph = self._graph(tensor, y)
        directions = self.mle_directions
        if directions == "auto":
            ((directions, _),) = choose_directions(
                tensor,
                labels_of(tensor, y)[0],
                [self.n_components],
                beta=self.beta,
                l1_solver=DEFAULTS["l1_solver"],
                seed=DEFAULTS["seed"],
            )
        state = linear.fit(tensor, graph, self.n_components, mle_directions=int(directions))
        self.components_ = state["basis"].T
        return self

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        return tags
