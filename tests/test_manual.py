"""The manual's code runs and prints what it shows, its links lead somewhere, and its reference is current."""

import re
from urllib.parse import unquote

import pytest

from tests.manual_tools import MANUAL, REFERENCE, ROOT, reference, run_page

each_page = pytest.mark.parametrize("page", [ROOT / "README.md", *sorted(MANUAL.glob("*.md"))], ids=lambda p: p.name)


def unfenced(page):
    return re.sub(r"(?ms)^ *```.*?^ *```", "", page.read_text(encoding="utf-8"))


def anchors(page):
    headings = re.findall(r"(?m)^#+ +(.*)", unfenced(page))
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


def broken_links(page):
    broken = []
    for link in re.findall(r"\]\(([^)\s]+)[^)]*\)", re.sub(r"`[^`]*`", "", unfenced(page))):
        if re.match(r"[a-z]+:", link):
            continue
        path, _, anchor = unquote(link).partition("#")
        target = page.parent / path if path else page
        if not target.exists() or (anchor and target.suffix == ".md" and anchor not in anchors(target)):
            broken.append(link)
    return broken


@each_page
def test_page_prints_what_it_shows(page):
    _, mismatches = run_page(page)
    assert not mismatches, mismatches


@each_page
def test_links_resolve(page):
    assert broken_links(page) == []


def test_reference_is_current():
    current = REFERENCE.read_text(encoding="utf-8") == reference()
    assert current, "run `python -m tests.manual_tools`"


def test_figures_are_small():
    sizes = {figure.name: figure.stat().st_size for figure in (MANUAL / "figures").iterdir()}
    assert max(sizes.values()) < 80_000, sizes


def test_a_stale_page_is_caught(tmp_path):
    page = tmp_path / "page.md"
    page.write_text(
        "# A title\n[good](#a-title) [bad](#other) ![gone](gone.png)\n"
        "```pycon\n>>> print('a\\n\\nb')\na\n\nb\n>>> x = 1\n```\n```pycon\n>>> x + 1\n3\n```\n"
    )
    _, mismatches = run_page(page)
    assert re.findall(r"line (\d+)", mismatches) == ["11"]
    assert broken_links(page) == ["#other", "gone.png"]
