"""Calls: their arguments are matched as R matches them, against the real signature."""

from inspect import Parameter, Signature
from itertools import pairwise
from typing import Any

from pyreg.language.syntax import EMPTY, Call, Constant, Name, Node, call
from pyreg.porting.runtime.names import identifier
from pyreg.porting.translating import kinds
from pyreg.porting.translating.context import Context, Mask, is_call, literal, plain, rule, texts
from pyreg.porting.translating.exports import (
    completed,
    drawing_options,
    exported,
    function_named,
    member_kind,
    method_arguments,
)
from pyreg.porting.translating.formulas import quoted_code
from pyreg.porting.translating.kinds import INVISIBLE, NUMBER, UNKNOWN, VECTORS, Kind, Py, Unportable, listed, quote
from pyreg.porting.translating.operators import single
from pyreg.porting.translating.results import result_of
from pyreg.porting.translating.survey import names_in

_DOTS = Name("...")
# Their keywords are the user's labels, not R's parameters.
_LABELLING = {"c", "data_frame", "cbind", "rbind", "table", "expand_grid", "transform", "within", "mcp", "ftable"}
_LABELLING |= {"fct_recode"}
_ROW_CODE = {"subset", "weights", "offset"}
_FUNCTIONS = {"FUN", "what", "na_action"}
# They change how R works, or what it keeps, and not the answer.
_IDLE = {"model", "Hess", "x", "y", "qr", "ask", "singular.ok", "useFancyQuotes", "warn.conflicts", "no.readonly"}
# Their results are labelled by the names of the variables that they were given.
_QUOTING = {"AIC", "BIC", "anova", "roc", "boot_ci"}
# Their further arguments are only those of these methods.
_PASSING_ON = {"print_": "lines_with", "as_data_frame": "as_data_frame"}
# Books give these, and car now passes over them.
_OF_CAR = {"qqPlot", "avPlot", "avPlots", "crPlot", "crPlots", "influencePlot", "residualPlots"}
_RETIRED = {"id.method", "id.n", "id.cex", "labels"}
# R's options that change only how a plot looks.
_TRIMMINGS = set(
    """adj angle ann asp axes bg border box.col box.lty box.lwd bty cex cex.axis cex.lab cex.main cex.names cex.sub col
    col.axis col.lab col.main col.sub density family fg font font.axis font.lab font.main font.sub frame frame.plot
    inset lab las lend ljoin lty lwd main mgp off pch pos pt.cex pt.lwd rescale.axis seg.len srt sub tck tcl
    text.font title.adj varwidth x.intersp xaxp xaxs xaxt xjust xlab xlim xpd y.intersp yaxp yaxs yaxt yjust ylab ylim
    lwd.ticks col.ticks line outer boxwex staplewex outpch whisklty ask grid id""".split()  # noqa: SIM905
)


@rule("")
def call_of(context: Context, node: Call) -> Py:
    name = node.function
    own = context.variables.get(name)
    may_be_own = own is not None and (own.shape == "function" or not (own.shape or context.function(name)))
    if may_be_own or (context.locals and name in context.survey.assignments and not context.function(name)):
        function = Py(context.survey.name(name), own or UNKNOWN)
        texts_, _ = _arguments(context, node, function.kind.cls, "")
        return Py(f"{function}({', '.join(texts_)})", function.kind.returns or UNKNOWN)
    found = context.function(name)
    if found is None:
        raise Unportable(f"pyreg has no {name}()")
    if found.text in _LABELLING:
        node = _in_order(context, node, found.text)
    node = _without_trimmings(context, node, found.text)
    if found.text in _QUOTING and (dotted := _respelled(context, node)):
        context.loads.append(f"{context.helper('printed_as')}({', '.join(map(quote, dotted))})")
    written, values = _arguments(context, node, found.kind.cls, found.text)
    kind = _result(found, values)
    home = getattr(exported().get(found.text), "__module__", "")
    if home.startswith("pyreg.plots.graphics"):
        is_drawn = kind.cls is None or kind.cls.__name__ in ("Midpoints", "Traced")
        kind = INVISIBLE if is_drawn and "False" not in str(values.get("plot", "")) else kind
    if kind.shape == "array" and found.text[0] == "r" and "n" in values and values["n"].kind.shape == "scalar":
        # As many draws as these pair off with them.
        count = values["n"].text
        kind = kind.but(rows=(count, context.changes[count])) if count.isalnum() and not context.locals else kind
    source = dict(zip(node.names, node.args, strict=True)).get("data") or (node.args[1:2] or [None])[0]
    if kind.shape == "object" and "data" in values and isinstance(source, Name) and not context.locals:
        kind = kind.but(data=(source.id, context.changes[source.id]))
    if found.text in ("cbind", "rbind") and kind.shape != "frame":
        found = Py(context.helper(found.text + "_"))
    if found.text == "names" and next(iter(values.values()), found).kind.shape not in ("frame", "named"):
        found = Py(context.helper("names_of"))
    gives_figure = "Figure" in str(getattr(exported().get(found.text), "__annotations__", {}).get("return"))
    context.draws |= kind == INVISIBLE and (gives_figure or home.startswith("pyreg.plots") or found.text == "emmip")
    text = f"{found}({', '.join(written)})"
    first = next(iter(values.values()), found).kind
    if first.tibble and not first.groups and found.text in ("subset", "na_omit", "unique", "rbind"):  # rows from 1
        return Py(f"{context.helper('as_tibble')}({text})", kind.but(tibble=True))
    return Py(text, kind)


