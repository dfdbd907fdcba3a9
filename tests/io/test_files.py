import gzip
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pyreg import DataError, DataWarning, PyregError, load, read_csv, read_table, readRDS
from pyreg.io.files import read_any
from pyreg.io.sources import read_text

pytestmark = pytest.mark.filterwarnings("error")

FIXTURES = Path(__file__).with_name("fixtures")
CLEAN = "Sale Price,rooms,town\n1200.5,3,Zürich\n980.25,,Málaga\n1.125,4,None\n"
EUROPEAN = CLEAN.replace(",", ";").replace(".", ",")


def saved(tmp_path, contents, name="houses.csv"):
    path = tmp_path / name
    path.write_bytes(contents if isinstance(contents, bytes) else contents.encode())
    return path


def assert_is_clean(frame):
    assert frame.index.tolist() == [1, 2, 3]
    assert frame.astype(object).where(frame.notna(), None).to_dict("list") == {
        "Sale.Price": [1200.5, 980.25, 1.125],
        "rooms": [3, None, 4],
        "town": ["Zürich", "Málaga", "None"],
    }


@pytest.mark.parametrize(
    "contents",
    [
        CLEAN,
        EUROPEAN,
        CLEAN.replace(",", ";"),
        CLEAN.replace(",", "\t"),
        EUROPEAN.replace(";", "\t"),
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace("\n", ",,\n"),
        CLEAN.replace("\n", ",\n").replace("town,", "town"),
        gzip.compress(CLEAN.encode(), mtime=0),
        *[CLEAN.encode(encoding) for encoding in ("utf-8-sig", "utf-16", "cp1252")],
    ],
)
def test_spreadsheet_forms_give_the_clean_frame(tmp_path, contents):
    assert_is_clean(read_csv(saved(tmp_path, contents)))


@pytest.mark.parametrize(
    ("contents", "message"),
    [
        ("House sales\n\n" + CLEAN, "line 3 as the header"),
        ("House sales,,\nMay,,\n" + CLEAN, "line 3 as the header"),
        ("sep=;\n" + EUROPEAN, "line 2 as the header"),
        (CLEAN.replace("Zürich\n", "Zürich\n,,\n") + ",,", "2 empty rows"),
    ],
)
def test_what_is_left_out_is_told(contents, message):
    with pytest.warns(DataWarning, match=message):
        assert_is_clean(read_csv(text=contents))


@pytest.mark.parametrize(
    ("contents", "message"),
    [
        ("x,y\n1,1\n2,?\n3,3\n4,4\n5,5", r"'y' was read as text.*'\?'"),
        ("x,y\n1, a\n2, b", "strip_white=True"),
        ("1.5,2\n3.5,4", "header=False"),
        ("x,y\n1,2\n3,4\n5", "last line"),
    ],
)
def test_doubtful_files_warn(contents, message):
    with pytest.warns(DataWarning, match=message):
        read_csv(text=contents)


@pytest.mark.parametrize(
    ("contents", "message"),
    [
        ("x\ty\n1,234\t1\n2,500\t2", "'1,234' on line 2 .* decimal or thousands"),
        ("x,y\n" + "1,2\n" * 300 + "1,2,3\n", "line 302 .* has 3 cells where 2"),
        ("x,y\n1,2\n1,2,3\n1,2\n", "line 3 .* has 3 cells where 2"),
        ('x,y\n1,"a\n2,b\n', "quote"),
        ("x,y\na,1,2\na,3,4\n", "row names .* repeat"),
        ("", "no lines"),
        (b"PK\x03\x04rest", "workbook"),
        (gzip.compress(CLEAN.encode(), mtime=0)[:20], "cut short"),
    ],
)
def test_unreadable_files_name_the_cause(tmp_path, contents, message):
    with pytest.raises(DataError, match=message):
        read_csv(saved(tmp_path, contents))


def test_a_second_separator_in_the_cells_does_not_mislead():
    assert read_csv(text="Price, EUR;n\n1,5;2\n2,5;3").to_dict("list") == {"Price..EUR": [1.5, 2.5], "n": [2, 3]}
    assert read_csv(text="tags\na;b\nc;d\ne;f")["tags"].tolist() == ["a;b", "c;d", "e;f"]
    assert read_csv(text="a;b,n\nx;y,1\nz;w,2")["n"].tolist() == [1, 2]


def test_a_missing_file_suggests_its_neighbour(tmp_path):
    saved(tmp_path, CLEAN)
    with pytest.raises(DataError, match=r"did you mean 'houses\.csv'"):
        read_csv(tmp_path / "house.csv")


def test_read_table_refuses_short_lines():
    with pytest.raises(DataError, match=r"line 3 .* fill=True"):
        read_table(text="a b\n1 2\n3\n", header=True)


def test_a_named_encoding_is_used(tmp_path):
    assert read_csv(saved(tmp_path, "город\nОмск\n".encode("cp1251")), fileEncoding="cp1251").loc[1, "город"] == "Омск"


