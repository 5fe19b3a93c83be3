"""Run the tests that hold each compiled kernel to a reference, and fail if one was not called.

SMLENTF_CACHE must name an empty folder, since what is compiled into it shows what was called.
"""

import os
import platform
import re
import sys
from pathlib import Path

import pytest

import smlentf

TESTS = Path(__file__).parents[1]
CHOSEN = [
    "method/test_feature_kernels.py",
    "method/test_modulations.py::test_the_kernel_matches_scipys_filters",
    "method/test_annotators.py::test_boosting_matches_plain_adaboost",
    "method/test_l1.py::test_codes_reach_cvxpys_objective",
    "method/test_embedding.py::test_the_compiled_mode_update_is_one_column_at_a_time",
    "method/test_embedding.py::test_the_compiled_update_of_a_lone_track_is_one_component_at_a_time",
    "method/test_embedding.py::test_the_compiled_track_update_ends_at_the_exact_minimum",
]
_KERNEL = re.compile(r"^@kernel\(.*?^def _*(\w+)", re.MULTILINE | re.DOTALL)

if __name__ == "__main__":
    print(f"Testing on {platform.machine()}.", flush=True)
    options = "--noconftest", "-q", "-p", "no:cacheprovider", "-W", "error::RuntimeWarning"
    if status := pytest.main([*options, *(str(TESTS / name) for name in CHOSEN)]):
        sys.exit(status)
    sources = (path.read_text("utf-8") for path in Path(smlentf.__file__).parent.rglob("*.py"))
    kernels = {name for text in sources for name in _KERNEL.findall(text)}
    folders = Path(os.environ["SMLENTF_CACHE"], "kernels").iterdir()
    if untested := kernels - {folder.name.rpartition("-")[0] for folder in folders}:
        sys.exit(f"No test called these kernels: {', '.join(sorted(untested))}.")
    print(f"All {len(kernels)} kernels agree with their references.")
