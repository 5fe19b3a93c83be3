"""Put the pretrained networks' weights into the results folder, where every job can read them."""

from job import settings, snakemake
from smlentf.features.weights import weights_file
from smlentf.io.npz import load_arrays, save_arrays

save_arrays(snakemake.output[0], load_arrays(weights_file(settings.weights)))
