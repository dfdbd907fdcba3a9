"""With lmerTest loaded, R's tables of a mixed model have p-values, for which pyreg is asked by name."""

from pyreg.language.syntax import Call, Constant
from pyreg.porting.translating.calls import call_of
from pyreg.porting.translating.context import Context, rule
from pyreg.porting.translating.kinds import Py


@rule("lmer")
def _fit(context: Context, node: Call) -> Py:
    fit = call_of(context, node)
    is_tested = "lmerTest" in context.packages or context.source(node).startswith("lmerTest::")
    return Py(fit.text, fit.kind.but(type="lmerTest")) if is_tested and "lme4::" not in context.source(node) else fit


@rule("summary", "anova", "drop1")
def _table(context: Context, node: Call) -> Py:
    is_alone = node.args and all(node.names[1:]) and "ddf" not in node.names
    if is_alone and "lme4" in context.packages:
        with context.setting(before=[]):
            is_tested = context.value(node.args[0]).kind.type == "lmerTest"
        if is_tested:
            node = Call(node.function, (*node.args, Constant("Satterthwaite")), (*node.names, "ddf"))
    return call_of(context, node)
