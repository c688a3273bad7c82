"""The site's folder.

A page from `file://` may not fetch, but may load scripts. So each piece of data is a script that
hands it to the page, which loads it when it is needed. No submitter's text is ever put into HTML.
"""

import json
import re
import shutil
from importlib.resources import files
from pathlib import Path

from skillbench.leaderboard.board import Leaderboard
from skillbench.leaderboard.site.content import pieces
from skillbench.leaderboard.site.entries import direction_files
from skillbench.leaderboard.site.pieces import DATA
from skillbench.tasks.inputs.errors import InputError
from skillbench.tasks.inputs.files import check_writable

_STATIC = files(__package__) / "static"
_encode = json.JSONEncoder(separators=(",", ":"), check_circular=False).encode


def check_folder(folder: Path) -> None:
    """It may hold an earlier site and files of other names, but nothing that would be lost."""
    check_writable(folder / "index.html")
    taken = [file.name for file in _STATIC.iterdir() if (folder / file.name).exists()]
    if taken and not (folder / DATA).is_dir():
        raise InputError(f"{folder} has its own {min(taken)}; name another folder for the site")


def check_repository(address: str | None) -> None:
    """A password in the address would be published with the site."""
    if address is not None and not re.fullmatch(r"https?://[\w.:-]+(/[\w.~%+-]+)+/?", address):
        raise InputError(
            "the repository's address must be that of its web page, with no user name; "
            "give one such as https://github.com/OWNER/NAME"
        )


def write_site(leaderboard: Leaderboard, folder: Path, *, repository: str | None = None) -> None:
    """An earlier site stays whole until the new one's data is.

    The site links to the entries' direction files in `repository`. Without one, it holds copies.
    """
    check_folder(folder)
    check_repository(repository)
    repository = repository and repository.rstrip("/").removesuffix(".git")
    staged = folder / f"{DATA}.partial"
    try:
        shutil.rmtree(staged, ignore_errors=True)
        staged.mkdir(parents=True)
        for name, content in pieces(leaderboard, repository):
            script = f"receive({_encode(name)},{_encode(content)})\n"
            (staged / f"{name}.js").write_bytes(script.encode())
        for name, source in () if repository else direction_files(leaderboard.entries):
            shutil.copyfile(source, staged / name)
        shutil.rmtree(folder / DATA, ignore_errors=True)
        staged.rename(folder / DATA)
        for file in _STATIC.iterdir():
            (folder / file.name).write_bytes(file.read_bytes())
    except OSError as error:
        raise InputError(f"cannot write the site to {folder}: {error.strerror}") from None
