"""Run the product as a user does."""

import csv
import os
import re
import subprocess
import sys
import tempfile
from collections import Counter
from contextlib import contextmanager
from pathlib import Path

from page_client import PageClient
from smlentf.library.library import load_collection
from smlentf.systems.configure import resolve

TOP = Path(__file__).parents[1]
PLUGIN = TOP / "tests/plugin"
SMALL = ("folds=2", "dimensions=6", "tags_per_track=4", "max_sweeps=40", "tracks_per_job=32")


def command(*arguments, status=0, cwd=None, **options):
    with tempfile.TemporaryDirectory() as elsewhere:
        done = subprocess.run(
            list(map(str, arguments)),
            capture_output=True,
            text=True,
            cwd=cwd or elsewhere,
            timeout=600,
            **options,
        )
    assert done.returncode == status, done.stderr[-4000:]
    assert "Traceback" not in done.stderr, done.stderr[-4000:]
    return done


def smlentf(*arguments, **options):
    return command(sys.executable, "-m", "smlentf", *arguments, **options)


def snakemake(*arguments, top=TOP, **options):
    return command(
        sys.executable,
        "-m",
        "snakemake",
        "-s",
        top / "Snakefile",
        "--cores",
        2,
        *arguments,
        **options,
    )


def jobs(done):
    """How many jobs of each rule Snakemake ran, or would run, by its own log."""
    assert "Building DAG" in done.stdout + done.stderr, "run it with --verbose"
    return Counter(re.findall(r"^(?:local)?rule (\w+):", done.stdout + done.stderr, re.MULTILINE))


def read_rows(path, encoding="utf-8"):
    with path.open(newline="", encoding=encoding) as file:
        return list(csv.DictReader(file))


def write_rows(path, rows):
    with path.open("w", newline="", encoding="utf-8") as file:
        writer = csv.DictWriter(file, list(rows[0]))
        writer.writeheader()
        writer.writerows(rows)
    return path


def rows_of(music):
    """The rows of its table, for a table in another folder."""
    return [
        {**row, "track": row["path"], "path": str(music / row["path"])}
        for row in read_rows(music / "tracks.csv")
    ]


def collection_of(path, **settings):
    return load_collection(resolve({"collection": path, **settings}))


@contextmanager
def page_of(*arguments, cwd):
    """Start `smlentf review`, and yield a function that calls its routes and waits for their work."""
    start = sys.executable, "-m", "smlentf", "review", "--no-browser", "--cores", 1, *arguments
    with subprocess.Popen(
        list(map(str, start)), cwd=cwd, stdout=subprocess.PIPE, text=True
    ) as server:
        try:
            yield PageClient(server.stdout.readline()).call
        finally:
            server.terminate()


def with_plug_in(folder, code):
    (folder / "mine.py").write_text(code)
    (info := folder / "mine-1.dist-info").mkdir()
    (info / "METADATA").write_text("Name: mine\nVersion: 1\n")
    (info / "entry_points.txt").write_text("[smlentf.plugins]\nx = mine:PARTS\n")
    return {**os.environ, "PYTHONPATH": str(folder), "PYTHONDONTWRITEBYTECODE": "1"}
