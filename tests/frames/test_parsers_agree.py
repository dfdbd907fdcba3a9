import random
import warnings

import pandas as pd
import pytest

from pyreg import DataError, PyregError, read_csv
from pyreg.frames import delimited

KINDS = [
    ["1", "-2", "+3", "007", "NA", ""],
    ["1.5", "2", "-.5", "1e3", "5.", "NA", "", "0.1234567890123456789"],
    ["3000000000", "1", "9007199254740993", "99999999999999999999", ""],
    ["a", '"b,c"', "", "NA", '"NA"', " d", '"e""f"', 'g"h', "é"],
    ["TRUE", "F", "", "NA"],
    ["1", "2", "3", "4", "5", "6", '"7"', " 8", "-", "1e", "Inf", "1_0", '"open'],
    ["", "NA"],
]


def outcome(text, **options):
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        try:
            return read_csv(text=text, **options), [str(each.message) for each in caught]
        except PyregError as error:
            return pd.DataFrame(), [str(error)]


def test_a_small_file_reads_the_same_with_and_without_pandas(monkeypatch):
    draw, cases = random.Random(1), []
    for _ in range(300):
        kinds = draw.choices(KINDS, k=draw.randint(2, 4))
        rows = [",".join(map(draw.choice, kinds)) for _ in range(draw.choice([1, 2, 5, 30]))]
        text = "\n".join([",".join("abcd"[: len(kinds)]), *rows]) + draw.choice(["", "\n", "\n\n"])
        cases.append((text, draw.choice([{}, {}, {"na_strings": ["-", "1"]}, {"row_names": 1}, {"header": False}])))
    quick = [outcome(text, **options) for text, options in cases]
    monkeypatch.setattr(delimited, "split_columns", lambda *_: None)
    for (text, options), (frame, messages) in zip(cases, quick, strict=True):
        wanted, wanted_messages = outcome(text, **options)
        assert messages == wanted_messages, text
        pd.testing.assert_frame_equal(frame, wanted, check_exact=True, obj=text)


def test_a_column_may_change_its_type_late_in_a_large_file():
    lines = ["a,b,c,d,e,f,g,h", *["1,2,3,,5,6,,8"] * 70_000, "1.5,x,NA,4,5,6,2.5,9007199254740993"]
    frame, messages = outcome("\n".join(lines))
    assert [dtype.kind for dtype in frame.dtypes] == list("fOiiiifi")
    assert frame.iloc[[0, -1]][["a", "b", "h"]].to_numpy().tolist() == [[1, "2", 8], [1.5, "x", 9007199254740993]]
    assert not messages


@pytest.mark.parametrize("row", [65_535, 65_536])
def test_a_long_line_is_caught_where_pandas_starts_a_new_chunk(row):
    lines = ["1,2,3,4,5,6,7,8"] * 66_000
    lines[row] += ",9"
    with pytest.raises(DataError, match=f"line {row + 1} .* 9 cells"):
        read_csv(text="\n".join(lines), header=False)
