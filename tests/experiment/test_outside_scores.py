"""Predictions that were made elsewhere, in a run and in `evaluate --scores`."""

import io
import json
import shutil

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import Ridge
from sklearn.metrics import average_precision_score, roc_auc_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from running import SMALL, collection_of, jobs, smlentf
from smlentf import SmlentfError
from smlentf.library.tables.numbers import Predictions
from smlentf.systems.configure import resolve

CONFIG = "--config", *SMALL, "folds=4", "repeats=2", "systems=cortical"


def tags_of(music):
    return pd.read_csv(music / "tracks.csv", index_col="path").tags.str.get_dummies("; ")


@pytest.fixture(scope="module")
def trained_elsewhere(once, music):
    """A run, and the predictions of a scikit-learn model that was trained on its folds.csv."""

    def make(folder):
        smlentf("run", music / "tracks.csv", "--out", folder / "r", *CONFIG)
        features = pd.read_parquet(folder / "r/features/cortical.parquet").set_index("track")
        rows, tags, parts = features.spectrum.apply(pd.Series), tags_of(music), []
        for (repeat, fold), tested in pd.read_csv(folder / "r/folds.csv").groupby(
            ["repeat", "fold"]
        ):
            training = tags.index.difference(tested.track)
            model = make_pipeline(StandardScaler(), Ridge(100))
            found = model.fit(rows.loc[training], tags.loc[training]).predict(
                rows.loc[tested.track]
            )
            part = pd.DataFrame(found, tested.track, tags.columns)
            parts.append(part.assign(repeat=repeat, fold=fold))
        pd.concat(parts).sample(frac=1, random_state=0).to_csv(folder / "ridge.csv")

    return once("elsewhere", make)


def test_a_model_trained_on_folds_csv_gets_its_paired_difference(
    trained_elsewhere, music, tmp_path
):
    home, tags = shutil.copytree(trained_elsewhere, tmp_path / "home"), tags_of(music)
    run = "run", music / "tracks.csv", "--out", home / "r", "--verbose", *CONFIG
    done = smlentf(*run, f"scores=ridge={home / 'ridge.csv'}")
    assert jobs(done)["import_scores"] == 1 and "ridge.csv:" not in done.stderr

    def area(scores):
        truth = tags.loc[scores.index]
        trained = [tag for tag in tags if tags[tag].drop(scores.index).any()]
        return np.mean(
            [roc_auc_score(truth[t], scores[t]) for t in trained if truth[t].nunique() > 1]
        )

    ridge, differences = pd.read_csv(home / "ridge.csv", index_col="track"), {}
    for fold, theirs in ridge.groupby("fold"):
        ours = pd.read_parquet(home / f"r/scores/cortical/fold{fold}.parquet")
        ours = ours.pivot(index="track", columns="tag", values="score")
        differences[frozenset(theirs.index)] = area(ours) - area(theirs)
    pairs = pd.read_csv(home / "r/comparisons.csv").set_index(["system", "against", "metric"])
    found = pairs.loc["cortical", "ridge", "roc_auc"]
    assert found.difference == pytest.approx(np.mean([*differences.values()]), abs=1e-5)
    assert found.low < found.difference < found.high
    assert "ridge" in (home / "r/verdict.txt").read_text()
    assert "| ridge |" in (home / "r/table1.md").read_text()

    assert not jobs(smlentf(*run, f"scores=ridge={home / 'ridge.csv'}"))
    ridge.query("repeat == 0").drop(columns="repeat").to_csv(home / "ridge.csv")
    again = smlentf(*run, f"scores=ridge={home / 'ridge.csv'}")
    assert "annotate" not in jobs(again) and "were made on other folds" in again.stderr
    for name in ("verdict.txt", "table1.md", "report.html"):
        assert "were made on other folds" in (home / "r" / name).read_text()


