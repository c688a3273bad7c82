"""The class of every SkillSet task. It gives lm-eval's flags the meaning of a study's prompts."""

import logging
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from lm_eval.api.task import ConfigurableTask

from skillbench.tasks.inputs.errors import InputError
from skillbench.tasks.suite import Chat
from skillbench.tasks.suites import SUITES

logger = logging.getLogger(f"lm_eval.{__name__}")  # under lm-eval's handlers and level

Messages = Sequence[Mapping[str, str]]


class ChatText(str):
    """A prompt that remembers its turns, so that `steered_hf` applies the template to them once."""

    messages: Messages

    @classmethod
    def of(cls, text: str, messages: Messages) -> "ChatText":
        prompt = cls(text)
        prompt.messages = messages
        return prompt


class SkillSetTask(ConfigurableTask):  # type: ignore[misc]
    def __init__(self, config: Mapping[str, Any]) -> None:
        super().__init__(config={key: value for key, value in config.items() if key != "class"})

    def download(self, dataset_kwargs: Mapping[str, Any] | None = None) -> None:
        """The task's own arguments win over `--metadata`, which also holds the model's."""
        self.dataset = self.config.custom_dataset(**self.config.metadata | (dataset_kwargs or {}))

    def build_all_requests(self, *, cache_requests: bool = False, **options: Any) -> None:
        if cache_requests:
            logger.warning(
                "--cache_requests is not used for %s, since it would bring back an earlier "
                "run's judge and --gen_kwargs.",
                self.task_name,
            )
        super().build_all_requests(**options)

    def fewshot_context(
        self,
        doc: Any,
        num_fewshot: int,
        system_instruction: str | None = None,
        apply_chat_template: bool = False,
        fewshot_as_multiturn: bool = False,
        chat_template: Callable[..., str] | None = None,
        gen_prefix: str | None = None,
    ) -> Any:
        """With examples, the prompt of the arm `N_shot`. A system instruction is always a turn."""
        template = chat_template if apply_chat_template and chat_template else _without_template
        chat = self._with_examples(doc, num_fewshot) if num_fewshot else doc["prompt"]
        if isinstance(chat, str):  # lm-eval joins any examples into the same one message
            return super().fewshot_context(
                doc,
                num_fewshot=num_fewshot,
                system_instruction=system_instruction,
                apply_chat_template=True,
                fewshot_as_multiturn=apply_chat_template and fewshot_as_multiturn,
                chat_template=template,
                gen_prefix=gen_prefix,
            )
        if apply_chat_template and not fewshot_as_multiturn:
            raise InputError(
                f"the examples of {self.task_name} are always chat turns; "
                "leave out --fewshot_as_multiturn false"
            )
        system = [{"role": "system", "content": system_instruction}] if system_instruction else []
        return template([*system, *chat])

    def _with_examples(self, doc: Any, count: int) -> Chat:
        suite = SUITES[doc["suite"]]
        if not suite.takes_shots or self.config.dataset_kwargs.get("style", "base") != "base":
            raise InputError(f"{self.task_name} takes no examples; leave --num_fewshot out")
        try:
            return suite.prompt(doc, f"{count}_shot")
        except InputError as error:
            raise InputError(f"--num_fewshot {count}: {error}") from None


def _without_template(messages: Messages, **_: object) -> str:
    return ChatText.of("\n\n".join(message["content"] for message in messages), messages)
