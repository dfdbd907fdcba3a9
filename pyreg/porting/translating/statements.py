"""Statements: blocks with their comments, control flow and functions, and what is left of one that cannot be ported."""

import re
import warnings
from bisect import bisect_left

from pyreg.language.syntax import Call, Constant, Name, Node, call, walk
from pyreg.porting.runtime.names import identifier
from pyreg.porting.translating import housekeeping, kinds
from pyreg.porting.translating.assignments import assignment
from pyreg.porting.translating.context import Context, Mask, arguments, is_call, label, literal, plain, rule
from pyreg.porting.translating.kinds import COUNT, INVISIBLE, UNKNOWN, Kind, Py, Unportable, quote
from pyreg.porting.translating.operators import condition
from pyreg.porting.translating.scopes import parameters_of, read_first, state_inside
from pyreg.porting.translating.survey import assigned_in, names_in
from pyreg.porting.translating.tidyverse.doubles import as_assigned
from pyreg.porting.translating.tidyverse.showing import without_tibble_options
from pyreg.porting.writing.layout import as_comment, laid_out, safe_comment
from pyreg.porting.writing.ported import Omission

SHOW, DISCARD, RETURN = "show", "discard", "return"  # what becomes of a statement's value
_STATEMENTS = ("<-", "<<-", "for", "while", "repeat", "{", "return", "break", "next", "library", "require", "%<>%")
_DEEPEST = 18  # Python refuses blocks nested over 20 deep


def block(
    context: Context, statements: list[Node] | tuple[Node, ...], use: str, span: tuple[int, int] | None
) -> list[str]:
    """The lines of these statements, with the comments and blank lines that lie between them within `span`."""
    script, lines = context.script, list[str]()
    at, after_definition = span[0] if span else None, False

    def catch_up(end: int) -> None:
        if at is None or end < at:
            return
        gap = script.text[at:end].split("\n")
        for place, line in enumerate(gap):
            if comment := re.search("#.*", line):
                is_trailing = place == 0 and lines and "#" not in lines[-1]
                lines.append(
                    f"{lines.pop()}  " + safe_comment(comment[0].rstrip())
                    if is_trailing
                    else safe_comment(comment[0].rstrip())
                )
            elif 0 < place < len(gap) - 1 and lines and lines[-1]:
                lines.append("")

    for place, node in enumerate(statements):
        own = script.span(node)
        if own and span:
            catch_up(own[0])
            at = own[1]
        found = statement(context, node, use if not context.depth or place == len(statements) - 1 else DISCARD)
        # A definition stands apart, with the comment above it.
        if (
            found
            and lines
            and lines[-1]
            and (after_definition or (found[0].startswith("def ") and lines[-1][0] != "#"))
        ):
            lines.append("")
        after_definition = found[0].startswith("def ") and "" not in found[-2:-1] if found else after_definition
        lines += found
    if span:
        catch_up(span[1])
    return lines[:-1] if lines and not lines[-1] else lines


def statement(context: Context, node: Node, use: str) -> list[str]:
    tally, known = context.tally, (dict(context.variables), list(context.attached), len(context.loads))
    tally.statements += (counts := not is_call(node, "{"))
    counted = tally.statements, tally.with_helpers, tally.dropped, len(tally.not_ported)
    with context.setting(before=[], used_helper=False, in_condition=False):
        try:
            lines = _lines(context, node, use)
            lines = [*_inner_comments(context, node), *context.before, *lines]
            tally.with_helpers += context.used_helper and counts
        except Unportable as reason:
            context.variables, context.attached = known[:2]
            del context.loads[known[2] :], tally.not_ported[counted[3] :]
            tally.statements, tally.with_helpers, tally.dropped = counted[:3]
            lines = _omitted(context, node, use, str(reason))
    if not context.depth:
        lines, context.loads = [*dict.fromkeys(context.loads), *lines], []
    return lines


def _inner_comments(context: Context, node: Node) -> list[str]:
    """Those inside an expression go before it."""
    span, comments = context.script.span(node), context.script.comments
    inside = comments[bisect_left(comments, (span[0], "")) : bisect_left(comments, (span[1], ""))] if span else []
    blocks = [context.script.span(part) or (0, 0) for part in walk(node) if inside and is_call(part, "{")]
    return [safe_comment(text) for at, text in inside if not any(start <= at < end for start, end in blocks)]


