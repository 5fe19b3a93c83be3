import numpy as np
import pandas as pd
import pytest

from smlentf.library.parquet import read_columns, write_columns


@pytest.mark.parametrize("rows", [1, 2503])
def test_columns_read_back_as_pandas_reads_them(tmp_path, rows):
    random = np.random.default_rng(0)
    columns = {
        "track": [f"é{row}" for row in range(rows)],
        "true": random.random(rows) < 0.5,
        "tags": random.random((rows, 13)) < 0.5,
        "view": random.random((rows, 3, 2), np.float32),
    }
    write_columns(tmp_path / "t", columns)
    ours, theirs = read_columns(tmp_path / "t"), pd.read_parquet(tmp_path / "t")
    for name, column in columns.items():
        np.testing.assert_array_equal(ours[name], column)
        np.testing.assert_array_equal(np.ravel(list(theirs[name])), np.ravel(column))
