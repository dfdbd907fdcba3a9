"""R's regression modelling for Python. `from pyreg import *` gives R's functions under R's names.

>>> fit = lm("revenue ~ spend + display", data("marketing"))
>>> round(summary(fit).r_squared, 4)
0.7455
"""

from pyreg.base.deferred import defer_imports as _defer_imports
from pyreg.base.deferred import without_collecting as _without_collecting

with _without_collecting():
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
    from pyreg.distributions.adjust import p_adjust
    from pyreg.distributions.continuous import (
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
    from pyreg.distributions.counts import dbinom, dpois, pbinom, ppois, qbinom, qpois
    from pyreg.distributions.logits import ilogit, logit
    from pyreg.distributions.random.sampling import (
        rbinom,
        rchisq,
        rexp,
        rgamma,
        rnorm,
        rpois,
        rt,
        runif,
        sample,
        set_seed,
    )
    from pyreg.distributions.tukey import ptukey, qtukey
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
        simulate,
        summary,
        update,
        vcov,
        weights,
    )
    from pyreg.io.datasets import data
    from pyreg.language.contrasts import (
        contr_helmert,
        contr_poly,
        contr_SAS,
        contr_sdif,
        contr_sum,
        contr_treatment,
        contrasts,
    )
    from pyreg.language.terms import Formula, as_formula, reformulate
    from pyreg.models.fit import Fit
    from pyreg.models.glm.fit import GlmFit, glm
    from pyreg.models.glm.inputs import glm_control
    from pyreg.models.glm.short_summary import sumary
    from pyreg.models.lm.fit import LinearFit, lm
    from pyreg.models.lm.marginal import Manova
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
    from pyreg.porting.entry import port
    from pyreg.rbase.frames.building import cbind, data_frame, expand_grid, rbind
    from pyreg.rbase.frames.merging import merge
    from pyreg.rbase.frames.na_actions import na_exclude, na_fail
    from pyreg.rbase.frames.partition import partition
    from pyreg.rbase.frames.scalers import minmax, scaler, zscore
    from pyreg.rbase.frames.shape import colnames, dim, head, names, ncol, nrow, rownames, tail
    from pyreg.rbase.frames.structure import str_
    from pyreg.rbase.frames.subsets import complete_cases, na_omit, subset
    from pyreg.rbase.matrices.algebra import (
        chol,
        chol2inv,
        cov2cor,
        crossprod,
        det,
        eigen,
        mahalanobis,
        solve,
        tcrossprod,
    )
    from pyreg.rbase.matrices.decompositions import backsolve, qr, qr_coef, qr_Q, qr_R, svd
    from pyreg.rbase.matrices.fractions import fractions, ginv
    from pyreg.rbase.matrices.making import (
        as_matrix,
        diag,
        dimnames,
        drop,
        matrix,
        outer,
        row_names,
        set_colnames,
        set_rownames,
        sweep,
        t,
    )
    from pyreg.rbase.matrices.normal import mvrnorm, rmvnorm
    from pyreg.rbase.matrices.statistics import colMeans, colSums, cor, cov, rowMeans, rowSums, which_max, which_min
    from pyreg.rbase.scope import attach, detach, transform, with_, within
    from pyreg.rbase.tables.crossed import array, as_data_frame, as_table, ftable, xtabs
    from pyreg.rbase.tables.groups import aggregate, by, split
    from pyreg.rbase.tables.tabulation import addmargins, margin_table, prop_table, table, tapply
    from pyreg.rbase.vectors.arithmetic import (
        IQR,
        abs_,
        all_,
        any_,
        ceiling,
        cos,
        cumprod,
        cumsum,
        diff,
        floor,
        log1p,
        log2,
        log10,
        max_,
        min_,
        pmax,
        pmin,
        prod,
        round_,
        sign,
        signif,
        sin,
        sum_,
        weighted_mean,
    )
    from pyreg.rbase.vectors.arranging import (
        as_integer,
        as_vector,
        class_,
        duplicated,
        gl,
        is_element,
        length,
        match,
        numeric,
        order,
        rank,
        rev,
        seq_along,
        seq_len,
        setNames,
        unique,
        unlist,
        which,
    )
    from pyreg.rbase.vectors.everyday import all_equal, apply, jitter, range_, sort
    from pyreg.rbase.vectors.factors import (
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
        reorder,
        set_contrasts,
        set_levels,
    )
    from pyreg.rbase.vectors.helpers import (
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
    from pyreg.rbase.vectors.loops import do_call, lapply, replicate, sapply
    from pyreg.rbase.vectors.special import asin, atan, ave, choose, factorial, fivenum, gamma, lgamma, mad, tan, trunc
    from pyreg.rbase.vectors.texts import as_character, cat, nchar, paste, paste0, sprintf, substr, tolower, toupper
    from pyreg.report.base import as_html, as_latex, as_markdown
    from pyreg.report.printing import format_, print_
    from pyreg.report.settings import getOption, options

# These load on first use.
if not _defer_imports(globals()):
    from pyreg.distributions.others import (
        dbeta,
        dcauchy,
        dexp,
        dgamma,
        dgeom,
        dhyper,
        dlnorm,
        dnbinom,
        dunif,
        dweibull,
        pbeta,
        pcauchy,
        pexp,
        pgamma,
        pgeom,
        phyper,
        plnorm,
        pnbinom,
        punif,
        pweibull,
        qbeta,
        qcauchy,
        qexp,
        qgamma,
        qgeom,
        qhyper,
        qlnorm,
        qnbinom,
        qunif,
        qweibull,
    )
    from pyreg.distributions.random.derived import (
        rbeta,
        rcauchy,
        rf,
        rgeom,
        rlnorm,
        rlogis,
        rmultinom,
        rnbinom,
        rweibull,
    )
    from pyreg.distributions.random.rows import some
    from pyreg.guidance.check.report import check
    from pyreg.guidance.compare.study import compare
    from pyreg.guidance.effects.grids import plot_effects, predict_grid
    from pyreg.guidance.explain.report import explain
    from pyreg.guidance.tables.kable import kable
    from pyreg.guidance.tables.stargazer import stargazer
    from pyreg.htests.assumptions.boxcox import boxcox
    from pyreg.htests.assumptions.dispersion import dispersiontest
    from pyreg.htests.assumptions.ordered import gqtest, harvtest, raintest
    from pyreg.htests.assumptions.powers import boxTidwell, powerTransform, spreadLevelPlot
    from pyreg.htests.assumptions.reset import resettest
    from pyreg.htests.assumptions.serial.bootstrap import durbinWatsonTest
    from pyreg.htests.assumptions.serial.correlogram import Box_test, acf, pacf
    from pyreg.htests.assumptions.serial.tests import bgtest, dwtest
    from pyreg.htests.assumptions.transforms import bcPower
    from pyreg.htests.assumptions.variance import bptest, leveneTest, ncvTest
    from pyreg.htests.describing.correlations import corr_test, lowerCor
    from pyreg.htests.describing.fitted import fitdistr
    from pyreg.htests.describing.shape import kurtosis, skewness
    from pyreg.htests.describing.tables import describe, describeBy
    from pyreg.htests.samples.correlation import cor_test
    from pyreg.htests.samples.counts import chisq_test
    from pyreg.htests.samples.kolmogorov import ks_test
    from pyreg.htests.samples.layouts import friedman_test, mcnemar_test, oneway_test
    from pyreg.htests.samples.means import pairwise_t_test, t_test
    from pyreg.htests.samples.normality import shapiro_test
    from pyreg.htests.samples.odds import fisher_test, mantelhaen_test
    from pyreg.htests.samples.power import power_anova_test, power_prop_test, power_t_test
    from pyreg.htests.samples.proportions import binom_test, prop_test
    from pyreg.htests.samples.ranks import kruskal_test, pairwise_wilcox_test, wilcox_test
    from pyreg.htests.samples.spreads import bartlett_test, fligner_test, var_test
    from pyreg.htests.samples.trend import prop_trend_test
    from pyreg.inference.anova.criteria import AIC, BIC
    from pyreg.inference.anova.marginal import Anova
    from pyreg.inference.anova.mass import addterm, dropterm
    from pyreg.inference.anova.term_changes import add1, drop1
    from pyreg.inference.broom.terms import augment, glance, tidy
    from pyreg.inference.fit_plots.coefficients import coefplot
    from pyreg.inference.fit_plots.curves import plot_fit
    from pyreg.inference.fit_plots.diagnostics import influenceIndexPlot, influencePlot
    from pyreg.inference.fit_plots.groups import plotmeans
    from pyreg.inference.fit_plots.quantiles import qqPlot
    from pyreg.inference.fit_plots.residuals import residualPlots
    from pyreg.inference.fit_plots.scatterplots import scatterplot, scatterplotMatrix
    from pyreg.inference.fit_plots.terms import avPlot, avPlots, crPlot, crPlots, termplot
    from pyreg.inference.influence.collinearity import alias, vif
    from pyreg.inference.influence.measures import (
        cooks_distance,
        covratio,
        dfbeta,
        dfbetas,
        dffits,
        hatvalues,
        rstandard,
        rstudent,
    )
    from pyreg.inference.influence.studentized import hat, stdres, studres, weighted_residuals
    from pyreg.inference.influence.tables import influence, influence_measures, lm_influence, outlierTest
    from pyreg.inference.intervals.limits import confint_default
    from pyreg.inference.marginal.effects import avg_comparisons, avg_predictions, avg_slopes
    from pyreg.inference.marginal.interaction import emmip
    from pyreg.inference.marginal.means import contrast, emmeans, ref_grid, regrid
    from pyreg.inference.marginal.trends import emtrends
    from pyreg.inference.nlme.intervals import intervals
    from pyreg.inference.reading.displays import Effect, allEffects, effect
    from pyreg.inference.reading.doses import dose_p
    from pyreg.inference.reading.levels import dummy_coef
    from pyreg.inference.reading.terms import terms
    from pyreg.inference.sandwich.clusters import vcovCL
    from pyreg.inference.sandwich.kernels import kernHAC, vcovHAC
    from pyreg.inference.sandwich.robust import robust
    from pyreg.inference.sandwich.serial import NeweyWest
    from pyreg.inference.sandwich.white import sandwich, vcovHC, vcovOPG
    from pyreg.inference.simultaneous.functions import mcp
    from pyreg.inference.simultaneous.hypotheses import Chisqtest, Ftest, adjusted, glht, univariate
    from pyreg.inference.stepwise.mass import stepAIC
    from pyreg.inference.stepwise.search import step
    from pyreg.inference.wald.coefficients import coefci, coeftest
    from pyreg.inference.wald.corrected import hccm
    from pyreg.inference.wald.delta import deltaMethod
    from pyreg.inference.wald.hypotheses import linearHypothesis
    from pyreg.inference.wald.matching import matchCoefs
    from pyreg.inference.wald.nested import lrtest, waldtest
    from pyreg.inference.wald.printing import printCoefmat
    from pyreg.inference.wald.side_by_side import Confint, compareCoefs
    from pyreg.io.files import load, readRDS
    from pyreg.io.stata import read_dta
    from pyreg.io.text.delimited import read_csv, read_csv2, read_delim, read_table
    from pyreg.io.writing import saveRDS, write_csv
    from pyreg.models.aov.cell_means import model_tables
    from pyreg.models.aov.contrast_errors import se_contrast
    from pyreg.models.aov.fit import AovFit, aov, summary_lm
    from pyreg.models.aov.manova import manova, summary_aov
    from pyreg.models.aov.tukey import TukeyHSD
    from pyreg.models.components.fit import ComponentsFit
    from pyreg.models.components.functions import (
        MSEP,
        R2,
        RMSEP,
        explvar,
        loading_weights,
        loadings,
        pcr,
        plsr,
        scores,
        selectNcomp,
        validationplot,
    )
    from pyreg.models.components.principal import PrincipalComponents, biplot, prcomp, screeplot
    from pyreg.models.discriminant.linear import LinearDiscriminant, lda
    from pyreg.models.discriminant.quadratic import QuadraticDiscriminant, qda
    from pyreg.models.fixest.linear import feols
    from pyreg.models.fixest.poisson import fepois
    from pyreg.models.gam.check import gam_check, k_check
    from pyreg.models.gam.fit import GamFit, gam
    from pyreg.models.glm_nb import NegativeBinomialFit, glm_nb
    from pyreg.models.glmnet.cv import CvGlmnet
    from pyreg.models.glmnet.fit import Glmnet
    from pyreg.models.glmnet.functions import cv_glmnet, glmnet
    from pyreg.models.gls.fit import gls
    from pyreg.models.gls.structures import corAR1, corCompSymm, varIdent, varPower
    from pyreg.models.ivreg.fit import ivreg
    from pyreg.models.knn.fit import KnnFit, kNN, knn
    from pyreg.models.knn.plot import kNN_plot
    from pyreg.models.loess.fit import LoessFit, loess, loess_control
    from pyreg.models.lqs.fit import lmsreg, lqs, ltsreg
    from pyreg.models.mixed.effects import (
        REMLcrit,
        VarCorr,
        fixed_effects,
        fixef,
        isSingular,
        ngrps,
        random_effects,
        ranef,
    )
    from pyreg.models.mixed.fit import glmerControl, lmerControl
    from pyreg.models.mixed.glmer import GlmerFit, glmer
    from pyreg.models.mixed.lme import lme
    from pyreg.models.mixed.lmer import LmerFit, lmer
    from pyreg.models.mixed.ranova import ranova
    from pyreg.models.mixed.refitting import refit
    from pyreg.models.multinom.fit import MultinomialFit, multinom
    from pyreg.models.naive_bayes.e1071 import naiveBayes
    from pyreg.models.naive_bayes.fit import NaiveBayes, naive_bayes
    from pyreg.models.nls.fit import NlsFit, nls
    from pyreg.models.nls.inputs import nls_control
    from pyreg.models.plm.fit import plm
    from pyreg.models.plm.panel import pdata_frame, pdim, pvar
    from pyreg.models.plm.tests import ercomp, pFtest, phtest, plmtest
    from pyreg.models.polr.fit import OrdinalFit, polr
    from pyreg.models.regsubsets.fit import SubsetsFit, regsubsets
    from pyreg.models.ridge.fit import lm_ridge, select
    from pyreg.models.rlm.fit import RobustFit, rlm
    from pyreg.models.rlm.solver import psi_bisquare, psi_hampel, psi_huber
    from pyreg.models.rq.fit import QuantileFit, QuantileFits, rq
    from pyreg.models.saved.fit import read_fit
    from pyreg.models.saved.writing import write_fit
    from pyreg.models.smooth_spline.fit import SmoothSpline, smooth_spline
    from pyreg.models.survival.concordance import concordance
    from pyreg.models.survival.cox.fit import ConditionalLogit, CoxFit, clogit, coxph
    from pyreg.models.survival.cox.zph import cox_zph
    from pyreg.models.survival.curves.estimates import basehaz, survfit
    from pyreg.models.survival.curves.logrank import survdiff
    from pyreg.models.survival.curves.result import SurvivalCurves
    from pyreg.models.survival.parametric.fit import SurvregFit, survreg
    from pyreg.models.survival.parametric.tobit import TobitFit, tobit
    from pyreg.models.survival.response import Surv
    from pyreg.models.zero_counts.fit import ZeroCountFit
    from pyreg.models.zero_counts.models import hurdle, zeroinfl
    from pyreg.models.zero_counts.vuong import vuong
    from pyreg.plots.colours import adjustcolor, gray, grey, rgb
    from pyreg.plots.density import bw_nrd, bw_nrd0, density
    from pyreg.plots.ecdf import ecdf
    from pyreg.plots.graphics.additions import abline, legend, lines, points
    from pyreg.plots.graphics.annotations import axis, matlines, title
    from pyreg.plots.graphics.boxes import boxplot
    from pyreg.plots.graphics.conditioning import co_intervals, coplot
    from pyreg.plots.graphics.devices import dev_new, dev_off, graphics_off, jpeg, layout, par, pdf, png, svg
    from pyreg.plots.graphics.histogram import hist
    from pyreg.plots.graphics.matrix import pairs, pairs_panels, panel_smooth
    from pyreg.plots.graphics.quantiles import halfnorm, ppoints, qqline, qqnorm, qqplot
    from pyreg.plots.graphics.series import curve, interaction_plot, matplot
    from pyreg.plots.graphics.shapes import arrows, box, grid, polygon, rect, rug, segments
    from pyreg.plots.graphics.smooth import lowess
    from pyreg.plots.graphics.strips import dotchart, stripchart
    from pyreg.plots.graphics.surfaces import contour, image, persp
    from pyreg.plots.graphics.tables import barplot, mosaicplot
    from pyreg.plots.graphics.writing import mtext, text
    from pyreg.rbase.optimizing import optim, optimize
    from pyreg.validation.bootstrap.intervals import boot_ci
    from pyreg.validation.bootstrap.resamples import boot
    from pyreg.validation.cross_validation.cv_glm import cv_glm
    from pyreg.validation.cross_validation.run import cross_validate
    from pyreg.validation.cross_validation.strata import createDataPartition, createFolds
    from pyreg.validation.cross_validation.training import train, trainControl
    from pyreg.validation.estimators.wrapping import as_estimator
    from pyreg.validation.metrics.class_statistics import confusionMatrix, postResample, varImp
    from pyreg.validation.metrics.confusion import accuracy, conf_mat, conf_mat_plot
    from pyreg.validation.metrics.error_measures import MAE, RMSE, mae, mse, rmse
    from pyreg.validation.metrics.pseudo import pR2
    from pyreg.validation.metrics.scores import metrics
    from pyreg.validation.roc.building import auc, ggroc, roc
    from pyreg.validation.roc.coords import coords
    from pyreg.validation.roc.cutoffs import performance, prediction
    from pyreg.validation.roc.tests import ci_auc, roc_test

__all__ = [
    "AIC",
    "BIC",
    "IQR",
    "MAE",
    "MSEP",
    "R2",
    "RMSE",
    "RMSEP",
    "Anova",
    "AovFit",
    "ArgumentError",
    "Box_test",
    "Chisqtest",
    "ComparisonWarning",
    "ComponentsFit",
    "ConditionalLogit",
    "Confint",
    "ConvergenceWarning",
    "CoxFit",
    "CvGlmnet",
    "DataError",
    "DataWarning",
    "Effect",
    "ExtrapolationWarning",
    "Fit",
    "FitError",
    "Formula",
    "FormulaError",
    "Ftest",
    "GamFit",
    "Gamma",
    "GlmFit",
    "GlmerFit",
    "Glmnet",
    "KnnFit",
    "LimitError",
    "LinearDiscriminant",
    "LinearFit",
    "LmerFit",
    "LoessFit",
    "Manova",
    "MultinomialFit",
    "NaiveBayes",
    "NegativeBinomialFit",
    "NeweyWest",
    "NlsFit",
    "OrdinalFit",
    "PrincipalComponents",
    "PyregError",
    "PyregWarning",
    "QuadraticDiscriminant",
    "QuantileFit",
    "QuantileFits",
    "REMLcrit",
    "RobustFit",
    "SeparationWarning",
    "SmoothSpline",
    "SubsetsFit",
    "Surv",
    "SurvivalCurves",
    "SurvregFit",
    "TobitFit",
    "TukeyHSD",
    "UnsupportedError",
    "VarCorr",
    "ZeroCountFit",
    "abline",
    "abs_",
    "accuracy",
    "acf",
    "add1",
    "addmargins",
    "addterm",
    "adjustcolor",
    "adjusted",
    "aggregate",
    "alias",
    "allEffects",
    "all_",
    "all_equal",
    "anova",
    "any_",
    "aov",
    "apply",
    "array",
    "arrows",
    "as_character",
    "as_data_frame",
    "as_estimator",
    "as_factor",
    "as_formula",
    "as_html",
    "as_integer",
    "as_latex",
    "as_markdown",
    "as_matrix",
    "as_numeric",
    "as_table",
    "as_vector",
    "asin",
    "atan",
    "attach",
    "auc",
    "augment",
    "avPlot",
    "avPlots",
    "ave",
    "avg_comparisons",
    "avg_predictions",
    "avg_slopes",
    "axis",
    "backsolve",
    "barplot",
    "bartlett_test",
    "basehaz",
    "bcPower",
    "bgtest",
    "binom_test",
    "binomial",
    "biplot",
    "boot",
    "boot_ci",
    "box",
    "boxTidwell",
    "boxcox",
    "boxplot",
    "bptest",
    "bs",
    "bw_nrd",
    "bw_nrd0",
    "by",
    "c",
    "cat",
    "cbind",
    "ceiling",
    "check",
    "chisq_test",
    "chol",
    "chol2inv",
    "choose",
    "ci_auc",
    "class_",
    "clogit",
    "co_intervals",
    "coef",
    "coefci",
    "coefficients",
    "coefplot",
    "coeftest",
    "colMeans",
    "colSums",
    "colnames",
    "compare",
    "compareCoefs",
    "complete_cases",
    "concordance",
    "conf_mat",
    "conf_mat_plot",
    "confint",
    "confint_default",
    "confusionMatrix",
    "contour",
    "contr_SAS",
    "contr_helmert",
    "contr_poly",
    "contr_sdif",
    "contr_sum",
    "contr_treatment",
    "contrast",
    "contrasts",
    "cooks_distance",
    "coords",
    "coplot",
    "cor",
    "corAR1",
    "corCompSymm",
    "cor_test",
    "corr_test",
    "cos",
    "cov",
    "cov2cor",
    "covratio",
    "cox_zph",
    "coxph",
    "crPlot",
    "crPlots",
    "createDataPartition",
    "createFolds",
    "cross_validate",
    "crossprod",
    "cumprod",
    "cumsum",
    "curve",
    "cut",
    "cv_glm",
    "cv_glmnet",
    "data",
    "data_frame",
    "dbeta",
    "dbinom",
    "dcauchy",
    "dchisq",
    "deltaMethod",
    "density",
    "describe",
    "describeBy",
    "det",
    "detach",
    "dev_new",
    "dev_off",
    "deviance",
    "dexp",
    "df",
    "df_residual",
    "dfbeta",
    "dfbetas",
    "dffits",
    "dgamma",
    "dgeom",
    "dhyper",
    "diag",
    "diff",
    "dim",
    "dimnames",
    "dispersiontest",
    "dlnorm",
    "dlogis",
    "dnbinom",
    "dnorm",
    "do_call",
    "dose_p",
    "dotchart",
    "dpois",
    "drop",
    "drop1",
    "droplevels",
    "dropterm",
    "dt",
    "dummy_coef",
    "dunif",
    "duplicated",
    "durbinWatsonTest",
    "dweibull",
    "dwtest",
    "ecdf",
    "effect",
    "eigen",
    "emmeans",
    "emmip",
    "emtrends",
    "ercomp",
    "exp",
    "expand_grid",
    "explain",
    "explvar",
    "extractAIC",
    "factor",
    "factorial",
    "family",
    "feols",
    "fepois",
    "fisher_test",
    "fitdistr",
    "fitted",
    "fitted_values",
    "fivenum",
    "fixed_effects",
    "fixef",
    "fligner_test",
    "floor",
    "format_",
    "formula",
    "fractions",
    "friedman_test",
    "ftable",
    "gam",
    "gam_check",
    "gamma",
    "gaussian",
    "getOption",
    "ggroc",
    "ginv",
    "gl",
    "glance",
    "glht",
    "glm",
    "glm_control",
    "glm_nb",
    "glmer",
    "glmerControl",
    "glmnet",
    "gls",
    "gqtest",
    "graphics_off",
    "gray",
    "grey",
    "grid",
    "halfnorm",
    "harvtest",
    "hat",
    "hatvalues",
    "hccm",
    "head",
    "hist",
    "hurdle",
    "ifelse",
    "ilogit",
    "image",
    "influence",
    "influenceIndexPlot",
    "influencePlot",
    "influence_measures",
    "interaction",
    "interaction_plot",
    "intervals",
    "inverse_gaussian",
    "isSingular",
    "is_element",
    "is_na",
    "ivreg",
    "jitter",
    "jpeg",
    "kNN",
    "kNN_plot",
    "k_check",
    "kable",
    "kernHAC",
    "knn",
    "kruskal_test",
    "ks_test",
    "kurtosis",
    "lapply",
    "layout",
    "lda",
    "legend",
    "length",
    "levels",
    "leveneTest",
    "lgamma",
    "linearHypothesis",
    "lines",
    "lm",
    "lm_influence",
    "lm_ridge",
    "lme",
    "lmer",
    "lmerControl",
    "lmsreg",
    "load",
    "loading_weights",
    "loadings",
    "loess",
    "loess_control",
    "log",
    "log1p",
    "log2",
    "log10",
    "logLik",
    "logit",
    "lowerCor",
    "lowess",
    "lqs",
    "lrtest",
    "ltsreg",
    "mad",
    "mae",
    "mahalanobis",
    "manova",
    "mantelhaen_test",
    "margin_table",
    "match",
    "matchCoefs",
    "matlines",
    "matplot",
    "matrix",
    "max_",
    "mcnemar_test",
    "mcp",
    "mean",
    "median",
    "merge",
    "metrics",
    "min_",
    "minmax",
    "model_frame",
    "model_matrix",
    "model_tables",
    "mosaicplot",
    "mse",
    "mtext",
    "multinom",
    "mvrnorm",
    "na_exclude",
    "na_fail",
    "na_omit",
    "naiveBayes",
    "naive_bayes",
    "names",
    "nchar",
    "ncol",
    "ncvTest",
    "negative_binomial",
    "ngrps",
    "nlevels",
    "nls",
    "nls_control",
    "nobs",
    "nrow",
    "ns",
    "numeric",
    "oneway_test",
    "optim",
    "optimize",
    "options",
    "order",
    "ordered",
    "outer",
    "outlierTest",
    "pFtest",
    "pR2",
    "p_adjust",
    "pacf",
    "pairs",
    "pairs_panels",
    "pairwise_t_test",
    "pairwise_wilcox_test",
    "panel_smooth",
    "par",
    "partition",
    "paste",
    "paste0",
    "pbeta",
    "pbinom",
    "pcauchy",
    "pchisq",
    "pcr",
    "pdata_frame",
    "pdf",
    "pdim",
    "performance",
    "persp",
    "pexp",
    "pf",
    "pgamma",
    "pgeom",
    "phtest",
    "phyper",
    "plm",
    "plmtest",
    "plnorm",
    "plogis",
    "plot",
    "plot_effects",
    "plot_fit",
    "plotmeans",
    "plsr",
    "pmax",
    "pmin",
    "pnbinom",
    "png",
    "pnorm",
    "points",
    "poisson",
    "polr",
    "poly",
    "polygon",
    "port",
    "postResample",
    "power",
    "powerTransform",
    "power_anova_test",
    "power_prop_test",
    "power_t_test",
    "ppoints",
    "ppois",
    "prcomp",
    "predict",
    "predict_grid",
    "prediction",
    "printCoefmat",
    "print_",
    "prod",
    "prop_table",
    "prop_test",
    "prop_trend_test",
    "psi_bisquare",
    "psi_hampel",
    "psi_huber",
    "pt",
    "ptukey",
    "punif",
    "pvar",
    "pweibull",
    "qbeta",
    "qbinom",
    "qcauchy",
    "qchisq",
    "qda",
    "qexp",
    "qf",
    "qgamma",
    "qgeom",
    "qhyper",
    "qlnorm",
    "qlogis",
    "qnbinom",
    "qnorm",
    "qpois",
    "qqPlot",
    "qqline",
    "qqnorm",
    "qqplot",
    "qr",
    "qr_Q",
    "qr_R",
    "qr_coef",
    "qt",
    "qtukey",
    "quantile",
    "quasi",
    "quasibinomial",
    "quasipoisson",
    "qunif",
    "qweibull",
    "raintest",
    "random_effects",
    "ranef",
    "range_",
    "rank",
    "ranova",
    "rbeta",
    "rbind",
    "rbinom",
    "rcauchy",
    "rchisq",
    "readRDS",
    "read_csv",
    "read_csv2",
    "read_delim",
    "read_dta",
    "read_fit",
    "read_table",
    "rect",
    "ref_grid",
    "refit",
    "reformulate",
    "regrid",
    "regsubsets",
    "relevel",
    "reorder",
    "rep",
    "replicate",
    "resettest",
    "resid",
    "residualPlots",
    "residuals",
    "rev",
    "rexp",
    "rf",
    "rgamma",
    "rgb",
    "rgeom",
    "rlm",
    "rlnorm",
    "rlogis",
    "rmse",
    "rmultinom",
    "rmvnorm",
    "rnbinom",
    "rnorm",
    "robust",
    "roc",
    "roc_test",
    "round_",
    "rowMeans",
    "rowSums",
    "row_names",
    "rownames",
    "rpois",
    "rq",
    "rstandard",
    "rstudent",
    "rt",
    "rug",
    "runif",
    "rweibull",
    "sample",
    "sandwich",
    "sapply",
    "saveRDS",
    "scale",
    "scaler",
    "scatterplot",
    "scatterplotMatrix",
    "scores",
    "screeplot",
    "sd",
    "se_contrast",
    "segments",
    "select",
    "selectNcomp",
    "seq",
    "seq_along",
    "seq_len",
    "setNames",
    "set_colnames",
    "set_contrasts",
    "set_levels",
    "set_rownames",
    "set_seed",
    "shapiro_test",
    "sigma",
    "sign",
    "signif",
    "simulate",
    "sin",
    "skewness",
    "smooth_spline",
    "solve",
    "some",
    "sort",
    "split",
    "spreadLevelPlot",
    "sprintf",
    "sqrt",
    "stargazer",
    "stdres",
    "step",
    "stepAIC",
    "str_",
    "stripchart",
    "studres",
    "subset",
    "substr",
    "sum_",
    "sumary",
    "summary",
    "summary_aov",
    "summary_lm",
    "survdiff",
    "survfit",
    "survreg",
    "svd",
    "svg",
    "sweep",
    "t",
    "t_test",
    "table",
    "tail",
    "tan",
    "tapply",
    "tcrossprod",
    "termplot",
    "terms",
    "text",
    "tidy",
    "title",
    "tobit",
    "tolower",
    "toupper",
    "train",
    "trainControl",
    "transform",
    "trunc",
    "unique",
    "univariate",
    "unlist",
    "update",
    "validationplot",
    "var",
    "varIdent",
    "varImp",
    "varPower",
    "var_test",
    "vcov",
    "vcovCL",
    "vcovHAC",
    "vcovHC",
    "vcovOPG",
    "vif",
    "vuong",
    "waldtest",
    "weighted_mean",
    "weighted_residuals",
    "weights",
    "which",
    "which_max",
    "which_min",
    "wilcox_test",
    "with_",
    "within",
    "write_csv",
    "write_fit",
    "xtabs",
    "zeroinfl",
    "zscore",
]

__version__ = "0.1.0"
