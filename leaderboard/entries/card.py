"""`card.yaml`: who made an entry, how, and where its directions are."""

from typing import Annotated, Any, Literal, Self

import yaml
from pydantic import (
    BaseModel,
    ConfigDict,
    Field,
    StringConstraints,
    ValidationError,
    field_validator,
    model_validator,
)

from skillbench.tasks.inputs.errors import InputError, first_complaint, first_line

CARD = "card.yaml"
FORMAT_VERSION = 2
"""The newest that can be read. A card has it only if it has a field that version 1 lacks."""
MAX_BYTES = 16 * 2**10

Line = Annotated[
    str, StringConstraints(strip_whitespace=True, max_length=200, pattern=r"^\P{Cc}+$")
]


def _field(key: str) -> str:
    return key.lower().replace("license", "licence")


class _Loader(yaml.BaseLoader):
    """Reads every value as text, and refuses a key twice, of which YAML would keep the last."""

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> Any:
        mapping, seen = super().construct_mapping(node, deep), set()
        for key, _ in node.value:
            if _field(key.value) in seen:
                line = key.start_mark.line + 1
                raise InputError(f"{CARD}, line {line}: {key.value!r:.70} is there twice; keep one")
            seen.add(_field(key.value))
        return mapping


class _Section(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    @model_validator(mode="before")
    @classmethod
    def _as_typed(cls, given: Any) -> Any:
        """Keys in any letter case, both spellings of licence, and a blank value for none."""
        if not isinstance(given, dict):
            return given
        return {_field(key): value for key, value in given.items() if value != ""}


class DirectionFile(_Section):
    """Where an entry's directions are. `pack` fills in what is left out."""

    file: Literal["directions.safetensors"] | None = None
    hub: Annotated[Line, Field(pattern=r"^hf://\S+$")] | None = None
    sha256: Annotated[str, StringConstraints(to_lower=True)] | None = None
    split: Line | None = None
    """The split or the data on which the author says that the directions were trained."""
    trained_composites: tuple[Line, ...] | None = None
    """The composite skills on whose training items mixes of the directions were trained."""
    parameters: int | None = Field(default=None, ge=0)
    """The size of one direction. It is given for a file on the Hub, which a board cannot read."""


class Card(_Section):
    """What the author says of an entry. None of it is ever run or shown as markup."""

    format_version: int = Field(default=1, ge=1)
    name: Line
    method: Line
    authors: tuple[Line, ...] = Field(min_length=1)
    link: Annotated[str, Field(max_length=500, pattern=r"^https?://[^\s\p{Cc}]+$")] | None = None
    licence: Line
    description: Annotated[str, Field(max_length=2000)] | None = None
    directions: DirectionFile = DirectionFile()

    @field_validator("authors", mode="before")
    @classmethod
    def _one_or_many(cls, authors: Any) -> Any:
        return [authors] if isinstance(authors, str) else authors

    @classmethod
    def parse(cls, fields: Any) -> Self:
        try:
            return cls.model_validate(fields)
        except ValidationError as error:
            raise InputError(f"the card is wrong ({first_complaint(error)}); mend it") from None

    @classmethod
    def from_yaml(cls, content: bytes) -> Self:
        """Every value is read as text, so a method called `no` or `1.10` stays that."""
        if len(content) > MAX_BYTES:
            raise InputError(f"{CARD} is over the limit of 16 KiB; shorten it")
        try:
            if any(isinstance(token, yaml.AliasToken) for token in yaml.scan(content)):
                raise InputError(f"{CARD} has a YAML alias; write the value out, or quote the *")
            fields = yaml.load(content, _Loader)
        except yaml.MarkedYAMLError as error:
            line = error.problem_mark.line + 1 if error.problem_mark else 1
            raise InputError(f"{CARD}, line {line}: not YAML ({error.problem}); mend it") from None
        except (yaml.YAMLError, RecursionError) as error:
            raise InputError(f"{CARD} is not YAML in UTF-8 ({first_line(error)})") from None
        if not isinstance(fields, dict):
            raise InputError(f"{CARD} has no fields; write one on each line, such as name: Mine")
        version = str(fields.get("format_version"))
        if version.isdecimal() and float(version) > FORMAT_VERSION:
            raise InputError(f"{CARD} has a newer format version; upgrade SkillBench")
        return cls.parse(fields)

    def with_directions(self, **fields: Any) -> Self:
        directions = self.directions.model_copy(update=fields)
        newer = directions.trained_composites or directions.parameters is not None
        return self.model_copy(
            update={"directions": directions, "format_version": 2 if newer else 1}
        )

    def to_yaml(self) -> bytes:
        fields = self.model_dump(mode="json", exclude_none=True)
        return yaml.safe_dump(fields, sort_keys=False, allow_unicode=True).encode()