def _respelled(context: Context, node: Call) -> list[str]:
    """The variables among the arguments that have a dot in R."""
    if node.function == "anova" and len(node.args) > 1 and not {"lme4", "nlme"} & {*context.packages}:
        return []  # only mixed models are named in its table
    given = [arg.id for arg in node.args if isinstance(arg, Name) and "." in arg.id]
    return given if len(node.args) > 1 or node.function == "boot.ci" else []


def _without_trimmings(context: Context, node: Call, function: str) -> Call:
    """A plot is worth drawing without an option of appearance that pyreg lacks. A comment says what is left out."""
    first = node.args[0] if node.args else None
    receiver = context.variables.get(first.id, UNKNOWN).cls if isinstance(first, Name) else None
    known = drawing_options(function, receiver if isinstance(receiver, type) else None)
    pairs = list(zip(node.names, node.args, strict=True))
    lacking = [name for name in node.names if known and name in _TRIMMINGS and not completed(name, known)]
    if lacking:
        context.before.append(f"# Drawn without R's {', '.join(map(str, lacking))}")
    kept = [pair for pair in pairs if pair[0] not in lacking]
    return Call(node.function, tuple(arg for _, arg in kept), tuple(name for name, _ in kept))


@rule("()")
def _call_of_value(context: Context, node: Call) -> Py:
    if not node.args:
        raise Unportable("there is nothing to call")
    callee = context.value(node.args[0])
    written, _ = _arguments(context, Call("", node.args[1:], node.names[1:]), callee.kind.cls, "")
    return callee.then(f"({', '.join(written)})")


def _result(function: Py, values: dict[Any, Py]) -> Kind:
    kind = function.kind.returns or UNKNOWN
    first = next(iter(values.values()), Py("")).kind
    if function.text in ("summary", "predict") and first.cls and hasattr(first.cls, function.text):
        kind = member_kind(first.cls, function.text)
    return result_of(function.text, kind, values)


def _in_order(context: Context, node: Call, function: str) -> Call:
    """Python wants keywords last, and labels a column with its own name for the variable."""
    names = list(node.names)
    if function == "table" and not any(names):
        labels = [arg.id if isinstance(arg, Name) else "" for arg in node.args]
        if any(
            each and context.variable(each).text != each and context.variables.get(each, UNKNOWN).shape != "frame"
            for each in labels
        ):
            return Call("table", (*node.args, call("list", *map(Constant, labels))), (*names, "dnn"))
    if function in ("data_frame", "cbind", "rbind"):
        follows_name = any(a and not b for a, b in pairwise(names))
        variables = [context.value(arg) for arg in node.args if isinstance(arg, Name) and arg != _DOTS]
        is_matrix = function != "data_frame" and all(value.kind.shape != "frame" for value in variables)
        for place, arg in enumerate(node.args):
            if not names[place] and isinstance(arg, Name) and arg != _DOTS and literal(arg) is None:
                value = context.value(arg)
                shapes = (*VECTORS, "scalar", "sequence", *[""] * is_matrix)
                if (value.text != arg.id or follows_name or is_matrix) and value.kind.shape in shapes:
                    names[place] = arg.id
            elif not names[place] and function == "data_frame" and is_call(arg, "$"):
                names[place] = identifier(context.source(arg)).replace("_", ".") or None
    options = set(exported()[function].__kwdefaults__ or ()) if hasattr(exported()[function], "__kwdefaults__") else ()
    last = max((place for place, name in enumerate(names) if not name), default=0)
    last = max([last, *(place for place, name in enumerate(names) if name and name in names[:place])])
    args = list(node.args)
    if function in ("table", "expand_grid") and any(names[:last]):
        labels = [
            name or (arg.id if isinstance(arg, Name) else f"Var{i + 1}")
            for i, (name, arg) in enumerate(zip(names, args, strict=True))
        ]
        return Call(node.function, node.args, tuple(labels))
    for place in range(last if function in ("c", "data_frame", "cbind", "rbind") else 0):
        if (name := names[place]) and identifier(name) not in options:
            args[place], names[place] = Call(node.function, (args[place],), (name,)), None
    return Call(node.function, tuple(args), tuple(names))


