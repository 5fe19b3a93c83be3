"""Each benchmark of speed runs once on a tiny input, so that none rots. Nothing is timed here."""

import os
import sys
from pathlib import Path

import pytest

from running import command, read_rows

BENCHMARKS = Path(__file__).parents[1] / "benchmarks"


def run(script, *arguments):
    environment = os.environ | {"SMLENTF_TINY_BENCHMARK": "1"}
    return command(sys.executable, BENCHMARKS / script, *arguments, env=environment)


@pytest.mark.parametrize(
    ("parts", "ratios"),
    [("cochlea l1 factorization features pretrained training workflow", 11), ("tagging waits", 10)],
)
def test_the_ratios(tmp_path, parts, ratios):
    cores = ["cores"] * ("tagging" in parts)
    out = tmp_path / "ratios.csv"
    run("speed.py", "--only", *parts.split(), *cores, "--out", out, "--keep", tmp_path)
    rows = read_rows(out)
    assert len(rows) >= ratios and all(float(row["ratio"]) >= 0 for row in rows)


def test_the_table_of_interfaces(tmp_path):
    run("doors.py", "--sizes", 20, "--out", tmp_path / "doors.md", "--keep", tmp_path)
    rows = [line for line in (tmp_path / "doors.md").read_text().splitlines() if line[:1] == "|"]
    assert len(rows) > 15 and all(any(map(str.isdigit, row)) for row in rows[2:])


def test_the_scale(tmp_path):
    run("scale.py", "--sizes", 200, "--training", 200, "--out", tmp_path / "scale.csv")
    assert {"graph", "dry run", "train"} < {
        row["stage"] for row in read_rows(tmp_path / "scale.csv")
    }


def test_the_scripts_that_need_real_music_can_be_imported():
    names = "albums catalogues listening results_page starter studies tagger teaching untidy"
    command(sys.executable, "-c", f"import {', '.join(names.split())}", cwd=BENCHMARKS)
