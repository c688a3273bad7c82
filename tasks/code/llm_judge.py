"""The study's judge: a language model says whether code follows an approach."""

import re
from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass
from functools import partial
from pathlib import Path

from skillbench.tasks.code.llm import Server, ServerError, in_parallel, url_and_key
from skillbench.tasks.code.llm_store import digest, remembered
from skillbench.tasks.inputs.files import cache_folder, check_writable
from skillbench.tasks.scoring.boxes import outside_thinking

Case = tuple[str, str, str]
"""A problem's statement, an approach in words, and the code."""

_MAX_TOKENS = 1024  # The answer is one word. The rest is room for a model that thinks first.
_QUESTION = """\
Problem:
{problem}

Code:
```python
{code}
```

Does this code solve the problem with {approach}? Go by what the code does, not by its names or \
comments, and do not mind whether it is correct. """
# "Yes, it does" is an answer. "No doubt it does" and "yes/no" are not.
_ANSWER = re.compile(r"\W*(?:answer\W+)?(yes|no)[*`'\" \r]*(?:$|[\n.,;:!(–—]|- )", re.IGNORECASE)


class _UnreadableError(ServerError):
    pass


def question(case: Case) -> str:
    """The question about a case, without the form that its answer is to take."""
    problem, approach, code = case
    return _QUESTION.format(problem=problem or "(not given)", approach=approach, code=code)


@dataclass(frozen=True)
class LlmJudge:
    model: str = "gpt-6-luna"
    base_url: str | None = None
    cache: Path | None = None
    """The folder of verdicts. By default it is `judge` in SkillBench's cache."""
    _: KW_ONLY
    workers: int = 8

    @property
    def name(self) -> str:
        return f"llm:{self.model}"

    def check(self) -> None:
        """Refuse a missing key or a bad URL, so that a run need not generate first to learn it."""
        url_and_key(self.base_url)

    def matches(self, cases: Sequence[Case]) -> list[bool]:
        """Whether each code follows its approach. Each verdict is cached as it arrives.

        A failed call raises at once. An unreadable reply raises after all other cases are judged,
        because it may come again on every run, and must not hold them up.
        """
        distinct = list(dict.fromkeys(cases))
        with Server(self.base_url) as server:
            answers = in_parallel(partial(self._judge, server), distinct, self.workers, "judge")
        if unreadable := [answer for answer in answers if isinstance(answer, _UnreadableError)]:
            raise ServerError(
                f"{self.model} said neither yes nor no in {len(unreadable)} of {len(distinct)} "
                f"cases, such as {unreadable[0]}; run again to ask only those, or use another model"
            )
        verdicts = dict(zip(distinct, answers, strict=True))
        return [verdicts[case] is True for case in cases]

    def _judge(self, server: Server, case: Case) -> bool | _UnreadableError:
        prompt = question(case) + "Answer with one word, yes or no."
        # Two servers may well call different models by one name.
        name = digest(server.url, self.model, prompt)
        path = (self.cache or cache_folder() / "judge") / f"{name}.json"

        def ask() -> bool:
            check_writable(path)
            reply = server.chat(self.model, prompt, temperature=0, max_tokens=_MAX_TOKENS)
            if answer := _ANSWER.match(outside_thinking(reply).strip()):
                return answer[1].lower() == "yes"
            raise _UnreadableError(repr(reply[:60]))

        try:
            return remembered(path, bool, ask)
        except _UnreadableError as error:
            return error
