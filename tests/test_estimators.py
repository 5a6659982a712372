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


@parametrize_with_checks(ESTIMATORS)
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
    assert BernoulliRBM().get_params() == neural_network.BernoulliRBM().get_params()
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
