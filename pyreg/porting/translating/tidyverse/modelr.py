"""modelr's predictions, grids and measures of error."""

from pyreg.language.syntax import Call, Name, Node
from pyreg.porting.translating.calls import call_of
from pyreg.porting.translating.context import Context, Mask, arguments, label, rule
from pyreg.porting.translating.kinds import NUMBER, UNKNOWN, VECTORS, Py, Unportable, new_frame
from pyreg.porting.translating.special import keywords
from pyreg.porting.translating.tidyverse.chains import each_group, one_group, options_apart, passed_on, piped_to, verb
from pyreg.porting.translating.tidyverse.computing import table_of
from pyreg.porting.translating.tidyverse.making import entries_of
from pyreg.porting.translating.tidyverse.selection import frame_name

_RIVALS = {"Metrics", "ModelMetrics", "yardstick", "liver", "MLmetrics"}  # whose rmse takes two vectors


def _added(context: Context, frame: Py, models: dict[str, Node], residuals: bool, options: dict[str, Node]) -> Py:
    name, entries, kind = frame_name(context, *models.values()), {}, frame.kind
    for column, given in models.items():
        model = context.value(given)
        text = f"predict({', '.join([model.text, name, *passed_on(context, options)])})"
        text = model.then(f".observed({name}) - {text}").text if residuals else text
        entries[column], kind = Py(f"lambda {name}: {text}"), kind.with_column(column, UNKNOWN)
    return frame.then(f".assign({keywords(entries)})", kind)


@verb("add_predictions", "add_residuals")
def _add(context: Context, frame: Py, node: Call) -> Py:
    given, residuals = arguments(node, "model", "var", "type"), node.function == "add_residuals"
    column = label(given.get("var", Name("resid" if residuals else "pred")))
    return _added(context, frame, {column: given["model"]}, residuals, {k: x for k, x in given.items() if k == "type"})


@verb("spread_predictions", "spread_residuals")
def _spread(context: Context, frame: Py, node: Call) -> Py:
    node, options = options_apart(node, "type")
    models = {str(name): arg for name, arg in entries_of(context, node)}
    return _added(context, frame, models, node.function == "spread_residuals", options)


@verb("gather_predictions", "gather_residuals", renumbers=True)
def _gather(context: Context, frame: Py, node: Call) -> Py:
    if not node.args or any(name and (name == "type" or name[0] == ".") for name in node.names):
        raise Unportable(f"{node.function} is ported only with models")
    names, models = zip(*entries_of(context, node), strict=True)
    options = ['"resid"', "residuals=True"] if node.function == "gather_residuals" else ['"pred"']
    given = [context.value(Call("list", models, names)).text, *options]
    return piped_to(
        context, frame, "gather_models", given, new_frame(tibble=frame.kind.tibble, groups=frame.kind.groups)
    )


@verb("data_grid", "expand", renumbers=True)
def _data_grid(context: Context, frame: Py, node: Call) -> Py:
    node, options = options_apart(node, ".model")
    name = frame_name(context, node, *options.values())
    with context.setting(mask=Mask(Py(name, one_group(frame.kind)))):
        grid = table_of(context, entries_of(context, node), "crossing")
    if options:
        grid = Py(
            f"{context.helper('data_grid')}({name}, {grid}, {context.value(options['.model'])})", new_frame(tibble=True)
        )
    if frame.kind.groups:
        return each_group(context, frame, f"lambda {name}: {grid}", new_frame(tibble=True, groups=frame.kind.groups))
    return frame.then(f".pipe(lambda {name}: {grid})", grid.kind)


@rule("bootstrap", "crossv_kfold", "crossv_mc", "crossv_loo")
def _resamples(context: Context, node: Call) -> Py:
    if node.function == "bootstrap" and "bootstrap" in context.packages:
        raise Unportable("bootstrap is ported only as modelr's")
    return Py(call_of(context, node).text, new_frame(tibble=True))


@rule("mse", "rmse", "mae")
def _model_error(context: Context, node: Call) -> Py:
    """modelr's take a model and data."""
    if len(node.args) != 2 or "modelr" not in context.packages or {*node.names} - {None, "model", "data"}:
        return call_of(context, node)
    given = arguments(node, "model", "data")
    model, data = context.value(given["model"]), context.value(given["data"])
    is_sure = model.kind.shape == "object" or data.kind.shape == "frame"
    if not is_sure and (model.kind.shape in VECTORS or _RIVALS & {*context.packages}):
        return call_of(context, node)
    return Py(f"metrics({model}, {data}).{node.function.upper()}.item()", NUMBER)
