"""From a chat to a request under a protocol, and from its response to the text that is scored."""

from typing import Any

from skillbench.engine.requests import Continuation, Request, Response
from skillbench.interventions.intervention import Intervention
from skillbench.models.chat import chat_tokens, shared_length
from skillbench.tasks.protocols import Protocol
from skillbench.tasks.scoring.boxes import THINKING_MARKS
from skillbench.tasks.suite import Chat

_ALL_MARKS = "\n".join(mark for pair in THINKING_MARKS for mark in pair)
_PROMPT_END = 32  # tokens: enough for any opening mark, even at a byte a token


def protocol_request(
    tokenizer: Any,
    chat: Chat,
    protocol: Protocol,
    steering: Intervention | None = None,
    **template_arguments: Any,
) -> Request:
    """The request for a response to `chat`, within the protocol's budget and thinking mode."""
    template = {"enable_thinking": protocol.thinking} | template_arguments
    prompt = chat_tokens(tokenizer, chat, **template)
    return Request(prompt, steering, protocol.max_new_tokens, stop_loops=True)


def answer_continuation(
    tokenizer: Any, chat: Chat, lead: str, answer: str, steering: Intervention | None = None
) -> Continuation:
    """The `answer` of a response that opens with `lead`, and does not think first.

    The two are tokenised together, as the model would write them.
    """
    whole, start = (tokenizer.encode(t, add_special_tokens=False) for t in (lead + answer, lead))
    given = shared_length([whole, start])
    prompt = chat_tokens(tokenizer, chat, enable_thinking=False)
    return Continuation((*prompt, *whole[:given]), tuple(whole[given:]), steering)


def with_open_thinking(tokenizer: Any, request: Request, response: Response) -> str:
    """The text to score: the response with the marks of its thinking, also one in the prompt.

    Without them, thinking would pass for an answer.
    """
    prompt_end = tokenizer.decode(request.prompt[-_PROMPT_END:]).rstrip()
    opened = next((mark for mark, _ in THINKING_MARKS if prompt_end.endswith(mark)), "")
    return opened + _with_marks(tokenizer, request, response)


def _with_marks(tokenizer: Any, request: Request, response: Response) -> str:
    """The response's text, with the special tokens that mark thinking, which decoding drops."""
    added = tokenizer.added_tokens_decoder
    special = {token for token in response.tokens if token in added and added[token].special}
    dropped = {token for token in special if added[token].content not in _ALL_MARKS}
    if special == dropped:
        return response.text
    text: str = tokenizer.decode([token for token in response.tokens if token not in dropped])
    # A stop string ends a response, so only its last occurrence can be the one that was cut off.
    stops = [stop for stop in request.until if text.count(stop) > response.text.count(stop)]
    return text[: min(map(text.rfind, stops), default=None)]
