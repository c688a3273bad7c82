"""What lm-eval writes under `--output_path` with `--log_samples`, read as a run.

SkillSet tasks give the records and the arms of a study. Any other task is one skill, with
whichever of its metrics are means over samples.
"""

import json
import logging
import os
from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from skillbench.leaderboard.runs.controls import is_reserved, named_arm
from skillbench.leaderboard.runs.folder import INFO, LOWER_IS_BETTER, UNSCALED, Run
from skillbench.leaderboard.runs.lm_eval_metrics import lower_is_better, shared_scores
from skillbench.leaderboard.runs.records import (
    DRAWS,
    Arm,
    Items,
    Record,
    RunInfo,
    Setup,
    Source,
    items_sha256,
)
from skillbench.leaderboard.runs.studies import STUDIES
from skillbench.tasks.everyday import EVERYDAY
from skillbench.tasks.harness import PREFIX
from skillbench.tasks.inputs.errors import InputError, first_line
from skillbench.tasks.inputs.jsonl import read_rows
from skillbench.tasks.protocols import find_protocol
from skillbench.tasks.suite import Doc, Suite
from skillbench.tasks.suites import SUITES, suite_of

logger = logging.getLogger(__name__)

Json = Mapping[str, Any]
Samples = Mapping[str, Sequence[Json]]
"""By task, in the order of its docs."""

_TOOL = "lm-eval"
"""The suite, the source and the protocol of a run of other tasks than SkillSet's."""


def open_run(path: str | os.PathLike[str]) -> Run:
    """A run folder, lm-eval's results file, a folder with one such file, or one task's samples."""
    path = Path(path).expanduser()
    if (path / INFO).exists():
        return Run.load(path)
    files, task = [path] if path.is_file() else sorted(path.glob("**/results_*.json")), None
    if path.is_file() and path.match("samples_*.jsonl"):
        task, _, date = path.stem.removeprefix("samples_").rpartition("_")
        files = sorted(path.parent.glob(f"*_{date}.json"))
    if not files:
        raise InputError(f"{path} is neither a run folder nor lm-eval's output; check the path")
    if len(files) > 1:
        raise InputError(f"{path} holds {len(files)} lm-eval runs; name one, such as {files[-1]}")
    try:
        return _read(files[0], task)
    except InputError as error:
        raise InputError(f"cannot use {files[0]}: {error}") from None
    except (ValueError, LookupError, TypeError, AttributeError, OSError) as error:
        raise InputError(f"{files[0]} is not as lm-eval writes it ({first_line(error)})") from None


def _read(path: Path, only: str | None) -> Run:
    results = json.loads(path.read_bytes())
    tasks = [only] if only else list(results["configs"])
    if not (ours := [task for task in tasks if task.startswith(PREFIX)]):
        return _other_tasks(results, {task: _samples(path, task) for task in tasks})
    if others := [task for task in tasks if task not in ours]:
        logger.warning("Leaving out %s. To read one, name its samples file.", ", ".join(others))
    return _skillset_tasks(results, {task: _samples(path, task) for task in ours})


def _samples(results_file: Path, task: str) -> list[Json]:
    path = results_file.with_name(f"samples_{task}_{results_file.stem.rpartition('_')[2]}.jsonl")
    if not path.exists():
        raise InputError(f"the samples of {task} are missing; run lm_eval with --log_samples")
    if not (samples := [sample for _, sample in read_rows(path)]):
        raise InputError(f"{path.name} is empty; run lm_eval again")
    return sorted(samples, key=lambda sample: sample["doc_id"])


def _skillset_tasks(results: Json, samples: Samples) -> Run:
    arms: dict[str, Arm] = {}
    docs: dict[str, Doc] = {}
    records, kinds = [], set()
    for task, rows in samples.items():
        first = rows[0]["doc"]
        suite = SUITES[first.get("suite") or suite_of(first["skill"])]  # release 0140502 names none
        shots, arguments = results["n-shot"].get(task), results["configs"][task]["dataset_kwargs"]
        style = f"{shots}_shot" if shots else arguments.get("style", "base")
        name, arm = _arm(results, suite, first["skill"], style)
        arms[name] = arm
        docs |= {row["doc"]["id"]: row["doc"] for row in rows}
        records += [_skillset_record(row, suite, name, arm) for row in rows]
        protocol = _protocol(results, task, first["protocol"], suite)
        kinds.add((suite.name, results["versions"][task], first["split"], protocol))
    if len(kinds) > 1:
        raise InputError(
            "it mixes suites, splits or protocols; give each its own lm_eval command, "
            "or name one task's samples file"
        )
    _, version, split, protocol = kinds.pop()
    sizes = Counter(doc["skill"] for doc in docs.values())
    skills = tuple(skill for skill in suite.skills if skill in sizes)
    for name, arm in arms.items():
        covered = {record.skill for record in records if record.arm == name}
        if covered != set(skills):
            arms[name] = arm.model_copy(update={"skills": tuple(sorted(covered))})
    scored = all(suite.metric in record.scores for record in records)
    items = Items(
        suite=suite.name,
        version=version,
        skills=skills,
        splits=(split,),
        limit=max(sizes.values()),
        metric=None if scored else next(iter(records[0].scores)),  # its code was not run
    )
    config = results["config"]
    setup = _setup(results, protocol, config.get("skillset_prompt_format")).model_copy(
        update={
            "thinking": config.get("skillset_thinking", {}).get(first["protocol"]),
            "judge": first.get("judge"),
        }
    )
    about = {"setup": setup, "items": items, "items_sha256": items_sha256(list(docs.values()))}
    return Run(_info(results, samples, arms, **about), records)


