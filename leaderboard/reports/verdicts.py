"""What a run shows, in sentences: the gain, and whatever else could explain it."""

from collections import Counter

from skillbench.leaderboard.reports import findings
from skillbench.leaderboard.reports.findings import AVERAGE, COMMONEST, NO_VERDICT, gain
from skillbench.leaderboard.runs.controls import CONTROLS, OLD_KIND, is_version_1
from skillbench.leaderboard.runs.folder import DRIFT, Run
from skillbench.leaderboard.runs.studies import drift_arm
from skillbench.leaderboard.stats.estimates import Difference

LENIENT = "acc_lenient"
_RELATIONS = {"better": "better than", "worse": "worse than", "same": "not distinguishable from"}
_RIVALS = {name: CONTROLS[name].description for name in ("random", "prompt", "lora", "other")} | {
    COMMONEST: "always giving the commonest answer"
}
_MANY_LOOPS = 0.1
"""The share of responses by which loops must grow for the verdict to say so."""
_ONE_ANSWER = 80
"""The percentage of a skill's items that get one answer, from which the verdict says so."""


def verdicts(run: Run, arm: str) -> list[str]:
    if not {arm, "base"} <= run.info.arms.keys():
        return []
    if (overall := gain(run, arm, "base")).verdict is None:
        return [NO_VERDICT, *conditions(run, arm)]
    rivals = {name: gain(run, arm, name) for name in _RIVALS if name in findings.columns(run)}
    against = [
        f"{_RELATIONS[over.verdict]} {_RIVALS[name]} ({over})"
        for name, over in rivals.items()
        if over.verdict
    ]
    headline = f"{arm}: {'; '.join([findings.in_words(overall, 'base'), *against])}."
    return [headline, *explanations(run, arm), *conditions(run, arm)]


def beyond_format(run: Run, arm: str) -> Difference | None:
    """The gain over base when answers outside a box count too."""
    return gain(run, arm, "base", LENIENT) if LENIENT in run.by_arm[arm][0].scores else None


def explanations(run: Run, arm: str) -> list[str]:
    """What, other than skill, has moved the score: format, one answer for all items, or loops."""
    sentences, overall = [], gain(run, arm, "base")
    if lenient := beyond_format(run, arm):
        sentence = f"When answers outside a box count too, the gain is {lenient}"
        if overall.verdict == "better" and overall.value > lenient.value:
            sentence += f", so format accounts for {overall.value - lenient.value:+z.1f} points"
            sentence += ": the gain may be format alone" * (lenient.verdict != "better")
        sentences.append(f"{sentence}.")
    if COMMONEST in findings.columns(run) and overall.verdict:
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
        "Try a lower alpha, with scale=residual."
    ]


def conditions(run: Run, arm: str) -> list[str]:
    """What a reader must know of how the run was made."""
    info, sentences = run.info, []
    if (share := (info.residual_shares or {}).get(arm)) is not None:
        sentences.append(f"{arm} pushes by {100 * share:.2g}% of the residual norm.")
    if "prompt" in info.arms:
        styles = Counter(map(info.arms["prompt"].style, info.items.skills))
        chosen = "chosen on validation" if info.arms["prompt"].prompts else "fixed for this suite"
        sentences.append(f"The best prompt is {' and '.join(styles)}, {chosen}.")
    if any(map(is_version_1, info.arms.values())):
        sentences.append(OLD_KIND)
    if info.directions and info.directions.tuned_on and "random" in info.arms:
        sentences.append("The random control has the tuned settings, and no search of its own.")
    if info.directions and "test" in (info.directions.split, info.directions.tuned_on):
        sentences.append("These directions were made from the test split, so this shows nothing.")
    return sentences


def side_effects(run: Run) -> list[str]:
    """Of a run on the everyday prompts."""
    drifts = {
        arm: findings.scores(run, drift_arm(arm), DRIFT)[AVERAGE]
        for arm in ("own", "random")
        if drift_arm(arm) in run.info.arms
    }
    listed = "; ".join(f"{arm} {drift}" for arm, drift in drifts.items())
    return [*[f"Drift, in nats a token: {listed}."] * bool(drifts), *ruined_text(run)]


def ruined_text(run: Run) -> list[str]:
    if not {"own", "base"} <= run.info.arms.keys():
        return []
    if (more := gain(run, "own", "base", "truncated")).verdict != "better":
        return []
    return [f"It ruins other text: everyday responses loop or run on more often, by {more} points."]
