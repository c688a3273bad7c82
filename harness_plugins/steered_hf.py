"""`steered_hf`: lm-eval's `hf` loads and tokenises, and SkillBench's engine runs the requests."""

import atexit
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
from jinja2 import TemplateError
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
    warn_of_idle,
)
from skillbench.harness_plugins.task import ChatText
from skillbench.harness_plugins.task_steering import TaskSteering, is_skillset
from skillbench.interventions.direction_set import DirectionSet
from skillbench.interventions.intervention import Intervention
from skillbench.interventions.settings import Settings
from skillbench.models.chat import dated_template, prompt_format, thinking_mode
from skillbench.models.description import weightless_model
from skillbench.models.spec import choose_device, choose_dtype, commit_of, loading
from skillbench.tasks.inputs.errors import InputError, first_line, unknown
from skillbench.tasks.protocols import PROTOCOLS
from skillbench.tasks.suites import suite_of

logger = logging.getLogger(f"lm_eval.{__name__}")  # under lm-eval's handlers and level

R = TypeVar("R")

_NOT_FOR_THE_ENGINE = {"softmax_dtype", "logits_cache", "truncation"}


class _NeverHits(SqliteDict):  # type: ignore[misc]
    def __contains__(self, key: object) -> bool:
        return False

    def __setitem__(self, key: object, value: object) -> None:
        pass


