"""The shape of the package: a class's name says which one is meant, and a folder can be read at a glance."""

import re
from collections import Counter, defaultdict
from pathlib import Path

import pyreg

ROOT = Path(pyreg.__file__).parent
SOURCES = sorted(ROOT.rglob("*.py"))


def test_no_two_classes_share_a_name():
    homes = defaultdict(list)
    for path in SOURCES:
        for name in re.findall(r"^ *class (\w+)[(:\[]", path.read_text(encoding="utf-8"), re.M):
            homes[name].append(str(path.relative_to(ROOT)))
    assert "Fit" in homes
    assert {name: paths for name, paths in homes.items() if len(paths) > 1} == {}


def test_no_folder_has_over_twenty_files():
    counts = Counter(str(path.parent.relative_to(ROOT)) for path in SOURCES)
    assert {folder: count for folder, count in counts.items() if count > 20} == {}