def _skillset_record(sample: Json, suite: Suite, name: str, arm: Arm) -> Record:
    doc, response = sample["doc"], sample["resps"][0][0]
    result = suite.score(doc, response)
    logged = [metric for metric in sample["metrics"] if metric != "bypass"]  # of --predict_only
    result["scores"] |= {metric: sample[metric] for metric in logged}
    draw = doc["position"] % DRAWS if arm.random else None
    return Record.of(doc, name, response=response, draw=draw, **result)


def _other_tasks(results: Json, samples: Samples) -> Run:
    name, arm = _arm(results, EVERYDAY, "", "base")
    scores, lower = shared_scores(results, samples), lower_is_better(results, samples)
    records, hashes = [], []
    for task, rows in samples.items():
        config = results["configs"][task]
        for position, (number, row) in enumerate({row["doc_id"]: row for row in rows}.items()):
            generated = config.get("output_type") == "generate_until"
            record = Record(
                item=f"{task}/{number}",
                arm=name,
                skill=task,
                split=config.get("test_split") or config.get("validation_split") or "test",
                fact=row["doc_hash"],
                draw=position % DRAWS if arm.random else None,
                response=row["resps"][0][0] if generated else None,
                scores=scores[task, number],
            )
            records.append(record)
            hashes.append(
                {"id": record.item, "question": row["prompt_hash"], "answer": row["target_hash"]}
            )
    items = Items(
        suite=_TOOL,
        version=1,
        skills=tuple(samples),
        splits=tuple(dict.fromkeys(record.split for record in records)),
        source=_TOOL,
        metric=min(records[0].scores, key=lambda metric: metric.removesuffix(UNSCALED) in lower),
    )
    shots = sorted({results["n-shot"].get(task) or 0 for task in samples})
    changed = [f"{key}={value}" for key, value in (results["config"]["gen_kwargs"] or {}).items()]
    protocol = ", ".join([_TOOL, *(f"{count}-shot" for count in shots), *changed])
    docs: Any = hashes
    about = {"setup": _setup(results, protocol), "items": items, "items_sha256": items_sha256(docs)}
    notes = {LOWER_IS_BETTER: lower}
    return Run(_info(results, samples, {name: arm}, notes=notes, **about), records)


def _arm(results: Json, suite: Suite, skill: str, style: str) -> tuple[str, Arm]:
    """The arm and its name, as the tables of studies and controls have them."""
    steering = results["config"].get("steering") or {}
    select = steering.get("select", "own")
    studies = (study for study in STUDIES.values() if suite.name in study.suites and study.arm)
    tested = next((s.arm for s in studies if s.select == select or s.any_mix), None) or select
    tested = f"select={tested}" if is_reserved(tested) else tested
    steered = [steering.get("control", tested)] if steering else []
    name = "+".join([*steered, style] if style != "base" else steered) or "base"
    arm = Arm(select=select, settings=steering.get("given", {}))
    return name, named_arm(name, {tested: arm}, suite, [skill])


def _info(results: Json, samples: Samples, arms: Mapping[str, Arm], **about: Any) -> RunInfo:
    config = results["config"]
    steering, share = config.get("steering"), config.get("residual_share")
    return RunInfo(
        study="lm_eval",
        arms=dict(arms),
        size=sum(results["n-samples"][task]["effective"] for task in samples),
        directions=Source(sha256=steering["directions_sha256"]) if steering else None,
        steering=dict.fromkeys(arms, steering) if steering else {},
        residual_shares=None if share is None else dict.fromkeys(arms, share),
        hardware=config.get("model_hardware"),
        packages={
            "lm_eval": str(results.get("lm_eval_version")),
            "transformers": str(results.get("transformers_version")),
        },
        **about,
    )


def _protocol(results: Json, task: str, name: str, suite: Suite) -> str:
    """Its name, followed by whatever the command changed about generation."""
    usual = {"until": [], "do_sample": False, "max_gen_toks": suite.budget(find_protocol(name))}
    used = results["configs"][task]["generation_kwargs"]
    changed = [f"{key}={value}" for key, value in used.items() if usual.get(key) != value]
    if results["config"]["model"] not in ("steered_hf", "SteeredHF"):
        changed.append("no cycle rule")
    return ", ".join([name, *changed])


def _setup(results: Json, protocol: str, prompt_format: str | None = None) -> Setup:
    config, template = results["config"], results.get("chat_template_sha")
    prompt_format = prompt_format or (f"chat {template[:16]}" if template else "plain")
    # Where lm-eval draws the examples, this flag decides their form. SkillSet-Math has its own.
    drawn = any(
        task.get("num_fewshot") and (task.get("fewshot_split") or not name.startswith(PREFIX))
        for name, task in results["configs"].items()
    )
    if template and results.get("fewshot_as_multiturn") and drawn:
        prompt_format += ", examples as turns"
    return Setup(
        model=config.get("model_name") or results["model_name"],
        revision=config.get("model_sha") or None,
        dtype=str(config.get("model_dtype")).removeprefix("torch."),
        protocol=protocol,
        system_prompt=results.get("system_instruction"),
        prompt_format=prompt_format,
    )