def test_every_digit_survives():
    rng = np.random.default_rng(1)
    numbers = rng.normal(size=2000) * 10.0 ** rng.integers(-300, 300, 2000)
    assert (read_csv(text="\n".join(["x", *map(repr, numbers.tolist())]))["x"] == numbers).all()
    assert read_csv(text="id\n9007199254740993").loc[1, "id"] == 9007199254740993


def test_text_far_down_keeps_the_cells_above_as_written():
    column = read_csv(text="x,y\n" + "007,1\n" * 300 + ",1\nabc,1\n")["x"]
    assert column.iloc[[0, -2, -1]].tolist() == ["007", "", "abc"]


@given(st.text("a1.,;\t \"'#\n", max_size=25), st.sampled_from([read_csv, read_table]))
def test_any_text_gives_a_frame_or_a_pyreg_error(text, reader):
    try:
        with warnings.catch_warnings(action="ignore", category=DataWarning):
            frame = reader(text=text)
    except PyregError as error:
        assert "the input" in str(error)
    else:
        assert frame.columns.is_unique


def test_rds_keeps_types_and_missing_values():
    plots = readRDS(FIXTURES / "plots.rds")
    assert plots.index.tolist() == ["north", "east", "south"]
    assert plots.loc["east"].isna().tolist() == [True] * 5 + [False, True, True]
    assert plots.loc["north"].tolist()[:6] == [1 / 3, 4, True, "Zoë", "sand", "lo"]
    assert plots.loc["south", "farm"] == "NA"
    assert [str(plots[name].dtype) for name in ("plants", "wet")] == ["Int64", "boolean"]
    assert list(plots["soil"].cat.categories) == ["sand", "loam", "clay"]
    assert plots["dose"].cat.ordered
    assert plots.loc["south", "sown"] == pd.Timestamp("1969-12-31")
    assert str(plots.loc["north", "cut"]) == "2020-08-01 10:30:00+02:00"


def test_load_gives_every_object():
    with pytest.warns(DataWarning, match="read as None"):
        objects = load(FIXTURES / "workspace.RData")
    assert objects["counts"].index.tolist() == [4, 2]
    assert objects["nested"].to_dict("list") == {"id": [1, 2], "m.a": [1, 2], "m.b": [3, 4]}
    assert objects["grid"].loc["r2"].to_dict() == {"a": 2, "b": 4, "c": 6}
    assert objects["weights"].to_dict() == {"a": 1.5, "b": 2}
    assert objects["settings"]["size"].tolist() == [3]
    assert objects["square"] is None


def test_the_wrong_reader_points_to_the_right_one(tmp_path):
    with pytest.raises(DataError, match="use load"):
        readRDS(FIXTURES / "workspace.RData")
    with pytest.raises(DataError, match="try readRDS"):
        load(FIXTURES / "plots.rds")
    with pytest.raises(DataError, match="as an R data file"):
        readRDS(saved(tmp_path, CLEAN))


def test_read_any_goes_by_suffix(tmp_path):
    assert read_any(FIXTURES / "plots.rds").shape == (3, 8)
    assert_is_clean(read_any(saved(tmp_path, CLEAN.replace(",", "\t"), "houses.txt")))
    assert read_any(saved(tmp_path, "x  y\n1  2\n", "points.dat")).to_dict("list") == {"x": [1], "y": [2]}
    with pytest.raises(DataError, match="several data frames"), pytest.warns(DataWarning):
        read_any(FIXTURES / "workspace.RData")


@pytest.mark.parametrize("text", ["é", "x,y\n±°,µ\n", "1,2\n" * 3000 + "€", "coding: cp1252\nß"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "cp1252"])
def test_text_that_looks_like_noise_is_decoded(tmp_path, text, encoding):
    assert read_text(saved(tmp_path, text.encode(encoding)), None) == text


def test_encoding_names_the_files_encoding(tmp_path):
    path = saved(tmp_path, "town\nŁódź\n".encode("iso8859-2"))
    assert read_csv(path, encoding="latin2").loc[1, "town"] == "Łódź"
    with pytest.raises(DataError, match="in the encoding 'UTF-8'"):
        read_csv(path, encoding="UTF-8")


@pytest.mark.parametrize(
    ("as_is", "factors"),
    [(True, ""), (False, "ac"), ("a", "c"), (["c"], "a"), (3, "a"), ([1, 2], "c"), ([False, True], "ac"), ([], "ac")],
)
def test_as_is_keeps_text_from_becoming_factors(as_is, factors):
    frame = read_csv(text="a,b,c\nu,1,v", as_is=as_is)
    assert "".join(frame.select_dtypes("category")) == factors


@pytest.mark.parametrize("as_is", ["d", 0, 4])
def test_as_is_refuses_what_is_not_a_column(as_is):
    with pytest.raises(PyregError, match="from 1 to 3"):
        read_csv(text="a,b,c\nu,1,v", as_is=as_is)


def test_numeric_row_names_are_spelt_as_in_r():
    assert read_csv(text="id,y\n1,3\n2.5,4", row_names=1).index.tolist() == ["1", "2.5"]
    assert read_csv(text="id,y\n3000000001,3\n7.0,4", row_names=1).index.tolist() == [3000000001, 7]
