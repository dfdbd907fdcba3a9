import contextlib
import io
import json
import random
import subprocess
import sys
import time

import pytest

from pyreg import FormulaError, LimitError, PyregError, UnsupportedError, data, lm, port
from pyreg.porting.runtime.layers import smoother
from tests.porting import idioms
from tests.porting.random_programs import RECORDED, program


def printed(text):
    with contextlib.redirect_stdout(io.StringIO()) as out:
        exec(port(text).code, {"__name__": "__main__"})
    return out.getvalue()


def body(text):
    return port(text).code.partition("\n\n")[2].strip()


def test_random_programs_print_what_r_printed():
    recorded = json.loads(RECORDED.read_text())
    assert len(recorded) > 100
    assert [seed for seed, text in recorded.items() if printed(program(int(seed))).split() != text.split()] == []


@pytest.mark.parametrize(("r", "shown"), idioms.recorded(), ids=lambda x: x[:20])
def test_idioms_print_what_r_printed(r, shown):
    assert printed(r).split() == shown.split()


def test_a_formula_prints_as_one():
    assert printed("f <- y~x\nf").split() == ["y", "~", "x"]


def test_a_plot_is_drawn_without_an_option_of_appearance_that_pyreg_lacks():
    ported = port("plot(mpg ~ factor(cyl), mtcars, varwidth = TRUE, col = am + 1)")
    assert "# Drawn without R's varwidth" in ported.code
    assert 'plot("mpg ~ factor(cyl)", data=mtcars, col=mtcars["am"] + 1)' in ported.code


def test_pairs_prints_differences_of_means_and_draws_data():
    assert "L - M" in printed("pairs(emmeans::emmeans(lm(breaks ~ tension, warpbreaks), ~ tension))")
    assert printed("d <- rev(cars)\npairs(d)") == ""


def test_forcats_moves_and_renames_levels():
    text = "levels(fct_rev(fct_relevel(fct_recode(warpbreaks$tension, low = 'L'), 'H')))"
    assert printed(text).split() == ["[1]", '"M"', '"low"', '"H"']


def test_a_smoother_has_the_fit_and_limits_of_the_model():
    cars = data("cars")
    curve = smoother(lm, "y ~ poly(x, 2)")(cars.set_axis(["x", "y"], axis=1), [10, 20], {"se": True, "level": 0.9})
    wanted = lm("dist ~ poly(speed, 2)", cars).predict({"speed": [10, 20]}, interval="confidence", level=0.9)
    assert curve[["y", "ymin", "ymax"]].to_numpy() == pytest.approx(wanted.to_numpy())


def test_arbitrary_text_gives_python_or_a_pyreg_error():
    pieces = (
        "x y d lm c if else for in function return <- <<- = + - : ~ %>% $ [ [[ ] ( ) { } , 1 'a' ` \" # ... . ! NULL"
    )
    words = [*pieces.split(), "\n", "\0", "é", "\u2028", "filter(", "aes(", "`<-`(", "`if`(", "`[`(", "with(", "`for`("]
    words += ["`function`(", "select(", "list(", "data(", "summarise(", "`:`(", "`$`(", "`~`(", "x=", ")", ")", ")"]
    chance, ported = random.Random(1), 0
    for _ in range(6000):
        with contextlib.suppress(PyregError):
            compile(port(" ".join(chance.choices(words, k=chance.randint(1, 7)))).code, "port", "exec")
            ported += 1
    assert ported > 300


@pytest.mark.parametrize(
    ("r", "python"),
    [
        ("fit <- lm(dist ~ speed, data = cars)  # feet", 'fit = lm("dist ~ speed", data=cars)  # feet'),
        ("f <- glm(am ~ wt, family=binomial, mtcars)", 'glm("am ~ wt", family=binomial, data=mtcars)'),
        ("f <- lm(dist ~ speed, cars); predict(f, new=cars)", "predict(f, newdata=cars)"),
        ("f <- lm(dist ~ speed, cars); summary(f)$adj", "summary(f).adj_r_squared"),
        ("lambda <- 2; lm(dist ~ I(speed^lambda), cars)", '"dist ~ I(speed^lambda_)"'),
        ("sigma <- 2; c <- c(sigma, 1)", "c_ = c(sigma_, 1)"),
        ("library(MASS); library(ISLR2); dim(Boston)", 'data("Boston", package="ISLR2")'),
        ("2 -> a; b = -a^2", "a = 2\nb = -a**2"),
        ("> x <- c(1,\n+ 2)\n> x\n[1] 1 2", "x = c(1, 2)\nprint_(x)"),
        ("install.packages('car')", "# Not needed in Python"),
        ("ggplot(cars, aes(speed, log(dist))) + geom_point()", 'aes(x="speed", y="log(dist)")) + geom_point()'),
    ],
)
def test_reads_as_python(r, python):
    assert python in body(r)


