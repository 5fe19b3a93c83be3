"""Print what `smlentf cache` found."""

from rich.filesize import decimal

from smlentf.cli.common import console, plain, print_table
from smlentf.io.cache import cache_folder
from smlentf.library.prune import Usage


def show(rows: list[Usage], before_pruning: list[Usage] | None) -> None:
    total = Usage("total", sum(row.files for row in rows), sum(row.size for row in rows))
    console().print(plain(str(cache_folder()), "bold"))
    cells = ([row.what, f"{row.files:,}", decimal(row.size)] for row in (*rows, total))
    print_table(["Holds", "Files", "Size"], cells, text_columns=(0,))
    if before_pruning is not None:
        freed = sum(row.size for row in before_pruning) - total.size
        console().print(f"Pruning freed {decimal(max(freed, 0))}.")
