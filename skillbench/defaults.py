"""The default model, the directions that ship for it, and the names that steering reserves."""

from pathlib import Path

from skillbench.tasks.inputs.errors import InputError

DEFAULT_MODEL = "HuggingFaceTB/SmolLM2-360M-Instruct"
SHIPPED_DIRECTIONS = Path(__file__).parent / "data" / "SmolLM2-360M-Instruct.safetensors"
"""The set `default`: the published recipe."""
TRAINED_DIRECTIONS = SHIPPED_DIRECTIONS.with_name("SmolLM2-360M-Instruct-trained.safetensors")
"""The set `trained`: the recipe `deep`, for the atomic math skills."""
OPERATIONS = ("add", "ablate", "clamp", "rotate", "low_rank")
"""The built-in operations."""
PER_ITEM = ("own", "composed")
"""The values of `select` under which each item names its own direction."""
UNNAMED = "direction"
"""The name of a direction that came without one. It belongs to no skill, so it serves them all."""


def directions_path(directions: str, model: str = DEFAULT_MODEL) -> Path:
    """The file that a `directions` argument names. `default` and `trained` ship for `model`.

    `trained` is a likely name for a user's own file or folder, which then comes first.
    """
    shipped = {"default": SHIPPED_DIRECTIONS, "trained": TRAINED_DIRECTIONS}
    if directions not in shipped or (directions == "trained" and Path(directions).exists()):
        return Path(directions)
    if model.lower() != DEFAULT_MODEL.lower():
        raise InputError(
            f"no directions ship for {model}; name a file as directions "
            f"(`skillbench extract --model {model} -o FILE` makes one), or none for the base model"
        )
    return shipped[directions]
