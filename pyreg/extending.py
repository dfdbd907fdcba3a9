"""What it takes to write a model outside the package. The manual's "Adding a model" shows how."""

from pyreg.design.coding import build_design
from pyreg.design.frame import Frame
from pyreg.design.sources import matrix_of
from pyreg.fit.call import CallLine
from pyreg.fit.capabilities import HasCurve, HasLikelihood, HasLinearPredictor, HasProfile, HasScores, HasSubmodels
from pyreg.fit.estimates import LogLik
from pyreg.fit.linear import numeric_response
from pyreg.fit.model import FormulaModel
from pyreg.fit.rules import GroupKeys, Linear, Rule, Tuning
from pyreg.fit.submodels.scores import Score, Submodels
from pyreg.language.terms import Grammar
from pyreg.models.fit import Fit
from pyreg.numerics.links import as_link

__all__ = [
    "CallLine",
    "Fit",
    "FormulaModel",
    "Frame",
    "Grammar",
    "GroupKeys",
    "HasCurve",
    "HasLikelihood",
    "HasLinearPredictor",
    "HasProfile",
    "HasScores",
    "HasSubmodels",
    "Linear",
    "LogLik",
    "Rule",
    "Score",
    "Submodels",
    "Tuning",
    "as_link",
    "build_design",
    "matrix_of",
    "numeric_response",
]
