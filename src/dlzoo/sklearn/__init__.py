"""scikit-learn estimators over dlzoo's own training loop. They write and print nothing."""

from dlzoo.sklearn.networks import DBNClassifier, DBNRegressor, DeepAutoencoder
from dlzoo.sklearn.rbm import BernoulliRBM

__all__ = ["BernoulliRBM", "DBNClassifier", "DBNRegressor", "DeepAutoencoder"]
