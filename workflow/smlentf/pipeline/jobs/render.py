"""The synthetic demo's audio and table."""

from pathlib import Path

from smlentf.datasets.synthesis import write_demo


def run(*, seed: int, count: int, table: Path) -> None:
    write_demo(table.parent, seed, count)
