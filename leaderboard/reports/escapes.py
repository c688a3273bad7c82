"""Text from a model, a file or a submitter, made to stay text wherever it is shown."""

import re

_LATEX = str.maketrans(
    {c: f"\\{c}" for c in "&%$#_{}"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}", "[": "{[}", "*": "{*}"}
    | {"α": r"$\alpha$", "Γ": r"$\Gamma$", "Δ": r"$\Delta$", "κ": r"$\kappa$", "−": "$-$"}
    | {"×": r"$\times$", "±": r"$\pm$", "→": r"$\to$"}
)


def printable(text: str) -> str:
    """With control characters spelt out, so that they cannot drive the terminal."""
    return "".join(
        c if c.isprintable() or c == "\n" else ascii(c)[1:-1] for c in text.expandtabs(4)
    )


def one_line(text: str) -> str:
    return printable(" ".join(text.split()))


def markdown(text: str) -> str:
    """An underscore inside a word, or a bracket that no link can follow, is left readable."""
    special = r"[\\`*|<>&~$]|(?<![^\W_])_|_(?![^\W_])|\](?=[(\[:])"
    return re.sub(special, r"\\\g<0>", one_line(text))


def latex(text: str) -> str:
    return one_line(text).translate(_LATEX).replace("$\\Gamma$\u0303", r"$\tilde\Gamma$")


def spreadsheet(text: str) -> str:
    """A leading apostrophe keeps a spreadsheet from running the cell as a formula."""
    return re.sub(r"^(?=[=+\-@])", "'", one_line(text))
