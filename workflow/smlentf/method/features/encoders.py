"""Fetch and run an audio encoder of the Hugging Face hub. No other module imports PyTorch."""

import json
import math
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from smlentf.audio.degradation import degraded
from smlentf.audio.listening import parts_of
from smlentf.audio.sound import plain_samples
from smlentf.core.arrays import SAMPLE_RATE, Array
from smlentf.core.errors import DamagedError, SmlentfError
from smlentf.core.files import digest, file_digest, files_in

try:
    import huggingface_hub as hub
    import torch
    import transformers
except ModuleNotFoundError as error:
    raise SmlentfError(
        f"`encoders` needs the package {error.name}. Install smlentf with the extra `encoders`, or "
        "add `-- --software-deployment-method conda` to the command."
    ) from None

_WINDOW_SECONDS = 30  # For a network that takes any length. Attention grows with its square.
_SHORTEST_SECONDS = 1  # A last window that is shorter is left out.
_AST = "audio-spectrogram-transformer"
_AST_HOP, _AST_FRAME, _AST_CLASS_TOKENS = 160, 400, 2
_ONLY_FOR_TRAINING = "masked_spec_embed"

hub.utils.disable_progress_bars()
transformers.logging.disable_progress_bar()
transformers.logging.set_verbosity_error()  # It would list the unused weights of every head.


@contextmanager
def _explained(model: str, failure: str) -> Iterator[None]:
    """Shorten an error of the hub's libraries, or of a model's own code, which have many kinds."""
    try:
        yield
    except (SmlentfError, MemoryError):
        raise
    except Exception as error:
        cause = (str(error).strip().splitlines() or [type(error).__name__])[0][:300]
        raise SmlentfError(f"The encoder {model} {failure}. {cause}") from None


def _download(model: str, is_trusted: bool) -> Path:
    name, _, revision = model.partition("@")
    files = ["*.json", "*.safetensors", *(["*.py"] if is_trusted else [])]
    with _explained(model, "is no folder, and cannot be fetched; check its name and the network"):
        folder = Path(hub.snapshot_download(name, revision=revision or None, allow_patterns=files))
        if is_trusted and not any(folder.glob("*.safetensors")):
            hub.snapshot_download(name, revision=folder.name, allow_patterns="pytorch_model*.bin")
    return folder


def _check_is_harmless(model: str, folder: Path) -> None:
    configurations = (json.loads(path.read_bytes()) for path in folder.glob("*config.json"))
    if any("auto_map" in each for each in configurations):
        cause = "runs code of its own"
    elif not any(folder.glob("*.safetensors")):
        cause = "has no safetensors file, and pickled weights can run code"
    else:
        return
    raise SmlentfError(
        f"The encoder {model} {cause}. If you trust its publisher, list it in `trust_remote_code`."
    )


def _extractor(model: str, folder: Path, is_trusted: bool) -> Any:
    with _explained(model, "is not an audio model that transformers can load; name another"):
        transformers.AutoConfig.from_pretrained(folder, trust_remote_code=is_trusted)
        found = transformers.AutoFeatureExtractor.from_pretrained(
            folder, trust_remote_code=is_trusted
        )
        _ = found.sampling_rate
    return found


def fetch(model: str, is_trusted: bool) -> dict[str, str]:
    """Fetch a model unless it is a folder, check it, and return the record of what it is."""
    if Path(model).is_absolute() and Path(model).is_dir():
        folder, name = Path(model), Path(model).name
        revision = digest([file_digest(file) for file in files_in(folder).values()])
    else:
        folder, name = _download(model, is_trusted), model.partition("@")[0]
        revision = folder.name
    if not is_trusted:
        with _explained(model, "has a damaged configuration; fetch it again"):
            _check_is_harmless(model, folder)
    _extractor(model, folder, is_trusted)
    versions = {"transformers": transformers.__version__, "torch": str(torch.__version__)}
    return {"model": name, "revision": revision, **versions}


def folder_of(model: str, record: Path) -> Path:
    """Return where the recorded revision of a model lies, without asking the hub."""
    if Path(model).is_absolute():
        return Path(model)
    fetched = json.loads(record.read_bytes())
    found = hub.try_to_load_from_cache(
        fetched["model"], "config.json", revision=fetched["revision"]
    )
    if not isinstance(found, str):  # The hub's cache has been emptied.
        raise DamagedError(record)
    return Path(found).parent


