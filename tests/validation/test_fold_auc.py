"""Cross-validated AUC compares only predictions of one and the same refit."""

import numpy as np
import pytest

import pyreg as r

births = r.data("birthwt")
smoke, nothing = (r.glm(f"low ~ {right}", r.binomial, births) for right in ("smoke", "1"))


@pytest.mark.parametrize("options", [{}, {"repeats": 3}, {"k": 60}, {"k": 4, "time": "age"}, {"group": "age"}])
def test_auc_is_the_mean_over_the_folds_with_both_classes(options):
    r.set_seed(1)
    result = r.cross_validate([smoke, nothing], **options)
    by_fold = result.fold_metrics.AUC.loc["smoke"]
    assert by_fold.isna().any() or "k" not in options or "time" in options
    assert result.metrics.AUC.tolist() == pytest.approx([by_fold.mean(), 0.5])


def test_leaving_one_out_gives_no_auc():
    scores = r.cross_validate(r.glm("low ~ smoke", r.binomial, births[::5]), k=38).metrics
    assert np.isnan(scores.AUC.item())
    assert "smaller k" in " ".join(scores.notes)


def test_compare_ranks_on_it():
    table = r.compare(smoke, nothing)
    assert table.statistics.loc["CV_AUC", "nothing"] == 0.5
    assert table.best["CV_AUC"] == "smoke"
