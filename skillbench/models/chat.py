"""From a chat to a model's tokens, through its chat template."""

import hashlib
from collections.abc import Mapping, Sequence
from typing import Any

from jinja2 import TemplateError

from skillbench.tasks.suite import Chat

# What `strftime` prints for the one date that every prompt carries: 1 January 2026, at noon.
_FIXED_DATE = {
    "%F": "2026-01-01", "%Y": "2026", "%y": "26", "%m": "01", "%-m": "1", "%B": "January",
    "%b": "Jan", "%d": "01", "%-d": "1", "%e": " 1", "%A": "Thursday", "%a": "Thu",
    "%T": "12:00:00", "%H": "12", "%I": "12", "%M": "00", "%S": "00", "%p": "PM", "%Z": "",
    "%z": "",
}  # fmt: skip
# A macro, because transformers lets no function be passed to a template. Jinja drops the newline.
_STOPPED_CLOCK = (
    "{% macro strftime_now(format) %}{{ format"
    + "".join(f" | replace({code!r}, {text!r})" for code, text in _FIXED_DATE.items())
    + " }}{% endmacro %}\n"
)


def dated_template(tokenizer: Any, template: str | None = None) -> str:
    """The tokenizer's chat template, or the one named, with a fixed date in place of today's.

    Otherwise tomorrow's prompts would differ from today's. A template with no date is unchanged.
    """
    text: str = tokenizer.get_chat_template(template)
    return _STOPPED_CLOCK + text if "strftime_now" in text else text


def chat_text(tokenizer: Any, messages: Sequence[Mapping[str, str]], **arguments: Any) -> str:
    """What `apply_chat_template` writes with these `arguments`, on the fixed date."""
    arguments["chat_template"] = dated_template(tokenizer, arguments.get("chat_template"))
    return str(tokenizer.apply_chat_template(list(messages), tokenize=False, **arguments))


def chat_tokens(tokenizer: Any, chat: Chat, **template_arguments: Any) -> tuple[int, ...]:
    """A chat up to the start of the model's turn. A model with no template gets the bare text."""
    messages = [{"role": "user", "content": chat}] if isinstance(chat, str) else list(chat)
    if not tokenizer.chat_template:
        return tuple(tokenizer.encode("\n\n".join(message["content"] for message in messages)))
    text = chat_text(tokenizer, messages, add_generation_prompt=True, **template_arguments)
    return tuple(tokenizer.encode(text, add_special_tokens=False))


def turn_end(tokenizer: Any) -> tuple[int, ...]:
    """The tokens with which the chat template closes the model's turn, up to its control token.

    Gemma's is `<end_of_turn>`, which is not its `eos_token`. Where there is no template, or it
    closes a turn with no control token, the `eos_token` does.
    """
    closing = tokenizer.encode(_after_reply(tokenizer), add_special_tokens=False)
    added = tokenizer.added_tokens_decoder
    for at, token in enumerate(closing):
        if token in added and added[token].content.strip():
            return tuple(closing[: at + 1])
    return () if tokenizer.eos_token_id is None else (tokenizer.eos_token_id,)


def _after_reply(tokenizer: Any) -> str:
    if not tokenizer.chat_template:
        return ""
    reply = "Forty-two"
    messages = [{"role": "user", "content": "Which?"}, {"role": "assistant", "content": reply}]
    try:
        return chat_text(tokenizer, messages).partition(reply)[2]
    except TemplateError:  # it takes no turn of the model's
        return ""


def end_tokens(model: Any, tokenizer: Any) -> frozenset[int]:
    """The tokens that end a response: the checkpoint's, the tokenizer's and the template's."""
    own = model.generation_config.eos_token_id
    ends = {*(own if isinstance(own, list) else [own]), tokenizer.eos_token_id}
    return frozenset(ends.union(turn_end(tokenizer)[-1:]) - {None})


def shared_length(texts: Sequence[Sequence[int]]) -> int:
    """How many tokens all the texts open with."""
    differing = (at for at, column in enumerate(zip(*texts, strict=False)) if len(set(column)) > 1)
    return next(differing, min(map(len, texts)))


def prompt_format(tokenizer: Any) -> str:
    """A name for the way in which chats become prompts. Runs compare only under the same one."""
    if not tokenizer.chat_template:
        return "plain"
    return f"chat {hashlib.sha256(dated_template(tokenizer).encode()).hexdigest()[:16]}"


def thinking_mode(tokenizer: Any, wanted: bool) -> bool | None:
    """Whether the model is told to think, or `None` if its template has no such switch."""
    switch = tokenizer.chat_template and "enable_thinking" in tokenizer.get_chat_template()
    return wanted if switch else None
