"""What lm-eval's flags do to the prompt of a SkillSet task."""

import json
import shlex

import pytest
import typer
from lm_eval import simple_evaluate
from lm_eval.tasks import TaskManager

from skillbench import InputError
from skillbench.cli import app
from skillbench.harness_plugins.registration import TASK_FOLDER
from skillbench.harness_plugins.steered_hf import SteeredHF
from skillbench.leaderboard.runs.lm_eval_output import open_run
from skillbench.models.chat import chat_tokens
from skillbench.tasks.suites import SUITES

CARRY = "skillset_math_detect_carry_lite"
SHORT = "--gen_kwargs max_gen_toks=1 --log_samples"


@pytest.fixture(scope="module")
def manager():
    return TaskManager(include_path=TASK_FOLDER, include_defaults=False)


@pytest.fixture
def lm(model_folder):
    return SteeredHF(model_folder, directions=None, dtype="float32")


@pytest.fixture
def first_prompt(lm, manager):
    """The tokens that the model is given for a task's first item."""

    def run(task, **options):
        seen, stream = [], lm.engine.stream_responses
        lm.engine.stream_responses = lambda requests: stream(seen.extend(requests) or requests)
        options = {"limit": 1, "gen_kwargs": {"max_gen_toks": 1}, "bootstrap_iters": 0} | options
        simple_evaluate(lm, tasks=[task], task_manager=manager, **options)
        return seen[0].prompt

    return run


def chat(suite, skill, style):
    prompt = SUITES[suite].prompt(SUITES[suite].docs(skill, "test", 1, 0)[0], style)
    return [{"role": "user", "content": prompt}] if isinstance(prompt, str) else prompt


@pytest.mark.parametrize("flag", [False, True])
@pytest.mark.parametrize(("shots", "system"), [(3, None), (0, "Be brief."), (1, "Be brief.")])
def test_examples_and_a_system_instruction_are_turns(lm, first_prompt, flag, shots, system):
    turns = chat("math", "detect_carry", f"{shots}_shot" if shots else "base")
    turns = [{"role": "system", "content": system}] * bool(system) + turns
    options = {"num_fewshot": shots, "system_instruction": system, "apply_chat_template": flag}
    assert first_prompt(CARRY, **options) == chat_tokens(lm.tokenizer, turns, enable_thinking=False)


def test_transfer_keeps_its_examples_in_one_message(lm, first_prompt, transfer_data):
    turns = [{"role": "system", "content": "Hi."}, *chat("transfer", "gsm8k", "2_shot")]
    given = first_prompt("skillset_gsm8k_lite", num_fewshot=2, system_instruction="Hi.")
    assert given == chat_tokens(lm.tokenizer, turns, enable_thinking=False)


@pytest.mark.parametrize("flag", ["", "--apply_chat_template"])
def test_the_output_shows_the_examples_and_names_the_arm(lm_eval, flag):
    output = lm_eval(f"--tasks {CARRY} --num_fewshot 2 --system_instruction Hi. {SHORT} {flag}")
    (path,) = output.glob("*/samples_*")
    logged = json.loads(path.read_bytes().splitlines()[0])["arguments"]["gen_args_0"]["arg_0"]
    assert all(turn["content"] in logged for turn in chat("math", "detect_carry", "2_shot"))
    info = open_run(output).info
    assert (list(info.arms), info.setup.system_prompt) == (["own+2_shot"], "Hi.")
    assert "," not in info.setup.prompt_format


@pytest.mark.parametrize(
    ("task", "options", "message"),
    [
        ("code_dp_lite", {}, "skillset_code_dp_lite takes no examples; leave --num_fewshot out"),
        ("math_reverse_list_txt_c", {}, "txt_c takes no examples"),
        ("math500_lite", {"num_fewshot": 5}, "--num_fewshot 5: math500 takes at most 4"),
        ("math_list_index_lite", {"num_fewshot": -1}, "--num_fewshot -1"),
        (
            "math_list_index_lite",
            {"apply_chat_template": True, "fewshot_as_multiturn": False},
            "--fewshot_as_multiturn",
        ),
    ],
)
def test_examples_that_cannot_be_given_are_refused(
    first_prompt, transfer_data, task, options, message
):
    with pytest.raises(InputError, match=message):
        first_prompt(f"skillset_{task}", **{"num_fewshot": 1} | options)


def test_a_template_that_cannot_take_the_flags_is_named(lm, first_prompt):
    lm.tokenizer.chat_template = (
        "{% if messages[0].role == 'system' %}{{ raise_exception('No system role') }}{% endif %}x"
    )
    for flag in (False, True):
        with pytest.raises(InputError, match=r"No system role.*--system_instruction"):
            first_prompt(CARRY, system_instruction="Hi.", apply_chat_template=flag)
    lm.tokenizer.chat_template = None
    with pytest.raises(InputError, match="leave --apply_chat_template out"):
        first_prompt(CARRY, apply_chat_template=True)


def test_lm_evals_own_templating_has_the_fixed_date_and_the_named_template(lm):
    lm.tokenizer.chat_template = {"default": "{{ strftime_now('%d %b %Y') }}", "other": "Other"}
    hello = [{"role": "user", "content": "Hello"}]
    assert lm.apply_chat_template(hello) == "01 Jan 2026"
    assert lm.chat_template("other") == lm.apply_chat_template(hello) == "Other"
    assert lm.get_model_info()["skillset_prompt_format"].endswith(", chat_template=other")


def test_an_option_that_does_nothing_says_so(lm_eval, caplog):
    options = '--seed 1 --metadata {"judge":"llm","skill":"x"} --cache_requests true'
    lm_eval(f"--tasks {CARRY} {SHORT} {options}", "directions=none,alpha=3,truncation=true")
    for words in ("--seed", "judge, skill from --metadata", "--cache_requests is not used"):
        assert words in caplog.text
    assert "alpha= has no effect with directions=none" in caplog.text
    assert "truncation= has no effect" in caplog.text


def test_a_command_ends_with_what_was_run_and_a_command_that_parses(
    lm_eval, capsys, model_folder, direction_file
):
    output = lm_eval(f"--tasks {CARRY} {SHORT}", "alpha=3,layers=2,control=random")
    ran, score, intervals, _, audit = capsys.readouterr().err.splitlines()[-5:]
    assert ran == (
        f"Ran {model_folder} on 2 items (--limit 2), steered with a random direction in place of "
        "each item's own direction at 10% of the residual norm."
    )
    assert score == f"  {CARRY}: acc 0.0%"
    assert intervals.endswith(f"skillbench report {output}")
    _, name, *arguments = shlex.split(audit)
    parsed = typer.main.get_command(app).commands[name].make_context(name, arguments).params
    assert (name, parsed["directions"], parsed["alpha"]) == ("audit", direction_file, 3)
