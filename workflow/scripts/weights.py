"""Put the pretrained networks' weights into the results folder, where every job can read them."""

from job import settings, snakemake
from smlentf.core.npz import load_arrays, save_arrays
from smlentf.method.features.weights import weights_file

save_arrays(snakemake.output[0], load_arrays(weights_file(settings.weights)))
