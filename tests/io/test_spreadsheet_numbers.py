"""Formatted numbers, totals and spoilt columns."""

import pytest

from pyreg import DataError, DataWarning, data_frame, lm, read_csv

pytestmark = pytest.mark.filterwarnings("error")


def sheet(cells, sep=","):
    return f"x{sep}y\n" + "".join(f'"{cell}"{sep}{i * i % 7}\n' for i, cell in enumerate(cells))


@pytest.mark.parametrize(
    ("cells", "sep", "numbers"),
    [
        (["1,650.5", "12,280", "910"], ",", [1650.5, 12280, 910]),
        (["1,650,000", "12,280"], ",", [1650000, 12280]),
        (["$1,650", "-$3", "$-4", "($5.50)", " $ 6 "], ",", [1650, -3, -4, -5.5, 6]),
        (["12 871,85 €", "1\u202f000 €", "−2,5 €"], ";", [12871.85, 1000, -2.5]),
        (["1.650,5", "12.280"], ";", [1650.5, 12280]),
        (["1,650.5", "12,280"], ";", [1650.5, 12280]),
        (["２３", "4"], ",", [23, 4]),
        (["1'650.5", "3"], "\t", [1650.5, 3]),
    ],
)
def test_formatted_numbers_are_read(cells, sep, numbers):
    assert read_csv(text=sheet(cells, sep))["x"].tolist() == numbers


def test_another_column_or_dec_settles_what_a_comma_means():
    assert read_csv(text='x,y\n"1,650",2.5\n"2,125",3')["x"].tolist() == [1650, 2125]
    assert read_csv(text=sheet(["1,650", "2,125"]), dec=".")["x"].tolist() == [1650, 2125]
    assert read_csv(text=sheet(["1,650", "2,125"]), dec=",")["x"].tolist() == [1.65, 2.125]
    assert read_csv(text=sheet(["$1", "$2"]), colClasses={"x": "character"})["x"].tolist() == ["$1", "$2"]


def test_one_column_of_decimal_commas_is_not_taken_for_row_names():
    with pytest.raises(DataError, match="decimal commas"):
        read_csv(text="price\n1,5\n2,7")
    assert read_csv(text="price\n1,5\n2,7", sep=";")["price"].tolist() == [1.5, 2.7]
    assert read_csv(text='"price"\n"1",5\n"2",7')["price"].tolist() == [5, 7]


@pytest.mark.parametrize("factors", [False, True])
@pytest.mark.parametrize(
    ("cells", "cause"),
    [
        (["22.6", "#DIV/0!", "55.6"], "#DIV/0!"),
        (["1", "2", "?", "1"], "na_strings="),
        (["120", "135", "l50", "170"], "l50"),
        (["1,650", "2,125", "3,001"], "dec="),
        (["$12.5", "€13.1", "$14"], "€13.1"),
        (["12%", "13%", "47%"], "12%"),
        (["12 kg", "13.5 kg", "47 kg"], "units"),
        (["21°C", "19°C", "23°C"], "units"),
        (["kg", "4", "6", "8", "4"], "second header row"),
        (["-", "4.2", "6.1"], "second header row"),
        (["<0.1", "0.37", "1.42"], "<0.1"),
    ],
)
def test_a_spoilt_column_is_named_and_never_fitted(cells, cause, factors):
    with pytest.warns(DataWarning, match=cause):
        frame = read_csv(text=sheet(cells), stringsAsFactors=factors)
    for formula in ("y ~ x", "x ~ y"):
        with pytest.raises(DataError, match=cause):
            lm(formula, frame)


@pytest.mark.parametrize(
    "labels",
    ["0 1 2 3+", "10mg 25mg 50mg", "1st 2nd 3rd", "7a 7b 8a 8b", "K 1 2 3", "1 2 other", "0.5 1 2", "<18 18-24 25-34"],
)
def test_a_few_labels_with_digits_are_a_factor(labels):
    cells = labels.split() * 2
    assert lm("y ~ x", data_frame(x=cells, y=range(len(cells)))).rank == len(cells) // 2


SHOPS = "shop,spend,sales\n1,1.5,10\n2,2.5,14\n3,4,21\n4,3,15\n"


@pytest.mark.parametrize("last", ["Total,11,60", "Grand total:,,60", ",11,60", "Yhteensä,11,60", "SUM,$11.00,60\n\n"])
@pytest.mark.parametrize("options", [{}, {"row_names": 1}])
def test_a_last_row_of_totals_is_left_out(last, options):
    with pytest.warns(DataWarning, match="holds totals; nrows=5 keeps it"):
        frame = read_csv(text=SHOPS + last, **options)
    assert frame.equals(read_csv(text=SHOPS, **options))


def test_a_row_that_only_resembles_totals_is_kept():
    assert len(read_csv(text="a,b\n1,1\n2,2\n3,3\n6,6")) == 4
    assert len(read_csv(text="g,a\nu,1\nv,2\nw,3\nz,6")) == 4
    assert len(read_csv(text="g,a\nu,1\nv,2\nTotal,3", nrows=3)) == 3
    with pytest.warns(DataWarning, match="was kept"):
        assert len(read_csv(text="firm,a\nShell,1\nBP,2\nTotal,7")) == 3
