"""Put the pretrained networks' weights into the results folder, where every job can read them."""

from pathlib import Path

from smlentf.features.weights import weights_file
from smlentf.io.npz import load_arrays, save_arrays


def run(*, folder: str | None, weights: Path) -> None:
    save_arrays(weights, load_arrays(weights_file(folder)))
