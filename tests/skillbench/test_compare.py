import json

import pytest
from sklearn.metrics import cohen_kappa_score

from skillbench.cli import main
from skillbench.leaderboard.runs.folder import Run
from skillbench.leaderboard.runs.records import Arm, Items, Record, RunInfo, Setup, items_sha256

SKILLS = ("detect_carry", "list_index")
STUDY = {"base": Arm(), "own": Arm(select="own"), "random": Arm(select="own", random=True)}


def right(record):
    return 1


def first_wrong(count, skill="detect_carry", arm="own"):
    return lambda r: int((r["skill"], r["arm"]) != (skill, arm) or r["n"] >= count)


@pytest.fixture
def save(tmp_path):
    """Writes a run folder in which `score` has given each record its score."""

    def run(score=right, arms=STUDY, limit=30, metric="acc", response="", **setup):
        items = Items.of("math", SKILLS, limit=limit)
        docs = items.docs()
        records = [
            Record.of(
                doc,
                arm,
                response=response,
                scores={metric: score(doc | {"arm": arm, "n": n % limit})},
            )
            for n, doc in enumerate(docs)
            for arm in arms
        ]
        usual = {"model": "m", "dtype": "float32", "protocol": "lite", "prompt_format": "plain"}
        info = RunInfo(
            study="steerability",
            setup=Setup(**usual | setup),
            items=items,
            items_sha256=items_sha256(docs),
            arms=arms,
            size=len(records),
        )
        Run(info, records).save(folder := tmp_path / str(len(list(tmp_path.iterdir()))))
        return str(folder)

    return run


@pytest.fixture
def compare(capsys):
    def command(a, b, options="", *, status):
        assert main(["compare", a, b, *options.split()]) == status
        printed = capsys.readouterr()
        return printed.err if status == 2 else printed.out

    return command


def test_a_drop_fails_and_says_where_it_was(save, compare):
    good, bad = save(), save(first_wrong(12))
    printed = compare(good, bad, status=1)
    assert "A significant drop: -20.0 [" in printed
    assert "0 helped and 12 hurt" in printed
    assert "Skills that fell: detect_carry -40.0" in printed
    assert printed.count("fell from 100 (ended '') to 0") == 3
    assert "would show a drop of" in compare(bad, good, status=0)


def test_the_options_choose_what_is_gated(save, compare):
    good, bad = save(), save(first_wrong(12))
    for options in ("--margin 15", "--skills list_index", "--arm base"):
        compare(good, bad, options, status=0)
    compare(bad, bad, "--baseline-arm base", status=1)
    compare(good, good, "--detect 40", status=0)
    assert "Too few items to detect a drop of 2" in compare(good, good, "--detect 2", status=1)
    average = json.loads(compare(good, bad, "--json", status=1))["tables"][0]["rows"][-1]
    assert (average["baseline"]["value"], average["new"]["value"]) == (100, 80)


def test_a_run_of_one_arm_needs_no_option(save, compare):
    base, own = save(arms={"base": Arm()}), save(first_wrong(12), {"own": Arm(select="own")})
    assert "Failed: own against the baseline's base" in compare(base, own, status=1)
    assert "Failed: own against the baseline's own" in compare(save(), own, status=1)


def test_rounding_in_likelihoods_is_no_regression_but_a_small_shared_drop_is(save, compare):
    arms = {"own": Arm(select="own", measure="likelihood")}
    old, rounded, lower = (
        save(lambda r, shift=shift: -r["n"] - shift * (1 + r["n"] % 3), arms, metric="logprob")
        for shift in (0, 1e-5, 0.01)
    )
    assert "0 helped and 0 hurt" in compare(old, rounded, status=0)
    assert "0 helped and 60 hurt" in compare(old, lower, status=1)


@pytest.mark.parametrize(
    ("change", "options", "message"),
    [
        ({"dtype": "bfloat16"}, "", "setup.dtype is 'float32' against 'bfloat16'"),
        ({"limit": 20}, "", "items.limit is 30 against 20"),
        ({"judge": "llm", "response": "another"}, "", "setup.judge is None against 'llm'"),
        ({"judge": "llm", "model": "n"}, "", "setup.model"),
        ({"judge": "llm"}, "--detect 5", "there is no gate"),
        ({"arms": STUDY | {"vec": Arm(select="composed")}}, "", "with --arm"),
        ({}, "--arm onw", "did you mean 'own'"),
        ({}, "--skills list_index,reverse_list", "no items of reverse_list"),
        ({}, "--metric ac", "did you mean 'acc'"),
        ({}, "--metric truncated", "less truncated is better"),
        ({}, "--margin -1", "the margin is -1"),
    ],
)
def test_what_cannot_be_compared_is_refused_by_name(save, compare, change, options, message):
    assert message in compare(save(), save(**change), options, status=2)


def test_two_judges_of_the_same_responses_get_their_agreement(save, compare):
    a, b = save(first_wrong(5), judge="structural"), save(first_wrong(20), judge="llm")
    carry, index, both = json.loads(compare(a, b, "--json", status=0))["tables"][0]["rows"]
    labels = [[n >= count for n in range(60)] for count in (5, 20)]
    assert both["κ"] == pytest.approx(cohen_kappa_score(*labels))
    assert (carry["agreed"]["value"], index["agreed"]["value"], index["κ"]) == (50, 100, None)
