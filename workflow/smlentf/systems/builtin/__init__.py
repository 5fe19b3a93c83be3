"""List the built-in parts and systems.

Every job imports this, so a part imports its stage only in the method that needs it.
"""

from smlentf.systems.builtin import annotators, controls, embeddings, features
from smlentf.systems.parts import Part, Recipe

PARTS: list[type[Part] | Recipe] = [
    features.Modulations,
    features.Cortical,
    features.Pretrained,
    features.Mfcc,
    features.Frames,
    features.Precomputed,
    embeddings.Smlentf,
    embeddings.Ntf,
    embeddings.Mle,
    embeddings.Pca,
    annotators.Sparse,
    annotators.SparseLasso,
    annotators.LinearProbe,
    annotators.MlpProbe,
    annotators.Kernel,
    annotators.Cba,
    annotators.MixHier,
    annotators.Autotag,
    controls.Human,
    controls.Deaf,
    controls.Frequent,
    controls.Random,
    controls.UpperBound,
    Recipe("smlentf", "SMLENTF", ("modulations",), "sparse", embedding="smlentf"),
    Recipe("smlentf-lasso", "SMLENTF-lasso", ("modulations",), "sparse-lasso", embedding="smlentf"),
    Recipe("mle", "MLE", ("modulations",), "sparse", embedding="mle"),
    Recipe("ntf", "NTF", ("modulations",), "sparse", embedding="ntf"),
    Recipe("pca", "PCA", ("modulations",), "sparse", embedding="pca"),
    Recipe("cortical", "Cortical", ("cortical",), "kernel"),
    Recipe("pretrained", "Pretrained", ("pretrained",), "kernel"),
    Recipe("hybrid", "Hybrid", ("cortical", "pretrained"), "kernel"),
    Recipe("mfcc", "MFCC", ("mfcc",), "kernel"),
    Recipe("precomputed", "Precomputed", ("precomputed",), "kernel"),
    Recipe("cba", "CBA", ("frames",), "cba"),
    Recipe("mixhier", "MixHier", ("frames",), "mixhier"),
    Recipe("autotag", "Autotag", ("frames",), "autotag"),
    Recipe("human", "Human", (), "human"),
    Recipe("deaf", "Deaf", (), "deaf"),
    Recipe("frequent", "Frequent tags", (), "frequent"),
    Recipe("random", "Random", (), "random"),
    Recipe("upper-bound", "Upper bound", (), "upper-bound"),
]

YIELDING = frozenset("smlentf-lasso sparse-lasso linear mlp deaf pretrained hybrid".split())
"""Names that were free in an earlier release. A user's variant, table or plug-in may keep them."""
