"""Rewrite vignettes/reference.md and redraw vignettes/figures/: `python -m tests.manual_tools`.

The picture `figures/NAME.png` of a page is the Figure that the page's own code calls NAME.
"""

import contextlib
import doctest
import inspect
import io
import re
import tempfile
import textwrap
import warnings
from pathlib import Path

import pyreg

ROOT = Path(__file__).parent.parent
MANUAL = ROOT / "vignettes"
REFERENCE = MANUAL / "reference.md"

# A name goes under the topic with the longest prefix of its module.
TOPICS = {
    "Models": "models",
    "Families and loss functions": "numerics models.rlm.solver",
    "Verbs": "generics",
    "Guidance": "guidance",
    "Inference": "inference",
    "Diagnostics": "inference.influence inference.sandwich htests.assumptions",
    "Selection and resampling": "validation inference.stepwise",
    "Scoring predictions": "validation.metrics validation.roc",
    "Plots": "plots inference.fit_plots",
    "Formulas and factors": "language design",
    "Data": "io",
    "Base R": "rbase",
    "Classical tests": "htests",
    "Distributions and random numbers": "distributions",
    "Printing and export": "report",
    "Porting": "porting",
    "Errors and warnings": "base",
}

PREFACE = """# Reference

Every name that `from pyreg import *` gives. `help(name)` adds an example. This page is generated from the docstrings
by `python -m tests.manual_tools`."""


def run_page(page):
    """Run a page's pycon blocks in one namespace and a temporary directory. Gives the namespace and the mismatches."""
    lines, inside = [], False
    for line in page.read_text(encoding="utf-8").splitlines():
        if line.strip().startswith("```"):
            inside = line.strip() == "```pycon"
            lines.append("")
        elif inside:  # The fence ends an output, so a page may show a blank line as a blank line.
            lines.append(line if line.strip() else "<BLANKLINE>")
        else:  # Prose is blanked, not dropped, so that a mismatch cites the page's line.
            lines.append("")
    test = doctest.DocTestParser().get_doctest("\n".join(lines), {"__name__": "__main__"}, page.name, str(page), 0)
    report = io.StringIO()
    runner = doctest.DocTestRunner(verbose=False, optionflags=doctest.NORMALIZE_WHITESPACE)
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder), warnings.catch_warnings():
        warnings.simplefilter("ignore", pyreg.PyregWarning)
        runner.run(test, out=report.write, clear_globs=False)
    return test.globs, report.getvalue()


def topic_of(value):
    module = value.__module__.removeprefix("pyreg.")
    matches = [(len(p), topic) for topic, prefixes in TOPICS.items() for p in prefixes.split() if module.startswith(p)]
    if not matches:
        raise LookupError(f"add the module {module!r} to TOPICS")
    return max(matches)[1]


def signature_of(value):
    if inspect.isclass(value) and issubclass(value, Exception):
        return f"class {value.__name__}({', '.join(base.__name__ for base in value.__bases__)})"
    parameters = [p.replace(annotation=p.empty) for p in inspect.signature(value).parameters.values()]
    text = re.sub(r"<(?:function|ufunc) '?(\w+)[^>]*>", r"\1", str(inspect.Signature(parameters)))
    return textwrap.fill(value.__name__ + text, 110, subsequent_indent="    ", break_on_hyphens=False)


def entry(value, names):
    parts = doctest.DocTestParser().parse(inspect.getdoc(value))
    prose = "\n\n".join(part.strip() for part in parts if isinstance(part, str) and part.strip())
    # Outside code spans, a docstring's *, < and $ are plain text, not Markdown.
    prose = re.sub(r"(`[^`]*`)|[*<$]", lambda found: found[1] or "\\" + found[0], prose)
    aliases = ", ".join(f"`{name}`" for name in names if name != value.__name__)
    if aliases:
        prose += f" Also called {aliases}."
    return f"### {value.__name__}\n```python\n{signature_of(value)}\n```\n{prose}"


def reference():
    names = {}
    for name in sorted(set(pyreg.__all__), key=lambda name: (name.lower(), name)):
        names.setdefault(getattr(pyreg, name), []).append(name)
    values = sorted(names, key=lambda value: value.__name__.lower())
    contents, sections = ["| Topic | Names |", "|---|---|"], []
    for topic in TOPICS:
        members = [value for value in values if topic_of(value) == topic]
        listed = " ".join(f"`{value.__name__}`" for value in members)
        contents.append(f"| [{topic}](#{topic.lower().replace(' ', '-')}) | {listed} |")
        sections += [f"## {topic}", *(entry(value, names[value]) for value in members)]
    return "\n\n".join([PREFACE, "\n".join(contents), *sections]) + "\n"


def redraw(page):
    from PIL import Image

    names = re.findall(r"!\[[^]]*\]\(figures/(\w+)\.png\)", page.read_text(encoding="utf-8"))
    if not names:
        return
    namespace, mismatches = run_page(page)
    if mismatches:
        raise SystemExit(mismatches)
    for name in names:
        drawn = io.BytesIO()
        namespace[name].savefig(drawn, format="png", dpi=90, facecolor="white")
        # A palette makes the file a third of the size.
        Image.open(drawn).convert("RGB").quantize(256).save(MANUAL / "figures" / f"{name}.png", optimize=True)


def main():
    import matplotlib

    matplotlib.use("Agg")
    REFERENCE.write_text(reference(), encoding="utf-8")
    (MANUAL / "figures").mkdir(exist_ok=True)
    for page in sorted(MANUAL.glob("*.md")):
        redraw(page)


if __name__ == "__main__":
    main()
