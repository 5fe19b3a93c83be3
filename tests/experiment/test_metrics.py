import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from sklearn.metrics import average_precision_score, roc_auc_score

from smlentf.core.arrays import Scores
from smlentf.experiment.metrics import (
    BOTH_RANKINGS,
    METRICS,
    fold_metrics,
    pooled_average_precision,
    tag_metrics,
    top_tags,
)
from smlentf.experiment.scores import FoldScores
from smlentf.experiment.suggestions import suggest
from smlentf.experiment.summary import compare, paired_interval, summarise
from smlentf.method.ranking import average_precision, percentiles, precision_at, roc_auc


def test_a_hand_worked_fold():
    # With one tag a track, the predictions are a, a and b. Tag c is never predicted; d is absent.
    scores = np.array([[9, 1, 0, 0], [8, 2, 3, 0], [1, 7, 2, 0]])
    truth = np.array([[1, 1, 0, 0], [0, 0, 1, 0], [0, 1, 0, 0]], bool)
    found = fold_metrics(scores, truth, np.array([0.5, 0.5, 0.3, 0.2]), 1)
    assert found == pytest.approx(
        {
            "precision": (1 / 2 + 1 + 0.3 + 0.2) / 4,
            "precision_predicted": (1 / 2 + 1) / 2,
            "recall": (1 + 1 / 2 + 0) / 3,
            "f1": 0.5,
            "roc_auc": (1 + 1 / 2 + 1) / 3,
            "average_precision": (1 + (1 + 2 / 3) / 2 + 1) / 3,
            "average_precision_pooled": (1 + (1 + 2 / 3) / 2 + 1) / 3,
            "track_precision": 2 / 3,
            "precision_present": (1 / 2 + 1 + 0.3) / 3,
            "f1_predicted": 2 * 0.75 * 0.5 / (0.75 + 0.5),
            "f1_present": 2 * 0.6 * 0.5 / (0.6 + 0.5),
            "precision_at_10": (1 + 2 + 1) / 3 / 3,
            "tags_never_predicted": 2,
            "tags_absent": 1,
            "tags_with_one_class": 1,
            "tags_untrained": 0,
        }
    )


@given(st.integers(0, 10**6), st.integers(1, 25), st.integers(1, 30))
def test_ranking_metrics_match_scikit_learn_with_ties(seed, tracks, levels):
    random = np.random.default_rng(seed)
    scores, truth = random.integers(0, levels, (tracks, 3)), random.random((tracks, 3)) < 0.4
    for score, true, area, precision in zip(
        scores.T, truth.T, roc_auc(scores, truth), average_precision(scores, truth)
    ):
        assert (
            np.isnan(area)
            if len(set(true)) == 1
            else area == pytest.approx(roc_auc_score(true, score))
        )
        assert (
            precision == pytest.approx(average_precision_score(true, score))
            if true.any()
            else np.isnan(precision)
        )
    np.testing.assert_allclose(percentiles(scores), (stats.rankdata(scores, axis=0) - 0.5) / tracks)


def test_ties_go_to_the_first_tag_and_an_unseen_tag_is_never_predicted():
    assert top_tags(np.array([[1, 2, 2, 2], [1, -np.inf, -np.inf, -np.inf]]), 2).tolist() == [
        [0, 1, 1, 0],
        [1, 0, 0, 0],
    ]


def test_precision_at_ten_counts_the_best_tracks_and_shares_out_a_tie():
    scores = np.array([[*range(20, 12, -1), *[5] * 4, *[0] * 8]]).T
    truth = np.zeros((20, 1), bool)
    truth[[0, 3, 8, 15]] = (
        True  # Two among the first eight, and one of four that tie for two places.
    )
    assert precision_at(10, scores, truth) == pytest.approx([(2 + 2 / 4) / 10])


