import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV, cross_val_predict, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import check_estimator

from smlentf import MLE, SMLENTF, KernelAnnotator, SmlentfError, SparseAnnotator

OF_ANNOTATORS = {
    "check_classifier_multioutput": "A track gets its best tags, not those that score above 0.",
    "check_supervised_y_2d": "A y of one column is the grades of one tag, not a column of classes.",
}
EXPECTED_FAILURES = {SparseAnnotator: OF_ANNOTATORS, KernelAnnotator: OF_ANNOTATORS}


@pytest.mark.parametrize(
    "estimator",
    [SMLENTF(2, max_sweeps=20), MLE(2), SparseAnnotator(), KernelAnnotator()],
    ids=lambda estimator: type(estimator).__name__,
)
def test_scikit_learns_contract(estimator):
    expected = EXPECTED_FAILURES.get(type(estimator), {})
    results = check_estimator(
        estimator, expected_failed_checks=expected, on_skip=None, on_fail=None
    )
    failures = {
        each["check_name"]: each["exception"] for each in results if "fail" in each["status"]
    }
    assert len(results) > 40
    assert failures.keys() == expected.keys(), failures


def tagged_tensor():
    random = np.random.default_rng(0)
    tags = np.column_stack([random.random((90, 4)) < 0.4, np.ones(90)]).astype(int)
    tensor = np.einsum(
        "tc,ic,jc->tij",
        tags + 0.2 * random.random(tags.shape),
        random.random((10, 5)) ** 3,
        random.random((4, 5)),
    )
    return tensor, tags


@pytest.mark.parametrize(
    "annotator", [SparseAnnotator(tags_per_track=2), KernelAnnotator(tags_per_track=2)]
)
@pytest.mark.parametrize("embedding", [SMLENTF(5, max_sweeps=50), MLE(5, mle_directions=6)])
def test_estimators_work_in_a_pipeline_and_a_search(embedding, annotator):
    tensor, tags = tagged_tensor()
    pipeline = make_pipeline(embedding, annotator)
    search = GridSearchCV(
        pipeline, {f"{pipeline.steps[0][0]}__n_components": [1, 5]}, cv=2, error_score="raise"
    ).fit(tensor, tags)
    assert search.best_score_ > 0.85 and list(search.best_params_.values()) == [5]
    assert (search.predict(tensor).sum(axis=1) == 2).all()
    with pytest.raises(NotFittedError):
        clone(search.best_estimator_[0]).transform(tensor)


def test_numpy_numbers_are_settings_and_limits_still_hold():
    tensor, tags = tagged_tensor()
    grid = {
        "smlentf__max_sweeps": np.arange(10, 30, 10),
        "smlentf__label_weight": np.array([0.5], np.float32),
        "kernelannotator__tags_per_track": np.arange(1, 3),
        "kernelannotator__label_smoothing": np.array([True]),
    }
    pipeline = make_pipeline(SMLENTF(5), KernelAnnotator())
    assert (
        GridSearchCV(pipeline, grid, cv=2, error_score="raise").fit(tensor, tags).best_score_ > 0.8
    )
    with pytest.raises(SmlentfError, match="Bad setting max_sweeps"):
        SMLENTF(max_sweeps=np.int64(0)).fit(tensor)


@pytest.mark.parametrize("estimator", [SMLENTF(3), MLE(3), SparseAnnotator(), KernelAnnotator()])
def test_data_frames_go_in_by_name_and_come_out(estimator):
    tensor, tags = tagged_tensor()
    frame = pd.DataFrame(tensor.reshape(90, -1), index=range(100, 190)).add_prefix("x")
    found = estimator.set_output(transform="pandas").fit(frame, tags).transform(frame)
    assert list(found) == list(estimator.get_feature_names_out()) and found.index[0] == 100
    with pytest.raises(ValueError, match="same order"):
        estimator.transform(frame.iloc[:, ::-1])


def test_scikit_learns_scorers_take_an_annotator():
    tensor, tags = tagged_tensor()
    tags = tags[:, :4]
    own, theirs = (
        cross_val_score(KernelAnnotator(), tensor, tags, cv=2, scoring=scoring)
        for scoring in (None, "roc_auc")
    )
    np.testing.assert_allclose(own, theirs)
    probability = cross_val_predict(KernelAnnotator(), tensor, tags, cv=2, method="predict_proba")
    assert ((probability > 0.5) == tags).mean() > 0.85
