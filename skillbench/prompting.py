"""From text to a request under a protocol, and from its response to the text that is scored."""

import hashlib
from collections.abc import Mapping, Sequence
from typing import Any

from skillbench.engine import Continuation, Request, Response
from skillbench.steering import Steering
from skillbench.tasks.protocols import Protocol

Chat = str | Sequence[Mapping[str, str]]
"""A user's message, or a whole conversation."""


def chat_tokens(tokenizer: Any, chat: Chat, **template_arguments: Any) -> tuple[int, ...]:
    """A chat up to the start of the model's turn. A model with no template gets the bare text."""
    messages = [{"role": "user", "content": chat}] if isinstance(chat, str) else list(chat)
    if not tokenizer.chat_template:
        return tuple(tokenizer.encode("\n\n".join(message["content"] for message in messages)))
    text = tokenizer.apply_chat_template(
        messages, tokenize=False, add_generation_prompt=True, **template_arguments
    )
    return tuple(tokenizer.encode(text, add_special_tokens=False))


def protocol_request(
    tokenizer: Any,
    chat: Chat,
    protocol: Protocol,
    steering: Steering | None = None,
    **template_arguments: Any,
) -> Request:
    template = {"enable_thinking": protocol.thinking} | template_arguments
    prompt = chat_tokens(tokenizer, chat, **template)
    return Request(prompt, steering, protocol.max_new_tokens, stop_loops=True)


def answer_continuation(
    tokenizer: Any, chat: Chat, lead: str, answer: str, steering: Steering | None = None
) -> Continuation:
    """The `answer` of a response that opens with `lead`, and does not think first.

    The two are tokenised together, as the model would write them.
    """
    whole, start = (tokenizer.encode(t, add_special_tokens=False) for t in (lead + answer, lead))
    given = shared_length([whole, start])
    prompt = chat_tokens(tokenizer, chat, enable_thinking=False)
    return Continuation((*prompt, *whole[:given]), tuple(whole[given:]), steering)


def shared_length(texts: Sequence[Sequence[int]]) -> int:
    """How many tokens they all open with."""
    differing = (at for at, column in enumerate(zip(*texts, strict=False)) if len(set(column)) > 1)
    return next(differing, min(map(len, texts)))


def prompt_format(tokenizer: Any) -> str:
    if not tokenizer.chat_template:
        return "plain"
    return f"chat {hashlib.sha256(tokenizer.get_chat_template().encode()).hexdigest()[:16]}"


def thinking_mode(tokenizer: Any, wanted: bool) -> bool | None:
    """`None` for a model whose template has no such switch."""
    switch = tokenizer.chat_template and "enable_thinking" in tokenizer.get_chat_template()
    return wanted if switch else None


def with_open_thinking(tokenizer: Any, request: Request, response: Response) -> str:
    """The response's text, after `<think>` if the template opened one.

    Otherwise thinking that was cut off would pass for an answer.
    """
    opened = tokenizer.decode(request.prompt[-8:]).rstrip().endswith("<think>")
    return f"<think>{response.text}" if opened else response.text
