"""Each recorded case: pyreg prints and computes what R did."""

import json

import pytest

from tests.conformance.runner import CASES, faults, read_cases


def recorded_cases():
    for path in sorted(CASES.glob("*.cases")):
        expected = json.loads(path.with_suffix(".expected").read_text(encoding="utf-8"))
        for name, code in read_cases(path).items():
            yield pytest.param(code, expected[name], id=f"{path.stem}: {name}")


@pytest.mark.parametrize(("code", "expected"), list(recorded_cases()))
def test_agrees_with_r(code, expected):
    found = faults(code, expected)
    assert not found, "\n".join(found)
