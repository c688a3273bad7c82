"""From what a user calls a file to the file: a shipped set, a path, or an address on the Hub."""

import os
from pathlib import Path
from typing import Any

import safetensors

from skillbench.defaults import DEFAULT_MODEL, directions_path
from skillbench.exchange.containers import check_size
from skillbench.interventions.direction_file import HEADER_KEY
from skillbench.tasks.inputs.errors import InputError, first_line


def locate(source: str | os.PathLike[str], model: str = DEFAULT_MODEL) -> Path:
    name = os.fspath(source)
    if name.startswith("hf://"):
        return _download(name)
    path = Path(os.path.expanduser(directions_path(name, model)))  # noqa: PTH111 (never raises)
    if not name or not os.path.exists(path):  # noqa: PTH110 (never raises)
        raise InputError(
            f"cannot use the direction file {name}: there is no such file; check the path"
        )
    return path


def is_skillbench_file(path: Path) -> bool:
    try:
        with safetensors.safe_open(path, framework="pt") as file:
            return HEADER_KEY in (file.metadata() or {})
    except (safetensors.SafetensorError, OSError):
        return False


def _download(address: str) -> Path:
    from huggingface_hub import hf_hub_download, parse_hf_uri

    try:
        uri = parse_hf_uri(address)
        if uri.is_bucket or not uri.path_in_repo:
            raise InputError("it names no file in a repository; write hf://owner/repo/path")
        where: dict[str, Any] = {"repo_type": uri.type, "revision": uri.revision}
        check_size(hf_hub_download(uri.id, uri.path_in_repo, **where, dry_run=True).file_size or 0)
        return Path(hf_hub_download(uri.id, uri.path_in_repo, **where, dry_run=False))
    except InputError as error:
        cause = str(error)
    except Exception as error:  # the Hub's errors and its HTTP client's share no narrower class
        cause = (
            "check the address (hf://owner/repo[@revision]/path), the network and HF_TOKEN "
            f"({first_line(error)})"
        )
    raise InputError(f"cannot download {address}: {cause}")
