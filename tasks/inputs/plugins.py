"""Loading what another package registers under an entry point."""

from importlib.metadata import EntryPoint
from typing import Any

from skillbench.tasks.inputs.errors import InputError, first_line


def load_plugin(kind: str, point: EntryPoint) -> Any:
    """The registered object. `kind`, such as `suite`, names it in the error."""
    try:
        return point.load()
    except (ImportError, AttributeError) as error:
        raise InputError(
            f"cannot load the {kind} {point.name!r} from {point.value} ({first_line(error)}); "
            "install its package again"
        ) from error
