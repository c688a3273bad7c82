import re
import runpy
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def test_the_gallery_is_current(capsys):
    runpy.run_path(str(ROOT / "scripts" / "gallery.py"))
    assert capsys.readouterr().out == (ROOT / "docs" / "gallery.md").read_text(encoding="utf-8")


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for name, anchor in re.findall(r"\]\(([\w/.-]*)#?([\w-]*)\)", page.read_text(encoding="utf-8")):
        target = (page.parent / name if name else page).read_text("utf-8", errors="replace")
        headings = re.findall(r"^#+ (.*)", target, re.MULTILINE)
        slugs = [re.sub(r"[^\w -]", "", text.lower()).replace(" ", "-") for text in headings]
        assert not anchor or anchor in slugs
