"""Arguments that meet row by row must agree in order, and an argument that would do nothing is refused."""

import pytest

import pyreg as r

cars = r.data("mtcars")
other = cars.sort_values("qsec")
fit = r.lm("mpg ~ wt", cars)
partial_fit = r.lm("mpg ~ wt", cars, subset="cyl > 4")
pytestmark = pytest.mark.filterwarnings("ignore::pyreg.DataWarning")


@pytest.mark.parametrize(
    "call",
    [
        lambda d: r.t_test(cars.mpg, d.hp, paired=True),
        lambda d: r.cor_test(cars.mpg, d.hp),
        lambda d: r.chisq_test(cars.am, d.vs),
        lambda d: r.chisq_test(cars.carb, p=d.hp, rescale_p=True),
        lambda d: r.pairwise_t_test(cars.mpg, d.cyl),
        lambda d: r.leveneTest(cars.mpg, d.cyl),
        lambda d: r.dwtest(fit, order_by=d.hp),
        lambda d: r.bgtest(partial_fit, order_by=d.hp),
        lambda d: r.bgtest(partial_fit, order_by=d.hp[d.cyl > 4]),
        lambda d: r.dwtest(fit, order_by="~ hp", data=d),
        lambda d: r.bptest(fit, "~ hp", data=d),
        lambda d: r.vcovCL(fit, d[["cyl", "gear"]]),
        lambda d: r.augment(fit, data=d),
        lambda d: r.roc(cars.am, d.mpg),
        lambda d: r.roc_test(cars.am.to_numpy(), cars.wt, d.hp),
        lambda d: r.conf_mat(cars.am, d.vs),
        lambda d: r.mse(cars.mpg, d.hp),
        lambda d: r.mae(cars.mpg, cars.hp, d.wt),
        lambda d: r.cross_validate(partial_fit, group=d.carb),
        lambda d: r.cross_validate(fit, k=3, time=d.hp),
        lambda d: r.knn(cars[["wt"]], cars[["wt"]], d.am),
        lambda d: r.naive_bayes(cars[["wt"]], d.am > 0),
        lambda d: r.boot(cars, lambda rows, i: rows.mpg.iloc[i].mean(), 5, strata=d.am),
    ],
)
def test_the_same_labels_in_another_order_are_refused(call):
    call(cars)
    with pytest.raises(r.DataError, match="another order"):
        call(other)


def test_samples_that_do_not_pair_up_may_come_in_any_order():
    assert r.t_test(cars.mpg, other.hp).p_value == pytest.approx(r.t_test(cars.mpg, cars.hp).p_value)


@pytest.mark.parametrize(
    ("call", "name"),
    [
        (lambda: r.t_test(cars.mpg, var_equal=True), "var_equal"),
        (lambda: r.t_test("mpg ~ 1", cars, var_equal=True), "var_equal"),
        (lambda: r.pairwise_t_test(cars.mpg, cars.vs, paired=True, var_equal=True), "var_equal"),
        (lambda: r.cor_test(cars.mpg, cars.hp, exact=True), "exact"),
        (lambda: r.cor_test(cars.mpg, cars.hp, method="kendall", conf_level=0.9), "conf_level"),
        (lambda: r.chisq_test([3, 4], rescale_p=True), "rescale_p"),
        (lambda: r.ci_auc(cars.am, cars.mpg, boot_n=50), "boot_n"),
        (lambda: r.roc_test(cars.am, cars.mpg, cars.drat, method="boot", conf_level=0.9), "conf_level"),
        (lambda: r.Anova(fit, test="F", test_statistic="F"), "test"),
    ],
)
def test_an_argument_without_effect_is_refused(call, name):
    with pytest.raises(r.ArgumentError, match=f"{name}="):
        call()


def test_a_partitioned_fit_compares_labels_too():
    plain = cars.reset_index(drop=True)
    lazy = r.lm("mpg ~ wt", pytest.importorskip("dask.dataframe").from_pandas(plain, npartitions=3))
    assert r.vcovCL(lazy, plain.cyl).to_numpy() == pytest.approx(r.vcovCL(fit, cars.cyl).to_numpy())
    with pytest.raises(r.DataError, match="another order"):
        r.vcovCL(lazy, plain.cyl.sort_values())