def _keyword(name: str, signature: Signature, function: str, receiver: type | None) -> str | None:
    """The parameter that R's name stands for; None for one that can be left out."""
    parameters = signature.parameters.values()
    own = [p.name for p in parameters if p.kind not in (p.VAR_KEYWORD, p.VAR_POSITIONAL)]
    takes_any = any(p.kind is p.VAR_KEYWORD for p in parameters)
    if function in _LABELLING:
        return identifier(name) if identifier(name) in own else name
    if function in _OF_CAR and name in _RETIRED:
        return None
    verb = _PASSING_ON.get(function, function)
    passed_on = method_arguments(verb, receiver if hasattr(receiver, verb) else None) if takes_any else ()
    takes_any &= function not in _PASSING_ON
    choices = {*own, *passed_on}
    if not takes_any or function not in ("lapply", "sapply", "apply", "tapply", "boot", "lines", "points", "plot"):
        found = completed(name, choices)
    else:
        found = identifier(name)
    if found or takes_any:
        return found or identifier(name)
    if name in _IDLE and function:
        return None
    raise Unportable(f"{function or 'the function'}() has no argument {name}")


def _matched(node: Call, signature: Signature | None, function: str, receiver: type | None) -> list[tuple[Any, Node]]:
    """Each argument under its parameter's name, or under a number if it goes to `*args`."""
    pairs = list(zip(node.names, node.args, strict=True))
    if signature is None:
        return [(identifier(name) if name else place, arg) for place, (name, arg) in enumerate(pairs)]
    named = {place: _keyword(name, signature, function, receiver) for place, (name, _) in enumerate(pairs) if name}
    if len(set(filter(None, named.values()))) < len(list(filter(None, named.values()))):
        raise Unportable("an argument is given twice")
    parameters = signature.parameters.values()
    free = [p.name for p in parameters if p.kind <= p.POSITIONAL_OR_KEYWORD and p.name not in named.values()]
    matched: list[tuple[Any, Node]] = []
    for place, (name, arg) in enumerate(pairs):
        key = named[place] if name else free.pop(0) if free and arg != _DOTS else place
        if key == place and arg not in (_DOTS, EMPTY) and not any(p.kind is p.VAR_POSITIONAL for p in parameters):
            raise Unportable(f"{function or 'the function'}() takes fewer arguments without names")
        if key is not None and arg != EMPTY:
            matched.append((key, arg))
    return matched


def _arguments(context: Context, node: Call, signature: Any, function: str) -> tuple[list[str], dict[Any, Py]]:
    """The arguments as Python has them, and their values by parameter."""
    signature = signature if isinstance(signature, Signature) else None
    first = node.args[0] if node.args else None
    receiver = context.variables.get(first.id, UNKNOWN).cls if isinstance(first, Name) else None
    receiver = receiver if isinstance(receiver, type) else None
    matched = _matched(node, signature, function, receiver)
    parameters = dict(signature.parameters) if signature else {}
    has_formula = any(is_call(plain(arg), "~") for _, arg in matched)
    is_model = function == "update" or has_formula or bool({"formula", "data"} <= parameters.keys())
    if function in ("plot", "lines", "points") and has_formula and "data" not in dict(matched):
        unnamed = [key for key, arg in matched if key in ("y", 1) and not is_call(plain(arg), "~")]
        matched = [("data" if key in unnamed else key, arg) for key, arg in matched]
    data = next((context.value(arg) for key, arg in matched if key == "data" and function), None)
    values: dict[Any, Py] = {}
    takes_data = "data" in parameters or function == "plot"
    if data is None and has_formula and context.mask and takes_data and function != "update":
        data = context.mask.frame
        matched.append(("data", EMPTY))
    scope = data.kind if data else kinds.new_frame() if function in ("update", "subset") else None
    for key, arg in matched:
        if key == "data" and data:
            values[key] = data
        elif arg == _DOTS:
            values[key] = Py("*args")
        elif is_call(plain(arg), "~") or (
            _is_code(function, key, is_model) and arg != Constant(None) and not texts(arg)
        ):
            values[key] = quoted_code(context, plain(arg), scope)
        else:
            is_masked = data and has_formula and data.text.isidentifier() and names_in(arg) & data.kind.columns.keys()
            mask = Mask(data, columns_first=False) if data and is_masked else context.mask
            with context.setting(mask=Mask(data) if data and key == "contrast_obj" else mask):
                values[key] = _argument(context, key, arg, parameters.get(key), function)
    if function == "boot" and "statistic" in values:
        statistic, passed_on = values["statistic"], {*values} - {*parameters}
        is_inline = statistic.binds == kinds.LAMBDA and not passed_on
        values["statistic"] = (
            Py(f"{context.helper('from_one')}({statistic})") if is_inline else _statistic(statistic, passed_on)
        )
    keywords = {key for (key, _) in matched if isinstance(key, str)} & {
        _keyword(name, signature, function, receiver) if signature else identifier(name) for name in node.names if name
    }
    return _written(values, parameters, keywords, function), values


