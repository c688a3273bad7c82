"""A board and its rows, as the tables and the site read them."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal

from skillbench.leaderboard.board.groups import Conditions
from skillbench.leaderboard.board.measures import Sheets, skill_gain
from skillbench.leaderboard.board.tracks import Track
from skillbench.leaderboard.stats.estimates import Difference, Estimate

Kind = Literal["entry", "base", "prompt", "text", "random"]


@dataclass(frozen=True, kw_only=True)
class Standing:
    """A row. What needs a result that nobody has run is `None`, as is a partial average."""

    name: str
    kind: Kind
    method: str
    verified: bool
    sheets: Sheets
    score: Estimate | None
    also: Mapping[str, Estimate | None]
    base: Sheets = field(default_factory=dict)
    """The base that its gains are over."""
    over_base: Difference | None = None
    over_prompt: Difference | None = None
    """Over the prompt that validation chose, which may be no prompt at all."""
    over_text: Difference | None = None
    over_random: Difference | None = None
    """Over the entry's own random control, which has its strength."""
    over_other: Difference | None = None
    further: Mapping[str, Difference | None] = field(default_factory=dict)
    """The gain over base on the `reworded` items, and on the `harder` ones."""
    drift: Estimate | None = None
    random_drift: Estimate | None = None
    """The drift of the entry's own random control."""
    trained_on: Sequence[str] = ()
    """The board's composites whose training items the directions saw, where it mixes them."""
    held_out: Mapping[str, Difference | None] = field(default_factory=dict)
    """The gains over `prompt` and over `base` on the other composites."""
    operation: str | None = None
    parameters: int | None = None
    control_version: int | None = None
    """The definition that its random control follows."""
    rank: int | None = None
    rerun: int | None = None
    """How many of the entry's responses a maintainer generated again."""
    source: str | None = None
    """The entry whose random control this is."""

    @property
    def audit(self) -> dict[str, Estimate | None]:
        """The figure that answers each of the audit's questions, on this board's skills."""
        gains = {"base": self.over_base, "random": self.over_random, "prompt": self.over_prompt}
        return {**gains, "other": self.over_other, **self.further, "drift": self.drift}

    def skill_gains(self, metric: str) -> dict[str, Difference]:
        paired = (skill for skill in self.sheets if skill in self.base)
        return {skill: skill_gain(self.sheets[skill], self.base[skill], metric) for skill in paired}


@dataclass(frozen=True)
class Board:
    model: str
    title: str
    conditions: Conditions
    rows: Sequence[Standing]
    """The ranked entries, the controls, the self-reported entries, then the incomplete ones."""
    flagged: Collection[str] = ()
    """The names of the entries that have a flag."""

    @property
    def track(self) -> Track:
        return self.conditions.track

    @cached_property
    def has_held_out(self) -> bool:
        return any(row.held_out for row in self.rows)

    def status(self, row: Standing) -> str:
        if not row.sheets:
            return "not run"
        trust = "verified" if row.verified else "self-reported"
        trust += ", flagged" * (row.name in self.flagged)
        covered = f"{len(row.sheets)} of {len(self.track.skills)} skills"
        return trust if row.score else f"{trust}, {covered}"
