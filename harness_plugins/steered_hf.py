"""`steered_hf`: lm-eval's `hf` loads and tokenises, and SkillBench's engine runs the requests."""

import inspect
import logging
from collections import Counter
from collections.abc import Iterable
from contextlib import nullcontext
from dataclasses import replace
from importlib.metadata import version
from itertools import islice
from pathlib import Path
from typing import Any, Self, TypeVar

import torch
from lm_eval import utils
from lm_eval.api.instance import Instance
from lm_eval.models.huggingface import HFLM
from lm_eval.models.utils import normalize_gen_kwargs, postprocess_generated_text
from sqlitedict import SqliteDict

from skillbench.defaults import DEFAULT_MODEL
from skillbench.engine import Backend, Continuation, Engine, Request, Response, open_engine
from skillbench.engine.backend import in_order
from skillbench.engine.cache import Cache
from skillbench.engine.prompts import protocol_request, with_open_thinking
from skillbench.exchange import open_directions
from skillbench.harness_plugins.arguments import (
    batch_limit,
    catching_misspellings,
    remote_spec,
    sampling,
)
from skillbench.harness_plugins.registration import PREFIX
from skillbench.interventions.direction_set import DirectionSet
from skillbench.interventions.selection import Selector
from skillbench.interventions.settings import Settings
from skillbench.interventions.steering import Steering
from skillbench.models.chat import prompt_format, thinking_mode
from skillbench.models.description import weightless_model
from skillbench.models.spec import choose_device, choose_dtype, commit_of, loading
from skillbench.tasks.inputs.errors import InputError, unknown
from skillbench.tasks.protocols import PROTOCOLS

logger = logging.getLogger(f"lm_eval.{__name__}")  # under lm-eval's handlers and level

R = TypeVar("R")


class _NeverHits(SqliteDict):  # type: ignore[misc]
    def __contains__(self, key: object) -> bool:
        return False

    def __setitem__(self, key: object, value: object) -> None:
        pass


class Templated(str):
    """Text from `--apply_chat_template`, which remembers the chat so as not to be wrapped twice."""

    messages: list[dict[str, str]]


