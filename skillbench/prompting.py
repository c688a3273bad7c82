"""From text to a request under a protocol, and from its response to the text that is scored."""

from collections.abc import Mapping, Sequence
from typing import Any

from skillbench.engine import Request, Response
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


def with_open_thinking(tokenizer: Any, request: Request, response: Response) -> str:
    """The response's text, after `<think>` if the template opened one.

    Otherwise thinking that was cut off would pass for an answer.
    """
    opened = tokenizer.decode(request.prompt[-8:]).rstrip().endswith("<think>")
    return f"<think>{response.text}" if opened else response.text