class SteeredHF(HFLM):  # type: ignore[misc]
    """Takes every argument of `hf`. The others are described in docs/lm-eval.md."""

    chat_template_args: dict[str, Any]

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
        operation: str | None = None,
        control: str | None = None,
        ray: str | None = None,
        vllm: str | None = None,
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
        missing = device is None or (device == "cuda:0" and (vllm or not torch.cuda.is_available()))
        device = "auto" if missing else str(device)
        elsewhere = "vllm" if vllm else "ray" if ray else None
        target = choose_device("cpu" if elsewhere else device)
        if hf_arguments.get("enable_thinking"):
            hf_arguments.setdefault("think_end_token", "</think>")
        if hf_arguments.get("device_map"):
            hf_arguments["parallelize"] = True  # or `hf` drops it
        rows = batch_limit(batch_size, max_batch_size)
        warn_of_idle(hf_arguments.keys() & _NOT_FOR_THE_ENGINE, "under steered_hf")
        with catching_misspellings(hf_arguments, known):
            settings = Settings.parse(
                alpha=alpha, scale=scale, layers=layers, positions=positions, operation=operation
            )
            revision = str(hf_arguments.get("revision", "main"))
            self._steering = _task_steering(
                directions, pretrained, revision, str(select), settings, control
            )
            self.selector = self._steering.selector if self._steering else None
            remote = None
            if elsewhere:
                spec = remote_spec(elsewhere, pretrained, str(dtype), device, hf_arguments)
                ray, vllm = (str(address) if address else None for address in (ray, vllm))
                remote = open_engine(spec, batch_size=rows, ray=ray, vllm=vllm)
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
        if hasattr(self, "accelerator"):
            self._join_processes()
        self.engine: Backend = remote or Engine(
            self.model, self.tokenizer, batch_size=rows, progress=self.rank == 0
        )
        if self.selector:
            self.selector.check(self.engine.description)
        self._place = elsewhere or str(self.model.device)
        self._source: Backend | Cache = self.engine
        self._suites: set[str] = set()
        self._thinking: dict[str, bool | None] = {}
        self._endings: Counter[str] = Counter()

    @classmethod
    def create_from_arg_obj(
        cls, arg_dict: dict[str, Any], additional_config: dict[str, Any] | None = None
    ) -> Self:
        """`--model_args device=...` wins over the defaults that lm-eval passes beside it."""
        return cls(**(additional_config or {}) | arg_dict)

    @property
    def max_length(self) -> int:
        """A server may take fewer tokens than the model's configuration says."""
        configured: int = super().max_length
        served = self.engine.description.context if self._place == "vllm" else None
        return min(configured, served or configured)

    def _join_processes(self) -> None:
        """`hf` shares out the items only when there are GPUs, and never ends its process group.

        On CPUs, a thread of Gloo's may still hold the last tensors that were sent. If it frees them
        while the interpreter shuts down, the process aborts. Ending the group joins those threads.
        """
        self._rank = self.accelerator.process_index
        self._world_size = self.accelerator.num_processes
        if self.accelerator.device.type == "cpu":
            atexit.register(self.accelerator.state.destroy_process_group)

    def gather_object(self, obj: Any, dst: int = 0) -> Any:
        """No process goes on to close its connections before its results have arrived."""
        gathered = super().gather_object(obj, dst)
        self.barrier()
        return gathered

    def _get_accelerate_args(self, **kwargs: Any) -> dict[str, Any]:
        arguments: dict[str, Any] = super()._get_accelerate_args(**kwargs)
        return arguments | {"max_memory": arguments.get("max_memory") or None}  # {} without a GPU

    def set_cache_hook(self, cache_hook: Any) -> None:
        """lm-eval's key leaves out the model and the steering, so only its file is used."""
        if (table := cache_hook.dbdict) is not None:
            table.__class__ = _NeverHits  # its wrapper holds this very object
            salt = self.mixed_precision_dtype
            self._source = Cache(self.engine, Path(table.filename), salt=salt)

    def chat_template(self, chat_template: bool | str = False) -> str | None:
        """`hf` records the template that `--apply_chat_template NAME` names, but applies none."""
        if isinstance(chat_template, str) and isinstance(self.tokenizer.chat_template, dict):
            self.chat_template_args |= {"chat_template": chat_template}
        return super().chat_template(chat_template)  # type: ignore[no-any-return]

    def apply_chat_template(
        self, chat_history: list[dict[str, str]], add_generation_prompt: bool = True
    ) -> str:
        """As `hf` applies it, but on the fixed date."""
        given = self.chat_template_args
        if not (self.tokenizer.chat_template or given.get("chat_template")):
            raise InputError(f"{self._name} has no chat template; leave --apply_chat_template out")
        dated = dated_template(self.tokenizer, given.get("chat_template"))
        self.chat_template_args = given | {"chat_template": dated}
        try:
            text = super().apply_chat_template(chat_history, add_generation_prompt)
        finally:
            self.chat_template_args = given
        return ChatText.of(text, chat_history)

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
        description, template = self.engine.description, self.chat_template_args
        changes = [f"{key}={value}" for key, value in template.items() if key != "enable_thinking"]
        return {
            "model_name": self._name,
            "model_num_parameters": self.model.num_parameters(),
            "model_dtype": f"torch.{description.dtype}",
            "model_device": self._place,
            "model_hardware": description.hardware,
            "model_revision": self.revision,
            "model_sha": commit_of(self._name, self.revision) or "",
            "skillbench_version": version("skillbench"),
            "steering": self._steering and self._steering.describe(),
            "residual_share": self._steering and self._steering.residual_share,
            "skillset_suites": sorted(self._suites),
            "skillset_prompt_format": ", ".join([prompt_format(self.tokenizer), *changes]),
            "skillset_thinking": self._thinking,
            "endings": dict(self._endings) if self.world_size == 1 else None,
            "engine_path": description.path,
        }

    def _intervention(self, instance: Instance) -> Intervention | None:
        return self._steering(instance) if self._steering else None

    def _request(self, instance: Instance) -> Request:
        context, given = instance.args
        generation = normalize_gen_kwargs(given, self.max_gen_toks)
        budget, until = generation["max_gen_toks"], generation["until"]
        if is_skillset(instance):
            request = self._skillset_request(context, instance.doc)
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
            steering=self._intervention(instance),
            max_new_tokens=budget,
            until=until,
            think_end=think_end,
            sampling=sampling(generation),
        )

    def _skillset_request(self, context: str, doc: dict[str, Any]) -> Request:
        protocol, template = PROTOCOLS[doc["protocol"]], self.chat_template_args
        thinks = template.get("enable_thinking", protocol.thinking)
        self._thinking[protocol.name] = thinking_mode(self.tokenizer, thinks)
        self._suites.add(doc.get("suite") or suite_of(doc["skill"]))
        chat = context.messages if isinstance(context, ChatText) else context
        try:
            return protocol_request(self.tokenizer, chat, protocol, **template)
        except TemplateError as error:
            raise InputError(
                f"the chat template of {self._name} refuses the prompt ({first_line(error)}); "
                "leave out --system_instruction or --num_fewshot"
            ) from None

    def _text(self, instance: Instance, request: Request, response: Response) -> str:
        if is_skillset(instance):  # its scorer needs the thinking, to know whether it ended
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
        return Continuation(tuple(prompt), tuple(tokens), self._intervention(instance))

    def _score(self, continuations: list[Continuation]) -> list[tuple[float, bool]]:
        return list(self._run(self._source.stream_likelihoods(continuations)))

    def _run(self, stream: Iterable[tuple[int, R]]) -> list[R]:
        precision = self.mixed_precision_dtype
        with torch.autocast(self.device.type, precision) if precision else nullcontext():
            return in_order(stream)


def _task_steering(
    directions: str | DirectionSet | None,
    model: Any,
    revision: str,
    select: str,
    settings: Settings,
    control: str | None,
) -> TaskSteering | None:
    if isinstance(directions, DirectionSet):
        return TaskSteering(directions, select, settings, control)
    if str(directions).lower() != "none":
        opened = open_directions(str(directions), model, revision=revision, layers=settings.layers)
        return TaskSteering(opened, select, settings, control)
    if control is not None:
        raise InputError(f"control={control} needs directions to match; drop directions=none")
    warn_of_idle([*settings.stated(), *["select"] * (select != "own")], "with directions=none")
    return None


def _parameters(model_class: type) -> list[str]:
    parameters = inspect.signature(model_class).parameters.values()
    return [parameter.name for parameter in parameters if parameter.kind != parameter.VAR_KEYWORD]
