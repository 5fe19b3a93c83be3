"""Fail unless the dependencies resolve to wheels on the oldest systems that the README names."""

import os
import subprocess
import sys
from pathlib import Path

SYSTEMS = {
    "x86_64-pc-windows-msvc": "",
    "x86_64-apple-darwin": "12.0",
    "aarch64-apple-darwin": "14.0",
    "x86_64-manylinux_2_28": "",
    "aarch64-manylinux_2_28": "",
}

for system, macos in SYSTEMS.items():
    command = [sys.executable, "-m", "uv", "pip", "compile", "--quiet", "--python-version", "3.13"]
    command += ["--python-platform", system, "--only-binary", ":all:"]
    # Snakemake needs this one file of plain Python, which has no wheel and needs no compiler.
    command += ["--no-binary", "connection-pool"] * ("windows" not in system)
    project, environment = (
        Path(__file__).parents[2] / "pyproject.toml",
        os.environ | {"MACOSX_DEPLOYMENT_TARGET": macos},
    )
    subprocess.run([*command, project], check=True, stdout=subprocess.DEVNULL, env=environment)
    print(f"{system} {macos}".strip(), "resolves to wheels.")
