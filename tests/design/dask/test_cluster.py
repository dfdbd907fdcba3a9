"""Two worker processes on loopback give the same answers, even if one dies."""

import os
from functools import partial

import dask.dataframe as dd
import pytest
from distributed import Client, LocalCluster

from pyreg import binomial, glm, lm, summary


@pytest.fixture(scope="module")
def client():
    options = {"n_workers": 2, "threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None}
    with (
        LocalCluster(**options, scheduler_kwargs={"dashboard_address": "127.0.0.1:0"}) as cluster,
        Client(cluster) as own,
    ):
        yield own


def texts(t):
    return str(summary(lm("y ~ poly(x, 2) + ns(z, 3) + g + h", t))), str(summary(glm("event ~ x + g", binomial, t)))


def test_same_text_on_a_cluster(client, whole, ragged):
    assert texts(ragged) == texts(whole)


def die_on_third_read(folder, partition):
    """The first partition is read by the peek and the census, and then by the fit's own pass."""
    if len(partition) and partition.index[0] == 0:
        reads = len(os.listdir(folder))
        (folder / str(reads)).touch()
        if reads == 2:
            os._exit(1)
    return partition


def test_a_worker_killed_mid_fit_changes_nothing(client, whole, tmp_path):
    def text(t):
        return str(summary(glm("event ~ x + g", binomial, t)))

    fragile = dd.from_pandas(whole, npartitions=4).map_partitions(partial(die_on_third_read, tmp_path), meta=whole[:0])
    assert text(fragile) == text(whole)
    assert len(os.listdir(tmp_path)) > 3
