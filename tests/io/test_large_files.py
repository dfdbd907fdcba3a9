import pytest

from pyreg import DataError, read_csv

pytestmark = pytest.mark.filterwarnings("error")


def test_a_column_may_change_its_type_late_in_a_large_file():
    lines = ["a,b,c,d,e,f,g,h", *["1,2,3,,5,6,,8"] * 70_000, "1.5,x,NA,4,5,6,2.5,9007199254740993"]
    frame = read_csv(text="\n".join(lines))
    assert [dtype.kind for dtype in frame.dtypes] == list("fOiiiifi")
    assert frame.iloc[[0, -1]][["a", "b", "h"]].to_numpy().tolist() == [[1, "2", 8], [1.5, "x", 9007199254740993]]


@pytest.mark.parametrize("row", [65_535, 65_536])
def test_a_long_line_is_caught_far_down(row):
    lines = ["1,2,3,4,5,6,7,8"] * 66_000
    lines[row] += ",9"
    with pytest.raises(DataError, match=f"line {row + 1} .* 9 cells"):
        read_csv(text="\n".join(lines), header=False)