def _statistic(function: Py, passed_on: set[Any]) -> Py:
    """pyreg's resamples count from 0. The data and the indices take the places that `passed_on` leaves."""
    own = [p.name for p in getattr(function.kind.cls, "parameters", {}).values() if p.kind is p.POSITIONAL_OR_KEYWORD]
    spelled = {key: completed(key, own) or key for key in sorted(map(str, passed_on))}
    free = [name for name in own if name not in spelled.values()][:2]
    inside = ["d", "i + 1"] if free == own[:2] or len(free) < 2 else [f"{free[0]}=d", f"{free[1]}=i + 1"]
    inside += [f"{name}={key}" for key, name in spelled.items()]
    if {"d", "i"} & spelled.keys():
        raise Unportable("boot is not ported with an argument named d or i")
    return Py(f"lambda {', '.join(['d', 'i', *spelled])}: {function.at(kinds.ATOM)}({', '.join(inside)})")


def _is_code(function: str, key: Any, is_model: bool) -> bool:
    if function in ("coxph", "survreg", "clogit") and key == "cluster":
        return True
    if function == "subset":
        return key in ("subset", "select")
    return (is_model and bool(function) and key in _ROW_CODE) or (function == "transform" and key != "_data")


def _argument(context: Context, key: Any, arg: Node, parameter: Parameter | None, function: str) -> Py:
    names = texts(arg)
    if (
        function not in ("", "inherits")
        and names
        and len(names) == 1
        and key in _FUNCTIONS
        and function_named(names[0])
    ):
        return context.variable(names[0])
    if (
        function
        and names
        and is_call(arg, "c")
        and function not in _LABELLING
        and parameter
        and parameter.default is not parameter.empty
    ):
        return Py(listed(names), Kind("sequence", "text"))
    if key == "link" and isinstance(arg, Name) and arg.id not in context.variables:
        return Py(quote(arg.id))
    if isinstance(arg, Name) and function and (key in _FUNCTIONS or key == "family"):
        own = context.variables.get(arg.id)
        if (own is None or own.shape in (*VECTORS, "scalar", "frame")) and (found := context.function(arg.id)):
            return found
    if function and key in ("xlab", "ylab", "main", "sub", "legend", "labels") and is_call(arg, "expression"):
        written = [context.source(each) for each in arg.args]  # type: ignore[union-attr]
        return Py(quote(written[0]) if len(written) == 1 else listed(written))
    value = context.value(arg)
    if function == "c" and isinstance(key, int) and isinstance(arg, Name) and arg.id in context.survey.nullable:
        return Py(f"*{context.helper('unless_null')}({value})")
    wanted = str(parameter.annotation) if parameter else ""
    is_number = (
        function == "seq" or key in ("h", "v", "df") or (("float" in wanted or "int" in wanted) and "Any" not in wanted)
    )
    if parameter and "bool" in wanted and "int" not in wanted and literal(arg) in (0, 1):
        return Py(str(bool(literal(arg))), NUMBER)
    return single(context, value) if function and is_number else value


def _written(values: dict[Any, Py], parameters: dict[str, Parameter], keywords: set[Any], function: str) -> list[str]:
    """By position while R's were and Python allows it, then by name."""
    places = [name for name, p in parameters.items() if p.kind <= p.POSITIONAL_OR_KEYWORD]
    extra = [value.text for key, value in values.items() if isinstance(key, int)]
    leading: list[str] = []
    for name in places:
        must = (extra and extra != ["*args"]) or parameters[name].kind is Parameter.POSITIONAL_ONLY
        if name not in values or not (must or (name not in keywords and name == list(values)[len(leading)])):
            break
        leading.append(name)
    rest = {key: value for key, value in values.items() if isinstance(key, str) and key not in leading}
    written = [*(values[name].text for name in leading), *extra]
    for key, value in rest.items():
        written.append(f"{key}={value}" if identifier(key) == key else f"**{{{quote(key)}: {value}}}")
    return written + ["**kwargs"] * ("*args" in extra)
