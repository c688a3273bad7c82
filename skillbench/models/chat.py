"""From a chat to a model's tokens, through its chat template."""

import hashlib
from collections.abc import Sequence
from typing import Any

from skillbench.tasks.suite import Chat


def chat_tokens(tokenizer: Any, chat: Chat, **template_arguments: Any) -> tuple[int, ...]:
    """A chat up to the start of the model's turn. A model with no template gets the bare text."""
    messages = [{"role": "user", "content": chat}] if isinstance(chat, str) else list(chat)
    if not tokenizer.chat_template:
        return tuple(tokenizer.encode("\n\n".join(message["content"] for message in messages)))
    text = tokenizer.apply_chat_template(
        messages, tokenize=False, add_generation_prompt=True, **template_arguments
    )
    return tuple(tokenizer.encode(text, add_special_tokens=False))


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
