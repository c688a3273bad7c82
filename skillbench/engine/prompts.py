"""From a chat to a request under a protocol, and from its response to the text that is scored."""

from typing import Any

from skillbench.engine.requests import Continuation, Request, Response
from skillbench.interventions.intervention import Intervention
from skillbench.models.chat import chat_tokens, shared_length
from skillbench.tasks.protocols import Protocol
from skillbench.tasks.suite import Chat


def protocol_request(
    tokenizer: Any,
    chat: Chat,
    protocol: Protocol,
    steering: Intervention | None = None,
    **template_arguments: Any,
) -> Request:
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
    """The response's text, after `<think>` if the template opened one.

    Otherwise thinking that was cut off would pass for an answer.
    """
    opened = tokenizer.decode(request.prompt[-8:]).rstrip().endswith("<think>")
    return f"<think>{response.text}" if opened else response.text
