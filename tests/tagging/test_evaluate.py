"""smlentf evaluate."""

import csv
import io
import json
import shutil

import numpy as np
import pandas as pd
import pytest

from running import SMALL, rows_of, smlentf, write_rows
from smlentf import train
from smlentf.experiment.estimates import estimates
from smlentf.experiment.metrics import METRICS, fold_metrics
from smlentf.experiment.scores import FoldScores


@pytest.fixture(scope="module")
def halves(once, finished, music):
    """A model of one fold's training tracks, and a table of its test tracks."""

    def make(folder):
        tested = FoldScores.load(finished / "scores/cortical/fold1.parquet").tracks
        rows = rows_of(music)
        write_rows(folder / "test.csv", [row for row in rows if row["track"] in tested])
        table = write_rows(folder / "train.csv", [r for r in rows if r["track"] not in tested])
        train(table, system="cortical", **dict(pair.split("=") for pair in SMALL)).save(
            folder / "m.smlentf"
        )

    return once("halves", make)


def test_it_gives_the_workflows_figures_for_the_same_split(halves, finished):
    config = "--config", "ranking=distinctive", "tags_per_track=4"
    done = smlentf(
        "evaluate", halves / "test.csv", "--model", halves / "m.smlentf", "--format", "csv", *config
    )
    (row,) = csv.DictReader(io.StringIO(done.stdout))
    assert list(row) == list(pd.read_csv(finished / "summary.csv"))
    fold = FoldScores.load(finished / "scores/cortical/fold1.parquet")
    common = (fold.training_counts > 0) & fold.truth.any(axis=0)
    frequency = fold.frequency[common]
    expected = fold_metrics(fold.by_k[0].score[:, common], fold.truth[:, common], frequency, 4)
    for metric in METRICS:
        assert float(row[metric]) == pytest.approx(expected[metric], abs=1e-6)
        assert float(row[f"{metric}_se"]) > 0
    assert "trained on" not in done.stderr


def test_it_uses_the_common_tags_and_warns_of_shared_artists_and_audio(halves, tmp_path):
    tested, trained = (
        pd.read_csv(halves / name).to_dict("records") for name in ("test.csv", "train.csv")
    )
    rows = [
        {
            **row,
            "tags": "; ".join(
                ["Own", *(t.upper() for t in ("drums", "minor") if t in row["tags"])]
            ),
        }
        for row in [*tested, trained[0]]
    ]
    rows[-1] |= {"path": shutil.copy(rows[-1]["path"], tmp_path / "renamed.wav"), "artist": "New"}
    rows[0]["artist"] = rows[1]["artist"] = trained[0]["artist"].upper()
    table = write_rows(tmp_path / "t.csv", rows)
    done = smlentf("evaluate", table, "--model", halves / "m.smlentf", "--format", "json")
    found = json.loads(done.stdout)
    assert [each["tag"] for each in found["tags"]] == ["DRUMS", "MINOR"]
    assert found["intervals"]["roc_auc"][0] < found["roc_auc"] < found["intervals"]["roc_auc"][1]
    assert "1 of 17 tracks have audio" in done.stderr
    assert "2 of 17 tracks are by artists" in done.stderr


def test_slips_get_a_short_error(halves, tmp_path):
    rows = pd.read_csv(halves / "test.csv").to_dict("records")
    evaluate = "evaluate", tmp_path / "t.csv", "--model", halves / "m.smlentf"
    write_rows(tmp_path / "t.csv", [{**row, "tags": "x; y"} for row in rows])
    assert "none of the model's tags" in smlentf(*evaluate, status=1).stderr
    assert "cannot be changed" in smlentf(*evaluate, "--config", "beta=1", status=1).stderr
    write_rows(tmp_path / "t.csv", [{**rows[0], "path": "gone.mp3"}, *rows[1:]])
    assert "is missing" in smlentf(*evaluate, status=1).stderr
    skipped = smlentf(*evaluate, "--config", "skip_bad_tracks=true")
    assert "95% interval" in skipped.stdout and "the 15 tracks" in skipped.stderr


def test_copies_of_an_artists_tracks_do_not_narrow_the_intervals():
    random = np.random.default_rng(0)
    truth = random.random((60, 3)) < 0.4
    scores, frequency = truth + random.normal(size=truth.shape), truth.mean(axis=0)

    def error(copies, artists):
        repeated = (np.repeat(each, copies, axis=0) for each in (scores, truth, truth | True))
        groups = np.arange(60 * copies).reshape(artists, -1).tolist()
        return estimates(*repeated, frequency, 1, groups, 0)["roc_auc"].error

    assert error(9, 60) == pytest.approx(error(1, 60)) and error(9, 540) < error(1, 60) / 2
    assert np.isnan(error(1, 1))
