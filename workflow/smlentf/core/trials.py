"""Hold out training tracks, or use a validation split, to choose a setting without a test track."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from smlentf.core.arrays import Array, Labels, Views, take
from smlentf.core.group_folds import held_out_parts
from smlentf.core.ranking import quality

Validation = tuple[Views, Labels]
"""Holds the features and the labels of a split's validation tracks."""


class Trial(NamedTuple):
    """Holds tracks to fit on, and others to judge by. Every tag has a track to fit on."""

    training: Views
    labels: Labels
    held_out: Views  # In random order.
    truth: Labels

    def at_most(self, tracks: int) -> "Trial":
        """Return a trial that judges by fewer tracks, for an annotator that scores slowly."""
        rows = np.arange(min(tracks, len(self.truth.matrix)))
        return self._replace(held_out=take(self.held_out, rows), truth=self.truth.take(rows))

    def merit(self, scores: Array) -> float:
        """Return the held-out tracks' ROC-AUC plus average precision, summed over the tags."""
        return float(quality(scores, self.truth.matrix, self.truth.known).sum())


def trials(
    views: Views, labels: Labels, seed: int, validation: Validation | None = None
) -> Iterator[Trial]:
    """Yield one trial on the validation tracks, or else some on held-out training artists."""
    if validation:
        order = np.random.default_rng(seed).permutation(len(validation[1].matrix))
        known, seen = labels.seen()
        if seen.any():
            yield Trial(views, known, take(validation[0], order), validation[1].take(order, seen))
        return
    for kept, held_out in held_out_parts(labels.groups, seed):
        known, seen = labels.take(kept).seen()
        if seen.any():
            truth = labels.take(held_out, seen)
            yield Trial(take(views, kept), known, take(views, held_out), truth)
