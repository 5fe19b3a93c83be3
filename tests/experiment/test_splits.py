"""A fixed split: its bootstrap and thresholds, a second collection, and samples to train on."""

import shutil

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import f1_score, precision_recall_curve

from running import read_rows, rows_of, smlentf, write_rows
from smlentf import SmlentfError
from smlentf.core.arrays import Scores
from smlentf.experiment.evaluation import Judging, judge
from smlentf.experiment.metrics import METRICS, fold_metrics, resample_weights
from smlentf.experiment.scores import FoldScores
from smlentf.experiment.summary import bootstrap_interval, compare
from smlentf.experiment.transfer import load_compared
from smlentf.method.parts import Annotator
from smlentf.method.ranking import best_thresholds
from smlentf.pipeline.plan import Plan
from smlentf.systems.configure import resolve


@given(st.integers(0, 10**6), st.integers(2, 30), st.integers(1, 6))
def test_weighted_metrics_equal_those_of_the_repeated_tracks(seed, tracks, tags):
    random = np.random.default_rng(seed)
    scores, known = random.integers(0, 5, (tracks, tags)), random.random((tracks, tags)) < 0.8
    truth, frequency = known & (random.random(known.shape) < 0.4), random.integers(0, 3, tags) / 4
    weights = resample_weights([[row] for row in range(tracks)], seed)[:4]
    found = fold_metrics(scores, truth, frequency, 2, known, weights)
    for at, counts in enumerate(weights):
        rows = np.repeat(np.arange(tracks), counts)
        plain = fold_metrics(scores[rows], truth[rows], frequency, 2, known[rows])
        for name in METRICS:
            assert found[name][at] == pytest.approx(plain[name], nan_ok=True), name


def simulated(random, artists):
    """Return two systems' scores, the truth, and each artist's rows. An artist's tracks are alike."""
    artist_of = np.repeat(np.arange(artists), random.integers(1, 8, artists))

    def noise():
        shared = random.normal(size=(artists, 6))[artist_of]
        return (shared + random.normal(size=shared.shape)) / np.sqrt(2)

    hidden, common = noise(), noise()
    scores = [hidden + common + spread * noise() for spread in (0.5, 1.5)]
    rows = np.split(np.arange(len(hidden)), np.flatnonzero(np.diff(artist_of)) + 1)
    return scores, hidden > np.linspace(0, 1, 6), rows


def differences(scores, truth, weights=None):
    one, other = (fold_metrics(each, truth, np.full(6, 0.3), 2, None, weights) for each in scores)
    return {name: one[name] - other[name] for name in ("roc_auc", "average_precision", "f1")}


def test_the_bootstraps_interval_holds_the_true_difference_95_times_in_100():
    random, held, held_by_track = np.random.default_rng(0), [], []
    true = differences(*simulated(random, 50_000)[:2])
    for seed in range(400):
        scores, truth, artists = simulated(random, 40)
        measured, tracks = differences(scores, truth), np.arange(len(truth))[:, None]
        for units, record in ((artists, held), (tracks, held_by_track))[: 2 if seed < 100 else 1]:
            resampled = differences(scores, truth, resample_weights(units, seed))
            intervals = {
                name: bootstrap_interval(measured[name], pd.Series(resampled[name]), len(units))
                for name in true
            }
            record.append([low < true[name] < high for name, (_, low, high) in intervals.items()])
    print(np.mean(held, axis=0), np.mean(held_by_track, axis=0))
    assert np.all((np.mean(held, axis=0) >= 0.92) & (np.mean(held, axis=0) <= 0.98))
    assert np.mean(held_by_track) < 0.9


def fold_of(scores, truth, counts, **more):
    names, counts = list(map(str, range(len(truth)))), np.array(counts)
    return FoldScores(names, names[:6], truth, counts, counts / 10, {0: Scores(scores)}, **more)