def test_evaluate_gives_scikit_learns_figures_as_the_mean_over_repeats(trained_elsewhere, music):
    table, tags = trained_elsewhere / "ridge.csv", tags_of(music)
    evaluate = "evaluate", music / "tracks.csv", "--scores", table
    found = json.loads(smlentf(*evaluate, "--format", "json").stdout)
    repeats = [own for _, own in pd.read_csv(table, index_col="track").groupby("repeat")]
    metrics = {"roc_auc": roc_auc_score, "average_precision_pooled": average_precision_score}
    for name, metric in metrics.items():
        expected = np.mean([metric(tags, own.loc[tags.index, tags.columns]) for own in repeats])
        assert found[name] == pytest.approx(expected) and found[f"{name}_se"] > 0
    row = pd.read_csv(io.StringIO(smlentf(*evaluate, "--format", "csv").stdout))
    assert list(row) == list(pd.read_csv(trained_elsewhere / "r/summary.csv"))
    assert "either --model" in smlentf(*evaluate, "--model", "m", status=2).stderr


def test_a_split_needs_only_its_test_tracks_and_no_audio(tmp_path):
    parts = ["train"] * 4 + ["validation"] * 2 + ["test"] * 4
    tracks = pd.DataFrame({"track": list("abcdefghij"), "split": parts, "tags": list("xy") * 5})
    tracks.to_csv(tmp_path / "t.csv", index=False)
    scores = pd.DataFrame({"track": list("ghij"), "X": [9, -1, 8, 0], "y": [0, 1, 0, 1]})
    scores.to_parquet(tmp_path / "s.parquet")
    config = "--config", "scores=s.parquet", "systems=frequent", "tags_per_track=1"
    smlentf("run", "t.csv", "--out", "r", *config, cwd=tmp_path)
    assert pd.read_csv(tmp_path / "r/summary.csv", index_col="system").f1["outside"] == 1
    assert list(pd.read_csv(tmp_path / "r/folds.csv").fold) == parts
    said = smlentf("evaluate", "t.csv", "--scores", "s.parquet", cwd=tmp_path).stderr
    assert "Each of the 4 tracks" in said


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (",x,y\na,1,2\nb,1,2", "has no column `track` or `path`"),
        ("track,x\na,1\nb,2", r"no column for 1 of the 2 tags \(y\)"),
        ("track,x,y\na,1,2", "no row for 1 of the 2 test tracks, such as b"),
        ("track,repeat,x,y\na,1,1,2\nb,1,1,2", r"in repeat 0 \(the first is 0\)"),
        ("track,repeat,x,y\na,one,1,2", "row 2: `repeat` is 'one'"),
        ("track,x,y\na,1,2\nb,1,tensor(2)", r"row 3: y is 'tensor\(2\)'"),
        ("track,x,y\na,nan,2\nb,1,2", "row 2: x is 'nan'"),
        ("track,x,y\na,1,2\nb,,2", "row 3: x is empty"),
        ("track,x,y\na,1,2\nb,1,2\na,3,4", "rows 2 and 4: 'a' is there twice"),
        ("track,x,y,Y\na,1,2,3\nb,1,2,3", "two columns are named 'y'"),
    ],
)
def test_a_bad_table_is_named_with_its_fault(tmp_path, text, cause):
    (tmp_path / "t.csv").write_text("track,tags\na,x\nb,y\nc,x\nd,y")
    (tmp_path / "s.csv").write_text(text)
    with pytest.raises(SmlentfError, match=f"s.csv.*{cause}"):
        collection = collection_of(tmp_path / "t.csv")
        Predictions(tmp_path / "s.csv", collection, resolve({})).scores(collection.tracks[:2], 0)


def test_tags_are_found_as_r_names_them_and_in_the_given_encoding(tmp_path):
    (tmp_path / "t.csv").write_text("track,tags\na,hip hop\nb,80s\nc,рок\nd,repeat")
    (tmp_path / "s.csv").write_text("track,рок,hip.hop,X80s,repeat\na,1,2,3,0.5", "cp1251")
    collection, settings = collection_of(tmp_path / "t.csv"), resolve({"encoding": "cp1251"})
    found = Predictions(tmp_path / "s.csv", collection, settings).scores(collection.tracks[:1], 0)
    assert dict(zip(collection.vocabulary, *found)) == {
        "рок": 1,
        "hip hop": 2,
        "80s": 3,
        "repeat": 0.5,
    }
