import functools
import gzip
import http.server
import shutil
import socket
import tarfile
import threading
from pathlib import Path

import pandas as pd
import pytest

from pyreg import ArgumentError, DataError, data, readRDS

FIXTURES = Path(__file__).with_name("fixtures")
ARCHIVE = "src/contrib/toy.farm_1.2-3.tar.gz"


def test_every_listed_set_loads_with_its_listed_size():
    listing = data()
    assert len(listing) == 261
    for package, name, rows, columns, _ in listing.itertuples(index=False):
        assert data(name, package).shape == (rows, columns)


def test_types_levels_and_labels_are_rs():
    assert list(data("insurance")["smoker"].cat.categories) == ["yes", "no"]
    assert data("Insurance")["Age"].cat.ordered
    assert data("airquality").dtypes.astype(str).tolist()[:4] == ["Int64", "Int64", "float64", "int64"]
    assert data("cars").index.tolist() == list(range(1, 51))
    assert data("longley").loc[1947, "GNP"] == 234.289
    assert data("mtcars").index[0] == "Mazda RX4"


def test_each_call_gives_a_fresh_frame():
    first = data("cars")
    first.loc[1, "speed"] = -1
    assert data("cars").loc[1, "speed"] == 4


def test_wrong_names_are_explained():
    with pytest.raises(DataError, match="did you mean 'Boston'"):
        data("boston")
    with pytest.raises(DataError, match="package='MASS'"):
        data("Boston", package="carData")
    with pytest.raises(ArgumentError, match="in quotes"):
        data(data("cars"))


@pytest.fixture
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("PYREG_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    return tmp_path / "cache"


@pytest.fixture
def mirror(tmp_path, cache):
    shutil.copytree(FIXTURES / "repository", tmp_path / "mirror")
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=tmp_path / "mirror")
    with http.server.HTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


@pytest.fixture
def offline(cache):
    with socket.socket() as bound_but_not_listening:
        bound_but_not_listening.bind(("127.0.0.1", 0))
        yield f"http://127.0.0.1:{bound_but_not_listening.getsockname()[1]}"


def test_a_package_is_downloaded_once_and_never_unpacked(mirror, offline, cache):
    pd.testing.assert_frame_equal(data("plots", "toy.farm", repos=mirror), readRDS(FIXTURES / "plots.rds"))
    assert [path.name for path in cache.rglob("*")] == ["toy.farm_1.2-3.tar.gz"]
    assert data("plots", "toy.farm", repos=offline).shape == (3, 8)


@pytest.mark.parametrize("name", ["rain", "drizzle", "storm"])
def test_text_sets_have_factors(mirror, name):
    frame = data(name, "toy.farm", repos=mirror)
    assert frame.to_dict("list") == {"mm": [1.5, 0], "sky": ["wet day", "dry"]}
    assert list(frame["sky"].cat.categories) == ["dry", "wet day"]


def test_sets_are_found_inside_files_of_another_name(mirror):
    assert data("counts", "toy.farm", repos=mirror)["n"].to_dict() == {4: 4, 2: 2}
    listed = data(package="toy.farm", repos=mirror)["Item"].tolist()
    assert listed == ["counts", "drizzle", "grid", "plots", "rain", "storm"]


@pytest.mark.parametrize(
    ("name", "package", "message"),
    [
        ("scripted", "toy.farm", "R code, which pyreg does not run"),
        ("bundle", "toy.farm", "one of 'counts', 'grid'"),
        ("plot", "toy.farm", "did you mean 'plots'"),
        ("plots", "toyfarm", "did you mean 'toy.farm'"),
        ("plots", "toy/farm", "not an R package's name"),
    ],
)
def test_what_cannot_be_had_is_explained(mirror, name, package, message):
    with pytest.raises((DataError, ArgumentError), match=message):
        data(name, package, repos=mirror)


def test_offline_advice_works(offline, cache):
    with pytest.raises(DataError, match=r"could not be downloaded.*toy\.farm_VERSION\.tar\.gz") as error:
        data("plots", "toy.farm", repos=offline)
    assert str(cache) in str(error.value)
    cache.mkdir()
    shutil.copy(FIXTURES / "repository" / ARCHIVE, cache)
    assert len(data("plots", "toy.farm", repos=offline)) == 3


def test_a_damaged_download_is_not_kept(mirror, tmp_path, cache):
    served = tmp_path / "mirror" / ARCHIVE
    served.write_bytes(served.read_bytes()[:200])
    with pytest.raises(DataError, match="damaged"):
        data("plots", "toy.farm", repos=mirror)
    assert not cache.exists()


def write_index(tmp_path, more=""):
    index = f"Package: toy.farm\nVersion: 1.2-3\n{more}"
    (tmp_path / "mirror/src/contrib/PACKAGES.gz").write_bytes(gzip.compress(index.encode()))


@pytest.mark.parametrize("damage", [lambda b: b[:200], lambda b: b[:-8] + bytes(8), lambda b: b"<html>", lambda b: b""])
def test_damage_is_found_without_a_checksum_in_the_index(mirror, tmp_path, cache, damage):
    write_index(tmp_path)
    served = tmp_path / "mirror" / ARCHIVE
    served.write_bytes(damage(served.read_bytes()))
    with pytest.raises(DataError, match="arrived damaged"):
        data("plots", "toy.farm", repos=mirror)
    assert not cache.exists()


def test_the_index_may_put_a_package_in_a_subfolder(mirror, tmp_path):
    folder = tmp_path / "mirror/src/contrib/4.6.0/Other"
    folder.mkdir(parents=True)
    shutil.move(tmp_path / "mirror" / ARCHIVE, folder)
    write_index(tmp_path, "Path: ../other\n")
    with pytest.raises(DataError, match="outside the repository"):
        data("plots", "toy.farm", repos=mirror)
    write_index(tmp_path, "Path: 4.6.0/Other\n")
    assert len(data("plots", "toy.farm", repos=mirror)) == 3


def test_an_r_data_file_is_preferred_to_text(offline, cache, tmp_path):
    cache.mkdir()
    (tmp_path / "text").write_text("x\n1\n")
    with tarfile.open(cache / "both_1.0.tar.gz", "w:gz") as archive:
        archive.add(tmp_path / "text", "both/data/v8.csv")
        archive.add(FIXTURES / "many.RData", "both/data/v8.rda")
    assert data("v8", "both", repos=offline).tolist() == [8]
