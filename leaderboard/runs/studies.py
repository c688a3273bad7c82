"""Every study: its items and its arms. Runs, lm-eval's output, entry rules and boards read this."""

from dataclasses import dataclass

from skillbench.tasks.suite import Suite


@dataclass(frozen=True, kw_only=True)
class Study:
    suites: tuple[str, ...] = ("math",)
    """The built-in suites that it is made for. The first is the default."""
    any_suite: bool = False
    """Whether it also takes a user's file or another package's suite."""
    group: str | None = None
    """The group of skills that it applies to, if not all of the suite's."""
    splits: tuple[str, ...] = ("test",)
    arm: str | None = "own"
    """The name of the arm under test. A study with many has none, and makes its arms itself."""
    select: str = "own"
    any_mix: bool = False
    """Its items have no direction of their own, so any expression may take `select`'s place."""
    arms: tuple[str, ...] = ()
    """The arms that run by default, in the order of the report. See `controls.named_arm`."""
    needed: tuple[str, ...] = ()
    """The arms that an entry's run must have. A study without any has no board."""

    def skills(self, suite: Suite) -> tuple[str, ...]:
        return tuple(suite.groups[self.group] if self.group else suite.skills)


STUDIES = {
    "steerability": Study(
        any_suite=True,
        arms=("base", "own", "random", "flipped", "other"),
        needed=("base", "own", "random"),
    ),
    "composition": Study(
        group="composite",
        arm="vec",
        select="composed",
        arms=("base", "txt_c", "txt_cot", "vec", "random"),
        needed=("base", "txt_c", "txt_cot", "vec", "random"),
    ),
    "transfer": Study(
        suites=("transfer",),
        any_mix=True,
        arms=("base", "1_shot", "2_shot", "3_shot", "4_shot", "own", "random"),
        needed=("base", "4_shot", "own", "random"),
    ),
    "personalization": Study(
        suites=("code", "code-wide"),
        arms=("base", "named", "own", "opposite", "random"),
        needed=("base", "named", "own", "random"),
    ),
    "reworded": Study(any_suite=True, splits=("reworded",), arms=("base", "own")),
    "harder": Study(any_suite=True, splits=("harder",), arms=("base", "own")),
    "side-effects": Study(suites=("everyday",), any_mix=True, arms=("base", "own", "random")),
    "other-skills": Study(suites=("math", "code", "code-wide"), any_suite=True, arm=None),
    "prompts": Study(any_suite=True, splits=("validation",), arm=None),
    "interaction": Study(arm=None),
    "arithmetic": Study(arm=None),
    "tune": Study(
        suites=("math", "code", "code-wide"), any_suite=True, splits=("validation",), arm=None
    ),
    "evolution": Study(suites=("exercises", "code-wide"), splits=("validation", "test"), arm=None),
}


def drift_arm(arm: str) -> str:
    """The name of the arm that measures a steered arm's drift."""
    return f"{arm} drift"


def ranked_study(suite: str) -> str:
    """The study that tests each skill's own direction on this suite."""
    made_for = (name for name, study in STUDIES.items() if study.needed and suite in study.suites)
    return next(made_for, "steerability")
