"""The options that commands share, so that a name means the same in all of them."""

from pathlib import Path
from typing import Annotated

from typer import Option

Model = Annotated[str, Option(help="A Hub name or a local folder.")]
Revision = Annotated[str, Option(help="The model's branch, tag or commit on the Hub.")]
Dtype = Annotated[str, Option(help="float32, bfloat16, float16, or auto: by the hardware.")]
Device = Annotated[str, Option(help="cpu, cuda, cuda:N, mps, or auto: the best that is there.")]
DeviceMap = Annotated[
    str | None, Option(help="auto spreads a model that is larger than one card over all of them.")
]
BatchSize = Annotated[
    int | None, Option(min=1, help="The most rows at once.  [default: by free memory]")
]
Ray = Annotated[
    str | None, Option(metavar="ADDRESS", help="Spread the work over this Ray cluster.")
]
Vllm = Annotated[
    str | None, Option(metavar="URL", help="Run the model on your own vLLM server, with vllm-lens.")
]

Skills = Annotated[
    str | None,
    Option(metavar="A,B", help="Skills, code pairs, atomic, composite or code.  [default: all]"),
]
Data = Annotated[
    str | None,
    Option(
        metavar="FILE",
        help="Your own task: rows of question and answer, in CSV, JSON Lines, JSON or Parquet.",
    ),
]
Columns = Annotated[
    str | None,
    Option(
        metavar="OURS=YOURS,...",
        help="What --data calls its columns, such as question=input,answer=target.",
    ),
]
Protocol = Annotated[
    str, Option(help="paper: 4,096 new tokens, with thinking. lite: 256 (code: 512), without.")
]
Output = Annotated[Path, Option("--output", "-o", help="The direction file to write.")]
Json = Annotated[bool, Option("--json", help="Print JSON instead of a table.")]
Format = Annotated[
    str, Option("--format", help="text, markdown, csv, latex, or json, which --json also gives.")
]

Directions = Annotated[
    str,
    Option(
        help="A direction file, also another tool's; hf://OWNER/REPO/FILE; or a set that ships "
        "for the default model: default (the published recipe) or trained."
    ),
]
Alpha = Annotated[float | None, Option(help="The strength.")]
Scale = Annotated[
    str | None,
    Option(help="What alpha multiplies: unit length, the residual norm, or the raw length."),
]
Layers = Annotated[
    str | None,
    Option(help="The last share of blocks (50%), a range (14-27), one block, all, or auto."),
]
Positions = Annotated[str | None, Option(help="response: from the last prompt token on; or all.")]
Operation = Annotated[
    str | None,
    Option(help="The edit: add, ablate, clamp, rotate, low_rank, or another package's."),
]
MaxDrift = Annotated[
    float | None, Option(min=0, help="Give drift a verdict: yes if below this many nats a token.")
]
Drift = Annotated[bool, Option(help="Measure drift, which a vLLM server cannot.")]


def split(names: str) -> list[str]:
    return [name.strip() for name in names.split(",") if name.strip()]


def listed(skills: str | None) -> list[str] | None:
    """The skills that `--skills` names, of any suite."""
    from skillbench.tasks.suites import skill_names

    return None if skills is None else skill_names(split(skills))
