import pickle

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import pyreg as r

U, V = [4.2, 1.1, 7.5, 3.3, 9.1], [3.9, 2.2, 5.1, 4.8, 8.7]
FRAME = pd.DataFrame({"y": [*U, 2.0], "g": list("aabbcc")})


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: r.t_test([1.0]), "only 1 value"),
        (lambda: r.t_test([np.nan, np.nan]), "no values"),
        (lambda: r.t_test([0, 0, 0]), "essentially constant"),
        (lambda: r.t_test([1, 2, np.inf]), "infinite"),
        (lambda: r.t_test(FRAME["g"]), "should be numbers"),
        (lambda: r.t_test(U, V[:3], paired=True), "should pair up"),
        (lambda: r.t_test(U, paired=True), "both x and y"),
        (lambda: r.t_test(U, mu="3"), "one finite number"),
        (lambda: r.t_test(U, conf_level=95), "between 0 and 1"),
        (lambda: r.t_test(U, data=FRAME), "go with a formula"),
        (lambda: r.t_test("y ~ g", FRAME), "exactly 2 groups"),
        (lambda: r.t_test("y ~ g", FRAME, paired=True), "pair up"),
        (lambda: r.t_test("y ~ g", FRAME, subset=[1, 2, 3, 4]), "boolean mask"),
        (lambda: r.t_test("y ~ g", FRAME, subset=[True, False]), "2 values"),
        (lambda: r.t_test("~ y", FRAME), "like y ~ group"),
        (lambda: r.pairwise_t_test(U, list("aaaaa")), "at least 2 groups"),
        (lambda: r.pairwise_t_test(U, list("aabbb"), paired=True), "should pair up"),
        (lambda: r.pairwise_t_test(U, list("abcde")), "no standard deviation"),
        (lambda: r.cor_test(U), "two vectors"),
        (lambda: r.cor_test(U, [1] * 5), "is constant"),
        (lambda: r.cor_test([1, 2], [3, 4]), "at least 3"),
        (lambda: r.cor_test("y ~ g", FRAME), r"like ~ u \+ v"),
        (lambda: r.shapiro_test([1, 1, 1]), "are the same"),
        (lambda: r.shapiro_test(np.arange(5001)), "at most 5,000"),
        (lambda: r.chisq_test([3, -1]), "none negative"),
        (lambda: r.chisq_test([30, 10], p=[0.5, 0.6]), "rescale_p"),
        (lambda: r.chisq_test([[30, 10], [5, 9]], p=[0.5, 0.5]), "one vector"),
        (lambda: r.chisq_test(list("aaa"), list("abc")), "at least 2 levels"),
        (lambda: r.p_adjust([0.1, 2]), "between 0 and 1"),
        (lambda: r.p_adjust([0.1, 0.2], n=1), "at least 2"),
        (lambda: r.pnorm("1"), "should be a number"),
        (lambda: r.pt([1, 2, 3], [4, 5]), "one length"),
    ],
)
def test_bad_input_is_explained(call, message):
    with pytest.raises(r.PyregError, match=message):
        call()


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: r.cor_test([1, 1, 2, 3, 4], V, method="spearman"), "ties"),
        (lambda: r.chisq_test([2, 3]), "only 2.5"),
        (lambda: r.qnorm(1.5), "NaNs produced"),
        (lambda: r.dpois(1.5, 2), "whole number"),
    ],
)
def test_doubtful_input_warns(call, message):
    with pytest.warns(r.DataWarning, match=message):
        call()


def test_the_data_line_shows_the_callers_text():
    test = r.t_test(FRAME["y"], V)
    assert test.data_name == "FRAME$y and V"
    assert str(pickle.loads(pickle.dumps(test))) == str(test)


def test_a_mask_chooses_rows():
    test = r.t_test("y ~ g", FRAME, subset=FRAME["g"] != "b")
    assert test.p_value == r.t_test([4.2, 1.1], [9.1, 2.0]).p_value


def test_a_chi_squared_test_keeps_its_own_counts():
    counts = np.array([20.0, 30.0])
    test = r.chisq_test(counts)
    counts[0] = 0
    assert test.observed.tolist() == [20, 30]


def test_distributions_keep_labels():
    values = pd.Series([0.0, 1.0], index=["a", "b"])
    assert r.plogis(values).index.tolist() == r.qt(0.9, values + 1).index.tolist() == ["a", "b"]
    assert r.pnorm(values.to_frame("z")).columns.tolist() == ["z"]
    assert type(r.qtukey(0.9, 3, 10)) is float


@pytest.mark.parametrize(("q", "nmeans", "df"), [(3, 3, 2), (5, 50, 5), (6.5, 500, 100), (3, 4, 2000)])
def test_the_studentized_range_is_accurate_where_r_is_not(q, nmeans, df):
    p = r.ptukey(q, nmeans, df)
    assert p == pytest.approx(stats.studentized_range.cdf(q, nmeans, df), abs=1e-10)
    assert r.qtukey(p, nmeans, df) == pytest.approx(q, rel=1e-9)


def test_count_quantiles_invert_their_distributions():
    counts = np.arange(13)
    assert r.qbinom(r.pbinom(counts, 12, 0.4), 12, 0.4).tolist() == counts.tolist()
    assert r.qpois(r.ppois(counts, 3, lower_tail=False), 3, lower_tail=False).tolist() == counts.tolist()
