"""Install the peers under .venv/peers, once."""

import shutil
import subprocess
import sys
from pathlib import Path

from common import TOP

_PEERS = TOP / ".venv/peers"


def python_with(name: str, *packages: str) -> Path:
    """An environment of its own, as some peers need an older NumPy."""
    folder = _PEERS / name
    python = folder / "bin/python"
    if not (folder / "installed").exists():
        subprocess.run([sys.executable, "-m", "venv", "--clear", folder], check=True)
        subprocess.run([python, "-m", "pip", "install", "--quiet", *packages], check=True)
        (folder / "installed").touch()
    return python


def add_to_path(name: str, package: str) -> None:
    """For a peer that runs in this process, on the same NumPy and BLAS as we do."""
    folder = _PEERS / name
    if not (folder / "installed").exists():
        pip = sys.executable, "-m", "pip", "install", "--quiet", "--no-deps"
        subprocess.run([*pip, "--target", folder, package], check=True)
        (folder / "installed").touch()
    sys.path.append(str(folder))


def ffmpeg() -> str:
    program = _PEERS / "ffmpeg/bin/ffmpeg"
    if found := shutil.which("ffmpeg") or shutil.which(program):
        return found
    if not shutil.which("micromamba"):
        sys.exit("The benchmark needs FFmpeg: install it, or micromamba to fetch it with.")
    create = "micromamba", "create", "--quiet", "--yes", "--prefix", _PEERS / "ffmpeg"
    channel = "--channel", "conda-forge", "--override-channels"
    subprocess.run([*create, *channel, "ffmpeg"], check=True)
    return str(program)