def _omitted(context: Context, node: Node, use: str, reason: str) -> list[str]:
    text, span = context.source(node), context.script.span(node)
    line = context.script.line(span[0] if span else 0)
    context.tally.not_ported.append(Omission(line, text, reason))
    lines = [*as_comment(f"NOT PORTED: {' '.join(reason.split())}"), *as_comment(text)]
    stand_in = f"NotPorted({quote(f'line {line} of the R script')})"
    changed = dict.fromkeys(assigned_in(node, ("<-", "<<-", "for", "%<>%")))
    for name in changed:
        lines.append(assignment(context, Name(name), Py(stand_in)))
    if changed or use == RETURN:
        context.imported("pyreg.porting.helpers", "NotPorted")
    if context.depth and any(is_call(part, "return", "break", "next") for part in walk(node)):
        return [*lines, f"raise UnsupportedError({quote(f'line {line} of the R script was not ported')})"]
    return lines + [f"return {stand_in}"] * (use == RETURN)


def _simple(context: Context, text: str) -> list[str]:
    try:
        with warnings.catch_warnings(action="ignore"):
            compile(f"def check():\n {text}", "port", "exec")
    except (SyntaxError, MemoryError):
        raise Unportable("Python has no way to write this") from None
    margin = "    " * context.depth
    return [line.removeprefix(margin) for line in laid_out(text, margin)]


def _used(context: Context, value: Py, use: str) -> list[str]:
    if use == RETURN:
        context.returned.append(value.kind)
        return _simple(context, f"return {value}")
    if use == DISCARD or value.kind.shape == "invisible":
        return [] if value.text.isidentifier() else _simple(context, value.text)
    if value.kind.shape == "formula":
        value = Py(f"as_formula({value})")
    if value.kind.cls == "glue":
        return _simple(context, f'print(*c({value}), sep="\\n")')
    shown = _simple(context, value.then(".show()").text if value.kind.shape == "ggplot" else f"print_({value})")
    if value.kind.shape in ("object", "frame", "ggplot"):
        context.displayed = shown, _simple(context, value.text)
    return shown


def _lines(context: Context, node: Node, use: str) -> list[str]:
    bare = housekeeping.unwrapped(node)
    if isinstance(node, Call) and not (node.function in context.variables and not is_call(node, *_STATEMENTS)):
        if housekeeping.is_needless(bare):
            context.tally.dropped += 1
            first, *rest = context.source(node).splitlines() or [""]
            return as_comment(f"Not needed in Python: {first}{' ...' * bool(rest)}")
        if isinstance(bare, Call) and is_call(bare, "library", "require", "p_load"):
            housekeeping.load_packages(context, bare)
            return []
        if isinstance(bare, Call) and is_call(bare, "data"):
            return housekeeping.load_data(context, bare)
        if (found := _compound(context, node, use)) is not None:
            return found
    return _used(context, context.value(node), use)


