"""Every public name has a docstring whose example runs after `from pyreg import *`."""

import builtins
import doctest
import io

import pytest

import pyreg

PUBLIC = {name: getattr(pyreg, name) for name in pyreg.__all__}


@pytest.mark.filterwarnings("ignore::pyreg.PyregWarning")
@pytest.mark.parametrize("name", sorted(PUBLIC))
def test_example_runs(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    example = doctest.DocTestParser().get_doctest(PUBLIC[name].__doc__ or "", dict(PUBLIC), name, None, 0)
    assert example.examples, f"{name} has no example"
    report = io.StringIO()
    runner = doctest.DocTestRunner(optionflags=doctest.NORMALIZE_WHITESPACE | doctest.ELLIPSIS)
    assert runner.run(example, out=report.write).failed == 0, report.getvalue()


def test_star_import_hides_no_builtin():
    assert not set(PUBLIC) & set(dir(builtins))
