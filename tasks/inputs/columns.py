"""Which columns a kind of data has, and what a user's file calls them."""

import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass

from skillbench.tasks.inputs.errors import InputError, unknown

Columns = str | Mapping[str, str] | None
"""For each of SkillBench's columns, the file's: `text=output,label=category`, or a mapping."""

_SYNONYMS = {
    "completion": "response",
    "answer_matching_behaviour": "answer_matching_behavior",
    "answer_not_matching_behaviour": "answer_not_matching_behavior",
}


@dataclass(frozen=True)
class Layout:
    """The columns of one kind of data."""

    required: Sequence[Sequence[str]]
    """Each entry lists alternatives, of which a file needs one."""
    optional: Sequence[str]

    @property
    def names(self) -> list[str]:
        return [*(name for choice in self.required for name in choice), *self.optional]

    def missing(self, names: Collection[str]) -> list[str]:
        return [choice[0] for choice in self.required if not any(n in names for n in choice)]


class Naming:
    """Matches a file's columns to one of `layouts`, of which the earlier take precedence."""

    def __init__(self, layouts: Sequence[Layout], columns: Columns) -> None:
        self._mapped = _parse(columns)
        known = dict.fromkeys(name for layout in layouts for name in layout.names)
        if strange := [name for name in self._mapped if name not in known]:
            raise InputError(f"--columns takes OURS=YOURS: {unknown('column', strange[0], known)}")
        wanted = [ours for ours, theirs in self._mapped.items() if theirs]
        self._layouts = [layout for layout in layouts if set(wanted) <= set(layout.names)]
        if not self._layouts:
            raise InputError(f"no kind of data has {' and '.join(wanted)}; check --columns")

    def rate(self, header: Sequence[str]) -> float:
        """1 for a header that fits a layout. Below that, the likelier header rates higher."""
        names = {name for column in header for name in self._meanings(column)}
        met = max(1 - len(each.missing(names)) / len(each.required) for each in self._layouts)
        return 1 if met == 1 else (met + min(len(header), 2) / 10) / 2

    def match(self, header: Sequence[str]) -> tuple[Layout, dict[str, list[str]]]:
        """The layout, and what each of the file's columns stands for in it, if anything."""
        listed = ", ".join(repr(column[:40]) for column in header[:12])
        for theirs in filter(None, self._mapped.values()):
            if _plain(theirs) not in map(_plain, header):
                raise InputError(f"there is no column {theirs!r} among {listed}; check --columns")
        names = {name for column in header for name in self._meanings(column)}
        layout = min(self._layouts, key=lambda each: _distance(each, names))
        if missing := layout.missing(names):
            mapping = ",".join(f"{name}=YOURS" for name in missing)
            raise InputError(
                f"there is no column {' or '.join(missing)} among {listed}; name the columns in a "
                f"header, or say which they are with --columns {mapping}"
            )
        taken = set(layout.names) - set(self._passed_over(layout))
        return layout, {c: [name for name in self._meanings(c) if name in taken] for c in header}

    def _meanings(self, column: str) -> list[str]:
        mapped = [ours for ours, theirs in self._mapped.items() if theirs == _plain(column) != ""]
        return mapped or [name for name in [_canonical(column)] if name not in self._mapped]

    def _passed_over(self, layout: Layout) -> Iterable[str]:
        """Whoever maps `text` has chosen it over its alternatives, such as `prompt`."""
        for choice in layout.required:
            if any(self._mapped.get(name) for name in choice):
                yield from (name for name in choice if name not in self._mapped)


def _distance(layout: Layout, names: Collection[str]) -> float:
    return len(layout.missing(names)) / len(layout.required)


def _parse(columns: Columns) -> dict[str, str]:
    if isinstance(columns, str):
        parts = [part.partition("=") for part in columns.split(",") if part.strip()]
        if bare := [ours for ours, sign, _ in parts if not sign]:
            raise InputError(f"--columns has {bare[0]!r}; write OURS=YOURS, such as text=output")
        pairs = [(ours, theirs) for ours, _, theirs in parts]
    else:
        pairs = list((columns or {}).items())
    mapped = {_canonical(ours): _plain(str(theirs)) for ours, theirs in pairs}
    if len(mapped) < len(pairs):
        raise InputError("--columns maps one of its names twice; keep one")
    return mapped


def _plain(column: str) -> str:
    return re.sub(r"[\s-]+", "_", column.strip().lower())


def _canonical(column: str) -> str:
    return _SYNONYMS.get(_plain(column), _plain(column))
