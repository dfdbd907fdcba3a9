import os
import sys

import pytest
from hypothesis import settings

os.environ["MPLBACKEND"] = "Agg"
settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=60)
settings.load_profile("seeded")


@pytest.fixture
def exact():
    """Small fits reach the maximum as large ones do, and do not stop where R's BFGS does."""
    from pyreg.numerics.quasi_newton.stopping_short import exact_only

    with exact_only():
        yield


@pytest.fixture(autouse=True)
def close_figures():
    yield
    if "matplotlib.pyplot" in sys.modules:
        sys.modules["matplotlib.pyplot"].close("all")
