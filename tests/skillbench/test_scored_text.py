"""Thinking is never the answer, even where special tokens mark it."""

import pytest

from skillbench.engine.prompts import with_open_thinking
from skillbench.engine.requests import Request, Response
from skillbench.tasks.scoring.boxes import outside_thinking

MARKS = [
    "[THINK]",
    "[/THINK]",
    "<|channel>",
    "<channel|>",
    "<|channel|>",
    "<|message|>",
    "<think>",
    "</think>",
]
FORMS = {
    "Mistral": ("[THINK]", "[/THINK]"),
    "Gemma 4": ("<|channel>thought\n", "<channel|>"),
    "gpt-oss": ("<|channel|>analysis<|message|>", "<|turn|>assistant<|channel|>final<|message|>"),
    "special <think>": ("<think>", "</think>"),
}


@pytest.fixture(scope="module")
def scored(make_tokenizer):
    tokenizer = make_tokenizer()
    tokenizer.add_special_tokens({"extra_special_tokens": MARKS})

    def text(prompt, written, until=()):
        tokens = tuple(tokenizer.encode(written))
        decoded = tokenizer.decode(tokens, skip_special_tokens=True)
        assert not any(mark in decoded for mark in MARKS)
        response = Response(decoded.removesuffix("".join(until)), tokens, "stop")
        request = Request(tokenizer.encode(prompt), until=until)
        return with_open_thinking(tokenizer, request, response)

    return text


@pytest.mark.parametrize("form", FORMS)
def test_only_what_follows_the_thinking_is_the_answer(scored, form):
    opening, closing = FORMS[form]
    assert not outside_thinking(scored("Hi", opening + r"\boxed{1}")).strip()
    finished = scored("Hi", opening + r"\boxed{1}" + closing + r"\boxed{2}<|end|>")
    assert outside_thinking(finished).strip() == r"\boxed{2}"


@pytest.mark.parametrize("form", ["Mistral", "Gemma 4", "special <think>"])
def test_the_template_may_open_the_thinking_or_close_it(scored, form):
    opening, closing = FORMS[form]
    assert not outside_thinking(scored("Hi" + opening, r"\boxed{1}")).strip()
    assert outside_thinking(scored("Hi" + opening, f"1{closing}2")).strip() == "2"
    assert scored("Hi" + opening + closing, r"\boxed{1}<|end|>") == r"\boxed{1}"


def test_a_stop_string_stays_cut_off(scored):
    assert scored("Hi", "[THINK]Q: 1[/THINK]2 Q:", until=["Q:"]) == "[THINK]Q: 1[/THINK]2 "