def test_the_bootstrap_is_paired():
    (scores, other), truth, artists = simulated(np.random.default_rng(0), 40)
    how, weights = Judging("distinctive", 2, Annotator.both_rankings), resample_weights(artists, 0)
    systems = {"a": scores, "same": 2 * scores, "other": other}
    judged = (
        next(judge(name, {0: {0: fold_of(own, truth, [3] * 6)}}, how, weights))
        for name, own in systems.items()
    )
    folds, _, _, resamples = map(pd.concat, zip(*judged))
    found = compare(folds, "f1", resamples, 40).query("metric == 'roc_auc' and system == 'a'")
    margin = (found.high - found.difference).to_numpy()
    spread = differences((scores, other), truth, weights)["roc_auc"].std()
    assert margin[0] == 0 and margin[1] == pytest.approx(2.05 * spread, rel=0.01)


def test_a_tag_with_no_training_example_is_counted_and_leaves_the_ranking_metrics():
    _, truth, _ = simulated(np.random.default_rng(0), 40)
    scores = np.where(np.arange(6) < 4, truth, -np.inf)
    how = Judging("distinctive", 2, Annotator.both_rankings)
    folds, tags, _ = next(judge("a", {0: {0: fold_of(scores, truth, [3] * 4 + [0] * 2)}}, how))
    metrics = ["roc_auc", "average_precision", "average_precision_pooled", "tags_untrained"]
    assert folds[metrics].iloc[0].tolist() == [1, 1, 1, 2]
    assert tags.roc_auc.isna().tolist() == [False] * 4 + [True] * 2


def test_thresholds_and_their_f1_equal_scikit_learns(tmp_path):
    random = np.random.default_rng(0)
    ((held_out, _), known, _), ((scores, _), truth, _) = (simulated(random, 40) for _ in "12")
    thresholds = best_thresholds(held_out := held_out.round(1), known)
    for tag, threshold in enumerate(thresholds):
        precision, recall, _ = precision_recall_curve(known[:, tag], held_out[:, tag])
        best = np.max(2 * precision * recall / np.maximum(precision + recall, 1e-9))
        assert f1_score(known[:, tag], held_out[:, tag] >= threshold) == pytest.approx(best)
    fold_of(scores, truth, [3] * 6, thresholds={0: thresholds}).save(tmp_path / "f")
    how = Judging("distinctive", 2, Annotator.both_rankings)
    folds = next(judge("a", {0: {0: FoldScores.load(tmp_path / "f")}}, how))[0]
    expected = f1_score(truth, scores >= thresholds, average="macro")
    assert folds.f1_thresholded[0] == pytest.approx(expected)


def two_tables(folder, first, second):
    paths = [folder / "first.csv", folder / "second.csv"]
    for path, text in zip(paths, (first, second)):
        path.write_text("\n".join(text.split()).replace("_", " "))
    return {"collection": str(paths[0]), "test_collection": str(paths[1])}


def test_two_collections_share_tags_after_aliases_and_no_artist(tmp_path):
    settings = two_tables(
        tmp_path,
        "track,artist,tags 1,A,rock;loud 2,B,rap 3,C,rock 4,D,rap 5,E,folk 6,Both,rock",
        "track,artist,genre,mood 1,both,Rock,calm 2,X,hip_hop, 3,Y,jazz,calm 4,Z,,calm",
    )
    settings |= {"tag_aliases": {"hip hop": "rap"}, "tag_columns": []}
    both = load_compared(resolve(settings))
    assert both.vocabulary == ["rap", "rock"]
    assert [(track.id, cause) for track, cause in both.left_out] == [
        ("6", "has an artist of the test collection")
    ]
    tested = {t.id: (set(t.tags), set(t.unknown)) for t in both.tracks if t.fold == "test"}
    assert tested == {
        "test/1": ({"rock"}, set()),
        "test/2": ({"rap"}, set()),
        "test/3": (set(), set()),
        "test/4": (set(), {"rap", "rock"}),
    }
    assert not any("match no tag" in note for note in both.notes)


def test_each_collections_own_split_is_respected_and_no_shared_tag_is_an_error(tmp_path):
    table = "track,split,tags a1,train,x a2,train,y a3,train,x a4,valid,y a5,test,x a6,test,y"
    both = load_compared(resolve(two_tables(tmp_path, table, table.replace(" a", " b"))))
    assert [f"{t.id} {t.fold}" for t in both.tracks][2:] == [
        *("a3 train", "a4 validation", "b5 test", "b6 test")
    ]
    with pytest.raises(SmlentfError, match="none of the tags.*tag_aliases"):
        load_compared(resolve(two_tables(tmp_path, table, "track,tags 1,p 2,q 3,p 4,q")))


