"""Reduce LaTeX, Markdown and Unicode to one plain spelling, which is all the readers know."""

import re
import unicodedata
from functools import lru_cache

MAX_LENGTH = 1000
"""Longer text is never read, which bounds the cost of every pattern in this package."""

_UNICODE = str.maketrans(
    {
        **{chr(code): chr(code - 0xFEE0) for code in range(0xFF01, 0xFF5F)},  # full-width ASCII
        **{
            sign: r"\frac{{{}}}{{{}}}".format(*unicodedata.normalize("NFKC", sign).split("⁄"))
            for sign in "½⅓⅔¼¾⅕⅖⅗⅘⅛⅜⅝⅞"
        },
        **dict.fromkeys("−–‐‑‒", "-"),
        **dict.fromkeys("×·⋅∗", r"\times "),
        **dict.fromkeys("≤⩽≦", r"\le "),
        **dict.fromkeys("≥⩾≧", r"\ge "),
        **dict.fromkeys("→⇒⟹⟶⇔⟺", r"\implies "),
        **dict.fromkeys("\u200b\ufeff", ""),
        **{"≠": r"\ne ", "≈": r"\approx ", "±": r"\pm ", "÷": r"\div ", "∞": r"\infty "},
        **{"∈": r"\in ", "∪": r"\cup ", "π": r"\pi ", "°": r"^\circ "},
        **{"²": "^2", "³": "^3", "。": ".", "—": ", ", "’": "'"},
    }
)

_TEXT = "text|textbf|textit|textrm|textsf|texttt|textnormal|mbox|hbox|mathrm|operatorname|emph"
_STYLE = "mathbf|mathit|mathsf|mathtt|boldsymbol|bm|pmb|underline|boxed|fbox|framebox"
_SWITCH = "displaystyle|textstyle|bf|rm|it|[lL]arge|LARGE|[hH]uge|small|[bB]igg?[lr]?"


def _table(*rows: tuple[str, str]) -> list[tuple[re.Pattern[str], str]]:
    return [(re.compile(pattern), replacement) for pattern, replacement in rows]


def _argument(name: str) -> str:
    """A whole-number argument of a LaTeX command: braced, or one bare digit."""
    return rf" ?(?:\{{[{{ ]*+(?P<{name}>-? ?\d++)[}} ]*\}}|(?P<{name}_digit>\d))"


# What changes only the look of a formula. The result is still LaTeX.
_DECORATION = _table(
    (r"\\\\(?=(?:text|frac|left|right|le|ge)q?\b)", r"\\"),  # a backslash escaped twice
    (r"\\\\", r"\\\\ "),  # so that no later row takes the second backslash for a command's
    (r"√(\d+)", r"\\sqrt{\1}"),
    (r"√", r"\\sqrt "),
    (r"\\!\s*", ""),
    (r"(?<!\\)\\(?:[,;:> ()\[\]]|q?quad(?![a-z])|hspace\{[^{}]*\})|~", " "),
    (r"\\?\$|[€£¥`]|(?<![\d)])\*\*|\*\*(?![\d(])", ""),  # but 2**3 is a power
    (r"\\(?:text)?color\{\w+\}", ""),
    (rf"\\(?:{_STYLE}|{_SWITCH})(?![a-zA-Z])", ""),
    (r"\{([,.])\}", r"\1"),
    (r"\s+", " "),
    (r"^ |(?<!\\right)[. ]+$", ""),
)

_PLAIN = _table(
    (rf"\\(?:{_TEXT})(?![a-z])|\\(?:left|right)(?![a-z])\.?", ""),
    (r"\\begin\{array\}\{[lcr| ]*\}|\\(?:begin|end)\{[a-z*]+\}", " "),
    (
        rf"\\[dtc]?frac{_argument('top')}{_argument('bottom')}",
        r" \g<top>\g<top_digit>/\g<bottom>\g<bottom_digit> ",
    ),
    (r"\^ ?\{? ?\\circ\b|\\degree\b", " degrees"),
    (r"\\\\", ","),
    (r"\\not ?=|\\neq?(?![a-z])", " != "),
    (r"\\le(?:q|qq|qslant)?(?![a-z])|=<", "<="),
    (r"\\ge(?:q|qq|qslant)?(?![a-z])", ">="),
    (r"\\(?:lt|textless)(?![a-z])|&lt;", "<"),
    (r"\\(?:gt|textgreater)(?![a-z])|&gt;", ">"),
    (r"\\(?:implies|iff|to|therefore|(?:long)?(?:left)?rightarrow)(?![a-z])|[-=]>", " → "),
    (r"\\(?:approx|equiv)(?![a-z])|==", "="),
    (r"\\(?:times|cdot|ast)(?![a-z])", "*"),
    (r"\\div(?![a-z])", "÷"),
    (r"\\infty|\binf(?:inity)?\b", "∞"),
    (r"\\(in|mid)(?![a-z])", r" \1 "),
    (r"\\lbrack", "["),
    (r"\\rbrack", "]"),
    (r"\\%", "%"),
    (r"\\?[{}]|[&\"“”]|(?<![a-z])'|'(?![a-z])", " "),
    (r"\s+", " "),
    (r"(?<=\d) ?(?:(?:\^|\\textsuperscript) ?(?:st|nd|rd|th)\b|ˢᵗ|ⁿᵈ|ʳᵈ|ᵗʰ)", "th"),
    (r" (?=[,;)\]])|(?<=[(\[]) ", ""),
    (r", ?=", " ="),  # an aligned chain, continued on the next row
    (r"^[ ,]+|[ .,;]+$", ""),
    (r"^([*_])([^*_]+)\1$", r"\2"),
    (r"\b(?:negative|^minus) (?=\d)", "-"),
    (r"\b(?:is )?(?:greater|larger|bigger|more) than or equal to\b", ">="),
    (r"\b(?:is )?(?:less|smaller) than or equal to\b", "<="),
    (r"\b(?:is )?(?:greater|larger|bigger) than\b", ">"),
    (r"\b(?:is )?(?:less|smaller) than\b", "<"),
    (r"\b(?:is )?equal to\b|\bequals\b", "="),
)

