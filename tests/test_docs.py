"""The manual's examples run, and its links lead somewhere."""

import re
import shlex
import shutil
from pathlib import Path
from unittest.mock import patch

import pytest

from twk.catalog import ALGORITHMS
from twk.cli import main

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def iter_examples(page):
    for language, code in re.findall(r"^```(python|sh)\n(.*?)^```", page.read_text(encoding="utf-8"), re.M | re.S):
        if language == "python":
            yield code
        else:
            yield from (shlex.split(line)[1:] for line in re.findall(r"^twk (?:cluster|predict|paper)\b.*", code, re.M))


@pytest.mark.parametrize("page", [page for page in PAGES if list(iter_examples(page))], ids=lambda page: page.name)
def test_the_examples_run(page, tmp_path, monkeypatch):
    shutil.copytree(ROOT / "sample_data", tmp_path / "sample_data")
    monkeypatch.chdir(tmp_path)
    names = {"__name__": "example"}
    with patch.dict(ALGORITHMS):
        for example in iter_examples(page):
            if isinstance(example, str):
                exec(example, names)
            else:
                assert not main(example)
                assert "-o" not in example or Path(example[example.index("-o") + 1]).stat().st_size


def test_links_lead_to_files_and_headings():
    for page in PAGES:
        for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8")):
            target = page.parent / path if path else page
            assert target.exists(), (page.name, path)
            if anchor:
                headings = re.findall(r"^#+ (.*)", target.read_text(encoding="utf-8").lower(), re.M)
                assert anchor in [re.sub(r"[^\w -]", "", text).replace(" ", "-") for text in headings], (
                    page.name,
                    anchor,
                )


def test_the_readme_lists_every_page():
    assert [page.name for page in PAGES[1:] if f"(docs/{page.name})" not in PAGES[0].read_text(encoding="utf-8")] == []
