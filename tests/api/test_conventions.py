"""scikit-learn's own checks of an estimator."""

import pytest
from sklearn.base import is_clusterer
from sklearn.utils import estimator_checks

import softcount
from softcount.engine.launch.connection import connect_for_little
from softcount.jobs import learning

OF_MATRICES = [
    softcount.Classifier(method="supervised", folds=0),
    softcount.Condenser(),
    softcount.Clusterer(clusters=3, restarts=1),
]
OF_TEXTS = [
    softcount.Aligner,
    softcount.BrownClusters,
    softcount.Grammar,
    softcount.Parser,
    softcount.Tagger,
    softcount.TopicModel,
]

CANNOT_APPLY = {
    "check_classifiers_regression_target": "Any value may name a class, as 3.5 stars does, so no y is continuous.",
    "check_supervised_y_2d": "A frame of one column is an ordinary way to give y, so it earns no warning.",
    "check_fit2d_1sample": "A single row is refused, but in the command line's words and not in those looked for.",
}
WITHOUT_A_MATRIX = [  # every other check fits a matrix of numbers, which is no text
    "check_estimator_cloneable",
    "check_estimator_repr",
    "check_estimator_tags_renamed",
    "check_estimators_unfitted",
    "check_do_not_raise_errors_in_init_or_set_params",
    "check_get_params_invariance",
    "check_mixin_order",
    "check_no_attributes_set_in_init",
    "check_parameters_default_constructible",
    "check_set_params",
    "check_valid_tag_types",
]


@pytest.fixture(autouse=True)
def no_cluster(monkeypatch):
    """The checks fit hundreds of tiny models, and are not about where that happens."""
    monkeypatch.setattr(
        learning, "cluster_with_scratch", lambda job, sources, scratch, watcher: connect_for_little(watcher)
    )


@pytest.mark.parametrize("estimator", OF_MATRICES, ids=lambda estimator: type(estimator).__name__)
@pytest.mark.filterwarnings("ignore:Estimator .* does not inherit from")
def test_an_estimator_of_matrices_passes_every_check_that_can_apply(estimator):
    results = estimator_checks.check_estimator(estimator, expected_failed_checks=CANNOT_APPLY, on_skip=None)
    passed = {result["check_name"] for result in results if result["status"] == "passed"}
    assert len(passed) > 30
    assert not passed & CANNOT_APPLY.keys()


def test_the_clusterer_passes_the_check_that_is_run_only_for_heirs_of_the_mixin():
    assert is_clusterer(OF_MATRICES[2])
    estimator_checks.check_clustering("Clusterer", OF_MATRICES[2])


@pytest.mark.parametrize("kind", OF_TEXTS)
def test_an_estimator_of_texts_passes_the_checks_that_need_no_matrix(kind):
    for check in WITHOUT_A_MATRIX:
        getattr(estimator_checks, check)(kind.__name__, kind())


def test_every_estimator_is_checked():
    public = [getattr(softcount, name) for name in softcount.__all__]
    assert {one for one in public if hasattr(one, "spec")} == {*map(type, OF_MATRICES), *OF_TEXTS}
