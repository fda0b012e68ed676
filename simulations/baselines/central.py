"""The models of Chen et al. (2018), with no privacy.

Trees take the study's raw features. Linear models take the federated model's inputs, on which they do better.
"""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.ensemble import HistGradientBoostingClassifier, RandomForestClassifier
from sklearn.feature_extraction.text import TfidfTransformer
from sklearn.linear_model import RidgeClassifier
from sklearn.model_selection import GridSearchCV
from sklearn.svm import LinearSVC

from fedmoji.common.arrays import Floats
from fedmoji.simulations.baselines import UNPROTECTED
from fedmoji.simulations.baselines.examples import Examples, Model
from fedmoji.simulations.cores import cores

_FOLDS = 3
_LEAF = 10
_BOOSTED_COLUMNS = 400  # boosting wants dense rows, so it takes the features that most phones have
_NEVER = -1e9  # the score of a class that no trainer has


def majority(trainers: Examples) -> Model:
    counts = np.bincount(trainers.labels, minlength=trainers.classes).astype(float)
    return lambda examples: np.tile(counts, (len(examples), 1))


def ridge(trainers: Examples) -> Model:
    estimator = _tuned(RidgeClassifier(), "alpha", (0.3, 1, 3, 10), trainers)
    return _fitted(estimator, trainers, lambda examples: examples.inputs)


def linear_svm(trainers: Examples) -> Model:
    return _fitted(_l1_svm((0.1, 0.3, 1, 3), trainers), trainers, lambda examples: examples.inputs)


def random_forest(trainers: Examples) -> Model:
    forest = RandomForestClassifier(100, min_samples_leaf=2, n_jobs=cores(), random_state=0)
    return _fitted(forest, trainers, lambda examples: examples.raw)


def gradient_boosting(trainers: Examples) -> Model:
    users = np.bincount(trainers.raw.indices, minlength=trainers.raw.shape[1])
    columns = np.argsort(-users, kind="stable")[:_BOOSTED_COLUMNS]
    boosting = HistGradientBoostingClassifier(
        max_iter=int(np.clip(len(trainers) // 25, 60, 400)),
        max_leaf_nodes=8,
        min_samples_leaf=_LEAF,
        max_features=0.3,
        max_bins=31,
        early_stopping=False,
        random_state=0,
    )
    return _fitted(boosting, trainers, lambda examples: examples.raw[:, columns].toarray())


def text_model(trainers: Examples) -> Model:
    """Word frequencies, weighted by their rarity among the trainers, in an L1 linear SVM."""
    weighting = TfidfTransformer(sublinear_tf=True).fit(trainers.words)
    return _fitted(_l1_svm((1, 3, 10, 30), trainers), trainers, lambda examples: weighting.transform(examples.words))


MODELS: dict[str, Callable[[Examples], Model]] = dict(
    zip(UNPROTECTED, (majority, ridge, linear_svm, random_forest, gradient_boosting, text_model), strict=True)
)


def _l1_svm(costs: Sequence[float], trainers: Examples) -> Any:
    return _tuned(LinearSVC(penalty="l1", tol=1e-2, random_state=0), "C", costs, trainers)


def _tuned(estimator: Any, setting: str, values: Sequence[float], trainers: Examples) -> Any:
    """By cross-validation among the trainers, where every class is large enough for that."""
    if np.unique(trainers.labels, return_counts=True)[1].min() < _FOLDS:
        return estimator.set_params(**{setting: values[len(values) // 2]})
    return GridSearchCV(estimator, {setting: values}, cv=_FOLDS)


def _fitted(estimator: Any, trainers: Examples, view: Callable[[Examples], Any]) -> Model:
    if len(np.unique(trainers.labels)) < 2:
        return majority(trainers)
    estimator.fit(_compact(view(trainers)), trainers.labels)

    def model(examples: Examples) -> Floats:
        rows = _compact(view(examples))
        known = (
            estimator.predict_proba(rows) if hasattr(estimator, "predict_proba") else estimator.decision_function(rows)
        )
        class_scores = np.full((len(examples), examples.classes), _NEVER)
        class_scores[:, estimator.classes_] = np.column_stack([-known, known]) if known.ndim == 1 else known
        return class_scores

    return model


def _compact(rows: Any) -> Any:
    """scikit-learn's trees and SVMs refuse 64-bit indices."""
    if not sparse.issparse(rows):
        return rows
    return sparse.csr_array((rows.data, *sparse.safely_cast_index_arrays(rows)), rows.shape)
