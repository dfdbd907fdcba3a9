"""A fit that says it converged satisfies its score equations, whatever the units of its response and weights."""

import numpy as np
import pandas as pd
import pytest
from scipy import optimize, stats

import pyreg as r
from pyreg.base.errors import ArgumentError, FitError

pytestmark = pytest.mark.filterwarnings("ignore::pyreg.PyregWarning")
SEEDS = range(12)

FAMILIES = [
    *(r.binomial(link) for link in ("logit", "probit", "cloglog", "cauchit", "log")),
    *(family(link) for family in (r.poisson, r.quasipoisson) for link in ("log", "sqrt", "identity")),
    *(family(link) for family in (r.gaussian, r.Gamma, r.inverse_gaussian) for link in ("log", "inverse", "identity")),
    r.inverse_gaussian(),
    r.quasi("log", "mu^2"),
    r.negative_binomial(0.2),
]


def predictors(seed):
    rng = np.random.default_rng(seed)
    rows = int(rng.choice([15, 40, 200]))
    d = pd.DataFrame({"x": rng.standard_t(4, rows), "z": rng.random(rows)})
    d["w"] = rng.choice([0, 1, 2, 3], rows, p=[0.1, 0.5, 0.2, 0.2]) * rng.choice([1, 1, 1e-9])
    return rng, d, np.column_stack([np.ones(rows), d.x, d.z])


def score_statistic(x, residuals, weights):
    """The squared length of the part of the weighted residuals that the columns still explain."""
    roots = np.sqrt(weights)
    return np.square(np.linalg.qr(x * roots[:, None])[0].T @ (residuals * roots)).sum()


def glm_share(fit, x, d):
    """The score statistic, as a share of the deviance."""
    eta, family = x @ fit.coef.to_numpy(), fit.family
    mu, slope, w = family.linkinv(eta), family.mu_eta(eta), d.w.to_numpy()
    statistic = score_statistic(x, (d.y.to_numpy() - mu) / slope, w * slope**2 / family.variance(mu))
    return statistic / (fit.deviance + 0.1 * w.max() * family.is_binomial)


@pytest.mark.parametrize("family", FAMILIES, ids=lambda family: family.as_code())
def test_glm(family):
    converged = 0
    for seed in SEEDS:
        rng, d, x = predictors(seed)
        mean = np.exp(0.8 * np.tanh(d.x) + d.z) + 4 * (family.link in ("identity", "inverse"))
        if family.is_binomial:
            d["y"] = rng.binomial(1, mean / (6 + mean))
        elif family.family in ("gaussian", "Gamma", "inverse.gaussian"):
            d["y"] = mean * rng.gamma(15, size=len(d)) * rng.choice([1e-7, 1, 1e9])
        else:
            d["y"] = rng.poisson(mean * rng.gamma(2, size=len(d))) * (
                rng.choice([1e-9, 1]) if "quasi" in family.family else 1
            )
        start = [family.linkfun(d.y.mean()), 0, 0] if seed % 2 else None
        try:
            fit = r.glm("y ~ x + z", family, d, weights="w", start=start)
        except FitError:
            continue
        converged += fit.converged
        assert not fit.converged or glm_share(fit, x, d) < 2e-7, seed
    assert converged >= len(SEEDS) / 4


@pytest.mark.parametrize(
    ("family", "y", "start"),
    [
        (r.poisson("identity"), [0, 0, 0, 1, 3, 6, 9, 14], [1, 1]),
        (r.binomial("log"), [0, 0, 1, 0, 1, 1, 1, 1], [-2, 0.1]),
    ],
)
def test_a_fit_on_the_edge_of_the_range_has_not_converged(family, y, start):
    with pytest.warns(r.ConvergenceWarning, match="edge"):
        assert not r.glm("y ~ x", family, pd.DataFrame({"y": y, "x": range(8)}), start=start).converged


def test_quasi_with_zeros_fits_the_group_means():
    sprays = r.data("InsectSprays")
    fit = r.glm("count ~ spray", r.quasi("log", "mu^2"), sprays)
    assert fit.converged
    np.testing.assert_allclose(fit.fitted, sprays.groupby("spray", observed=True)["count"].transform("mean"), 1e-7)


def test_quasi_with_a_group_of_zeros_has_no_solution():
    d = pd.DataFrame({"y": [0, 0, 0, 2, 5, 3], "g": list("aaabbb")})
    with pytest.warns(r.SeparationWarning):
        assert not r.glm("y ~ g", r.quasi("log", "mu^2"), d).converged


