"""R's regression modelling for Python. `from pyreg import *` gives R's functions under R's names.

>>> fit = lm("revenue ~ spend + display", data("marketing"))
>>> round(summary(fit).r_squared, 4)
0.7455
"""

from pyreg.base.errors import (
    ArgumentError,
    ComparisonWarning,
    ConvergenceWarning,
    DataError,
    DataWarning,
    ExtrapolationWarning,
    FitError,
    FormulaError,
    LimitError,
    PyregError,
    PyregWarning,
    SeparationWarning,
    UnsupportedError,
)
from pyreg.design.matrices import model_frame, model_matrix
from pyreg.formula.contrasts import contr_helmert, contr_poly, contr_SAS, contr_sum, contr_treatment, contrasts
from pyreg.formula.factor_helpers import (
    as_factor,
    as_numeric,
    cut,
    droplevels,
    factor,
    interaction,
    levels,
    nlevels,
    ordered,
    relevel,
)
from pyreg.formula.helpers import (
    bs,
    c,
    exp,
    ifelse,
    is_na,
    log,
    mean,
    median,
    ns,
    poly,
    quantile,
    rep,
    scale,
    sd,
    seq,
    sqrt,
    var,
)
from pyreg.formula.terms import Formula, as_formula, reformulate
from pyreg.frames.building import cbind, data_frame, expand_grid, rbind
from pyreg.frames.datasets import data
from pyreg.frames.delimited import read_csv, read_csv2, read_delim, read_table
from pyreg.frames.everyday import all_equal, apply, jitter, range_, sort
from pyreg.frames.files import load, readRDS
from pyreg.frames.na_actions import na_exclude, na_fail
from pyreg.frames.scalers import minmax, scaler, zscore
from pyreg.frames.shape import colnames, dim, head, names, ncol, nrow, rownames, tail
from pyreg.frames.statistics import colMeans, colSums, cor, cov, rowMeans, rowSums, which_max, which_min
from pyreg.frames.structure import str_
from pyreg.frames.subsets import complete_cases, na_omit, subset
from pyreg.frames.tabulation import addmargins, prop_table, table, tapply
from pyreg.generics import (
    anova,
    coef,
    coefficients,
    confint,
    deviance,
    df_residual,
    extractAIC,
    family,
    fitted,
    fitted_values,
    formula,
    logLik,
    nobs,
    plot,
    predict,
    resid,
    residuals,
    sigma,
    summary,
    update,
    vcov,
    weights,
)
from pyreg.guidance.check import check
from pyreg.guidance.compare import compare
from pyreg.guidance.effects import plot_effects, predict_grid
from pyreg.guidance.explain import explain
from pyreg.inference.anova_marginal import Anova
from pyreg.inference.boxcox import boxcox
from pyreg.inference.broom import augment, glance, tidy
from pyreg.inference.cell_means import model_tables
from pyreg.inference.coefficient_plot import coefplot
from pyreg.inference.coefficient_tests import coefci, coeftest, sumary
from pyreg.inference.collinearity import alias, vif
from pyreg.inference.criteria import AIC, BIC
from pyreg.inference.diagnostic_plots import influencePlot, qqPlot
from pyreg.inference.distributions import (
    dchisq,
    df,
    dlogis,
    dnorm,
    dt,
    pchisq,
    pf,
    plogis,
    pnorm,
    pt,
    qchisq,
    qf,
    qlogis,
    qnorm,
    qt,
)
from pyreg.inference.distributions_counts import dbinom, dpois, pbinom, ppois, qbinom, qpois
from pyreg.inference.distributions_tukey import ptukey, qtukey
from pyreg.inference.fit_plot import plot_fit
from pyreg.inference.hypotheses import linearHypothesis
from pyreg.inference.influence import cooks_distance, covratio, dfbeta, dfbetas, dffits, hatvalues, rstandard, rstudent
from pyreg.inference.influence_tables import influence, influence_measures, lm_influence, outlierTest
from pyreg.inference.intervals import confint_default
from pyreg.inference.marginal_means import contrast, emmeans, regrid
from pyreg.inference.nested_tests import lrtest, waldtest
from pyreg.inference.reset import resettest
from pyreg.inference.residual_plots import residualPlots
from pyreg.inference.sample_tests_adjust import p_adjust
from pyreg.inference.sample_tests_correlation import cor_test
from pyreg.inference.sample_tests_counts import chisq_test
from pyreg.inference.sample_tests_means import pairwise_t_test, t_test
from pyreg.inference.sample_tests_normality import shapiro_test
from pyreg.inference.sandwich import sandwich, vcovHC
from pyreg.inference.sandwich_clusters import vcovCL
from pyreg.inference.sandwich_serial import NeweyWest
from pyreg.inference.serial_bootstrap import durbinWatsonTest
from pyreg.inference.serial_tests import bgtest, dwtest
from pyreg.inference.term_changes import add1, drop1
from pyreg.inference.term_plots import avPlot, avPlots, crPlot, crPlots, termplot
from pyreg.inference.tukey import TukeyHSD
from pyreg.inference.variance_fit import aov, summary_lm
from pyreg.inference.variance_tests import bptest, leveneTest, ncvTest
from pyreg.models.glm import glm
from pyreg.models.glm_inputs import glm_control
from pyreg.models.glm_nb import glm_nb
from pyreg.models.knn import kNN, knn
from pyreg.models.lm import lm
from pyreg.models.loess import loess, loess_control
from pyreg.models.multinom import multinom
from pyreg.models.naive_bayes import naive_bayes
from pyreg.models.naive_bayes_e1071 import naiveBayes
from pyreg.models.nls import nls
from pyreg.models.nls_inputs import nls_control
from pyreg.models.polr import polr
from pyreg.models.rlm import rlm
from pyreg.numerics.families import (
    Gamma,
    binomial,
    gaussian,
    inverse_gaussian,
    poisson,
    quasi,
    quasibinomial,
    quasipoisson,
)
from pyreg.numerics.links import power
from pyreg.numerics.negative_binomial import negative_binomial
from pyreg.numerics.robust import psi_bisquare, psi_hampel, psi_huber
from pyreg.plots.additions import abline, legend, lines, points
from pyreg.plots.annotations import axis, matlines, title
from pyreg.plots.boxes import boxplot
from pyreg.plots.histogram import hist
from pyreg.plots.matrix import pairs, pairs_panels
from pyreg.plots.quantiles import halfnorm, ppoints, qqline, qqnorm
from pyreg.plots.smooth import lowess
from pyreg.report.base import as_html, as_latex, as_markdown
from pyreg.selection.bootstrap import boot
from pyreg.selection.bootstrap_intervals import boot_ci
from pyreg.selection.confusion import accuracy, conf_mat, conf_mat_plot
from pyreg.selection.cross_validation import cross_validate
from pyreg.selection.cv_glm import cv_glm
from pyreg.selection.error_measures import mae, mse, rmse
from pyreg.selection.glmnet_functions import cv_glmnet, glmnet
from pyreg.selection.knn_plot import kNN_plot
from pyreg.selection.metrics import metrics
from pyreg.selection.regsubsets import regsubsets
from pyreg.selection.roc import auc, ggroc, roc
from pyreg.selection.roc_coords import coords
from pyreg.selection.roc_tests import ci_auc, roc_test
from pyreg.selection.sampling import partition, rbinom, rchisq, rexp, rgamma, rnorm, rpois, rt, runif, sample, set_seed
from pyreg.selection.step_aic import stepAIC
from pyreg.selection.stepwise import step

