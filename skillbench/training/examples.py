"""The prompts and right responses to learn from: a suite's training items, or labelled chats."""

import logging
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Self

from jinja2 import TemplateError

from skillbench.engine import Backend, Cache, Continuation, Request, Sampling
from skillbench.models.chat import chat_tokens, turn_end
from skillbench.tasks.inputs.errors import InputError, first_line, unknown
from skillbench.tasks.inputs.files import response_cache
from skillbench.tasks.inputs.labelled import Labelled, Text
from skillbench.tasks.math.suite import MATH
from skillbench.tasks.own_task import read_data
from skillbench.tasks.protocols import LITE
from skillbench.tasks.suite import Chat, Suite
from skillbench.tasks.suites import find_suite, skill_names
from skillbench.training.job import Job

logger = logging.getLogger(__name__)

Example = tuple[Chat, str]
"""A message or a chat, and a response to it."""
Groups = Mapping[str, Sequence[Example]]
"""Examples by skill or label."""

_TEMPERATURES = (0.0, 0.8, 0.8, 0.8)  # the model's attempts at a right response of its own


@dataclass(frozen=True)
class Material:
    """What a training learns from."""

    groups: Groups
    source: str
    """Where it came from, as a header names it."""
    suite: Suite | None = None
    """The suite whose first training items these are. Labelled chats have none."""

    @classmethod
    def of_job(cls, job: Job, limit: int) -> Self:
        if isinstance(data := data_of(job), Suite):
            return cls.of_suite(data, skill_names(job.skills or data.skills, data), limit)
        if job.options.get("own_responses"):
            raise InputError(
                f"--own-responses needs answers to check them against, and {job.data} has labelled "
                "chats; leave it out, or give the columns question and answer"
            )
        return cls(labelled_examples(data, job.skills, limit), data.source)

    @classmethod
    def of_suite(cls, suite: Suite, skills: Iterable[str], limit: int) -> Self:
        """Each skill's first training items, with the suite's right responses."""
        if suite.reply is None:
            raise InputError(
                f"the suite {suite.name} has no right responses to learn from; use another suite, "
                "or `train --method reps` for code pairs"
            )
        groups = {}
        for skill in skills:
            if "train" not in suite.splits or not (docs := suite.docs(skill, "train", limit, 0)):
                raise InputError(f"{skill} has no training items; give it some, or drop it")
            groups[skill] = [(suite.prompt(doc, "base"), "".join(suite.reply(doc))) for doc in docs]
        return cls(groups, suite.source or f"skillset_{suite.name} v{suite.version}", suite)

    def with_own_responses(self, backend: Backend) -> Self:
        """Each item with the model's first right response, if a few unsteered attempts give one."""
        assert self.suite
        suite, cache = self.suite, Cache(backend, response_cache())
        groups = {skill: list(examples) for skill, examples in self.groups.items()}
        unsolved = {
            (skill, at): doc
            for skill, examples in groups.items()
            for at, doc in enumerate(suite.docs(skill, "train", len(examples), 0))
        }
        total = len(unsolved)
        for attempt, temperature in enumerate(_TEMPERATURES):
            places = list(unsolved)
            requests = [
                Request(
                    chat_tokens(backend.tokenizer, groups[skill][at][0], enable_thinking=False),
                    max_new_tokens=suite.budget(LITE),
                    stop_loops=True,
                    sampling=Sampling(temperature, seed=at * len(_TEMPERATURES) + attempt),
                )
                for skill, at in places
            ]
            for index, response in cache.stream_responses(requests):
                skill, at = places[index]
                scores = suite.score(unsolved[skill, at], response.text)["scores"]
                if response.ending == "stop" and scores[suite.metric] == 1:
                    groups[skill][at] = (groups[skill][at][0], response.text)
                    del unsolved[skill, at]
        if unsolved:
            logger.warning(
                "The model gave no right response to %d of %d items; they keep the suite's.",
                len(unsolved),
                total,
            )
        return replace(self, groups=groups)


def data_of(job: Job) -> Suite | Labelled:
    """The suite that the job names, or what its file holds."""
    if job.data is None:
        if job.columns is not None:
            raise InputError("--columns names the columns of --data; give a file, or leave it out")
        return MATH if job.suite is None else find_suite(job.suite)
    if job.suite is not None:
        raise InputError("--suite and --data each say what to learn from; give one of them")
    if not job.data.is_file():
        raise InputError(f"there is no file {job.data}; name one of questions or of labelled chats")
    return read_data(job.data, job.columns)


def labelled_examples(data: Labelled, labels: Iterable[str] | None, limit: int) -> Groups:
    """Each label's first training chats, of which the last turn is learnt."""

    def example(chat: Text) -> Example:
        if isinstance(chat, str) or len(chat) < 2 or chat[-1].role != "assistant":
            opening = (chat if isinstance(chat, str) else chat[0].content)[:40]
            raise InputError(
                f"{data.source} has no response to learn for {opening!r}; give a prompt and a "
                "response, or messages that end with the assistant's"
            )
        return [message._asdict() for message in chat[:-1]], chat[-1].content

    groups = {}
    for label in labels or data.contrasts:
        if label not in data.contrasts:
            raise unknown("direction", label, data.contrasts)
        if not (chats := data.splits["train"].get(label)):
            raise InputError(f"{data.source} has no train text of {label!r}; give it some")
        groups[label] = list(map(example, chats[:limit]))
    if not groups:
        raise InputError(f"{data.source} has no train rows; give some rows the split train")
    if data.splits["train"].keys() - data.contrasts.keys():
        logger.warning("%s holds pairs, of which only the preferred side is learnt.", data.source)
    return groups


def tokenised(backend: Backend, examples: Iterable[Example]) -> list[Continuation]:
    """The examples without thinking, each response closed as the chat template closes a turn."""
    tokenizer, context = backend.tokenizer, backend.description.context
    closing = turn_end(tokenizer)
    try:
        continuations = [
            Continuation(
                chat_tokens(tokenizer, chat, enable_thinking=False),
                (*tokenizer.encode(response, add_special_tokens=False), *closing),
            )
            for chat, response in examples
        ]
    except TemplateError as error:
        raise InputError(
            f"the model's template refuses a chat ({first_line(error)}); change its roles"
        ) from None
    longest = max(len(each.prompt) + len(each.tokens) - 1 for each in continuations)
    if context and longest > context:
        raise InputError(
            f"an example has {longest:,} tokens, and the model takes {context:,}; shorten it"
        )
    return continuations