@pytest.mark.parametrize("seed", SEEDS)
def test_glm_nb_with_many_zeros_finds_the_maximum(seed):
    rng = np.random.default_rng(seed)
    d = pd.DataFrame({"x": rng.normal(size=80), "w": 1.0})
    d["y"] = rng.poisson(rng.choice([20, 3000]) * np.exp(d.x / 2)) * (rng.permutation(80) < rng.choice([4, 10, 30]))
    fit, x = r.glm_nb("y ~ x", d), np.column_stack([np.ones(80), d.x])

    def misfit(parameters):
        theta = np.exp(parameters[2])
        return -stats.nbinom.logpmf(d.y.to_numpy(), theta, theta / (theta + np.exp(x @ parameters[:2]))).sum()

    best = optimize.minimize(misfit, [np.log(d.y.mean()), 0, -2])
    assert fit.converged
    assert glm_share(fit, x, d) < 2e-7
    assert fit.theta == pytest.approx(np.exp(best.x[2]), 1e-3)
    assert fit.twologlik == pytest.approx(-2 * best.fun, abs=1e-5)


def test_glm_nb_does_not_claim_a_theta_that_is_infinite():
    with pytest.warns(r.ConvergenceWarning, match="really infinite"):
        assert not r.glm_nb("carb ~ wt", r.data("mtcars")).converged


def categories(seed):
    rng, d, x = predictors(seed)
    d["y"] = pd.qcut(d.x + rng.logistic(size=len(d)), 3, labels=list("abc"))
    return d, x


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.usefixtures("exact")
def test_multinom(seed):
    d, x = categories(seed)
    fit, w = r.multinom("y ~ x + z", d, weights="w", trace=False), d.w.to_numpy()
    assert fit.converged
    assert np.abs((x.T * w) @ fit.residuals.to_numpy()).max() < 1e-6 * w.sum()


@pytest.mark.parametrize(
    ("method", "latent"),
    {"logistic": stats.logistic, "probit": stats.norm, "cauchit": stats.cauchy, "cloglog": stats.gumbel_l}.items(),
)
@pytest.mark.usefixtures("exact")
def test_polr(method, latent):
    for seed in SEEDS:
        d, x = categories(seed)
        fit, codes, w = r.polr("y ~ x + z", d, weights="w", method=method), d.y.cat.codes.to_numpy(), d.w.to_numpy()

        def likelihood(parameters, x=x[w > 0], codes=codes[w > 0], w=w[w > 0]):
            cuts, eta = np.r_[-np.inf, parameters[2:], np.inf], x[:, 1:] @ parameters[:2]
            return np.average(np.log(latent.cdf(cuts[codes + 1] - eta) - latent.cdf(cuts[codes] - eta)), weights=w)

        assert fit.converged
        assert np.abs(optimize.approx_fprime(np.r_[fit.coef, fit.zeta], likelihood)).max() < 1e-5, seed


@pytest.mark.parametrize("psi", [r.psi_huber, r.psi_bisquare, r.psi_hampel])
@pytest.mark.parametrize("outlier", [10, 1e4, 1e9])
def test_rlm_with_a_gross_outlier(psi, outlier):
    converged = 0
    for seed in SEEDS:
        rng, d, x = predictors(seed)
        d["y"] = (d.x + rng.normal(size=len(d)) + outlier * (d.index == d.x.abs().idxmin())) * rng.choice([1, 1e-14])
        fit = r.rlm("y ~ x + z", d, psi=psi)
        scaled = fit.residuals.to_numpy() / (np.median(np.abs(fit.residuals)) / 0.6745)
        converged += fit.converged
        assert not fit.converged or score_statistic(x, scaled, psi(scaled)) < 1e-5 * len(d), seed
    assert converged >= len(SEEDS) / 2


@pytest.mark.parametrize("options", [{}, {"algorithm": "port", "lower": [-np.inf, -50]}])
def test_nls(options):
    converged = 0
    for seed in SEEDS:
        rng, d, _ = predictors(seed)
        unit, z = rng.choice([1e-9, 1, 1e9]), d.z.to_numpy()
        d["y"] = unit * (3 * np.exp(-2 * z) + rng.normal(0, 0.2, len(d)))
        start = {"a": unit * rng.choice([0.01, 1, 100]), "b": rng.choice([-30, -1, 5])}
        try:
            fit = r.nls("y ~ a * exp(b * z)", d, start, weights="w", **options)
        except FitError:
            continue
        converged += 1
        gradient = np.exp(fit.coef["b"] * z)[:, None] * np.column_stack([np.ones(len(d)), z])
        assert score_statistic(gradient, fit.residuals.to_numpy(), d.w.to_numpy()) < 1e-8 * fit.deviance, seed
    assert converged >= len(SEEDS) / 2


def test_rlm_refuses_a_constant_for_a_scale_that_it_does_not_use():
    with pytest.raises(ArgumentError, match="k2="):
        r.rlm("stack.loss ~ .", r.data("stackloss"), k2=2)