# What a formula may spell in ASCII, or set upright, in the LaTeX that math-verify reads.
_NAMES = (
    "pi|alpha|beta|gamma|delta|theta|lambda|sigma|phi|omega|infty"
    "|(?:arc)?(?:sin|cos|tan)|sec(?= ?[(xθ])|csc|cot|ln|log|exp"
)
_NOTATION = _table(
    (rf"\\(?:{_TEXT}) ?\{{ ?(e|i|pi|\\pi) ?\}}", r" \1 "),
    (r"\\mathrm ?\{ ?(?![ghlms])([a-z]) ?\}", r" \1 "),  # those five are units
    (r"\\uppi\b|(?<![\\a-zA-Z])P[iI](?![a-zA-Z])", "pi"),
    (r"(?<![\\a-zA-Z])(?:inf(?:inity)?|oo)(?![a-zA-Z])", "infty"),
    (rf"(?<![\\a-zA-Z])({_NAMES})(?![a-zA-Z])", r"\\\1 "),
    (r"(?<=\d)i(?![a-zA-Z])", " i"),  # math-verify tells the i of `2i` from that of `2 i`
    (r"(?<![a-zA-Z])\\?sqrt ?\(([^()]*)\)", r"\\sqrt{\1}"),
    (r"(?<![\\a-zA-Z])sqrt ?(\d+)", r"\\sqrt{\1}"),
    (r"(?<![\\a-zA-Z])sqrt ?(?=\{)", r"\\sqrt"),
    (r"(?<![\\a-zA-Z])cbrt ?\(([^()]*)\)", r"\\sqrt[3]{\1}"),
    (r"\\(?:[lc]?dots[bcimo]?)(?![a-zA-Z])|[…⋯]", r"\\dots "),
    (r"^ +| +$", ""),
)

# What two writers of one formula may do differently. The result is only fit to be compared.
_SPELLING = _table(
    (rf"\\(?:{_TEXT}) ?\{{([^{{}}]*)\}}", r" \1 "),
    (r"\\(?:left|right)(?![a-z])\.?", ""),
    (r"\\[dtc]frac", r"\\frac"),
    (r"\\(le|ge|ne)q(?:slant)?(?![a-z])", r"\\\1"),
    (r"\\times(?![a-z])|\*", r"\\cdot"),
    (r"(?<!\d) +| +(?!\d)", ""),
    (r"(?<!\\)\{(\w)\}", r"\1"),
    (r"\.$", ""),
)

_WORDING = _table(
    (r"\\(?:text)?color\{\w+\}", ""),
    (rf"\\(?:{_TEXT}|{_STYLE}|{_SWITCH})(?![a-zA-Z])", ""),
    (r"\\(?:[,;:! ()\[\]]|q?quad(?![a-z]))|(?<=\w)~(?=\w)", " "),
    (r"(?<!\\)[{}]|\*\*|[`\u200b\ufeff]", ""),
    (r"(?<!\\)\$+([^$]+)\$+", r"\1"),
    (r"\\([{}&%$#_])", r"\1"),
    (r"[‘’]", "'"),
    (r"\s+", " "),
    (r"^ | $", ""),
    (r"(?<=[^ .,;:!?。])[ .,;:!?。]+$", ""),
    (r"^[\"“'*] ?(.+?)[ .,!?]*[\"”'*]$", r"\1"),
)


def _rewrite(text: str, table: list[tuple[re.Pattern[str], str]]) -> str:
    for pattern, replacement in table:
        text = pattern.sub(replacement, text)
    return text


def undecorated(text: str) -> str:
    """The same LaTeX without fonts, spacing, math delimiters, currency or a final full stop."""
    return _rewrite(text.translate(_UNICODE), _DECORATION)


def standard(text: str) -> str:
    r"""Undecorated LaTeX with one name for each symbol: `\pi` for `pi`, `e` for `\mathrm{e}`."""
    with_dots = re.sub(r"(?<=[,+]) ?\.\.\.|\.\.\.(?= ?[,+])", "…", text)  # not a full stop
    return _rewrite(undecorated(with_dots), _NOTATION)


def spelling(formula: str) -> str:
    r"""A standard formula without what is free to vary: spaces, and how far `\text` reaches."""
    return _rewrite(formula, _SPELLING)


def wording(text: str) -> str:
    """Text without case, fonts, quotes around it or final punctuation. Its signs all stay."""
    if len(text) > MAX_LENGTH:
        return ""
    return _rewrite(unicodedata.normalize("NFKC", text), _WORDING).casefold()


@lru_cache(maxsize=2**13)
def plain(text: str) -> str:
    r"""Lower-case text with single spaces, such as `x <= - 1/2` for `X \leq -\frac12`.

    A command with no plain spelling, such as `\sqrt`, keeps its backslash, so no reader accepts
    it. Text over the length limit becomes empty.
    """
    return _rewrite(undecorated(text).lower(), _PLAIN) if len(text) <= MAX_LENGTH else ""
