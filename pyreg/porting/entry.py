"""`port` and the `%%port` magic, which load the porter when they are first used."""

import sys
from typing import TYPE_CHECKING, Any

from pyreg.base.arguments import checked
from pyreg.base.errors import ArgumentError
from pyreg.base.type_names import type_name

if TYPE_CHECKING:
    from pyreg.porting.writing.ported import Port


@checked
def port(text: str) -> "Port":
    """Translate R code, R Markdown or a console transcript to Python. Nothing is run.

    The result prints as the script, which is its `code`; `report` tells what did not come over, and `save` writes a
    `.py` or `.ipynb` file.

    >>> port("fit <- lm(dist ~ speed, data = cars)  # feet")
    from pyreg import *
    <BLANKLINE>
    cars = data("cars")
    fit = lm("dist ~ speed", data=cars)  # feet
    """
    if not isinstance(text, str):
        raise ArgumentError(f"port takes R code as text, not a {type_name(text)}; for a file, pass its read_text()")
    from pyreg.porting.porter import Porter

    return Porter().port(text)


def register_magic(shell: Any) -> None:
    """Give an IPython shell `%%port`."""
    porters: list[Any] = []

    def magic(line: str, cell: str) -> None:
        """Show the Python for a cell of R, and run it."""
        from pyreg.porting.porter import Porter

        if line.strip():
            raise ArgumentError("%%port takes no options; the R code starts on the next line")
        porters[:] = porters or [Porter(whole=False)]
        ported = porters[0].port(cell)
        print("\n\n".join(each.text for each in ported.cells[1:]), end="\n\n")
        if ported.not_ported:
            print(ported.report, file=sys.stderr)
        # The reader's own variables, such as df, outlive the import of pyreg's names.
        package = sys.modules["pyreg"]
        for name in package.__all__:
            shell.user_ns.setdefault(name, getattr(package, name))
        shell.ex(ported.code.replace("from pyreg import *\n", "", 1))

    shell.register_magic_function(magic, "cell", "port")


if "IPython" in sys.modules and (_shell := getattr(sys.modules["IPython"], "get_ipython", lambda: None)()):
    register_magic(_shell)
