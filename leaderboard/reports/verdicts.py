"""What a run shows, in sentences: the gain, and whatever else could explain it."""

from collections.abc import Collection

from skillbench.leaderboard.reports import findings
from skillbench.leaderboard.reports.findings import AVERAGE, COMMONEST, NO_VERDICT, gain
from skillbench.leaderboard.runs.controls import CONTROLS, LORA, OLD_KIND, is_version_1, prompt_arm
from skillbench.leaderboard.runs.folder import Run
from skillbench.leaderboard.runs.studies import STUDIES
from skillbench.leaderboard.stats.estimates import Difference

LENIENT = "acc_lenient"
RELATIONS = {"better": "better than", "worse": "worse than", "same": "not distinguishable from"}
_RIVALS = {name: CONTROLS[name].description for name in ("random", "prompt", "lora", "other")} | {
    COMMONEST: "always giving the commonest answer"
}
_MANY_LOOPS = 0.1
"""The share of responses by which loops must grow for the verdict to say so."""
_ONE_ANSWER = 80
"""The percentage of a skill's items that get one answer, from which the verdict says so."""
_ITEMS_A_SKILL = 5
"""With fewer, any answer is the commonest of its skill, and nothing is said of that."""


def verdicts(run: Run, arm: str) -> list[str]:
    if not {arm, "base"} <= run.info.arms.keys():
        return []
    if gain(run, arm, "base").verdict is None:
        return [NO_VERDICT, *conditions(run, arm)]
    headline = f"{arm}: {_against_rivals(run, arm)}."
    return [headline, *held_out(run, arm), *explanations(run, arm), *conditions(run, arm)]


def _against_rivals(run: Run, arm: str, skills: Collection[str] | None = None) -> str:
    columns = {name: name for name in _RIVALS} | {"prompt": prompt_arm(run.info) or "prompt"}
    rivals = {
        name: gain(run, arm, column, skills=skills)
        for name, column in columns.items()
        if column in _columns(run)
    }
    against = [
        f"{RELATIONS[over.verdict]} {_RIVALS[name]} ({over})"
        for name, over in rivals.items()
        if over.verdict
    ]
    over_base = gain(run, arm, "base", skills=skills)
    return "; ".join([findings.in_words(over_base, "base", findings.headline(run)), *against])


def held_out(run: Run, arm: str) -> list[str]:
    """Only the composites that training never saw can show that directions compose."""
    trained, unseen = findings.trained_and_held_out(run)
    if not (trained and _is_mix(run, arm)):
        return []
    if not unseen:
        return [f"{arm} was trained on every composite here, so this is no test of composition."]
    return [
        f"{arm} was trained on {len(trained)} of these composites. On the {len(unseen)} held out: "
        f"{_against_rivals(run, arm, unseen)}."
    ]


def beyond_format(run: Run, arm: str) -> Difference | None:
    """The gain over base when answers outside a box count too."""
    return gain(run, arm, "base", LENIENT) if LENIENT in run.by_arm[arm][0].scores else None


def explanations(run: Run, arm: str) -> list[str]:
    """What, other than skill, has moved the score: format, one answer for all items, or loops."""
    sentences, overall = [], gain(run, arm, "base")
    if lenient := beyond_format(run, arm):
        sentence = f"When answers outside a box count too, the gain is {lenient}"
        if overall.verdict == "better" and overall.value > lenient.value:
            formal = overall.value - max(lenient.value, 0)
            sentence += f", so format accounts for {formal:+z.1f} points"
            sentence += ": the gain may be format alone" * (lenient.verdict != "better")
        sentences.append(f"{sentence}.")
    if COMMONEST in _columns(run) and overall.verdict:
        steered, unsteered = (findings.one_answer(run.by_arm[name]) for name in (arm, "base"))
        if steered >= _ONE_ANSWER and gain(run, arm, COMMONEST).verdict != "better":
            sentences.append(
                f"{arm} gives one answer to {steered:.0f}% of a skill's items (base: "
                f"{unsteered:.0f}%), and does no better than always giving the commonest."
            )
    return [*sentences, *loops(run, arm)]


def loops(run: Run, arm: str) -> list[str]:
    steered, unsteered = (
        sum(record.ending == "looped" for record in run.by_arm[name]) / len(run.by_arm[name])
        for name in (arm, "base")
    )
    if steered - unsteered < _MANY_LOOPS:
        return []
    return [
        f"Steering made many responses loop: {steered:.0%}, against {unsteered:.0%} without it. "
        "Try a lower alpha."
    ]


def push(run: Run, *arms: str) -> list[str]:
    """How hard the arms push, if the direction file has residual norms and the push is fixed."""
    known = run.info.residual_shares or {}
    if not (shares := sorted(100 * known[arm] for arm in arms if arm in known)):
        return []
    ends = dict.fromkeys(f"{float(f'{share:.2g}'):g}%" for share in (shares[0], shares[-1]))
    subject = f"{arms[0]} pushes" if len(arms) == 1 else "The arms push"
    return [f"{subject} by {' to '.join(ends)} of the residual norm."]


def conditions(run: Run, arm: str) -> list[str]:
    """What a reader must know of how the run was made."""
    info, sentences = run.info, push(run, arm)
    if "random" in info.arms and (weak := info.operations(arm) & {"ablate", "clamp"}):
        sentences.append(
            f"Under {min(weak)}, a random direction is a weak control; read other too."
        )
    if best := prompt_arm(info):
        styles = dict.fromkeys(map(info.arms[best].style, info.items.skills))
        chosen = "chosen on validation" if info.arms[best].prompts else "fixed for this suite"
        sentences.append(f"The best prompt is {' and '.join(styles)}, {chosen}.")
    if LORA in info.arms and _is_mix(run, arm):
        sentences.append(f"lora learnt from these skills' own training items, which {arm} did not.")
    if info.items.seed and "fresh" not in info.items.splits:
        sentences.append(
            f"Seed {info.items.seed} deals the splits anew, so some items may share a fact with "
            "those that the directions were made from."
        )
    if any(map(is_version_1, info.arms.values())):
        sentences.append(OLD_KIND)
    if info.directions and info.directions.tuned_on and "random" in info.arms:
        sentences.append("The random control has the tuned settings, and no search of its own.")
    if info.directions and "test" in (info.directions.split, info.directions.tuned_on):
        sentences.append("These directions were made from the test split, so this shows nothing.")
    return sentences


def side_effects(run: Run) -> list[str]:
    """Of a run on the everyday prompts."""
    drifts = findings.drifts(run)
    listed = "; ".join(f"{arm} {drift[AVERAGE]}" for arm, drift in drifts.items())
    return [*[f"Drift, in nats a token: {listed}."] * bool(drifts), *ruined_text(run)]


def ruined_text(run: Run) -> list[str]:
    if not {"own", "base"} <= run.info.arms.keys():
        return []
    if (more := gain(run, "own", "base", "truncated")).verdict != "better":
        return []
    return [f"It ruins other text: everyday responses loop or run on more often, by {more} points."]


def _columns(run: Run) -> list[str]:
    enough = len(run.by_arm["base"]) >= _ITEMS_A_SKILL * len(run.info.items.skills)
    return findings.columns(run) if enough else list(run.info.arms)


def _is_mix(run: Run, arm: str) -> bool:
    """Whether the arm steers its items with other skills' directions."""
    study = STUDIES.get(run.info.study)
    return run.info.arms[arm].select == "composed" or bool(study and study.any_mix)
