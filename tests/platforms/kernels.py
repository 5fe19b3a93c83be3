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
    "test_feature_kernels.py",
    "test_features.py::test_the_kernel_matches_scipys_filters",
    "test_annotators.py::test_boosting_matches_plain_adaboost",
    "test_l1.py::test_codes_reach_cvxpys_objective",
    "test_interior_point.py::test_each_lane_solves_its_own_normal_equations",
    "test_interior_point.py::test_nearly_every_code_is_proven_whichever_share_its_lanes",
    "test_embedding.py::test_the_compiled_mode_update_is_one_column_at_a_time",
    "test_embedding.py::test_the_compiled_update_of_a_lone_track_is_one_component_at_a_time",
    "test_embedding.py::test_the_compiled_track_update_ends_at_the_exact_minimum",
]
_KERNEL = re.compile(r"^@(?:kernel|in_both_precisions)\(.*?^def _*(\w+)", re.MULTILINE | re.DOTALL)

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
