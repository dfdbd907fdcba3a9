"""The options and files of tables for a paper."""

import numpy as np
import pandas as pd
import pytest

import pyreg as r
from pyreg.base.errors import PyregError

ODD = r"50% & <b>x_1</b> \input{a} #$"


@pytest.fixture
def fits():
    cars = r.data("mtcars")
    return pd.Series({"a": r.glm("am ~ wt", r.binomial, cars), "b": r.glm("am ~ wt + hp", r.binomial, cars)})


def test_odds_ratios_with_stars_and_intervals(fits):
    table = r.compare(fits, k=0, stars=True, conf_int=True, exponentiate=True, digits=3, rename={"wt": "W"}, omit="Int")
    low, high = np.exp(r.confint_default(fits["a"]).loc["wt"])
    assert table.lines()[3].split()[:2] == ["W", "0.018**"]
    assert f"[{low:.3f}, {high:.3f}]" in table.lines()[4]
    assert "Intercept" not in str(table)
    assert "0.018$^{**}$" in table.to_latex()


def test_a_wide_factor_takes_one_row():
    chicks = r.data("ChickWeight")
    small, wide = r.lm("weight ~ Time", chicks), r.lm("weight ~ Time + Chick", chicks)
    assert [line.split() for line in r.compare(small, wide, k=0).lines() if line.startswith("Chick")] == [
        ["Chick", "Yes"]
    ]
    assert len(r.compare(small, wide, k=0, fold=None).lines()) > 100


def test_notes_are_whole_sentences_in_exports(fits):
    table = r.compare(fits["a"], r.lm("mpg ~ wt", r.data("mtcars")), k=0)
    note = "Nothing is ranked, because the models have different responses (am, mpg)."
    assert all(note in text for text in (table.to_markdown(), table.to_html(), table.to_latex()))


def test_the_users_text_stays_text_in_every_file(fits, tmp_path):
    docx = pytest.importorskip("docx")
    for table in (
        r.compare(fits, k=0, rename={"wt": ODD}, caption=ODD, label="tab:a"),
        r.stargazer(*fits, covariate_labels=ODD, title=ODD, notes=ODD),
        r.kable(r.data_frame(x=[ODD]), caption=ODD),
    ):
        assert "<b>" not in table.to_html() + table.to_markdown()
        assert r"\input" not in table.to_latex()
        table.save(tmp_path / "t.docx")
        document = docx.Document(tmp_path / "t.docx")
        assert document.paragraphs[0].text == ODD
        assert ODD in [row.cells[0].text for row in document.tables[0].rows]


@pytest.mark.parametrize(
    "options",
    [{"stars": "yes"}, {"omit": "zz"}, {"rename": {"w": "x"}}, {"label": "a}b"}, {"digits": -1}, {"conf_level": 0.9}],
)
def test_bad_options_are_named(fits, options):
    with pytest.raises(PyregError, match=next(iter(options))):
        r.compare(fits, k=0, **options)


def test_tidy_rounds_only_its_exports(fits):
    table = r.tidy(fits["a"])
    assert table["estimate"].iloc[1] == r.coef(fits["a"])["wt"]
    assert table.to_markdown().split("\n")[-1].replace("|", "").split() == ["wt", "-4.02", "1.44", "-2.80", "0.005"]
