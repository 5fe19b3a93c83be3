"""What the estimators share: their defaults, and the checks on X, y and their parameters."""

from typing import Any

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import (
    check_array,
    check_consistent_length,
    check_is_fitted,
    validate_data,
)

from smlentf.core.arrays import Array, Labels, flat
from smlentf.core.declarations import checked
from smlentf.systems.configure import declared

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
