"""What must be known of the whole script before its first line is ported: above all, the variables' Python names."""

import builtins
import re
from collections import Counter
from collections.abc import Iterable, Iterator

from pyreg.language.syntax import Call, Constant, Name, Node, call, walk
from pyreg.porting.runtime.names import identifier
from pyreg.porting.translating.exports import exported, function_named, is_helper

# Names that a port itself may use, whatever the script calls.
_OURS = {"R", "np", "pd", "plt", "attach", "detach", "replaced", "field", "NotPorted", "args", "kwargs", "find_data"}
_WRITTEN = {"c", "data", "seq", "print_", "data_frame", "length", "mean", "sum_", "rep", "ifelse", "renumbered"}
_WRITTEN |= {"joined", "sliced", "lengthened", "widened", "tibble", "across", "crossing"}
_CUSTOMARY = {"df", "dt"}


def root_of(target: Node) -> str | None:
    """The variable that an assignment changes: `d` in `names(d)[2]`."""
    while isinstance(target, Call) and target.args:
        target = target.args[0]
    name = target.id if isinstance(target, Name) else target.value if isinstance(target, Constant) else None
    return name if isinstance(name, str) and name else None


def assigned_in(node: Node, operators: tuple[str, ...] = ("<-", "for", "%<>%")) -> Iterator[str]:
    """The variables that `node` assigns, leaving out those of the functions that it defines."""
    if isinstance(node, Call) and node.function != "function":
        if node.function in operators and node.args and (name := root_of(node.args[0])):
            yield name
        for arg in node.args:
            yield from assigned_in(arg, operators)


def names_in(node: Node) -> set[str]:
    return {part.id for part in walk(node) if isinstance(part, Name)}


class Survey:
    """With `whole=False`, more of the script may follow, as in a notebook."""

    def __init__(self, whole: bool = True) -> None:
        self.whole = whole
        self.assignments: Counter[str] = Counter()
        self.shared: set[str] = set()  # variables whose value may have a second name
        self.nullable: set[str] = set()  # those that may be NULL
        self.outer: set[str] = set()  # those that `<<-` assigns
        self.in_formulas: set[str] = set()
        self.in_frames: set[str] = set()  # those that are given as columns
        self.called: set[str] = set()
        self.mentioned: set[str] = set()
        self.python: dict[str, str] = {}
        self._given: set[str] = set()

    def read(self, statements: Iterable[Node]) -> None:
        for statement in statements:
            self.assignments.update(assigned_in(statement))
            for node in walk(statement):
                if isinstance(node, Name):
                    self.mentioned.add(node.id)
                elif isinstance(node, Call):
                    self._note(node)

    def _note(self, node: Call) -> None:
        function = node.function.rpartition("::")[2]
        self.called.add(function)
        if function in ("data.frame", "tibble", "crossing", "expand_grid"):
            self.in_frames.update(arg.id for arg in node.args if isinstance(arg, Name))
        if function in ("<-", "function") and node.args:
            pairs = (
                zip([root_of(node.args[0])], node.args[1:], strict=False)
                if function == "<-"
                else zip(node.names, node.args, strict=True)
            )
            self.nullable.update(name for name, value in pairs if name and value in (Constant(None), call("c")))
        if function == "~":
            self.in_formulas |= names_in(node)
        elif function == "function":
            self.mentioned.update(filter(None, node.names))
        elif function == "<<-":
            self.outer.update(assigned_in(node, ("<<-",)))
        elif function == "<-" and len(node.args) == 2 and isinstance(node.args[0], Name):
            source = node.args[1]
            if not isinstance(source, Call) or not (function_named(source.function) or source.function in ("[", "%>%")):
                self.shared |= {node.args[0].id, *names_in(source)}
        elif function in ("list", "<-"):
            self.shared.update(arg.id for arg in node.args if isinstance(arg, Name))

    def name(self, name: str) -> str:
        """A variable's name in Python: its own, unless that is not allowed, or would hide something."""
        if name not in self.python:
            text = identifier(name)
            text += "_" * self._hides(name, text)
            while text in self._given or (text != name and text in self.mentioned) or self._hides("", text, name):
                text += "_"
            self.python[name] = text
            self._given.add(text)
        return self.python[name]

    def _hides(self, name: str, text: str, original: str = "") -> bool:
        name = name or original
        if text in _OURS or text in _WRITTEN or re.match(r"(geom|aes|ggplot|labs|theme)$", text):
            return True
        if text not in exported() and not hasattr(builtins, text):
            return False
        if is_helper(text) and text.isalpha() and self.whole and name not in self.called:
            return False
        # A variable of a formula keeps its name if it can, since R prints that name.
        is_spared = self.whole and name not in self.called and name in self.assignments
        return not (is_spared and text == name and name in self.in_formulas | _CUSTOMARY and text in exported())