class Network:
    """Turns a file into frames, window by window, on a GPU if there is one."""

    def __init__(self, model: str, folder: Path, is_trusted: bool, threads: int) -> None:
        torch.set_num_threads(threads)
        self._model, self._extractor = model, _extractor(model, folder, is_trusted)
        self.rate: int = self._extractor.sampling_rate
        self.device = torch.accelerator.current_accelerator(check_available=True) or "cpu"
        with _explained(model, "cannot be loaded by this version of transformers"):
            network, loaded = transformers.AutoModel.from_pretrained(
                folder,
                trust_remote_code=is_trusted,
                use_safetensors=None if is_trusted else True,
                dtype=torch.float32,
                output_loading_info=True,
            )
        if absent := sorted(key for key in loaded["missing_keys"] if _ONLY_FOR_TRAINING not in key):
            raise SmlentfError(  # Transformers would fill them with random numbers.
                f"The encoder {model} lacks some of its weights, such as {absent[0]}; name another."
            )
        self._config = network.config
        if self._config.is_encoder_decoder:
            network = network.get_encoder()
        self._network = network.to(self.device).eval()
        self._is_clap = self._config.model_type == "clap"

    @property
    def _hop(self) -> int:
        return int(getattr(self._extractor, "hop_length", _AST_HOP))

    @property
    def _window(self) -> int:
        """Return the most samples that the network hears. It would cut or crop a longer input."""
        if self._config.model_type == _AST:
            return int((self._config.max_length - 1) * self._hop + _AST_FRAME)
        if self._is_clap:
            return int(self._extractor.nb_max_samples)
        return int(getattr(self._extractor, "n_samples", _WINDOW_SECONDS * self.rate))

    def _without_padding(self, states: Array, samples: int) -> Array:
        """Return the frames of (layers, tokens, dimensions) that hold the sound."""
        config = self._config
        if config.model_type == _AST:
            bands = (config.num_mel_bins - config.patch_size) // config.frequency_stride + 1
            patches = states[:, _AST_CLASS_TOKENS:].reshape(len(states), bands, -1, states.shape[2])
            spectra = 1 + (samples - _AST_FRAME) // self._hop
            return patches[:, :, : 1 + (spectra - config.patch_size) // config.time_stride].mean(1)
        if hasattr(self._extractor, "n_samples"):  # As Whisper's, it pads to the whole window.
            return states[:, : math.ceil(states.shape[1] * samples / self._window)]
        return states

    def _of_window(self, samples: Array) -> Array:
        failure = "cannot be run; it must turn sound into hidden states"
        with _explained(self._model, failure), torch.inference_mode():
            inputs = self._extractor(samples, sampling_rate=self.rate, return_tensors="pt")
            inputs = inputs.to(self.device)
            if self._is_clap:
                inputs["is_longer"][:] = False  # Its extractor marks one window of any batch so.
                return self._network.get_audio_features(**inputs).pooler_output[None].cpu().numpy()
            states = self._network(**inputs, output_hidden_states=True).hidden_states
            return self._without_padding(torch.cat(states).cpu().numpy(), len(samples))

    def frames(
        self,
        path: str,
        excerpt_seconds: float | None = None,
        listen_seconds: float | None = None,
        degradation: str | None = None,
    ) -> Iterator[Array]:
        """Yield (layers, frames, dimensions) for each window of a file, or raise AudioError."""
        with degraded(path, degradation) as heard:
            samples = plain_samples(heard, self.rate)
        if excerpt_seconds and (spare := len(samples) - round(excerpt_seconds * self.rate)) > 0:
            samples = samples[spare // 2 :][: len(samples) - spare]
        scale, window = self.rate / SAMPLE_RATE, self._window
        parts = [
            samples[round(part.start * scale) : round(part.stop * scale)]
            for part in parts_of(len(samples) / self.rate, listen_seconds)
        ]
        for part in parts or [samples]:
            for start in range(0, len(part) - _SHORTEST_SECONDS * self.rate + 1, window):
                if self._is_clap:  # It gives one vector, from which padding cannot be taken out.
                    start = max(0, min(start, len(part) - window))
                yield self._of_window(np.ascontiguousarray(part[start : start + window]))
