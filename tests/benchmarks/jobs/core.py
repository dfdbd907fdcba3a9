"""The race: lm, glm and step against every peer, from a frame and a formula to estimates with standard errors."""

from tests.benchmarks.harness import Job
from tests.benchmarks.samples import regression_frame

GLUM_FAMILIES = {"gaussian": "normal", "binomial": "binomial", "poisson": "poisson"}


def python_peers(formula, family, text, stores_dummies):
    """Each peer gets the data in its own kind of frame. Those that store dummies sit out the wide factors."""
    linear = family == "gaussian"
    shown = "\nstr(fit.summary())" if text else ""
    hea_call = f"lm({formula!r}, native)" if linear else f"glm({formula!r}, native, family={family}())"
    statsmodels_call = f"ols({formula!r}, d)" if linear else f"glm({formula!r}, d, family={family.title()}())"
    fixest_call = {"gaussian": "feols({}, d", "binomial": "feglm({}, d, family='logit'", "poisson": "fepois({}, d"}
    peers = {
        "glum": (
            "from glum import GeneralizedLinearRegressor",
            f"fit = GeneralizedLinearRegressor(family={GLUM_FAMILIES[family]!r}, alpha=0, formula={formula!r}, "
            "drop_first=True, fit_intercept=True, gradient_tol=1e-7).fit(d)\n"
            "fit.std_errors(d, d['y'], robust=False)\nanswer = [fit.intercept_, *fit.coef_]",
        ),
        "hea": (
            "import polars\nfrom hea.models import lm, glm\nfrom hea.family import binomial, poisson\n"
            "native = polars.from_pandas(d)",
            f"fit = {hea_call}\nfit.se_bhat{shown}\nanswer = fit.bhat.row(0)",
        ),
        "statsmodels": (
            "from statsmodels.formula.api import ols, glm\nfrom statsmodels.genmod.families import Binomial, Poisson",
            f"fit = {statsmodels_call}.fit()\nfit.bse{shown}\nanswer = fit.params",
        ),
        "pyfixest": (
            "from pyfixest import feols, feglm, fepois",
            f"fit = {fixest_call[family].format(repr(formula))}, vcov='iid')\nfit.se(){shown}\nanswer = fit.coef()",
        ),
    }
    return peers if stores_dummies else {"glum": peers["glum"]}


def fit_job(name, rows, columns, target, family="gaussian", factors=(), text=False):
    terms = [f"g{i + 1}" for i in range(len(factors))] + [f"x{j + 1}" for j in range(columns)]
    formula, linear = f"y ~ {' + '.join(terms)}", family == "gaussian"
    arguments = f"{formula}, d" if linear else f"{formula}, d, family = {family}()"
    shown = "print(summary(fit))" if text else "errors = vcov(fit)"
    ours = f"lm({formula!r}, d)" if linear else f"glm({formula!r}, {family}, d)"
    r_calls = {
        "fixest": f"fixest::{'feols' if linear else 'feglm'}({arguments}, nthreads = 2)",
        "speedglm": f"speedglm::{'speedlm' if linear else 'speedglm'}({arguments})",
    }
    return Job(
        name,
        f"fit = {ours}\n{shown}\nanswer = {'fit.estimates  # R: answer <- coef(fit)' if text else 'coef(fit)'}",
        lambda n: {"d": regression_frame(n, columns, family, factors)},
        {rows: target},
        peers=python_peers(formula, family, text, stores_dummies=not factors),
        r_peers={peer: f"fit <- {call}; {shown}; answer <- coef(fit)" for peer, call in r_calls.items()},
        tolerance=1e-5,
    )


def step_job(name, rows, columns, target, family, trace):
    full = 'lm("y ~ .", d)' if family == "gaussian" else f'glm("y ~ .", {family}, d)'
    code = f'answer = coef(step({full}, direction="both", trace={trace}))'
    return Job(name, code, lambda n: {"d": regression_frame(n, columns, family)}, {rows: target})


JOBS = [
    fit_job("lm and its summary text, 2 columns", 40, 2, 4, text=True),
    fit_job("logit and its summary text, 9 terms", 5000, 9, 4, "binomial", text=True),
    fit_job("lm, 20 columns", 1_000_000, 20, 25),
    fit_job("lm, 5 columns and factors of 50 and 150 levels", 500_000, 5, 20, factors=(50, 150)),
    fit_job("logit, 20 columns", 1_000_000, 20, 8, "binomial"),
    fit_job("Poisson, the same factors", 200_000, 5, 15, "poisson", factors=(50, 150)),
    step_job("step both ways, lm, 40 columns, with its trace", 10_000, 40, 100, "gaussian", 1),
    step_job("step both ways, lm, 40 columns, no trace", 10_000, 40, 500, "gaussian", 0),
    step_job("step both ways, logit, 20 terms, with its trace", 5000, 20, 15, "binomial", 1),
    step_job("step both ways, logit, 20 terms, no trace", 5000, 20, 50, "binomial", 0),
]