def _compound(context: Context, node: Call, use: str) -> list[str] | None:
    function, args = node.function, node.args
    if function == "{":
        return _nested(context, node, use, indent="")
    if function.startswith("suppress") and is_call(housekeeping.unwrapped(node), "{") and isinstance(args[0], Call):
        return _compound(context, args[0], use)
    if function == "(" and len(args) == 1 and isinstance(args[0], Call) and args[0].function == "<-":
        return [*_assign(context, args[0]), *_used(context, context.value(args[0].args[0]), use)]
    if function in ("<-", "<<-", "%<>%") and len(args) == 2:
        lines = _assign(context, call("<-", args[0], call("%>%", *args)) if function == "%<>%" else node)
        return lines + (_used(context, Py(context.value(args[0]).text, INVISIBLE), use) if use == RETURN else [])
    if function == "if" and len(args) > 1:
        return _if(context, node, use)
    if (function, len(args)) in (("for", 3), ("while", 2), ("repeat", 1)):
        return _loop(context, node)
    if function in ("break", "next"):
        if not context.in_loop:
            raise Unportable(f"{function} is outside a loop")
        return ["break" if function == "break" else "continue"]
    if function == "return" and context.locals:
        return _used(context, context.value(args[0] if args else Constant(None)), RETURN)
    if function == "assign" and len(args) == 2 and not any(node.names) and isinstance(literal(args[0]), str):
        return _assign(context, call("<-", *args))
    if function == "system.time" and len(args) == 1 and use != RETURN:
        return ["# R timed this:", *_nested(context, args[0], DISCARD, indent="")]
    if function == "try" and args and not node.names[0]:
        before, lines = dict(context.variables), _nested(context, args[0], use)
        context.variables = _merge(before, context.variables)
        return ["try:", *lines, "except Exception as failure_:", '    print("Error:", failure_, file=sys.stderr)']
    if function == "with" and is_call(body := arguments(node, "data", "expr")["expr"], "{"):
        frame = context.value(arguments(node, "data", "expr")["data"])
        if frame.text.isidentifier() and not any(assigned_in(body)):
            with context.setting(mask=Mask(frame)):
                return _lines(context, body, use)
    return None


def _assign(context: Context, node: Call) -> list[str]:
    if len(node.args) != 2:
        raise Unportable("an assignment has two sides")
    target, source = node.args[0], plain(node.args[1])
    if isinstance(source, Call) and source.function == "function" and not isinstance(target, Call):
        return _definition(context, label(target), source)
    if isinstance(source, Call) and source.function in ("<-", "<<-"):
        return [*_assign(context, source), *_assign(context, call("<-", target, source.args[0]))]
    return _simple(context, assignment(context, target, context.value(as_assigned(context, target, source))))


def _nested(context: Context, body: Node, use: str, indent: str = "    ") -> list[str]:
    if context.depth >= _DEEPEST:
        raise Unportable("Python does not nest blocks so deep")
    is_block = isinstance(body, Call) and body.function == "{"
    with context.setting(depth=context.depth + 1):
        lines = block(context, body.args if is_block else [body], use, context.script.span(body) if is_block else None)  # type: ignore[union-attr]
    if indent and all(not line or line.startswith("#") for line in lines):
        lines.append("pass")
    return [indent + line if line else line for line in lines]


def _merge(a: dict[str, Kind], b: dict[str, Kind]) -> dict[str, Kind]:
    return {name: a.get(name, kind).common(b.get(name, kind)) for name, kind in (a | b).items()}


def _if(context: Context, node: Call, use: str) -> list[str]:
    test = plain(node.args[0])
    if isinstance(test, Call) and is_call(test, "require"):
        housekeeping.load_packages(context, test)
        test = Constant(True)
    lines, before = [f"if {condition(context, test)}:"], dict(context.variables)
    lines += _nested(context, node.args[1], use)
    after, context.variables = context.variables, before
    if len(node.args) > 2:
        other = _nested(context, node.args[2], use)
        if is_call(node.args[2], "if") and other[0].startswith("    if "):
            lines += ["el" + other[0][4:], *(line[4:] for line in other[1:])]
        else:
            lines += ["else:", *other]
    elif use == RETURN:
        context.returned.append(INVISIBLE)
    context.variables = _merge(after, context.variables)
    return lines


def _loop(context: Context, node: Call) -> list[str]:
    head, each = "while True:", UNKNOWN
    if node.function == "for":
        over = plain(node.args[1])
        values = context.value(over)
        first, last = map(literal, over.args) if isinstance(over, Call) and over.function == ":" else (None, None)
        if type(first) is type(last) is int and first <= last:
            values, each = Py(f"range({first}, {last + 1})"), COUNT.but(positive=first > 0)
        elif values.kind.shape in (*kinds.VECTORS, "sequence"):
            each = Kind(
                "scalar", values.kind.type.replace("factor", "text"), None, values.kind.complete, values.kind.positive
            )
        else:
            values = context.as_r(values)
        head = f"for {context.survey.name(label(node.args[0]))} in {values}:"
    # The body is ported again until the kinds at its start hold for every turn. Deep down, none is trusted.
    tally = context.tally
    counted = tally.statements, tally.with_helpers, tally.dropped, len(tally.not_ported)
    for turn in range(3):
        if turn == 2 or context.depth > 2:
            context.variables |= dict.fromkeys(assigned_in(node.args[-1]), UNKNOWN)
        if node.function == "for":
            context.variables[label(node.args[0])] = each
        elif node.function == "while":
            head = f"while {condition(context, node.args[0])}:"
        before = dict(context.variables)
        tally.statements, tally.with_helpers, tally.dropped = counted[:3]
        del tally.not_ported[counted[3] :]
        with context.setting(in_loop=True):
            body = _nested(context, node.args[-1], DISCARD)
        context.variables = _merge(before, context.variables)
        if all(context.variables[name] == kind for name, kind in before.items()) or context.depth > 2:
            break
    return [head, *body]