def test_a_sample_or_a_degradation_shares_only_what_it_leaves_alone():
    variants = {
        "few": {"system": "smlentf", "training_tracks": 20},
        "noisy": {"system": "smlentf", "degradation": "noise_10"},
    }
    plan = Plan(resolve({"systems": "smlentf,few,noisy", "variants": variants}))
    jobs = {name: plan.embedding_jobs(name, 0) for name in ("smlentf", "few", "noisy")}
    assert jobs["noisy"] == jobs["smlentf"] and not set(jobs["few"]) & set(jobs["smlentf"])
    assert len(plan.graphs) == len(plan.feature_tables) == 2 and plan.dimensions("few") == [5, 10]
    everywhere = Plan(resolve({"systems": "cortical", "degradation": "mp3_32"}))
    assert {part.degradation for part in everywhere.features.values()} == {None, "mp3_32"}
    with pytest.raises(SmlentfError, match="computed elsewhere"):
        Plan(resolve({"precomputed": "e.csv", "degradation": "mp3_32"}))


def test_a_run_on_a_second_collection_with_arrays_a_sample_and_noise(music, tmp_path):
    rows = sorted(rows_of(music), key=lambda row: row["artist"])
    first = [
        row | {"split": "train" if at < 16 else "validation"} for at, row in enumerate(rows[:20])
    ]
    copy = str(shutil.copy(rows[-1]["path"], tmp_path / "copy.wav"))
    with (tmp_path / "copy.wav").open("ab") as file:
        file.write(b"JUNK\2\0\0\0no")  # Its bytes now differ, and its sound does not.
    first.append(first[0] | {"track": "copy", "path": copy})
    write_rows(tmp_path / "first.csv", first), write_rows(tmp_path / "second.csv", rows[20:])
    for row in rows:  # Only the last layer knows a tag.
        (path := tmp_path / "arrays" / f"{row['track']}.npy").parent.mkdir(
            parents=True, exist_ok=True
        )
        array = np.random.default_rng(len(row["tags"])).normal(0, 0.1, (2, 5, 3))
        np.save(path, array + np.array([0, "drums" in row["tags"]])[:, None, None])
    (tmp_path / "s.yaml").write_text(
        """
        test_collection: second.csv
        precomputed: {net: arrays}
        variants:
          layers: {system: net, layer: [0, 1]}
          few: {system: mle, training_tracks: 8}
          noisy: {system: mle, degradation: noise_-20}
        systems: [layers, mle, few, noisy]
        dimensions: [4]
        tags_per_track: 4
        tracks_per_job: 100
        """
    )
    run = "run", "first.csv", "--out", "r", "--configfile", "s.yaml"
    said, results = smlentf(*run, cwd=tmp_path).stderr, tmp_path / "r"
    assert "95% interval" in said and "no training example" in said
    assert read_rows(results / "left_out.csv") == [
        {"track": "copy", "cause": "is also in the test collection"}
    ]
    summary = pd.read_csv(results / "summary.csv").set_index("system")
    assert summary.roc_auc_se.drop("frequent").gt(0).all() and summary.f1_thresholded.gt(0).all()
    assert pd.read_csv(results / "sweeps/layers.csv").roc_auc_se.gt(0).all()
    assert (
        pd.read_csv(results / "tags.csv").set_index(["system", "tag"]).roc_auc["layers@1", "drums"]
        == 1
    )

    mle, few, noisy = (
        FoldScores.load(results / f"scores/{name}/fold0.parquet")
        for name in ("mle", "few", "noisy")
    )
    assert few.training_counts.max() <= 8 < mle.training_counts.max() and few.tracks == mle.tracks
    np.testing.assert_array_equal(noisy.thresholds[4], mle.thresholds[4])  # It learned the same.
    assert not np.allclose(noisy.by_k[4].score, mle.by_k[4].score)
    (degraded,) = results.glob("features/modulations-*.parquet")
    assert list(pd.read_parquet(degraded).track) == mle.tracks

    np.save(path, np.full((2, 5, 3), np.nan))  # The folder's own time does not change.
    said = smlentf(*run, cwd=tmp_path, status=1).stderr
    assert f"{rows[-1]['track']}: has NaN or infinite values" in said