@pytest.mark.parametrize(
    ("r", "shown"),
    [
        ("f <- function(x, n = length(x)) { if (n > 2) 'long' else 'short' }; f(1:3)", '[1] "long"'),
        ("k <- 1; f <- function() { k <- k + 1; k }; f(); k", "[1] 2 [1] 1"),
        ("k <- 1; f <- function() k <<- k + 1; f(); k", "[1] 2"),
        ("with(cars, mean(dist[speed > 20]))", "[1] 82.85714"),
        ("x.1 <- c(1, 2, 4); y <- c(2, 4, 8); names(coef(lm(y ~ x.1)))", '[1] "(Intercept)" "x.1"'),
        ("cars |> filter(speed > 23) %>% arrange(desc(dist)) %>% slice(1:2)", "speed dist 1 24 120 2 24 93"),
        ("out <- NULL; for (i in 1:2) out <- c(out, i); out", "[1] 1 2"),
        ("rbind(1:2, 3:4)[2, ]", "[1] 3 4"),
        ("d <- data.frame(a = 1:3); d$b[d$a == 1] <- 5; d$b", "[1] 5 NA NA"),
        ("data.frame(matrix(1:2, 1, dimnames = list(NULL, c('a', 'b'))))", "a b 1 1 2"),
        ("logLik(lm(dist ~ speed, cars))", "'log Lik.' -206.5784 (df=3)"),
        (
            "full_join(data.frame(k = c(3, 1)), data.frame(k = c(9, 3), y = 1:2), by = 'k')",
            "k y 1 3 2 2 1 NA 3 9 1",
        ),
        ("head(women, 2) %>% gather(k, v)", "k v 1 height 58 2 height 59 3 weight 115 4 weight 117"),
        ("mtcars %>% count(am)", "am n 1 0 19 2 1 13"),
        (
            "mtcars %>% group_by(am) %>% summarise(m = mean(mpg), n = n())",
            "# A tibble: 2 × 3 am m n <dbl> <dbl> <int> 1 0 17.1 19 2 1 24.4 13",
        ),
    ],
)
def test_keeps_the_meaning(r, shown):
    assert printed(r).split() == shown.split()


def test_what_is_not_ported_is_reported_and_leaves_no_older_value():
    text = "x <- 1\nx <- no_such(2)\nsystem('touch made')\nx + 1"
    assert [(left.line, left.text) for left in port(text).not_ported] == [
        (2, "x <- no_such(2)"),
        (3, "system('touch made')"),
    ]
    assert port(text).report.startswith("2 of 4 statements ported")
    with pytest.raises(UnsupportedError, match="line 2"):
        printed(text)


def test_text_stays_text():
    assert printed('no_such("a\rprint(1)\x0cprint(2)\nprint(3)")\ncat("\\"); print(4) #")') == '"); print(4) #'


def test_a_syntax_error_names_its_line():
    with pytest.raises(FormulaError, match="line 5"):
        port("Prose\n\n```{r}\nx <- 1\ny <- )\n```")


def test_an_assignment_is_no_comparison():
    with pytest.raises(FormulaError, match="assignment"):
        lm("y ~ x", {"x": [1, 2], "y": [1, 2]}, subset="x<-1")


@pytest.mark.parametrize("text", ["x\n" * 1_000_001, "(" * 10_000, "x" + "[1]" * 10_000, "-" * 10_000], ids=len)
def test_input_past_the_limits_is_refused(text):
    with pytest.raises(LimitError):
        port(text)


def test_a_thousand_lines_take_under_a_second():
    text = "\n".join(map(program, range(91)))
    start = time.process_time()
    assert port(text).statements > 1000
    assert time.process_time() - start < 1


def test_the_command_writes_a_notebook(tmp_path):
    nbformat = pytest.importorskip("nbformat")
    source, target = tmp_path / "lab.Rmd", tmp_path / "lab.ipynb"
    source.write_text("---\ntitle: Lab\n---\nSome *prose*.\n\n```{r fit}\nlm(dist ~ speed, cars)\n```\n")
    done = subprocess.run([sys.executable, "-m", "pyreg", "port", source, "-o", target], capture_output=True, text=True)
    assert done.stderr == "1 of 1 statements ported\n"
    prose, _, code = nbformat.read(target, 4).cells
    assert (prose.cell_type, prose.source) == ("markdown", "# Lab\n\nSome *prose*.")
    assert code.source == 'cars = data("cars")\nlm("dist ~ speed", cars)'


def test_the_magic_shows_and_runs_each_cell(tmp_path):
    pytest.importorskip("IPython")
    script = f"""
import sys
from IPython import InteractiveShell
shell = InteractiveShell.instance(ipython_dir={str(tmp_path)!r})
import pyreg
assert "pyreg.porting.porter" not in sys.modules
shell.run_cell_magic("port", "", "df <- c(5, 6)")
shell.run_cell_magic("port", "", "df[-1]")
"""
    shown = subprocess.check_output([sys.executable, "-c", script], text=True)
    assert shown.split("\n\n") == ["df_ = c(5, 6)", "print_(R(df_)[-1])", "[1] 6\n"]


def test_lmertest_adds_p_values_to_the_fits_that_follow_it():
    fit = "m <- lmer(Reaction ~ Days + (1 | Subject), sleepstudy)\nsummary(m)\nanova(m)\nanova(m, m)"
    assert port(f"library(lmerTest)\n{fit}").code.count('m, ddf="Satterthwaite")') == 2
    assert "ddf" not in port(f"library(lme4)\n{fit}").code


def test_plot_of_null_sets_up_the_axes():
    assert printed("plot(NULL, xlim = c(0, 2), ylim = c(1, 3))\npar('usr')").split()[1:] == [
        "-0.08",
        "2.08",
        "0.92",
        "3.08",
    ]


def test_only_a_script_that_draws_shows_its_plots():
    assert "plt.show()" in port("termplot(lm(dist ~ speed, cars))").code
    assert "plt" not in port('options(digits = 3)\nwrite.csv(cars, "cars.csv")').code


def test_the_last_value_is_refused():
    assert "NOT PORTED" in port("1 + 1\nmean(.Last.value)").code
