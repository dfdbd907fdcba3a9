import contextlib
import random

import pytest

from pyreg import PyregError, port
from pyreg.porting.porter import Porter  # noqa: F401  (registers the rules)
from pyreg.porting.translating.context import RULES
from tests.porting.test_port import body, printed


@pytest.mark.parametrize(
    ("r", "python"),
    [
        ("cars %>% mutate(fast = ifelse(speed > 9, 1, 0))", 'ifelse(d["speed"] > 9, 1.0, 0.0)'),
        ("fits <- map(parts, ~ lm(y ~ z, data = .x))", 'map_(parts, lambda x: lm("y ~ z", data=x))'),
        ("kable(cars) %>% kable_styling()", "# The table is shown without kableExtra's kable_styling()\nprint_(kable("),
        ("ggplot(iris, aes(Petal.Width, Species)) + geom_boxplot()", 'aes(y="Petal.Width", x="Species")'),
        ("ggplot(iris, aes(y = Species)) + geom_bar() + xlab('n')", 'ylab("n") + coord_flip()'),
        ("theme(legend.key.size = unit(1, 'cm'))", "theme()"),
        ("GGally::ggpairs(iris)", "pairs_panels(iris)"),
    ],
)
def test_reads_as_python(r, python):
    assert python in body(r)


@pytest.mark.parametrize(
    "r",
    [
        "f <- function(d, v) summarise(d, m = mean({{ v }}))",
        "summarise(unknown, across(everything(), mean), r = a / b)",
        "nest(cars, a = speed, b = dist)",
        "fill(unknown, everything())",
    ],
)
def test_what_might_differ_is_refused(r):
    assert port(r).not_ported


def test_a_pipe_computes_its_source_once():
    assert printed("set.seed(1); rnorm(3) %>% identical(., .)") == "[1] TRUE\n"


def test_odd_arguments_give_python_or_a_reason():
    functions = sorted(name for name, rule in RULES.items() if ".tidyverse." in rule.__module__ and " " not in name)
    pieces = [
        "cars",
        "x",
        "1",
        "'a'",
        "~.x",
        "a = 1",
        "c()",
        "-x",
        "aes()",
        "across()",
        ".by = x",
        "list()",
        "",
        "NULL",
    ]
    chance = random.Random(1)
    for function in functions * 8:
        text = f"`{function}`({', '.join(chance.choices(pieces, k=chance.randint(0, 4)))})"
        with contextlib.suppress(PyregError):
            compile(port(text).code, "port", "exec")
