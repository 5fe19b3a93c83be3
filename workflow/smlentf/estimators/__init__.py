"""The embeddings and the annotators as scikit-learn estimators.

X has one row a track. y is a (tracks, tags) matrix of 0 and 1 or of grades between them, or one
class for each track.
"""

from smlentf.estimators.annotators import KernelAnnotator, SparseAnnotator
from smlentf.estimators.embeddings import MLE, SMLENTF

__all__ = ["MLE", "SMLENTF", "KernelAnnotator", "SparseAnnotator"]
