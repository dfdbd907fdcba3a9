"""Models as scikit-learn's estimators."""

import numpy as np
import pytest

import pyreg as r

pytest.importorskip("sklearn")
pytestmark = pytest.mark.filterwarnings("ignore::pyreg.PyregWarning")

from sklearn.base import is_classifier  # noqa: E402
from sklearn.linear_model import LinearRegression  # noqa: E402
from sklearn.model_selection import GridSearchCV, cross_val_score  # noqa: E402
from sklearn.pipeline import make_pipeline  # noqa: E402
from sklearn.preprocessing import StandardScaler  # noqa: E402

CARS, IRIS = r.data("mtcars"), r.data("iris")
X, Y = CARS[["wt", "hp"]], CARS.mpg


def test_scores_are_those_of_least_squares():
    expected = cross_val_score(LinearRegression(), X, Y)
    np.testing.assert_allclose(cross_val_score(r.as_estimator(r.lm, "mpg ~ wt + hp"), X, Y), expected)
    piped = make_pipeline(StandardScaler(), r.as_estimator(r.lm, "y ~ ."))
    np.testing.assert_allclose(cross_val_score(piped, X, Y), expected)
    weighted = r.as_estimator(r.lm, "y ~ .").fit(X, Y, CARS.cyl).predict(X)
    np.testing.assert_allclose(weighted, LinearRegression().fit(X, Y, CARS.cyl).predict(X))
    assert list(X.columns) == ["wt", "hp"]


def test_a_search_in_several_processes():
    grid = {"formula": ["mpg ~ 1", "mpg ~ wt + hp"], "tau": [0.5, 0.99]}
    search = GridSearchCV(r.as_estimator(r.rq, "mpg ~ 1"), grid, n_jobs=2, error_score="raise").fit(X, Y)
    assert search.best_params_ == {"formula": "mpg ~ wt + hp", "tau": 0.5}


def test_a_logged_response_is_predicted_in_its_own_units():
    expected = r.predict(r.lm("log(mpg) ~ wt", CARS), CARS, type="original")
    np.testing.assert_allclose(r.as_estimator(r.lm, "log(mpg) ~ wt").fit(X, Y).predict(X), expected)


@pytest.mark.parametrize("model", [r.multinom, r.polr, r.lda, r.naive_bayes, r.kNN])
def test_classifiers_keep_their_labels(model):
    y = IRIS.Species.cat.reorder_categories(["virginica", "versicolor", "setosa"])
    estimator = r.as_estimator(model, "Species ~ Petal.Width").fit(IRIS, y)
    assert is_classifier(estimator)
    assert estimator.classes_.tolist() == ["setosa", "versicolor", "virginica"]
    assert estimator.score(IRIS, y) > 0.9


def test_a_logistic_regression():
    estimator = r.as_estimator(r.glm, "y ~ wt", family=r.binomial).fit(X, CARS.am == 1)
    np.testing.assert_allclose(estimator.predict_proba(X)[:, 1], r.fitted(r.glm("am ~ wt", r.binomial, CARS)))
    assert estimator.predict(X).dtype == bool
    with pytest.raises(r.DataError, match="multinom"):
        estimator.fit(X, CARS.gear)
    with pytest.raises(r.ArgumentError, match="did you mean 'family'"):
        estimator.set_params(famly=r.poisson)
