import re
import runpy
import shlex
from itertools import islice
from pathlib import Path

import pytest
import typer

from skillbench.cli import app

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


def parse(line):
    """Check a command line's subcommands, options and their types, and run nothing."""
    command, (name, *arguments) = typer.main.get_command(app), shlex.split(line, comments=True)
    while hasattr(command, "commands"):
        name, *arguments = arguments
        command = command.commands[name]
    command.make_context(name, arguments)


def test_every_command_in_the_manual_is_accepted():
    manual = "".join(page.read_text(encoding="utf-8") for page in PAGES).replace("\\\n", "")
    lines = re.findall(r"^skillbench [^|>\n]*", manual, re.MULTILINE)
    assert len(lines) > 50
    for line in lines:
        parse(line)
    with pytest.raises(typer.TyperException, match="--no-such"):
        parse(f"{lines[0]} --no-such")


def test_every_planned_command_is_accepted(tmp_path):
    script = runpy.run_path(str(ROOT / "scripts" / "families.py"))
    for name, stage in script["STAGES"].items():
        planned = script["commands"](name, stage, tmp_path, tmp_path)
        for command in islice(planned, len(stage.commands) + bool(stage.entered)):
            parse(shlex.join(["skillbench", *map(str, command)]))
