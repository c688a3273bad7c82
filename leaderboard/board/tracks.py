"""What is ranked: a track is one study's steered arm, on a fixed list of skills."""

from dataclasses import dataclass

from skillbench.leaderboard.entries import RANKED
from skillbench.tasks.math import ATOMIC, COMPOSITE, SKILLS
from skillbench.tasks.suites import SUITES
from skillbench.tasks.transfer import SHOTS


@dataclass(frozen=True)
class Track:
    title: str
    study: str
    skills: tuple[str, ...]
    prompts: tuple[str, ...] = ()
    """The text prompts that steering is measured against."""
    also: tuple[str, ...] = ("acc_lenient",)
    """Metrics beside the suite's headline, which show what a gain in it may hide."""

    @property
    def suite(self) -> str:
        return RANKED[self.study].suite

    @property
    def metric(self) -> str:
        return SUITES[self.suite].metric

    @property
    def steered(self) -> str:
        return role(self.study, RANKED[self.study].arm)

    @property
    def random(self) -> str:
        return role(self.study, "random")


def role(study: str, arm: str) -> str:
    """An unsteered arm is the same in every study, so boards take it from any of them."""
    return f"{study} {arm}" if arm in (RANKED[study].arm, "random") else arm


_PROCEDURES, _SHOTS = ("txt_c", "txt_cot"), tuple(style for style, n in SHOTS.items() if n)

TRACKS = (
    Track("Own direction, all skills", "steerability", tuple(SKILLS)),
    Track("Own direction, atomic skills", "steerability", ATOMIC),
    Track("Own direction, composite skills", "steerability", COMPOSITE, _PROCEDURES),
    Track("Vector composition", "composition", COMPOSITE, _PROCEDURES),
    Track("Transfer to GSM8K", "transfer", ("gsm8k",), _SHOTS),
    Track("Transfer to MATH-500", "transfer", ("math500",), _SHOTS),
    Track("Code approach", "personalization", (*SUITES["code"].skills,), ("named",), ("passed",)),
)
