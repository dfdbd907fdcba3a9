import copy
import pickle
from html.parser import HTMLParser
from math import nan

import pandas as pd
import pytest

from pyreg.base.errors import UnsupportedError
from pyreg.report.base import Report, as_html, as_latex, as_markdown
from pyreg.report.coefficients import coefficient_lines
from pyreg.report.htest import HTest
from pyreg.report.layout import frame_lines
from pyreg.report.numbers import UNDEFINED, format_numbers
from pyreg.report.tables import AnovaTable, RFrame, RMatrix

AWKWARD = "<b>a|b_c & *d* $e$ [f](g) \\h</b>"


def anova_table(term="x"):
    columns = {"Df": [1, 27], "Sum Sq": [847.7252, 160.7776], "F value": [142.36, nan], "Pr(>F)": [2.8e-12, nan]}
    return AnovaTable.of(columns, [term, "Residuals"], ["Analysis of Variance Table\n", f"Response: {term}"])


class Note(Report):
    def __init__(self, *text):
        self.text = list(text)

    def lines(self):
        return self.text


class Page(HTMLParser):
    def __init__(self, markup):
        super().__init__()
        self.tags, self.texts = set(), []
        self.feed(markup)

    def handle_starttag(self, tag, attrs):
        self.tags.add(tag)

    def handle_data(self, data):
        self.texts.append(data.strip())


@pytest.mark.parametrize(
    "report",
    [
        anova_table(AWKWARD),
        Note(AWKWARD),
        HTest(method=AWKWARD, data_name=AWKWARD, estimate={AWKWARD: 1.0}),
        pd.DataFrame({AWKWARD: [AWKWARD]}, index=[AWKWARD]),
        pd.Series([1.5], index=[AWKWARD], name=AWKWARD),
    ],
    ids=lambda report: type(report).__name__,
)
def test_users_text_stays_text(report):
    page = Page(as_html(report))
    assert "b" not in page.tags
    assert any(AWKWARD in text for text in page.texts)
    assert r"&lt;b&gt;a\|b\_c &amp; \*d\* \$e\$ \[f\](g) \\h&lt;/b&gt;" in as_markdown(report)
    assert r"a\textbar{}b\_c \& {*}d{*} \$e\$ {[}f{]}(g) \textbackslash{}h" in as_latex(report)


def test_text_cannot_leave_its_block_or_row():
    assert as_markdown(Note("  a  b", "```")) == "````\n  a  b\n```\n````"
    assert as_markdown(Note("- a", "1. b", "===")) == "\\- a  \n1\\. b  \n\\==="
    assert len(as_markdown(pd.DataFrame({"x": ["one\ntwo"]})).splitlines()) == 3


def test_html_has_the_printed_digits_and_no_colours():
    markup = anova_table()._repr_html_()
    assert {"847.73", "2.8e-12", "***"} <= set(Page(markup).texts)
    assert "#" not in markup and "rgb" not in markup


@pytest.mark.parametrize("export", [as_html, as_markdown, as_latex])
def test_exports_take_empty_tables_and_refuse_other_things(export):
    assert "column" in export(pd.DataFrame({"column": []}))
    assert isinstance(export(pd.DataFrame()), str)
    with pytest.raises(UnsupportedError, match="cannot export a list"):
        export([1, 2])


@pytest.mark.parametrize("duplicate", [lambda x: pickle.loads(pickle.dumps(x)), copy.deepcopy, copy.copy])
def test_a_copy_of_a_table_prints_the_same(duplicate):
    table = anova_table()
    twin = duplicate(table)
    assert str(twin) == str(table)
    twin.iloc[0, 0] = 5
    assert table.iloc[0, 0] == 1


@pytest.mark.parametrize("table", [anova_table(), RFrame({"Df": [1.0, 2.0]}), RMatrix({"Df": [1.0, 2.0]})])
def test_results_from_a_table_are_frames_and_vectors(table):
    for result in (table * 2, table.iloc[:1], table[["Df"]], table.T, table.round(1)):
        assert isinstance(result, pd.DataFrame) and not isinstance(result, AnovaTable)
    assert isinstance(table["Df"], pd.Series) and "dtype" not in str(table["Df"])
    assert table.to_html(index=False) == pd.DataFrame(table).to_html(index=False)


def test_a_table_prints_what_it_now_holds():
    table = anova_table()
    table["note"] = ["kept", "left"]
    assert "kept" in str(table)


def test_undefined_differs_from_missing():
    assert format_numbers([1.5, nan, UNDEFINED]) == ["1.5", " NA", "NaN"]
    table = pickle.loads(pickle.dumps(AnovaTable.of({"Mean Sq": [UNDEFINED, nan]}, "ab", [])))
    assert table.lines() == ["  Mean Sq", "a     NaN", "b        "]


def test_aliased_rows_are_na_among_nans():
    rows = [[2.0, nan, nan, nan], [nan] * 4]
    lines = coefficient_lines("ab", ["Estimate", "SE", "t", "p"], rows, na="NaN", aliased=[False, True])
    assert [line.split() for line in lines[1:]] == [["a", "2", "NaN", "NaN", "NaN"], ["b", "NA", "NA", "NA", "NA"]]


def test_a_long_frame_is_cut_short():
    frame = RFrame({"a": range(60_000), "b": 1.5})
    assert frame_lines(frame)[-1].endswith("omitted 59500 rows ]")
    assert frame._repr_html_().count("<tr") < 100
