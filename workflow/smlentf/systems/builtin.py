"""List the built-in parts and systems."""

from smlentf.method.annotation.autotag import Autotag
from smlentf.method.annotation.cba import Cba
from smlentf.method.annotation.controls import Frequent, Human, Random, UpperBound
from smlentf.method.annotation.kernel import Kernel
from smlentf.method.annotation.mixhier import MixHier
from smlentf.method.annotation.probes import LinearProbe, MlpProbe
from smlentf.method.annotation.sparse import Deaf, Sparse, SparseLasso
from smlentf.method.embedding.mle import Mle, Pca
from smlentf.method.embedding.smlentf import Ntf, Smlentf
from smlentf.method.features.cortical import Cortical
from smlentf.method.features.mfcc import Frames, Mfcc
from smlentf.method.features.modulations import Modulations
from smlentf.method.features.precomputed import Precomputed
from smlentf.method.features.pretrained import Pretrained
from smlentf.method.parts import Part, Recipe

PARTS: list[type[Part] | Recipe] = [
    Modulations,
    Cortical,
    Pretrained,
    Mfcc,
    Frames,
    Precomputed,
    Smlentf,
    Ntf,
    Mle,
    Pca,
    Sparse,
    SparseLasso,
    LinearProbe,
    MlpProbe,
    Kernel,
    Cba,
    MixHier,
    Autotag,
    Human,
    Deaf,
    Frequent,
    Random,
    UpperBound,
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
