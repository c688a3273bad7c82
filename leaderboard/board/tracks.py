"""What is ranked: a track is one study's steered arm, on a fixed list of a suite's skills."""

from dataclasses import dataclass
from functools import cache, cached_property

from skillbench.leaderboard.entries.rules import RANKED
from skillbench.tasks.shots import shot_count
from skillbench.tasks.suites import SUITES, skill_names


@dataclass(frozen=True)
class Track:
    title: str
    study: str
    suite: str
    part: str | None = None
    """A group or a single skill, if it does not take all of the study's skills."""
    also: tuple[str, ...] = ("acc_lenient",)
    """Metrics beside the suite's headline, which show what a gain in it may hide."""

    @cached_property
    def skills(self) -> tuple[str, ...]:
        study, suite = RANKED[self.study].study, SUITES[self.suite]
        return tuple(skill_names([self.part], suite)) if self.part else study.skills(suite)

    @cached_property
    def prompts(self) -> tuple[str, ...]:
        """The prompts that have a row: the study's shots, and what all of the skills can take."""
        shots = filter(shot_count, RANKED[self.study].study.arms)
        first, *others = map(SUITES[self.suite].text_prompts, self.skills)
        return (*shots, *(style for style in first if all(style in each for each in others)))

    @property
    def metric(self) -> str:
        return SUITES[self.suite].metric

    @property
    def steered(self) -> str:
        return role(self.study)

    @property
    def mixes(self) -> bool:
        """Whether each skill is steered with a mix of other skills' directions."""
        return RANKED[self.study].select == "composed"

    @cache  # noqa: B019 (tracks live as long as the program)
    def skills_with(self, split: str) -> tuple[str, ...]:
        return tuple(skill for skill in self.skills if SUITES[self.suite].docs(skill, split, 1, 0))


def role(study: str) -> str:
    """The role of a study's steered arm. An unsteered arm's is its name, in whichever study."""
    return f"{study} {RANKED[study].arm}"


TRACKS = (
    Track("Own direction, all skills", "steerability", "math"),
    Track("Own direction, atomic skills", "steerability", "math", "atomic"),
    Track("Own direction, composite skills", "steerability", "math", "composite"),
    Track("Vector composition", "composition", "math"),
    Track("Transfer to GSM8K", "transfer", "transfer", "gsm8k"),
    Track("Transfer to MATH-500", "transfer", "transfer", "math500"),
    Track("Code approach", "personalization", "code", also=("passed",)),
    Track("Code solved as asked", "personalization", "code-wide", also=("match", "passed")),
)