__version__ = "0.1.0"

__all__ = [
    "AIC",
    "BIC",
    "Anova",
    "ArgumentError",
    "ComparisonWarning",
    "ConvergenceWarning",
    "DataError",
    "DataWarning",
    "ExtrapolationWarning",
    "FitError",
    "Formula",
    "FormulaError",
    "Gamma",
    "LimitError",
    "NeweyWest",
    "PyregError",
    "PyregWarning",
    "SeparationWarning",
    "TukeyHSD",
    "UnsupportedError",
    "abline",
    "accuracy",
    "add1",
    "addmargins",
    "alias",
    "all_equal",
    "anova",
    "aov",
    "apply",
    "as_factor",
    "as_formula",
    "as_html",
    "as_latex",
    "as_markdown",
    "as_numeric",
    "auc",
    "augment",
    "avPlot",
    "avPlots",
    "axis",
    "bgtest",
    "binomial",
    "boot",
    "boot_ci",
    "boxcox",
    "boxplot",
    "bptest",
    "bs",
    "c",
    "cbind",
    "check",
    "chisq_test",
    "ci_auc",
    "coef",
    "coefci",
    "coefficients",
    "coefplot",
    "coeftest",
    "colMeans",
    "colSums",
    "colnames",
    "compare",
    "complete_cases",
    "conf_mat",
    "conf_mat_plot",
    "confint",
    "confint_default",
    "contr_SAS",
    "contr_helmert",
    "contr_poly",
    "contr_sum",
    "contr_treatment",
    "contrast",
    "contrasts",
    "cooks_distance",
    "coords",
    "cor",
    "cor_test",
    "cov",
    "covratio",
    "crPlot",
    "crPlots",
    "cross_validate",
    "cut",
    "cv_glm",
    "cv_glmnet",
    "data",
    "data_frame",
    "dbinom",
    "dchisq",
    "deviance",
    "df",
    "df_residual",
    "dfbeta",
    "dfbetas",
    "dffits",
    "dim",
    "dlogis",
    "dnorm",
    "dpois",
    "drop1",
    "droplevels",
    "dt",
    "durbinWatsonTest",
    "dwtest",
    "emmeans",
    "exp",
    "expand_grid",
    "explain",
    "extractAIC",
    "factor",
    "family",
    "fitted",
    "fitted_values",
    "formula",
    "gaussian",
    "ggroc",
    "glance",
    "glm",
    "glm_control",
    "glm_nb",
    "glmnet",
    "halfnorm",
    "hatvalues",
    "head",
    "hist",
    "ifelse",
    "influence",
    "influencePlot",
    "influence_measures",
    "interaction",
    "inverse_gaussian",
    "is_na",
    "jitter",
    "kNN",
    "kNN_plot",
    "knn",
    "legend",
    "levels",
    "leveneTest",
    "linearHypothesis",
    "lines",
    "lm",
    "lm_influence",
    "load",
    "loess",
    "loess_control",
    "log",
    "logLik",
    "lowess",
    "lrtest",
    "mae",
    "matlines",
    "mean",
    "median",
    "metrics",
    "minmax",
    "model_frame",
    "model_matrix",
    "model_tables",
    "mse",
    "multinom",
    "na_exclude",
    "na_fail",
    "na_omit",
    "naiveBayes",
    "naive_bayes",
    "names",
    "ncol",
    "ncvTest",
    "negative_binomial",
    "nlevels",
    "nls",
    "nls_control",
    "nobs",
    "nrow",
    "ns",
    "ordered",
    "outlierTest",
    "p_adjust",
    "pairs",
    "pairs_panels",
    "pairwise_t_test",
    "partition",
    "pbinom",
    "pchisq",
    "pf",
    "plogis",
    "plot",
    "plot_effects",
    "plot_fit",
    "pnorm",
    "points",
    "poisson",
    "polr",
    "poly",
    "power",
    "ppoints",
    "ppois",
    "predict",
    "predict_grid",
    "prop_table",
    "psi_bisquare",
    "psi_hampel",
    "psi_huber",
    "pt",
    "ptukey",
    "qbinom",
    "qchisq",
    "qf",
    "qlogis",
    "qnorm",
    "qpois",
    "qqPlot",
    "qqline",
    "qqnorm",
    "qt",
    "qtukey",
    "quantile",
    "quasi",
    "quasibinomial",
    "quasipoisson",
    "range_",
    "rbind",
    "rbinom",
    "rchisq",
    "readRDS",
    "read_csv",
    "read_csv2",
    "read_delim",
    "read_table",
    "reformulate",
    "regrid",
    "regsubsets",
    "relevel",
    "rep",
    "resettest",
    "resid",
    "residualPlots",
    "residuals",
    "rexp",
    "rgamma",
    "rlm",
    "rmse",
    "rnorm",
    "roc",
    "roc_test",
    "rowMeans",
    "rowSums",
    "rownames",
    "rpois",
    "rstandard",
    "rstudent",
    "rt",
    "runif",
    "sample",
    "sandwich",
    "scale",
    "scaler",
    "sd",
    "seq",
    "set_seed",
    "shapiro_test",
    "sigma",
    "sort",
    "sqrt",
    "step",
    "stepAIC",
    "str_",
    "subset",
    "sumary",
    "summary",
    "summary_lm",
    "t_test",
    "table",
    "tail",
    "tapply",
    "termplot",
    "tidy",
    "title",
    "update",
    "var",
    "vcov",
    "vcovCL",
    "vcovHC",
    "vif",
    "waldtest",
    "weights",
    "which_max",
    "which_min",
    "zscore",
]