class SteeredHF(HFLM):  # type: ignore[misc]
    """Takes every argument of `hf`. The others are described in docs/lm-eval.md."""

    def __init__(
        self,
        pretrained: Any = DEFAULT_MODEL,
        *,
        directions: str | DirectionSet | None = "default",
        select: str = "own",
        alpha: float | None = None,
        scale: str | None = None,
        layers: str | int | None = None,
        positions: str | None = None,
        ray: str | None = None,
        device: str | None = None,
        dtype: str | torch.dtype = "auto",
        batch_size: int | str | None = None,
        max_batch_size: int | None = None,
        **hf_arguments: Any,
    ) -> None:
        known = [*_parameters(SteeredHF), *_parameters(HFLM), "device_map"]
        self._name = pretrained if isinstance(pretrained, str) else pretrained.name_or_path
        if not isinstance(pretrained, str) and (extra := hf_arguments.keys() - known):
            raise unknown("model argument", min(extra), known)
        # lm-eval asks for cuda:0 when the user named no device.
        missing = device is None or (device == "cuda:0" and not torch.cuda.is_available())
        device = "auto" if missing else str(device)
        target = choose_device("cpu" if ray else device)
        if hf_arguments.get("enable_thinking"):
            hf_arguments.setdefault("think_end_token", "</think>")
        if hf_arguments.get("device_map"):
            hf_arguments["parallelize"] = True  # or `hf` drops it
        rows = batch_limit(batch_size, max_batch_size)
        with catching_misspellings(hf_arguments, known):
            settings = Settings.parse(alpha=alpha, scale=scale, layers=layers, positions=positions)
            revision = str(hf_arguments.get("revision", "main"))
            self.selector = _selector(directions, pretrained, revision, str(select), settings)
            remote = None
            if ray:
                spec = remote_spec(pretrained, str(dtype), device, hf_arguments)
                remote = open_engine(spec, batch_size=rows, ray=str(ray))
                pretrained = weightless_model(remote.config)
                hf_arguments["tokenizer"] = remote.tokenizer
                hf_arguments.pop("parallelize", None)
            with loading(self._name):
                super().__init__(
                    pretrained,
                    device=str(target),
                    dtype=choose_dtype(dtype, target),
                    **hf_arguments,
                )
        if self.backend != "causal":
            raise InputError(f"{self._name} is not a causal language model; steered_hf needs one")
        if hasattr(self, "accelerator"):  # `hf` shares out the items only when there are GPUs
            self._rank = self.accelerator.process_index
            self._world_size = self.accelerator.num_processes
        if self.selector:
            self.selector.check(self.model)
        self.engine: Backend = remote or Engine(
            self.model, self.tokenizer, batch_size=rows, progress=self.rank == 0
        )
        self._source: Backend | Cache = self.engine
        self._thinking: dict[str, bool | None] = {}
        self._endings: Counter[str] = Counter()

    @classmethod
    def create_from_arg_obj(
        cls, arg_dict: dict[str, Any], additional_config: dict[str, Any] | None = None
    ) -> Self:
        """`--model_args device=...` wins over the defaults that lm-eval passes beside it."""
        return cls(**(additional_config or {}) | arg_dict)

    def _get_accelerate_args(self, **kwargs: Any) -> dict[str, Any]:
        arguments: dict[str, Any] = super()._get_accelerate_args(**kwargs)
        return arguments | {"max_memory": arguments.get("max_memory") or None}  # {} without a GPU

    def set_cache_hook(self, cache_hook: Any) -> None:
        """lm-eval's key leaves out the model and the steering, so only its file is used."""
        if (table := cache_hook.dbdict) is not None:
            table.__class__ = _NeverHits  # its wrapper holds this very object
            salt = self.mixed_precision_dtype
            self._source = Cache(self.engine, Path(table.filename), salt=salt)

    def apply_chat_template(
        self, chat_history: list[dict[str, str]], add_generation_prompt: bool = True
    ) -> str:
        text = Templated(super().apply_chat_template(chat_history, add_generation_prompt))
        text.messages = chat_history
        return text

    def generate_until(self, requests: list[Instance], disable_tqdm: bool = False) -> list[str]:
        asked = [self._request(instance) for instance in requests]
        responses = self._run(self._source.stream_responses(asked))
        endings = Counter(response.ending for response in responses)
        self._endings.update(endings)
        logger.info(
            "%d of %d responses were truncated: %d by the token budget, %d by the cycle rule.",
            *(
                len(responses) - endings["stop"],
                len(responses),
                endings["length"],
                endings["looped"],
            ),
        )
        return list(map(self._text, requests, asked, responses))

    def loglikelihood(
        self, requests: list[Instance], disable_tqdm: bool = False
    ) -> list[tuple[float, bool]]:
        return self._score(
            [self._continuation(instance, *self._encode(*instance.args)) for instance in requests]
        )

    def loglikelihood_rolling(
        self, requests: list[Instance], disable_tqdm: bool = False
    ) -> list[float]:
        documents = [
            [
                self._continuation(instance, *utils.make_disjoint_window(window))
                for window in utils.get_rolling_token_windows(
                    self.tok_encode(instance.args[0]), self.prefix_token_id, self.max_length, 1
                )
            ]
            for instance in requests
        ]
        scores = iter(self._score([window for windows in documents for window in windows]))
        return [
            sum(logprob for logprob, _ in islice(scores, len(windows))) for windows in documents
        ]

    def get_model_info(self) -> dict[str, Any]:
        """What lands in the results' `config`. Unlike `hf`, it asks the Hub nothing."""
        return {
            "model_name": self._name,
            "model_num_parameters": self.model.num_parameters(),
            "model_dtype": str(self.model.dtype),
            "model_device": "ray" if self.model.device.type == "meta" else str(self.model.device),
            "model_revision": self.revision,
            "model_sha": commit_of(self._name, self.revision) or "",
            "skillbench_version": version("skillbench"),
            "steering": self.selector and self.selector.describe(),
            "skillset_prompt_format": prompt_format(self.tokenizer),
            "skillset_thinking": self._thinking,
            "endings": dict(self._endings) if self.world_size == 1 else None,
            "engine_path": self.engine.description.path,
        }

    def _steering(self, instance: Instance) -> Steering | None:
        return self.selector.steering(instance.doc or {}) if self.selector else None

    def _request(self, instance: Instance) -> Request:
        context, given = instance.args
        generation = normalize_gen_kwargs(given, self.max_gen_toks)
        budget, until = generation["max_gen_toks"], generation["until"]
        if _is_skillset(instance):
            protocol = PROTOCOLS[instance.doc["protocol"]]
            template = self.chat_template_args
            thinks = template.get("enable_thinking", protocol.thinking)
            self._thinking[protocol.name] = thinking_mode(self.tokenizer, thinks)
            chat = context.messages if isinstance(context, Templated) else context
            request = protocol_request(self.tokenizer, chat, protocol, **template)
            if self._max_length:
                budget = min(budget, self._max_length - len(request.prompt))
        elif budget < self.max_length:
            prompt = self.tok_encode(context, left_truncate_len=self.max_length - budget)
            request = Request(tuple(prompt or [self.prefix_token_id]))
        else:
            raise InputError(
                f"max_gen_toks={budget} leaves no room in a context of {self.max_length}"
            )
        think_end = self.think_end_token
        if isinstance(think_end, int):
            think_end = self.tokenizer.decode(think_end)
        return replace(
            request,
            steering=self._steering(instance),
            max_new_tokens=budget,
            until=until,
            think_end=think_end,
            sampling=sampling(generation),
        )

    def _text(self, instance: Instance, request: Request, response: Response) -> str:
        if _is_skillset(instance):  # its scorer needs the thinking, to know whether it ended
            return with_open_thinking(self.tokenizer, request, response)
        text, tokens = response.text, response.tokens
        if self.think_end_token in tokens:
            after = tokens[len(tokens) - tokens[::-1].index(self.think_end_token) :]
            text = self.tok_decode(list(after)).lstrip()
        return str(postprocess_generated_text(text, list(request.until), request.think_end))

    def _encode(self, context: str, continuation: str) -> tuple[list[int], list[int]]:
        if context:
            return self._encode_pair(context, continuation)  # type: ignore[no-any-return]
        tokens = self.tok_encode(continuation, add_special_tokens=False)
        return [self.prefix_token_id], tokens[tokens[:1] == [self.prefix_token_id] :]

    def _continuation(
        self, instance: Instance, prompt: list[int], tokens: list[int]
    ) -> Continuation:
        room = max(1, self.max_length + 1 - len(tokens))
        prompt = prompt[-room:] or [self.prefix_token_id]
        return Continuation(tuple(prompt), tuple(tokens), self._steering(instance))

    def _score(self, continuations: list[Continuation]) -> list[tuple[float, bool]]:
        return list(self._run(self._source.stream_likelihoods(continuations)))

    def _run(self, stream: Iterable[tuple[int, R]]) -> list[R]:
        precision = self.mixed_precision_dtype
        with torch.autocast(self.device.type, precision) if precision else nullcontext():
            return in_order(stream)


def _selector(
    directions: str | DirectionSet | None,
    model: Any,
    revision: str,
    select: str,
    settings: Settings,
) -> Selector | None:
    if isinstance(directions, DirectionSet):
        return Selector(directions, select, settings)
    if str(directions).lower() == "none":
        return None
    opened = open_directions(str(directions), model, revision=revision, layers=settings.layers)
    return Selector(opened, select, settings)


def _is_skillset(instance: Instance) -> bool:
    return str(instance.task_name).startswith(PREFIX) and "protocol" in instance.doc


def _parameters(model_class: type) -> list[str]:
    parameters = inspect.signature(model_class).parameters.values()
    return [parameter.name for parameter in parameters if parameter.kind != parameter.VAR_KEYWORD]
