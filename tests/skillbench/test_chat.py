import hashlib
from datetime import datetime

import pytest

from skillbench.models.chat import chat_tokens, end_tokens, prompt_format, turn_end


@pytest.mark.parametrize("form", ["%d %b %Y", "%d %B %Y", "%Y-%m-%d", "%A, %B %d, %y %I:%M:%S %p"])
def test_a_template_prints_one_fixed_date(make_tokenizer, form):
    tokenizer = make_tokenizer()
    tokenizer.chat_template = (
        "\n{% if strftime_now is defined %}{% set today = strftime_now('" + form + "') %}"
        "{% endif %}{{ 'Today: ' + today }}. {{ messages[0].content }}"
    )
    expected = f"\nToday: {datetime(2026, 1, 1, 12).strftime(form)}. Hi"
    assert tokenizer.decode(chat_tokens(tokenizer, "Hi")) == expected


@pytest.mark.parametrize(("opening", "kept"), [("", True), ("{{ strftime_now('%Y') }}", False)])
def test_only_a_template_with_a_date_gets_a_new_prompt_format(make_tokenizer, opening, kept):
    tokenizer = make_tokenizer()
    tokenizer.chat_template = opening + tokenizer.chat_template
    released = f"chat {hashlib.sha256(tokenizer.chat_template.encode()).hexdigest()[:16]}"
    assert (prompt_format(tokenizer) == released) == kept


@pytest.mark.parametrize(
    ("closing", "expected"),
    [("<a>\n", "<a>"), (" <a>\n<|end|>", " <a>"), ("\n\n", "<|end|>"), (None, "<|end|>")],
)
def test_a_turn_ends_as_the_template_ends_it(model, make_tokenizer, closing, expected):
    tokenizer = make_tokenizer()
    turns = "{% for m in messages %}<|turn|>{{ m.content }}" + str(closing) + "{% endfor %}"
    tokenizer.chat_template = closing and turns
    assert tokenizer.decode(turn_end(tokenizer)) == expected
    assert end_tokens(model, tokenizer) == {0, tokenizer.encode(expected)[-1]}
