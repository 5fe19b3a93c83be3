from pathlib import Path

from smlentf.collection.synthesis import write_demo


def run(*, seed: int, count: int, table: Path) -> None:
    write_demo(table.parent, seed, count)
