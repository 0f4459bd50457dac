"""The chapters with a star stand alone, and every chapter says what to read next."""

import re
from itertools import pairwise
from pathlib import Path

import nbformat
import pytest

from scripts import translation

ROOT = Path(__file__).parents[2]
CORE = [
    Path(chapter["file"]).name
    for part in translation.contents()["parts"]
    for chapter in part["chapters"]
    if "★" in chapter.get("title", "")
]


def prose(chapter):
    cells = nbformat.read(ROOT / "notebooks" / f"{chapter}.ipynb", as_version=4).cells
    return "\n\n".join(cell.source for cell in cells if cell.cell_type == "markdown")


@pytest.mark.parametrize(("chapter", "following"), list(pairwise(CORE)))
def test_each_core_chapter_leads_to_the_next(chapter, following):
    link = re.search(r"\*\*Next on the core path:\*\* \[[^]]+\]\((\w+)\.ipynb\)", prose(chapter))
    assert link[1] == following


def test_the_core_path_uses_no_term_that_only_another_chapter_defines():
    """The glossary says where a term is defined. Links and further reading may point outside."""
    glossary = (ROOT / "book" / "glossary.md").read_text(encoding="utf-8")
    rows = re.findall(r"(?m)^\| ([^|]+) \|.*\| (\[.*ipynb\)) \|$", glossary)
    outside = [
        name
        for names, links in rows
        if not set(re.findall(r"(\w+)\.ipynb", links)) & set(CORE)
        for name in names.split(", ")
    ]
    assert "softmax" in outside
    text = "\n".join(prose(chapter).partition("## Further reading")[0] for chapter in CORE)
    text = re.sub(r"\[[^]]*\]\([^)]*\)", "", text)
    assert [name for name in outside if re.search(rf"(?i)\b{re.escape(name)}", text)] == []


@pytest.mark.parametrize("path", sorted(ROOT.glob("notebooks/[!.]*.ipynb")), ids=lambda p: p.stem)
def test_every_chapter_ends_with_two_or_more_works_to_read(path):
    heading, _, ending = prose(path.stem).rpartition("\n## ")[2].partition("\n")
    assert heading == "Further reading"
    assert len(re.findall(r"(?m)^- ", ending)) >= 2