def _definition(context: Context, name: str, node: Call) -> list[str]:
    written, signature, defaults = parameters_of(context, node)
    context.variables[name], body = Kind("function", cls=signature), node.args[-1]
    head = []
    with context.setting(**state_inside(context, node)):
        own = context.locals[-1]
        for outer in dict.fromkeys(assigned_in(body, ("<<-",))):
            if outer in own:
                raise Unportable(f"{outer} is assigned both inside and outside the function")
            word = "nonlocal" if any(outer in scope for scope in context.locals[:-1]) else "global"
            head.append(f"    {word} {context.survey.name(outer)}")
        for early in sorted(read_first(body, own - set(node.names)) & context.variables.keys()):
            if any(early in scope for scope in context.locals[:-1]):
                raise Unportable(f"{early} is read from the outer function, and then assigned")
            head.append(f'    {context.survey.name(early)} = globals()["{context.survey.name(early)}"]')
        lines = [line for default in defaults for line in _nested(context, default, DISCARD)]
        lines += _nested(context, body, RETURN)
        is_silent = all(kind.shape == "invisible" for kind in context.returned)
        returns = INVISIBLE if is_silent else context.returned[0] if len(context.returned) == 1 else UNKNOWN
    returns = Kind(
        returns.shape,
        returns.type,
        object() if returns.shape == "frame" else None,
        cls=returns.cls,
        tibble=returns.tibble,
    )
    context.variables[name] = Kind("function", cls=signature, returns=returns)
    return [f"def {context.survey.name(name)}({written}):", *head, *lines]


@rule("function")
def _anonymous(context: Context, node: Call) -> Py:
    written, signature, defaults = parameters_of(context, node)
    body = plain(node.args[-1])
    body = body.args[0] if isinstance(body, Call) and body.function == "return" and body.args else body
    if not defaults and not any(is_call(part, *_STATEMENTS) for part in walk(body)):
        with context.setting(**state_inside(context, node)):
            value = context.value(body)
        return Py(f"lambda{' ' * bool(written)}{written}: {value}", Kind("function", cls=signature), kinds.LAMBDA)
    if context.mask and not _sees_columns(context, context.mask, names_in(body)):
        raise Unportable("a function of several statements is not ported among a frame's columns")
    name = "compute"
    while name in context.survey.mentioned or any(line.startswith(f"def {name}(") for line in context.before):
        name += "_more"
    context.before += [*_definition(context, name, node), ""]
    return Py(identifier(name), context.variables[name])


def _sees_columns(context: Context, mask: Mask, names: set[str]) -> bool:
    """Whether a `def` above the statement would find what these names mean."""
    frame, own = mask.frame.kind, names & context.variables.keys()
    if not any(kind is frame for kind in context.variables.values()):
        return own == names
    return not own & frame.columns.keys() and (frame.all_columns or not own)


@rule("{", "local")
def _block_as_value(context: Context, node: Call) -> Py:
    if node.function == "{" and len(node.args) == 1:
        return context.value(node.args[0])
    if node.function == "{" and any(assigned_in(node)) and not context.mask:
        raise Unportable("a block that assigns is not ported as a value")
    body = node if node.function == "{" else arguments(node, "expr")["expr"]
    return context.value(call("function", body)).then("()")


@rule("options")
def _options(context: Context, node: Call) -> Py:
    return without_tibble_options(context, node, housekeeping.known_options(node))
