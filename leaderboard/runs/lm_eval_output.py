"""What lm-eval writes under `--output_path` with `--log_samples`, read as a run."""

import json
import os
from collections import Counter
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from skillbench.leaderboard.runs.folder import INFO, Run
from skillbench.leaderboard.runs.records import (
    Arm,
    Items,
    Record,
    RunInfo,
    Setup,
    Source,
    items_sha256,
)
from skillbench.tasks.inputs.errors import InputError, first_line
from skillbench.tasks.inputs.jsonl import read_rows
from skillbench.tasks.protocols import find_protocol
from skillbench.tasks.suites import SUITES, suite_of

Json = Mapping[str, Any]

_STYLES = ("txt_cot", "txt_c", "named")
_STEERED_ARMS = {"own": "own", "composed": "vec"}


def open_run(path: str | os.PathLike[str]) -> Run:
    """A run folder, lm-eval's results file, or a folder that holds one such file."""
    path = Path(path).expanduser()
    if (path / INFO).exists():
        return Run.load(path)
    found = [path] if path.is_file() else sorted(path.glob("**/results_*.json"))
    if not found:
        raise InputError(f"{path} is neither a run folder nor lm-eval's output; check the path")
    if len(found) > 1:
        raise InputError(f"{path} holds {len(found)} lm-eval runs; name one, such as {found[-1]}")
    try:
        return _read(found[0])
    except InputError as error:
        raise InputError(f"cannot use {found[0]}: {error}") from None
    except (ValueError, LookupError, TypeError, AttributeError, OSError) as error:
        raise InputError(f"{found[0]} is not as lm-eval writes it ({first_line(error)})") from None


def _read(path: Path) -> Run:
    results = json.loads(path.read_bytes())
    tasks = [task for task in results["configs"] if task.startswith("skillset_")]
    if not tasks:
        raise InputError("it has no SkillSet task")
    steering = results["config"].get("steering") or {}
    arms: dict[str, Arm] = {}
    records, docs, kinds = [], {}, set()
    for task in tasks:
        samples = path.with_name(f"samples_{task}_{path.stem.rpartition('_')[2]}.jsonl")
        if not samples.exists():
            raise InputError(f"the samples of {task} are missing; run lm_eval with --log_samples")
        name, arm = _arm(task, results["n-shot"].get(task), steering)
        arms[name] = arm
        for _, sample in read_rows(samples):
            doc = docs[sample["doc"]["id"]] = sample["doc"]
            suite = suite_of(doc["skill"])
            records.append(_record(sample, name, suite))
            kinds.add((suite, results["versions"][task], _protocol(results, task, doc, suite)))
    if len(kinds) > 1:
        raise InputError("it mixes suites or protocols; give each its own lm_eval command")
    suite, version, protocol = kinds.pop()
    sizes = Counter(doc["skill"] for doc in docs.values())
    skills = tuple(skill for skill in SUITES[suite].skills if skill in sizes)
    for name, arm in arms.items():
        covered = {record.skill for record in records if record.arm == name}
        if covered != set(skills):
            arms[name] = arm.model_copy(update={"skills": tuple(sorted(covered))})
    info = RunInfo(
        study="lm_eval",
        setup=_setup(results, protocol, doc.get("judge")),
        items=Items(suite=suite, version=version, skills=skills, limit=max(sizes.values())),
        items_sha256=items_sha256(list(docs.values())),
        arms=arms,
        size=sum(results["n-samples"][task]["effective"] for task in tasks),
        directions=Source(sha256=steering["directions_sha256"]) if steering else None,
        steering=dict.fromkeys(arms, steering) if steering else {},
        packages={
            "lm_eval": str(results.get("lm_eval_version")),
            "transformers": str(results.get("transformers_version")),
        },
    )
    return Run(info, records)


def _record(sample: Json, arm: str, suite: str) -> Record:
    response = sample["resps"][0][0]
    result = SUITES[suite].score(sample["doc"], response)
    result["scores"] |= {metric: sample[metric] for metric in sample["metrics"]}
    return Record.of(sample["doc"], arm, response=response, **result)


def _arm(task: str, shots: int | None, steering: Json) -> tuple[str, Arm]:
    """Named as the studies name it."""
    style = next((style for style in _STYLES if f"_{style}" in task), "base")
    style = f"{shots}_shot" if shots else style
    if not steering:
        return style, Arm(prompt=style)
    name = _STEERED_ARMS.get(steering["select"]) or steering["select"]
    arm = Arm(prompt=style, select=steering["select"], settings=steering["given"])
    return name if style == "base" else f"{name} with {style}", arm


def _protocol(results: Json, task: str, doc: Json, suite: str) -> str:
    """Its name, followed by whatever the command changed about generation."""
    protocol = find_protocol(doc["protocol"])
    usual = {"until": [], "do_sample": False, "max_gen_toks": SUITES[suite].budget(protocol)}
    used = results["configs"][task]["generation_kwargs"]
    changed = [f"{key}={value}" for key, value in used.items() if usual.get(key) != value]
    if results["config"]["model"] not in ("steered_hf", "SteeredHF"):
        changed.append("no cycle rule")
    return ", ".join([protocol.name, *changed])


def _setup(results: Json, protocol: str, judge: str | None) -> Setup:
    config = results["config"]
    template = results.get("chat_template_sha")
    prompt_format = config.get("skillset_prompt_format") or (
        f"chat {template[:16]}" if template else "plain"
    )
    if template and results.get("fewshot_as_multiturn") and any(results["n-shot"].values()):
        prompt_format += ", examples as turns"
    return Setup(
        model=config.get("model_name") or results["model_name"],
        revision=config.get("model_sha") or None,
        dtype=str(config.get("model_dtype")).removeprefix("torch."),
        protocol=protocol,
        thinking=next(iter(config.get("skillset_thinking", {}).values()), None),
        system_prompt=results.get("system_instruction"),
        prompt_format=prompt_format,
        judge=judge,
    )
