"""Times `lm_eval` from its start to its first token, with SkillBench's hook and as it comes."""

import os
import re
import subprocess
import sys
import time

from skillbench.defaults import DEFAULT_MODEL
from skillbench.harness_plugins.registration import TASK_FOLDER

ONE_TOKEN = ["--tasks", "skillset_math_list_length_lite", "--limit", "1", "--device", "cpu"]
ONE_TOKEN += ["--gen_kwargs", "max_gen_toks=1", "--apply_chat_template"]
ONE_TOKEN += ["--model_args", f"pretrained={DEFAULT_MODEL},dtype=float32"]
FINISHED = re.compile(rb"(Generating|generate_until requests): 100%")


def seconds(arguments: list[str], **environment: str) -> float:
    start, printed = time.perf_counter(), b""
    command = [sys.executable, "-m", "lm_eval", *ONE_TOKEN, *arguments]
    with subprocess.Popen(command, stderr=subprocess.PIPE, env=os.environ | environment) as process:
        assert process.stderr
        while not FINISHED.search(printed):
            if not (chunk := os.read(process.stderr.fileno(), 4096)):
                raise SystemExit(printed.decode())
            printed += chunk
        elapsed = time.perf_counter() - start
        process.kill()
    return elapsed


if __name__ == "__main__":
    stock = ["--model", "hf", "--include_path", str(TASK_FOLDER)]
    rounds = [
        (seconds(["--model", "steered_hf"]), seconds(stock, SKILLBENCH_NO_HOOK="1")) for _ in "ab"
    ]
    ours, theirs = map(min, zip(*rounds, strict=True))
    print(f"steered_hf {ours:.1f} s, stock {theirs:.1f} s: {ours / theirs:.2f} (best of 2)")
