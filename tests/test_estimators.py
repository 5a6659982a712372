import inspect
import pickle
import random

import numpy as np
import pytest
import scipy.sparse
import torch
from sklearn import neural_network
from sklearn.datasets import load_digits, load_wine
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import parametrize_with_checks

from dlzoo.sklearn import BernoulliRBM, DBNClassifier, DBNRegressor, DeepAutoencoder

QUICK = {"pretrain_epochs": 1, "epochs": 8, "learning_rate": 0.05, "batch_size": 32}
ESTIMATORS = [
    BernoulliRBM(4, n_iter=2),
    DBNClassifier([8], **QUICK),
    DBNRegressor([8], **QUICK),
    DeepAutoencoder([4, 2], **QUICK),
]
PIXELS = (load_digits().data > 8).astype(float)


def expected_failures(estimator):
    """As scikit-learn declares for its own stochastic estimators, such as SGDClassifier."""
    reason = "sample_weight is not equivalent to removing/repeating samples."
    return {"check_sample_weight_equivalence_on_dense_data": reason}


@parametrize_with_checks(ESTIMATORS, expected_failed_checks=expected_failures)
def test_scikit_learns_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize("estimator", ESTIMATORS)
def test_fitting_leaves_no_file_no_output_and_every_random_state(estimator, tmp_path, capfd):
    def states():
        return pickle.dumps(
            [torch.get_rng_state().tolist(), np.random.get_state(), random.getstate()]
        )

    before = states()
    pickle.loads(pickle.dumps(estimator)).fit(PIXELS[:30], np.arange(30) % 2)
    assert states() == before and not list(tmp_path.iterdir()) and capfd.readouterr() == ("", "")


def test_the_rbm_has_scikit_learns_parameters_attributes_and_probabilities():
    ours, theirs = BernoulliRBM(9, n_iter=1), neural_network.BernoulliRBM(9, n_iter=1)
    usual = neural_network.BernoulliRBM().get_params()
    assert BernoulliRBM().get_params() == usual | {"device": "auto"}
    ours.fit(PIXELS), theirs.fit(PIXELS)
    for name, _ in inspect.getmembers(theirs):
        if not name.startswith("_"):
            assert np.shape(getattr(ours, name)) == np.shape(getattr(theirs, name))
    for name in ("components_", "intercept_hidden_", "intercept_visible_"):
        setattr(ours, name, getattr(theirs, name))
    np.testing.assert_allclose(ours.transform(PIXELS), theirs.transform(PIXELS))
    many = np.tile(PIXELS, (40, 1))
    assert ours.score_samples(PIXELS).mean() == pytest.approx(
        theirs.score_samples(many).mean(), 0.03
    )
    np.testing.assert_allclose(
        ours.gibbs(many).mean(axis=0), theirs.gibbs(many).mean(axis=0), atol=0.015
    )


def test_sparse_input_gives_the_dense_result():
    dense, sparse = (
        BernoulliRBM(9, n_iter=1, random_state=0).fit_transform(x)
        for x in (PIXELS, scipy.sparse.csc_array(PIXELS))
    )
    np.testing.assert_array_equal(sparse, dense)


def test_partial_fit_learns_at_least_as_well_as_scikit_learns():
    scores = []
    for kind in (BernoulliRBM, neural_network.BernoulliRBM):
        rbm = kind(16, batch_size=20, random_state=0)
        for batch in np.split(PIXELS[:1780], 89) * 4:
            rbm.partial_fit(batch)
        scores.append(rbm.score_samples(np.tile(PIXELS, (10, 1))).mean())
    assert scores[0] > scores[1] and scores[0] > -25


def test_they_work_in_a_pipeline_under_a_grid_search():
    x, y = load_wine(return_X_y=True, as_frame=True)
    pipeline = make_pipeline(
        DeepAutoencoder(random_state=0, pretrain_epochs=30, epochs=100), LogisticRegression()
    )
    grid = {"deepautoencoder__hidden_layer_sizes": [np.array([16, 1]), (16, 4)]}
    search = GridSearchCV(pipeline, grid, cv=2).fit(x, y)
    assert search.best_index_ == 1 and search.best_score_ > 0.85
    autoencoder = search.best_estimator_[0]
    again = autoencoder.inverse_transform(autoencoder.transform(x))
    assert (((again - x) / x.std()) ** 2).to_numpy().mean() < 0.5


def test_sample_weights_settle_which_of_two_conflicting_targets_is_learnt():
    x, y = np.random.default_rng(0).normal(size=(400, 2)), np.arange(400) % 2
    weights, quick = 1 + 3 * y, {**QUICK, "epochs": 20, "random_state": 0}
    classifier = DBNClassifier([4], **quick).fit(x, y, sample_weight=weights)
    regressor = DBNRegressor([4], **quick).fit(x, y, sample_weight=weights)
    assert classifier.predict_proba(x)[:, 1].mean() == pytest.approx(0.8, abs=0.08)
    assert regressor.predict(x).mean() == pytest.approx(0.8, abs=0.08)


def test_an_example_of_no_weight_is_as_if_absent():
    x, y, model = PIXELS[:60], np.arange(60) % 3, DBNClassifier([4], **QUICK, random_state=0)
    weighted = model.fit(x, y, sample_weight=np.arange(60) < 45).predict_proba(x)
    np.testing.assert_array_equal(weighted, model.fit(x[:45], y[:45]).predict_proba(x))


def test_the_rbm_takes_none_of_the_likelihood_recipe():
    """It stands in for scikit-learn's, so it is plain PCD-1 from small weights."""
    training = BernoulliRBM(50)._training(np.zeros((20, 50), np.float32), {})
    [settings] = (stage.settings for stage in training.stages)
    assert not (settings.jumps or settings.centred or settings.momentum or settings.warmup)
    assert settings.gibbs_steps == 1 and training.model.weight.std() < 0.012
