import pytest
from lm_eval.tasks import TaskManager

from skillbench.harness_plugins.registration import TASK_FOLDER
from skillbench.tasks.math import ATOMIC, COMPOSITE, harness

SUBJECTS = ["", "_atomic", "_composite", *(f"_{skill}" for skill in ATOMIC + COMPOSITE)]
NO_TEXT_PROMPT = ["_atomic", *(f"_{skill}" for skill in ATOMIC)]


@pytest.fixture(scope="module")
def manager():
    return TaskManager(include_path=TASK_FOLDER, include_defaults=False, metadata={"alpha": 2})


def test_the_yaml_is_in_step_with_the_skill_table():
    on_disk = {path.name: path.read_text(encoding="utf-8") for path in harness.FOLDER.iterdir()}
    assert on_disk == harness.yaml_files(), "run python -m skillbench.tasks.math.harness"


def test_the_names(manager):
    assert {name for name in manager.all_tasks if name.split("_")[1] == "math"} == {
        f"skillset_math{subject}{style}{protocol}"
        for subject in SUBJECTS
        for style in ([""] if subject in NO_TEXT_PROMPT else ["", "_txt_c", "_txt_cot"])
        for protocol in ("", "_lite")
    }


@pytest.mark.parametrize(("style", "skills"), [("", 34), ("_txt_c", 18), ("_txt_cot", 18)])
@pytest.mark.parametrize(("protocol", "size", "budget"), [("", 100, 4096), ("_lite", 30, 256)])
def test_every_task_loads(manager, style, skills, protocol, size, budget):
    tasks = manager.load([f"skillset_math{style}{protocol}"])["tasks"]
    assert len(tasks) == skills
    for name, task in tasks.items():
        doc = task.eval_docs[0]
        assert name == f"skillset_math_{doc['skill']}{style}{protocol}"
        assert len(task.eval_docs) == size
        assert task.config.generation_kwargs == {
            "until": [],
            "do_sample": False,
            "max_gen_toks": budget,
        }
        assert ("Procedure:" in task.doc_to_text(doc)) == bool(style)
        right = task.process_results(doc, [f"\\boxed{{{task.doc_to_target(doc)}}}"])
        assert right == {"acc": 1, "acc_lenient": 1, "boxed": 1}
        assert task.process_results(doc, [""]) == {"acc": 0, "acc_lenient": 0, "boxed": 0}