def fold_table(per_repeat=100, **values):
    return pd.DataFrame(
        [
            {"system": name, "k": 0, "fold": fold, **dict.fromkeys(METRICS + BOTH_RANKINGS, value)}
            | {"repeat": fold // per_repeat, "test_set": fold}
            for name, each in values.items()
            for fold, value in enumerate(each)
        ]
    )


def test_the_standard_error_has_the_root_and_is_empty_for_one_split():
    summary = summarise(fold_table(a=[1, 2, 3, 6], b=[1]))
    assert summary.f1_se[0] == pytest.approx(np.std([1, 2, 3, 6], ddof=1) / 2) and np.isnan(
        summary.f1_se[1]
    )


def test_a_paired_interval_is_the_corrected_t_interval():
    one, other = np.array([0.5, 0.7, 0.6, 0.9]), np.array([0.4, 0.62, 0.47, 0.8])
    row = compare(fold_table(a=one, b=other)).iloc[0]
    plain = stats.ttest_rel(one, other).confidence_interval()
    assert row.difference == pytest.approx((one - other).mean())
    assert row.high - row.low == pytest.approx((plain.high - plain.low) * np.sqrt(1 + 4 / 3))


def test_intervals_over_repeats_hold_their_level_though_the_data_is_shared():
    """Each track has a fixed difference, whose true mean is 0. Repeats only regroup the tracks."""
    random, missed, missed_if_plain = np.random.default_rng(0), 0, 0
    for _ in range(300):
        tracks = random.normal(size=100)
        means = np.concatenate(
            [random.permutation(tracks).reshape(10, 10).mean(1) for _ in "12345"]
        )
        _, low, high = paired_interval(pd.Series(means), 10)
        missed += not low < 0 < high
        missed_if_plain += stats.ttest_1samp(means, 0).pvalue < 0.05
    assert missed / 300 < 0.06 and missed_if_plain / 300 > 0.25


def test_repeats_on_the_same_test_sets_narrow_nothing():
    one, other = [0.5, 0.7, 0.6, 0.9], [0.4, 0.62, 0.47, 0.8]
    thrice = fold_table(4, a=one * 3, b=other * 3)
    thrice["test_set"] %= 4
    pd.testing.assert_frame_equal(compare(thrice), compare(fold_table(a=one, b=other)))


def test_pooling_does_not_make_a_baseline_look_worse_than_chance():
    folds = [
        FoldScores(
            list("abcd"),
            ["t"],
            np.arange(4)[:, None] < tested,
            np.array([4 - tested]),
            np.array([1 - tested / 4]),
            {0: Scores(np.full((4, 1), 4.0 - tested))},
        )
        for tested in (1, 3)
    ]
    assert tag_metrics(folds, 0, "distinctive", 1)["roc_auc"] == pytest.approx([0.5])


def test_suggestions_find_planted_mistakes():
    probability = np.linspace(0.01, 0.99, 40)[:, None]
    truth = probability > 0.5
    truth[0], truth[38] = True, False
    fold = FoldScores(
        [str(n) for n in range(40)],
        ["t"],
        truth,
        np.array([9]),
        np.array([0.45]),
        {0: Scores(probability, probability)},
    )
    assert [row[:3] for row in suggest([fold], 0)] == [
        ("38", "t", "probably missing"),
        ("0", "t", "looks wrong"),
    ]


def test_pooled_average_precision_is_scikit_learns_whatever_the_size_of_a_fold(tmp_path):
    random = np.random.default_rng(0)
    truth = random.random((200, 30)) < 0.05
    scores, frequency = truth + 2 * random.normal(size=truth.shape), truth.mean(axis=0)

    def folds(count, scores=scores):
        about = list(map(str, range(30))), truth.sum(axis=0), frequency
        return [
            FoldScores(
                list(map(str, rows)), about[0], truth[rows], *about[1:], {0: Scores(scores[rows])}
            )
            for rows in np.array_split(np.arange(200), count)
        ]

    expected = average_precision_score(truth, scores)
    for count in (1, 5, 20):
        values = pooled_average_precision(folds(count), 0)
        assert len(values) == count and values.mean() == pytest.approx(expected)
    noise = random.normal(size=(60, *truth.shape))
    redrawn = [pooled_average_precision(folds(10, truth + 2 * each), 0) for each in noise]
    claimed = np.mean(np.std(redrawn, axis=1, ddof=1)) / np.sqrt(10)
    assert 0.8 < claimed / np.std(np.mean(redrawn, axis=1)) < 2

    scores[:, 0] = -np.inf
    folds(1)[0].save(tmp_path / "scores.parquet")
    assert np.isfinite(pd.read_parquet(tmp_path / "scores.parquet").score).all()
    assert np.array_equal(FoldScores.load(tmp_path / "scores.parquet").by_k[0].score, scores)
